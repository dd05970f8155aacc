import { dirname, join } from "node:path";
import { gitFolderOf, indexStamp, look, shownPath, trackedIn } from "@tool-host/core";
import { pacer } from "../disk/walk.ts";

/** The top folder of the repository that `folder` is in. */
export function repositoryOf(folder: string): string | undefined {
  if (look(join(folder, ".git"))) return folder;
  return dirname(folder) === folder ? undefined : repositoryOf(dirname(folder));
}

/** The last answer, since one search follows another and an index seldom changes between them. */
let known: { question: string; names: string[] } | undefined;

/** What the repository at `top` tracks at or under the `ignored` paths. git is not asked: its settings can run programs. */
function trackedUnder(top: string, ignored: string[]): string[] {
  const gitFolder = gitFolderOf(top);
  // Merely looking at a network path makes Windows send the user's credentials to that server.
  if (/^[/\\]{2}/.test(gitFolder) && dirname(gitFolder) !== top) return [];
  const names = new Set(ignored.map((real) => shownPath(top, real)).sort());
  const question = [gitFolder, indexStamp(gitFolder), ...names].join("\0");
  if (known?.question === question) return known.names;
  const isIgnored = (name: string): boolean =>
    names.has(name) || (name.lastIndexOf("/") > 0 && isIgnored(name.slice(0, name.lastIndexOf("/"))));
  known = { question, names: [] };
  for (const { path } of trackedIn(gitFolder)) if (isIgnored(path)) known.names.push(path);
  return known.names;
}

/** The regular files that git tracks at or under the `ignored` paths. To git, a tracked file is never ignored. */
export async function trackedAmong(ignored: string[], signal: AbortSignal): Promise<Set<string>> {
  const pace = pacer(signal);
  const tops = new Set([...new Set(ignored.map(dirname))].flatMap((each) => repositoryOf(each) ?? []));
  const tracked = new Set<string>();
  for (const top of tops) {
    for (const name of trackedUnder(top, ignored)) {
      await pace();
      // An index is only a file, which anyone may have written.
      const climbs = /(^|[/\\])\.\.([/\\]|$)/.test(name) || name.startsWith("/");
      if (!climbs && look(join(top, name))?.isFile()) tracked.add(join(top, name));
    }
  }
  return tracked;
}
