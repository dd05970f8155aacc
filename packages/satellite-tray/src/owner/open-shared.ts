import { stat } from "node:fs/promises";
import { choosePairing, type HostState } from "@tool-host/host";
import { openWithDesktop } from "@tool-host/platform";
import { ToolHostError } from "@tool-host/protocol";
import type { Requests } from "../view.ts";

/** Shows a folder in the file manager. The desktop might run a file that has taken the folder's place. */
export async function openFolder(path: string): Promise<void> {
  if (!(await stat(path).catch(() => undefined))?.isDirectory())
    throw new ToolHostError(
      "FileNotFound",
      `${path} was moved or deleted. Put it back, or share another folder.`,
    );
  await openWithDesktop(path);
}

/** The window names a workspace, and never a path. */
export async function openShared(
  state: HostState,
  { pairing, workspace }: Requests["openFolder"],
): Promise<void> {
  const path = choosePairing(state.livePairings(), pairing).workspaces.find(
    ({ id }) => id === workspace,
  )?.path;
  if (path === undefined) throw new ToolHostError("InvalidInput", "That folder is no longer shared.");
  await openFolder(path);
}
