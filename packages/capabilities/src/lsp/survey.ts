import { type Dirent, statSync } from "node:fs";
import { entriesIn } from "@tool-host/core";
import { orUndefined } from "@tool-host/protocol";
import { pacer, under, walkFolders } from "@tool-host/system";
import { type Choice, extensionOf } from "./languages.ts";

/** Each call pays for the walk, so it stops here. Breadth first, it has by then seen the files nearest the root. */
export const MAX_SURVEYED = 200_000;
const SKIPPED = new Set([".git", ".hg", ".svn", ".cache", "__pycache__"]);
const PACKAGE_FOLDERS = new Set(["node_modules", "site-packages"]);

/** What is on the disk for one server. Comparing two of these needs no watcher, so no change can be missed or late. */
export interface Survey {
  /** A stamp for each source file, by its real path. */
  sources: Map<string, string>;
  /** Differs when the project's settings or its installed packages do. */
  setup: string;
  complete: boolean;
}

/** The protocol's numbers. */
export const [CREATED, CHANGED, DELETED] = [1, 2, 3];

export function stampOf(path: string): string {
  const stats = orUndefined(() => statSync(path));
  return stats ? [stats.ino, stats.size, stats.mtimeMs, stats.ctimeMs].join() : "unreadable";
}

/** Cargo's `target` and the like say so of themselves. So do some Python environments, which do matter. */
function isCache(entries: Dirent[]): boolean {
  const has = (name: string) => entries.some((entry) => entry.name === name);
  return has("CACHEDIR.TAG") && !has("pyvenv.cfg");
}

/** Test runners keep caches among the packages, so the folder's own time says nothing. */
function packagesIn(folder: string): string[] {
  const names = entriesIn(folder).map(({ name }) => name);
  return names.filter((name) => !name.startsWith(".") && !SKIPPED.has(name));
}

/** Ignore files do not count here: generated sources are usually ignored, and still imported. */
export async function survey(choice: Choice, signal: AbortSignal): Promise<Survey> {
  const [sources, setup] = [new Map<string, string>(), [] as string[]];
  let seen = 0;
  const list = (folder: string) => {
    const entries = seen > MAX_SURVEYED ? [] : entriesIn(folder);
    if (isCache(entries)) return [];
    seen += entries.length;
    return entries;
  };
  await walkFolders(choice.launch.folder, pacer(signal), list, (entry, folder) => {
    const { name } = entry;
    const path = under(folder, name);
    if (choice.languages.some(({ packages }) => packages === name))
      setup.push(...packagesIn(path).map((installed) => under(path, installed)));
    else if (entry.isDirectory()) return SKIPPED.has(name) || PACKAGE_FOLDERS.has(name) ? undefined : path;
    else if (choice.languages.some(({ settings }) => settings.test(name)))
      setup.push(`${path} ${stampOf(path)}`);
    else if (choice.extensions.has(extensionOf(name))) sources.set(path, stampOf(path));
    return undefined;
  });
  return { sources, setup: setup.sort().join("\n"), complete: seen <= MAX_SURVEYED };
}

export function changesBetween(before: Survey, now: Survey) {
  const changes: { path: string; type: number }[] = [];
  for (const [path, stamp] of now.sources) {
    const earlier = before.sources.get(path);
    if (earlier !== stamp) changes.push({ path, type: earlier === undefined ? CREATED : CHANGED });
  }
  for (const path of before.sources.keys()) if (!now.sources.has(path)) changes.push({ path, type: DELETED });
  return changes;
}
