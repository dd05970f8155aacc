import { setImmediate as nextTurn } from "node:timers/promises";
import { throwIfAborted } from "@tool-host/protocol";

const SLICE_MS = 10;
/** How many entries a walk takes between two looks at the clock, which cost as much as a short step does. */
const STEPS = 16;

export type Pacer = () => Promise<void>;

/** For a long run of synchronous steps: awaiting the result between them lets other calls and a cancel in. */
export function pacer(signal: AbortSignal, sliceMs = SLICE_MS): Pacer {
  let since = performance.now();
  return async () => {
    if (performance.now() - since > sliceMs) {
      await nextTurn();
      since = performance.now();
    }
    throwIfAborted(signal);
  };
}

/** For work that is of use half done. Resolves to whether `signal` ended it. */
export async function isCutShort(
  signal: AbortSignal,
  work: (pace: Pacer) => Promise<void>,
): Promise<boolean> {
  try {
    await work(pacer(signal));
    return false;
  } catch (error) {
    if (signal.aborted) return true;
    throw error;
  }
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
  let steps = 0;
  for (const folder of folders) {
    if (steps++ % STEPS === 0) await pace();
    const entries = list(folder);
    for (const entry of Array.isArray(entries) ? entries : await entries) {
      if (steps++ % STEPS === 0) await pace();
      const inner = visit(entry, folder);
      if (inner !== undefined) folders.push(inner);
    }
  }
}
