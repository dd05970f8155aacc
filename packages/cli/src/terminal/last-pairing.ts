// What follows a revocation on a machine that may now have no use for the program.
import { loadInstall } from "@tool-host/admin";
import type { Added } from "@tool-host/agent";
import type { HostState } from "@tool-host/host";
import { messageOf, type Revocation } from "@tool-host/protocol";
import { stopResidents } from "../resident/control.ts";
import { confirm, isInteractive } from "./input.ts";
import { notice } from "./output.ts";

export interface Aftermath {
  uninstalled: boolean;
  /** The host has been told directly. */
  delivered?: true;
  line?: string;
}

/** `isWanted` is the flag, if it was given. */
async function offer(
  where: string,
  home: string,
  isWanted: boolean | undefined,
  remove: () => Promise<void>,
  byHand: string,
): Promise<Aftermath> {
  const stays = `Its snapshots and audit log stay in ${home}.`;
  if (isWanted === undefined && isInteractive()) notice(`That was the last pairing of ${where}. ${stays}`);
  if (!(
    isWanted ??
    (isInteractive() && (await confirm(`Remove tool-host from ${where}?`).catch(() => false)))
  ))
    return {
      uninstalled: false,
      line: `No pairing is left on ${where}. To remove the program, run there: ${byHand} uninstall`,
    };
  await remove();
  return { uninstalled: true, line: `tool-host is removed from ${where}. ${stays}` };
}

/** Tells the host through the command that added it. */
export async function afterRevokingAdded(
  name: string,
  added: Added,
  revocation: Revocation,
  isWanted?: boolean,
): Promise<Aftermath> {
  const { revokeByBridge, uninstallByBridge } = await import("@tool-host/agent");
  const byHand = `${added.root}/tool-host`;
  try {
    if ((await revokeByBridge(added, revocation)) > 0)
      return {
        delivered: true,
        uninstalled: false,
        line: isWanted ? "It is paired with another agent, so the program stays." : undefined,
      };
    return {
      delivered: true,
      ...(await offer(name, added.home, isWanted, () => uninstallByBridge(added), byHand)),
    };
  } catch (error) {
    if (isWanted) process.exitCode = 1;
    return {
      uninstalled: false,
      line: `The program was not removed, and its jobs may go on. ${messageOf(error)} To finish, run there: ${byHand} uninstall --revoke`,
    };
  }
}

export async function afterRevokingHere(state: HostState, isWanted?: boolean): Promise<Aftermath> {
  const { ownInstallation, uninstall } = await loadInstall();
  const layout = ownInstallation();
  if (!layout || state.livePairings().length > 0) return { uninstalled: false };
  const remove = () => stopResidents(state.home).then(() => uninstall(layout, state, []));
  return offer("this machine", state.home, isWanted, remove, "tool-host");
}
