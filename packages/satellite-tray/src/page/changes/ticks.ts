import { useState } from "preact/hooks";
import type { ChangeView } from "../../view/visits.ts";
import { lineageOf } from "./tree.ts";

// Ticks are held as undo itself takes them: a path stands for all that is in it. So a file that appears later in an
// unticked folder is unticked too, and what the boxes show is what undo is asked for.

type Paths = ReadonlySet<string>;

const covers = (paths: Paths, path: string) =>
  paths.size > 0 && lineageOf(path).some((each) => paths.has(each));

/** Takes `gone` out, with all in them. A folder around one gives way to its other `changes`. */
function without(paths: Paths, gone: Paths, changes: readonly ChangeView[]): Paths {
  const around = new Set([...gone].flatMap(lineageOf));
  const opened = new Set([...around].filter((path) => paths.has(path)));
  const inner = changes.map(({ raw }) => raw).filter((raw) => covers(opened, raw));
  return new Set([...paths, ...inner].filter((path) => !around.has(path) && !covers(gone, path)));
}

export interface Ticks {
  has(change: ChangeView): boolean;
  /** `folder` is given if `changes` are all that is in it. */
  set(changes: readonly ChangeView[], isTicked: boolean, folder?: string): void;
  choice: { unticked: string[]; picked: string[] };
}

function storedAt(key: string): Record<keyof Ticks["choice"], Paths> {
  const { unticked, picked } = JSON.parse(sessionStorage.getItem(key) ?? "{}") as Partial<Ticks["choice"]>;
  return { unticked: new Set(unticked), picked: new Set(picked) };
}

/** What the owner wants undone of one visit, whose changes are `all`. It outlasts a reload of the tab. */
export function useTicks(visit: string, all: readonly ChangeView[]): Ticks {
  const key = `ticks ${visit}`;
  const [{ unticked, picked }, setState] = useState(() => storedAt(key));
  const those = (verdict: ChangeView["verdict"], among = all) =>
    among.filter((each) => each.verdict === verdict);
  const pathsOf = (changes: readonly ChangeView[]) => new Set(changes.map(({ raw }) => raw));

  function set(changes: readonly ChangeView[], isTicked: boolean, folder?: string) {
    const [sure, unsure] = [pathsOf(those("restore", changes)), pathsOf(those("unsure", changes))];
    const whole = folder !== undefined && sure.size > 0 ? [folder] : [...sure];
    // What may be the owner's must not come back with a folder's tick, so a pick that is overruled is dropped.
    const next = isTicked
      ? {
          unticked: without(unticked, new Set([...whole, ...unsure]), those("restore")),
          picked: new Set([...picked, ...unsure]),
        }
      : {
          unticked: new Set([...unticked, ...whole]),
          picked: without(picked, new Set([...whole, ...unsure]), those("unsure")),
        };
    setState(next);
    try {
      sessionStorage.setItem(key, JSON.stringify({ unticked: [...next.unticked], picked: [...next.picked] }));
    } catch {
      // The browser has no room. Older ticks must not come back in place of these.
      sessionStorage.removeItem(key);
    }
  }

  return {
    has: ({ raw, verdict }) =>
      !covers(unticked, raw) && (verdict === "restore" || (verdict === "unsure" && covers(picked, raw))),
    set,
    choice: { unticked: [...unticked], picked: [...picked] },
  };
}
