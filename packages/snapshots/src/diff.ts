import { detect, signedLines, withPlainEndings } from "@tool-host/system";
import { structuredPatch } from "diff";
import { textOf } from "./disk/names.ts";
import type { SnapshotHost } from "./host.ts";
import { type SubjectOptions, withSubject } from "./restore.ts";
import { CHUNK_BYTES } from "./store/content.ts";
import { omissionOf } from "./store/tree.ts";
import { ChangeList, type ChangeSummary, type PathChange, toChange } from "./undo/changes.ts";
import type { Contents, VersionRef } from "./undo/contents.ts";
import type { Step } from "./undo/judge.ts";
import { LiveDisk } from "./undo/live.ts";
import { plan } from "./undo/plan.ts";

/** Comparing lines cannot be interrupted. Past this, all the old lines are shown and then all the new. */
const COMPARE_MS = 100;
const MAX_PATCH_CHARACTERS = 32 * 1024 * 1024;

/** A folder and a missing file count as empty. A link's text is its target. */
async function textIn(contents: Contents, entry: VersionRef | undefined): Promise<string | undefined> {
  if (!entry || entry.kind === "folder") return "";
  const bytes = contents.bytes(entry);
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
  const all = ({ length }: string[]) => `${Math.min(1, length)},${length}`;
  return [`@@ -${all(olds)} +${all(news)} @@`, ...olds, ...news];
}

async function patchOf(contents: Contents, live: LiveDisk, step: Step): Promise<Partial<PathChange>> {
  const { path, before } = step;
  if (omissionOf(before) ?? omissionOf(step.after)) return {};
  if ([before, step.after].some((entry) => entry?.kind === "file" && entry.size > CHUNK_BYTES))
    return { noDiff: "large" };
  // What a tool wrote last may be nowhere but in the file itself.
  const after = step.after && !contents.has(step.after) ? await live.look(path) : step.after;
  if ((before && !contents.has(before)) || !(await contents.same(step.after, after))) return {};
  if (before && after && (await contents.same({ ...before, mode: after.mode, attributes: undefined }, after)))
    return {};
  const [old, fresh] = [await textIn(contents, before), await textIn(contents, after)];
  if (old === undefined || fresh === undefined) return { noDiff: "binary" };
  if (old === fresh) return old === "" ? {} : { noDiff: "encoding" };
  return { diff: hunksOf(old, fresh).join("\n") };
}

export interface DiffOptions extends SubjectOptions {
  patch?: boolean;
}

/** What a visit changed, or what has changed since a snapshot. It ends no visit. */
export function diffSnapshots(state: SnapshotHost, asked: DiffOptions): Promise<ChangeSummary> {
  return withSubject(state, asked, async (subject) => {
    const [list, live] = [new ChangeList(asked), new LiveDisk(subject.directory)];
    let room = MAX_PATCH_CHARACTERS;
    try {
      for (const step of await plan({ ...subject, paths: asked.paths })) {
        const change = toChange(step);
        if (!list.add(change) || !asked.patch) continue;
        Object.assign(change, room > 0 ? await patchOf(subject.contents, live, step) : { noDiff: "large" });
        room -= change.diff?.length ?? 0;
      }
    } finally {
      await live.close();
    }
    return list.summary();
  });
}
