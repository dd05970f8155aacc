// The folder of converted documents. A file there is named by its source's content, and nothing depends on it.
import { mkdirSync, renameSync, rmSync, statSync } from "node:fs";
import { readdir, rm, stat } from "node:fs/promises";
import { dirname, join } from "node:path";
import { withFileErrors } from "@tool-host/platform";
import { randomId } from "@tool-host/protocol";
import { KEPT_BYTES, KEPT_MS } from "./limits.ts";

const PRUNE_MS = 10 * 60_000;
/** What was written this lately may be about to be read. */
const FRESH_MS = 5_000;

async function prune(folder: string): Promise<void> {
  const paths = (await readdir(folder)).map((name) => join(folder, name));
  const files = await Promise.all(
    paths.map(async (path) => ({ path, stats: await stat(path).catch(() => undefined) })),
  );
  let bytes = 0;
  for (const { path, stats } of files.sort((a, b) => (b.stats?.mtimeMs ?? 0) - (a.stats?.mtimeMs ?? 0))) {
    const ageMs = Date.now() - (stats?.mtimeMs ?? 0);
    bytes += stats?.size ?? 0;
    if (ageMs > KEPT_MS || (bytes > KEPT_BYTES && ageMs > FRESH_MS)) await rm(path, { force: true });
  }
}

const tended = new Set<string>();
let unprunedBytes = 0;

/** From its first use on, the process keeps it within its limits. */
export function folderOfTexts(home: string): string {
  const folder = join(home, "document-texts");
  if (!tended.has(folder)) {
    const tend = () => void prune(folder).catch(() => undefined);
    tended.add(folder);
    setInterval(tend, PRUNE_MS).unref();
    tend();
  }
  return folder;
}

/** Has `write` fill a temporary file for each of `paths`, and puts them in place if it resolves to true. */
export async function writeAll(
  paths: string[],
  write: (temporaries: string[]) => Promise<boolean>,
): Promise<void> {
  const temporaries = paths.map((path) => `${path}.${randomId(4)}`);
  try {
    for (const path of paths)
      withFileErrors(path, () => mkdirSync(dirname(path), { recursive: true, mode: 0o700 }));
    if (!(await write(temporaries))) return;
    for (const [at, path] of paths.entries()) {
      renameSync(temporaries[at] ?? "", path);
      unprunedBytes += statSync(path).size;
      if (unprunedBytes < KEPT_BYTES / 8) continue;
      unprunedBytes = 0;
      await prune(dirname(path)).catch(() => undefined);
    }
  } finally {
    for (const path of temporaries) rmSync(path, { force: true });
  }
}
