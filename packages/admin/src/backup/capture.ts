import { existsSync } from "node:fs";
import { join } from "node:path";
import { HostState } from "@tool-host/host";
import { Credentials, withLock } from "@tool-host/platform";
import { throwIfAborted, ToolHostError } from "@tool-host/protocol";
import { loadSnapshots, SnapshotDirectory } from "@tool-host/snapshots";
import { ROLES } from "../roles.ts";
import type { ExportManifest } from "./archive.ts";
import { isAudit, isContent, isCore, isHistory, isSecrets, isSnapshots, namesIn } from "./layout.ts";
import { filesAt, load, pin, pinLater, type PinnedFile, type SourceFile } from "./sources.ts";

// A consistent copy of the state, taken while hub, host and agent go on.

const ATTEMPTS = 20;

export function* stateFiles(home: string, enters: (name: string) => boolean, skip?: (path: string) => void) {
  for (const name of namesIn(home)) yield* filesAt({ name, path: join(home, name) }, skip, enters);
}

export function coreFiles(home: string): SourceFile[] {
  const enters = (name: string) => ![isContent, isHistory, isSnapshots].some((is) => is(name));
  return [...stateFiles(home, enters)].filter(({ name }) => isCore(name));
}

async function secretsOf(home: string): Promise<ExportManifest["secrets"]> {
  const secrets: ExportManifest["secrets"] = {};
  for (const role of ROLES) {
    const credentials = new Credentials(join(home, role));
    for (const name of credentials.names()) {
      const secret = await credentials.get(name);
      if (secret !== undefined) (secrets[role] ??= {})[name] = secret;
    }
  }
  return secrets;
}

const pinAll = (sources: Iterable<SourceFile>) => [...sources].flatMap((source) => pin(source) ?? []);

function pinAudit({ home, audit }: HostState): Promise<PinnedFile[]> {
  const enters = (name: string) => name === "host" || isAudit(name);
  if (!existsSync(join(home, "host"))) return Promise.resolve([]);
  // The head is rewritten in place, so it is read at once.
  return withLock(audit.path, () =>
    pinAll(stateFiles(home, enters)).map((file) =>
      file.name.endsWith(".json") ? { ...file, content: [...file.content] } : file,
    ),
  );
}

/**
 * Writers nest the files' locks, so holding them all could deadlock. Each file is read under its own, which waits out a
 * change that is under way, and all are read again at the end: if none differs, they and the log were so together.
 * `core` lacks the files that name secrets. `pinned` is the audit log, for the caller to close.
 */
export async function captureState(state: HostState, signal?: AbortSignal) {
  const summary = (entries: (ReturnType<typeof load> | undefined)[]) =>
    JSON.stringify(
      entries.map((entry) => entry && [entry.name, Buffer.concat(entry.content).toString("latin1")]),
    );
  for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
    throwIfAborted(signal);
    const entries = [];
    // Records in a folder of their own have one writer, and no lock.
    for (const source of coreFiles(state.home))
      entries.push(
        source.name.split("/").length > 2 ? load(source) : await withLock(source.path, () => load(source)),
      );
    const secrets = await secretsOf(state.home);
    const pinned = await pinAudit(state);
    if (summary(entries) === summary(coreFiles(state.home).map(load)))
      return {
        core: entries.flatMap((each) => (each && !isSecrets(each.name) ? each : [])),
        secrets,
        pinned,
      };
    for (const file of pinned) file.close();
  }
  throw new ToolHostError("FileChanged", `The state in ${state.home} keeps changing. Try again.`);
}

export const snapshotDirectoriesIn = (home: string) =>
  SnapshotDirectory.all(new HostState(home).snapshotsFolder, (error) => {
    throw error;
  });

/** Adds each store's files to `pinned`. A store is held only while its files are opened. The kept files are too many for that. */
export async function pinSnapshots(state: HostState, pinned: PinnedFile[], signal?: AbortSignal) {
  const { withStore } = await loadSnapshots();
  for (const { root, key, folder } of snapshotDirectoriesIn(state.home)) {
    const files = () => filesAt({ name: `host/snapshots/${key}`, path: folder });
    await withStore(state, { root, signal }, () => {
      for (const file of files()) {
        const each = /\/journals\/\w+\/[\da-f-]+$/.test(file.name) ? pinLater(file) : pin(file);
        if (each) pinned.push(each);
      }
      return Promise.resolve();
    });
  }
}
