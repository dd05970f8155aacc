import { join, sep } from "node:path";
import { entriesIn, isWithin } from "@tool-host/core";
import {
  listedPaths,
  pacer,
  type Passed,
  type RipgrepOptions,
  trackedAmong,
  walking,
} from "@tool-host/system";
import type { Skipped } from "./skipped.ts";

export interface Walk {
  folder: string;
  includeIgnored: boolean;
  skipped: Skipped;
  signal: AbortSignal;
}

/** As `join`, for a path that needs no tidying. It is done for every file. */
const under = (folder: string, path: string) => (folder.endsWith(sep) ? folder + path : folder + sep + path);

/** The files under a folder that ripgrep lists when given `args`, in batches. Policy has not been asked about them. */
export async function* listed(
  args: string[],
  { folder, includeIgnored, signal }: Walk,
  onPassed?: RipgrepOptions["onPassed"],
): AsyncGenerator<string[]> {
  const all = [...args, ...(includeIgnored ? ["--no-ignore"] : []), ...walking(folder)];
  for await (const names of listedPaths(all, { cwd: folder, signal, onPassed }))
    // Each starts with "./". With `--count`, the number and line break of the one before come first.
    yield names.map((name) => under(folder, name.slice(name.indexOf(".") + 2)));
}

/**
 * As `listed`, and then the files that ripgrep has no opinion of: tracked ones that git's rules ignore, and those that
 * it would not search. All else that it passed over goes to `skipped`.
 */
export async function* walk(args: string[], where: Walk): AsyncGenerator<string[]> {
  const { folder, skipped, signal } = where;
  const passed = new Map<string, Passed>();
  yield* listed(args, where, (why, name) => {
    const real = join(folder, name);
    if (isWithin(folder, real)) passed.set(real, why);
  });
  const having = (wanted: Passed) => [...passed].flatMap(([real, why]) => (why === wanted ? real : []));

  const tracked = await trackedAmong(having("ignored"), signal);
  for (const [real, why] of passed)
    if (why !== "unsearched" && !tracked.has(real)) skipped.add(why === "hidden" ? "ignored" : why, real);
  await noteSpecialFiles(where, passed);
  yield [...tracked];
  yield having("unsearched");
}

/** ripgrep says nothing of a link to a folder, so the folders that it entered are listed once more. */
async function noteSpecialFiles({ folder, skipped, signal }: Walk, passed: Map<string, Passed>) {
  const [pace, folders] = [pacer(signal), [folder]];
  for (const each of folders) {
    await pace();
    for (const entry of entriesIn(each)) {
      if (entry.isFile()) continue;
      const real = under(each, entry.name);
      if (passed.has(real)) continue;
      if (entry.isDirectory()) folders.push(real);
      else skipped.add(entry.isSymbolicLink() ? "link" : "special", real);
    }
  }
}
