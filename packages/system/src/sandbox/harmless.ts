import { isHarmlessControl } from "./git/new-repositories.ts";
import { isTwin, type Surroundings } from "./git/twins.ts";
import type { Guarded } from "./scan.ts";

const ASIDE = /\.set-aside(-secret)?$/;

/**
 * Whether a new entry can stay: it has been set aside already, or is part of a new repository or worktree and runs
 * nothing that the owner's own would not.
 */
export function isHarmless(entry: Guarded, around: Surroundings): boolean {
  const { path, bySettings, rawName } = entry;
  if (rawName) return false;
  return (ASIDE.test(path) && !bySettings) || (isHarmlessControl(entry, around) ?? isTwin(path, around));
}
