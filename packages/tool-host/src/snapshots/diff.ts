import { detect, signedLines, withPlainEndings } from "@tool-host/tools";
import { structuredPatch } from "diff";
import type { HostState } from "../state/host-state.ts";
import { type Change, ChangeList, type Changes, toChange } from "./changes.ts";
import { capture } from "./disk/capture.ts";
import { textOf } from "./disk/names.ts";
import { plan, type Step } from "./plan.ts";
import { comparisonOf, type Restoring } from "./restore.ts";
import { CHUNK_BYTES, readContent } from "./store/content.ts";
import type { Objects } from "./store/objects.ts";
import { snapshotOf, withStore } from "./store/store.ts";
import { type Entry, omissionOf } from "./store/tree.ts";

/** Comparing lines cannot be interrupted. Past this, all the old lines are shown and then all the new. */
const COMPARE_MS = 100;
const MAX_PATCH_CHARACTERS = 32 * 1024 * 1024;

/** A folder and a missing file count as empty. A link's text is its target. */
async function textIn(objects: Objects, entry: Entry | undefined): Promise<string | undefined> {
  if (!entry || entry.kind === "folder") return "";
  const bytes = Buffer.concat([...readContent(objects, entry)]);
  if (entry.kind === "link") return `${textOf(bytes.toString("latin1"))}\n`;
  return (await detect(bytes))?.encoding.decode(bytes);
}

function hunksOf(...texts: [string, string]): string[] {
  const [before = "", after = ""] = withPlainEndings(texts);
  const { hunks } = structuredPatch("", "", before, after, "", "", { context: 3, timeout: COMPARE_MS }) ?? {};
  if (hunks) {
    const range = (start: number, lines: number) => `${lines === 0 ? start - 1 : start},${lines}`;
    return hunks.flatMap(({ oldStart, oldLines, newStart, newLines, lines }) => [
      `@@ -${range(oldStart, oldLines)} +${range(newStart, newLines)} @@`,
      ...lines,
    ]);
  }
  const [olds, news] = [signedLines("-", before), signedLines("+", after)];
  return [
    `@@ -${Math.min(1, olds.length)},${olds.length} +${Math.min(1, news.length)},${news.length} @@`,
    ...olds,
    ...news,
  ];
}

async function patchOf(objects: Objects, { before, after }: Step): Promise<Pick<Change, "diff" | "noDiff">> {
  if (omissionOf(before) ?? omissionOf(after)) return {};
  if (before?.hash === after?.hash || [before, after].every((entry) => !entry || entry.kind === "folder"))
    return {};
  if ([before, after].some((entry) => entry?.kind === "file" && entry.size > CHUNK_BYTES))
    return { noDiff: "large" };
  const [old, fresh] = [await textIn(objects, before), await textIn(objects, after)];
  if (old === undefined || fresh === undefined) return { noDiff: "binary" };
  if (old === fresh) return old === "" ? {} : { noDiff: "encoding" };
  return { diff: hunksOf(old, fresh).join("\n") };
}

export interface Diffing extends Restoring {
  /** A snapshot to compare the snapshot `id` with, in place of the workspace. */
  to?: string;
  patch?: boolean;
}

/** What a visit changed, or what has changed since a snapshot. It ends no visit. */
export function diffSnapshots(state: HostState, asked: Diffing): Promise<Changes> {
  return withStore(state, asked, async (store) => {
    const to = asked.to ?? store.catalog.read().visits.find(({ id }) => id === asked.id)?.end?.after;
    const { top } = to === undefined ? await capture(store) : snapshotOf(store, to);
    const list = new ChangeList(asked);
    let room = MAX_PATCH_CHARACTERS;
    for await (const step of plan({
      ...comparisonOf(store, asked, top),
      dueAt: undefined,
      origins: undefined,
    })) {
      const change = toChange(step);
      if (!list.add(change) || !asked.patch) continue;
      Object.assign(change, room > 0 ? await patchOf(store.objects, step) : { noDiff: "large" });
      room -= change.diff?.length ?? 0;
    }
    return list.summary();
  });
}
