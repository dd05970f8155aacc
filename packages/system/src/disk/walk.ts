import { setImmediate as nextTurn } from "node:timers/promises";
import { throwIfAborted } from "@tool-host/protocol";

const SLICE_MS = 10;

/** For a long run of synchronous steps: awaiting it between them lets other calls and a cancel in. */
export interface Pacer {
  (): Promise<void>;
  /** False while a call would do nothing, which spares a short step the cost of an `await`. */
  isDue(): boolean;
}

export function pacer(signal: AbortSignal, sliceMs = SLICE_MS): Pacer {
  let since = performance.now();
  const isLate = () => performance.now() - since > sliceMs;
  const pace = async () => {
    if (isLate()) {
      await nextTurn();
      since = performance.now();
    }
    throwIfAborted(signal);
  };
  return Object.assign(pace, { isDue: () => signal.aborted || isLate() });
}

/**
 * Walks the folders from `top` down, breadth first, and lets other calls and a cancel in on the way. `list` says how a
 * folder is read: pinned where policy depends on it, by path where it does not. `visit` gets each entry, and gives it
 * back as a folder to have it walked too. Either ends the walk by throwing.
 */
export async function walkFolders<Folder, Entry>(
  top: Folder,
  pace: Pacer,
  list: (folder: Folder) => Entry[] | Promise<Entry[]>,
  visit: (entry: Entry, folder: Folder) => Folder | undefined,
): Promise<void> {
  const folders = [top];
  for (const folder of folders) {
    if (pace.isDue()) await pace();
    const entries = list(folder);
    for (const entry of Array.isArray(entries) ? entries : await entries) {
      if (pace.isDue()) await pace();
      const inner = visit(entry, folder);
      if (inner !== undefined) folders.push(inner);
    }
  }
}
