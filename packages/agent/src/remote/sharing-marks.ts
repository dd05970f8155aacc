// Which machines shared MCP servers when they were last used. A client may list tools only once, before any machine is
// reached, and must be given ToolSearch then. A mark decides nothing else, so one that is lost costs nothing more.
import { existsSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { makePrivateFolder } from "@tool-host/platform";
import { type LeaseInfo, orUndefined } from "@tool-host/protocol";
import type { AgentState } from "../machines/agent-state.ts";
import { isOfMcpServer } from "./offered-tools.ts";

const folderOf = ({ folder }: AgentState) => join(folder, "sharing");

export function markSharing(state: AgentState, pairingId: string, { offered = [] }: LeaseInfo): void {
  const [shares, mark] = [offered.some(isOfMcpServer), join(folderOf(state), pairingId)];
  if (shares === existsSync(mark)) return;
  orUndefined(() => {
    if (!shares) return rmSync(mark);
    makePrivateFolder(folderOf(state));
    writeFileSync(mark, "", { mode: 0o600 });
  });
}

export const anyMachineShares = (state: AgentState) =>
  existsSync(folderOf(state)) &&
  (orUndefined(() => state.paired) ?? []).some(({ pairingId }) =>
    existsSync(join(folderOf(state), pairingId)),
  );
