import { type FSWatcher, watch } from "node:fs";
import { basename, dirname } from "node:path";
import { look } from "@tool-host/core";

/** Watchers miss events, as when a folder further up is moved. */
const POLL_MS = 500;

function identityOf(path: string): string {
  const stats = look(path);
  return stats ? `${stats.dev} ${stats.ino}` : "";
}

/**
 * A mount belongs to a file, not to its name. When a program outside renames another file over it, as an editor's
 * save does, the new file is bare in every running sandbox. Returns a function that stops watching.
 */
export function watchMasks(paths: readonly string[], onReplaced: (path: string) => void): () => void {
  const identities = new Map(paths.map((path) => [path, identityOf(path)]));
  const check = (some: readonly string[]) => {
    const replaced = some.find((path) => identityOf(path) !== identities.get(path));
    if (replaced === undefined) return;
    stop();
    onReplaced(replaced);
  };
  const watchers = [...new Set(paths.map(dirname))].flatMap((folder): FSWatcher[] => {
    const own = paths.filter((path) => dirname(path) === folder);
    const onEvent = (_: string, name: string | null) => check(own.filter((path) => basename(path) === name));
    try {
      return [watch(folder, { persistent: false }, onEvent).on("error", () => undefined)];
    } catch {
      return [];
    }
  });
  const timer = setInterval(() => check(paths), POLL_MS).unref();
  function stop() {
    clearInterval(timer);
    for (const watcher of watchers) watcher.close();
  }
  return stop;
}
