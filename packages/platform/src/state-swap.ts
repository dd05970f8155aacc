import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { systemCode } from "@tool-host/protocol";
import { fileError } from "./file-errors.ts";

// Replacing the whole state takes several renames, so it is written down first, and whichever process next opens the
// state folder completes it. No lock is needed: each rename can succeed only once, and the folder that collects the old
// state changes its name before any new state arrives, so a process that lags behind cannot move that out again.

const SWAP = "import.swap";

/** All paths are relative to the state folder. */
export interface Swap {
  /** What makes way, if it is there. */
  outgoing: string[];
  /** Where that is kept. Without it, it is deleted. */
  keepIn?: string;
  /** The folder that holds the new state, and the names in it. It is deleted afterwards. */
  from: string;
  incoming: string[];
}

function unlessGone<T>(step: () => T): T | undefined {
  try {
    return step();
  } catch (error) {
    if (systemCode(error) === "ENOENT") return undefined;
    throw error;
  }
}

/** A kill leaves the state as it was, or else such that `finishSwap` makes it wholly new. */
export function swapState(home: string, swap: Swap): void {
  const draft = join(home, `${SWAP}.new`);
  try {
    rmSync(draft, { recursive: true, force: true });
    mkdirSync(join(draft, "clearing"), { recursive: true, mode: 0o700 });
    writeFileSync(join(draft, "swap.json"), JSON.stringify(swap), { mode: 0o600, flush: true });
    renameSync(draft, join(home, SWAP));
  } catch (error) {
    throw fileError(error, home);
  }
  finishSwap(home);
}

export const isSwapping = (home: string) => existsSync(join(home, SWAP));

export function finishSwap(home: string): void {
  if (!isSwapping(home)) return;
  const folder = join(home, SWAP);
  try {
    const written = unlessGone(() => readFileSync(join(folder, "swap.json"), "utf8"));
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
  const move = (source: string, target: string) => unlessGone(() => renameSync(source, target));
  const [clearing, cleared] = [join(folder, "clearing"), join(folder, "cleared")];
  for (const name of outgoing) move(join(home, name), join(clearing, name));
  move(clearing, cleared);
  for (const name of incoming) move(join(home, from, name), join(home, name));
  if (keepIn !== undefined) {
    mkdirSync(dirname(join(home, keepIn)), { recursive: true, mode: 0o700 });
    move(cleared, join(home, keepIn));
  }
  rmSync(join(home, from), { recursive: true, force: true });
}
