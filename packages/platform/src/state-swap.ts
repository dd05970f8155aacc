import {
  existsSync,
  linkSync,
  lstatSync,
  mkdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname, join } from "node:path";
import { systemCode, ToolHostError, unlessMissing } from "@tool-host/protocol";
import { fileError } from "./file-errors.ts";

// Replacing the whole state takes several renames, so it is written down first, and whichever process next opens the
// state folder completes it. No lock is needed: each rename can succeed only once, and the folder that collects the old
// state changes its name before any new state arrives, so a process that lags behind cannot move that out again.

const SWAP = "import.swap";

/** All paths are relative to the state folder. */
interface Swap {
  /** What makes way, if it is there. */
  outgoing: string[];
  /** Where that is kept. Without it, it is deleted. */
  keepIn?: string;
  /** The folder that holds the new state, and the names in it. It is deleted afterwards. */
  from: string;
  incoming: string[];
}

/** Whether a rename failed for a folder in its way. */
function isBlocked(rename: () => void): boolean {
  try {
    rename();
    return false;
  } catch (error) {
    if (["ENOTEMPTY", "EEXIST"].includes(systemCode(error) ?? "")) return true;
    throw error;
  }
}

/**
 * A swap cannot be taken back, so what can never move, such as a mount point, must show before it begins. Neither trial
 * changes anything: no folder can take the place of the `full` one, and the system looks for other obstacles first.
 */
function requireMovable(path: string, full: string): void {
  if (process.platform === "win32") return;
  const isFile = lstatSync(path, { throwIfNoEntry: false })?.isFile();
  try {
    if (isFile) return linkSync(path, join(full, basename(path)));
    renameSync(path, full);
  } catch (error) {
    const code = systemCode(error) ?? "";
    if (code !== "EXDEV" && (isFile || !["EBUSY", "EACCES", "EPERM"].includes(code))) return;
    throw new ToolHostError(
      "FileIoError",
      `Nothing was imported, since ${path} cannot be set aside (${code}). It may be a mount point, or another user's. Import into another TOOL_HOST_HOME.`,
    );
  }
  renameSync(full, path); // This disk lets one folder replace another.
  mkdirSync(join(full, "filler"), { recursive: true });
}

/** A kill leaves the state as it was, or else such that `finishSwap` makes it wholly new. */
export function swapState(home: string, swap: Swap): void {
  const draft = join(home, `${SWAP}.new`);
  try {
    rmSync(draft, { recursive: true, force: true });
    mkdirSync(join(draft, "clearing"), { recursive: true, mode: 0o700 });
    mkdirSync(join(draft, "full", "filler"), { recursive: true });
    for (const name of swap.outgoing) requireMovable(join(home, name), join(draft, "full"));
    writeFileSync(join(draft, "swap.json"), JSON.stringify(swap), { mode: 0o600, flush: true });
    renameSync(draft, join(home, SWAP));
  } catch (error) {
    rmSync(draft, { recursive: true, force: true });
    throw fileError(error, home);
  }
  finishSwap(home);
}

export const isSwapping = (home: string) => existsSync(join(home, SWAP));

export function finishSwap(home: string): void {
  if (!isSwapping(home)) return;
  const folder = join(home, SWAP);
  try {
    const written = unlessMissing(() => readFileSync(join(folder, "swap.json"), "utf8"));
    if (written !== undefined) carryOut(home, folder, JSON.parse(written) as Swap);
    rmSync(folder, { recursive: true, force: true });
  } catch (error) {
    throw fileError(
      error,
      `The import into ${home} is not complete, and the next command goes on with it. It`,
    );
  }
}

function carryOut(home: string, folder: string, { outgoing, keepIn, from, incoming }: Swap): void {
  const move = (source: string, target: string) => unlessMissing(() => renameSync(source, target));
  const [clearing, cleared] = [join(folder, "clearing"), join(folder, "cleared")];
  for (const name of outgoing) move(join(home, name), join(clearing, name));
  move(clearing, cleared);
  for (const name of incoming) {
    const [source, target] = [join(home, from, name), join(home, name)];
    if (!isBlocked(() => move(source, target))) continue;
    // A process that ran on unseen has made that folder again. This rename too succeeds only once.
    isBlocked(() => move(target, join(cleared, `${name}.late`)));
    move(source, target);
  }
  if (keepIn !== undefined) {
    mkdirSync(dirname(join(home, keepIn)), { recursive: true, mode: 0o700 });
    move(cleared, join(home, keepIn));
  }
  rmSync(join(home, from), { recursive: true, force: true });
}
