import { hasCode } from "@tool-host/protocol";
import type { Objects } from "../store/objects.ts";
import { type Entry, readTree } from "../store/tree.ts";

/** Damage to an earlier snapshot only means that files are read again. */
function* entriesOf(objects: Objects, folder: Entry | undefined): Generator<Entry, undefined> {
  try {
    yield* readTree(objects, folder);
  } catch (error) {
    if (!hasCode(error, "ChecksumMismatch")) throw error;
  }
}

/** Finds what `folder` of an earlier snapshot had under each name. The names must be asked for in order. */
export function earlierIn(objects: Objects, folder: Entry | undefined): (name: string) => Entry | undefined {
  const entries = entriesOf(objects, folder);
  let next = entries.next().value;
  return (name) => {
    while (next && next.name < name) next = entries.next().value;
    return next?.name === name ? next : undefined;
  };
}

/** A path keeps its maker from one snapshot to the next. A new one is the visit's, if one is open. */
export const makerOf = (old: Entry | undefined, isVisitOpen: boolean): Entry["maker"] =>
  old?.maker ?? (isVisitOpen ? "visit" : "owner");
