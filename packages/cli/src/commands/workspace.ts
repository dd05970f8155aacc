import { posixLine } from "@tool-host/core";
import type { Command } from "commander";
import { command, dataCommand, PAIRING_FLAG } from "../declare.ts";
import { loadHost } from "../roles.ts";
import { confirmEndings, END_FLAG } from "../terminal/endings.ts";
import { isInteractive } from "../terminal/input.ts";
import { type JsonFlag, listing, notice, report } from "../terminal/output.ts";
import { warnIfVast } from "./join.ts";

type Flags = JsonFlag & { pairing?: string; id?: string; yes?: boolean };

async function add(dir: string, flags: Flags): Promise<void> {
  const { host, state } = await loadHost();
  const added = await host.addWorkspace(state, flags.pairing, dir, flags.id);
  await warnIfVast(added.path);
  report(flags, added, [`${added.path} is shared as ${added.id}.`]);
  // A mode holds for all the folders of a pairing, so sharing one more never changes it.
  const { mode, agent } = host.choosePairing(state.pairings.read().pairings, flags.pairing);
  if (mode !== "workspace" || !isInteractive() || state.recommendedMode() !== "sandbox") return;
  const change = posixLine(["tool-host", "policy", "mode", "sandbox", "--pairing", agent.id]);
  notice(
    `Each command there needs approval. Recommended: let commands run unasked in a sandbox, in all of this pairing's folders: ${change}`,
  );
}

async function list(flags: Flags): Promise<void> {
  const { host, state } = await loadHost();
  const all = state.pairings.read().pairings;
  const pairings = flags.pairing === undefined ? all : [host.choosePairing(all, flags.pairing)];
  const workspaces = pairings.flatMap(({ agent, workspaces }) =>
    workspaces.map((workspace) => ({ ...workspace, pairing: agent.name })),
  );
  const rows = workspaces.map(({ id, pairing, path }) => [id, pairing, path]);
  report(flags, { workspaces }, listing(["ID", "SHARED WITH", "FOLDER"], rows, "No folder is shared."));
}

async function remove(id: string, flags: Flags): Promise<void> {
  const { host, state } = await loadHost();
  const pairing = host.choosePairing(state.pairings.read().pairings, flags.pairing);
  const root = pairing.workspaces.find((workspace) => workspace.id === id)?.path;
  if (root !== undefined) await confirmEndings(await host.endedByUnsharing(state, pairing, root), flags);
  await host.removeWorkspace(state, flags.pairing, id);
  report(flags, { id }, [`${id} is no longer shared. Its files were not touched.`]);
}

export function declareWorkspace(program: Command): void {
  const workspace = command(program, "workspace", "Choose the folders that are shared", "add ~/project");
  dataCommand(workspace, "add <dir>", "Share a folder", "~/project --id site")
    .option("--id <id>", "its name (default: the folder's)")
    .option(...PAIRING_FLAG)
    .action(add);
  dataCommand(workspace, "list", "Show the shared folders")
    .option(...PAIRING_FLAG)
    .action(list);
  dataCommand(workspace, "remove <id>", "Stop sharing a folder, and end what runs in it", "site")
    .option(...PAIRING_FLAG)
    .option(...END_FLAG)
    .action(remove);
}
