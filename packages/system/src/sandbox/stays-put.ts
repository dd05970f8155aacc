// A mount is made by path, and misses an entry that a command has moved away for just that moment.
import { setTimeout as sleep } from "node:timers/promises";
import { isWithin, look } from "@tool-host/core";
import { TWO_TICKS_MS } from "./activity.ts";
import { ancestorsOf } from "./layers.ts";

/** A rename changes the ctime of what it moves. Undefined if a step is missing. */
function stampOfWay(root: string, path: string): string | undefined {
  const folders = ancestorsOf(path).filter((folder) => folder !== root && isWithin(root, folder));
  const steps = [...folders.reverse(), path].map((step) => look(step));
  return steps.includes(undefined) ? undefined : steps.map((step) => `${step?.ino} ${step?.ctimeMs}`).join();
}

/** Runs `cover`, and gives those of `paths` that were in their places all the while. */
export async function whichStayPut(
  root: string,
  paths: readonly string[],
  cover: () => Promise<unknown>,
): Promise<Set<string>> {
  const before = paths.map((path) => stampOfWay(root, path));
  // From here on, no change gets one of those times.
  if (paths.length > 0) await sleep(TWO_TICKS_MS);
  await cover();
  return new Set(
    paths.filter((path, at) => before[at] !== undefined && before[at] === stampOfWay(root, path)),
  );
}
