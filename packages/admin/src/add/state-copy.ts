import { copyFileSync, readdirSync, renameSync, rmSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import type { HostState } from "@tool-host/host";
import { makePrivateFolder, withFileErrors } from "@tool-host/platform";
import { unlessMissing } from "@tool-host/protocol";

/** Jobs go on meanwhile, and the audit log only grows: it keeps the record of a version that failed. */
const LEFT_ALONE = /^(jobs|leases|bundles|audit.*)$/;

/** The files that a new version may migrate. What snapshots hold is named by its content, and never changes. */
function stateFiles(folder: string, isTop: boolean): string[] {
  const entries = unlessMissing(() => readdirSync(folder, { withFileTypes: true })) ?? [];
  return entries.flatMap((entry) => {
    const path = join(folder, entry.name);
    if (isTop && LEFT_ALONE.test(entry.name)) return [];
    if (entry.isDirectory()) return stateFiles(path, false);
    return entry.isFile() && entry.name.endsWith(".json") ? [path] : [];
  });
}

/** Copies a stopped host's state, until the copy is either put back or dropped. */
export function copyState(state: HostState): { restore: () => void; drop: () => void } {
  const folder = join(state.home, "before-upgrade");
  const list = () => [
    ...stateFiles(state.folder, true),
    ...(unlessMissing(() => readdirSync(state.home)) ?? []).flatMap((name) =>
      name.endsWith(".json") ? join(state.home, name) : [],
    ),
  ];
  const copyOf = (path: string) => join(folder, relative(state.home, path));
  const drop = () => rmSync(folder, { recursive: true, force: true });
  const files = new Set(list());
  drop();
  try {
    for (const path of files)
      withFileErrors(
        copyOf(path),
        () => (makePrivateFolder(dirname(copyOf(path))), copyFileSync(path, copyOf(path))),
      );
  } catch (error) {
    drop();
    throw error;
  }
  const restore = () => {
    for (const path of list()) if (!files.has(path)) rmSync(path);
    for (const path of files)
      renameSync(copyOf(path), join(makePrivateFolder(dirname(path)), relative(dirname(path), path)));
    drop();
  };
  return { restore, drop };
}
