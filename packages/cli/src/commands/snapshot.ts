import { existsSync } from "node:fs";
import { access } from "node:fs/promises";
import { resolve } from "node:path";
import { describeFiles, formatBytes, isWithin, realPath } from "@tool-host/core";
import { expandHome, fileError, requirePlaceFor } from "@tool-host/platform";
import { ToolHostError, visible, visibleLines } from "@tool-host/protocol";
import type { PathChange, Snapshot, SnapshotFolder } from "@tool-host/snapshots";
import type { Command } from "commander";
import { command, dataCommand, repeated } from "../declare.ts";
import {
  changeLines,
  counted,
  describeSnapshot,
  describeTally,
  leftOutLines,
  REASONS,
} from "../terminal/changes.ts";
import { localTime, notice, paint, report, table } from "../terminal/output.ts";
import { readPassphrase } from "../terminal/passphrase.ts";
import {
  agrees,
  type FolderFlags,
  latestVisit,
  loadSnapshots,
  onHost,
  takeBack,
  titleOf,
  WORKSPACE_FLAG,
  YES_FLAG,
} from "./undo.ts";

const NO_DIFF = {
  binary: "not text",
  large: "too large to compare",
  encoding: "the same text in other bytes",
};

const shown = ({ top: _, ...snapshot }: Snapshot, { name }: SnapshotFolder) => ({
  ...snapshot,
  workspace: name,
});

function folderLines({ name, root, catalog }: SnapshotFolder): string[] {
  const { snapshots, visits, restores } = catalog.read();
  const visitRows = visits.map(({ id, agent, began, end, undone }) => [
    id,
    localTime(began),
    agent.name,
    (end ? end.changes && describeTally(end.changes) : "still open") ?? "",
    undone === undefined ? "" : "undone",
  ]);
  const snapshotRows = snapshots.map(({ id, time, reason, importedAt, isKept, files, bytes, uncovered }) => [
    id,
    localTime(time),
    REASONS[reason] + (importedAt === undefined ? "" : ", imported") + (isKept ? ", kept until deleted" : ""),
    describeFiles(files, bytes),
    uncovered > 0 ? `${uncovered} not covered` : "",
  ]);
  const restoreRows = restores.map(({ id, time, of, restored, isReversed, isKept }) => [
    id,
    localTime(time),
    of,
    restored === undefined ? "cut short" : counted(restored, "change"),
    [isReversed && "reversed", isKept && "kept until deleted"].filter(Boolean).join(", "),
  ]);
  const titled = (header: string[], rows: string[][]) =>
    rows.length > 0 ? ["", ...table([header, ...rows])] : [];
  return [
    `${name === root ? `${root}, not shared` : `${name} (${root})`}${snapshots.length > 0 ? "" : ": no snapshots"}`,
    ...(existsSync(root)
      ? []
      : ["The folder is missing. If it has moved, share it there, and its visits follow."]),
    ...titled(["VISIT", "BEGAN", "AGENT", "CHANGES", ""], visitRows),
    ...titled(["RESTORE", "MADE", "OF", "TOOK BACK", ""], restoreRows),
    ...titled(["SNAPSHOT", "TAKEN", "WHEN", "HOLDS", ""], snapshotRows),
  ];
}

async function list(flags: FolderFlags): Promise<void> {
  const { state, snapshots } = await loadSnapshots();
  const folders =
    flags.workspace === undefined
      ? snapshots.knownFolders(state)
      : [snapshots.chooseFolder(state, flags.workspace)];
  const data = {
    snapshots: folders.flatMap((folder) =>
      folder.catalog.read().snapshots.map((each) => shown(each, folder)),
    ),
    visits: folders.flatMap(({ catalog, name }) =>
      catalog.read().visits.map((each) => ({ ...each, workspace: name })),
    ),
    restores: folders.flatMap(({ catalog, name }) =>
      catalog.read().restores.map((each) => ({ ...each, workspace: name })),
    ),
  };
  const lines = folders.flatMap((folder) => ["", ...folderLines(folder)]).slice(1);
  report(flags, data, lines.length > 0 ? lines : ["No folder is shared here, and none has snapshots."]);
}

async function create(flags: FolderFlags): Promise<void> {
  const { state, snapshots, use } = await loadSnapshots();
  const folder = snapshots.chooseFolder(state, flags.workspace);
  const asked = { ...use, root: folder.root };
  const taken = await snapshots.createSnapshot(state, asked);
  const { leftOut = [] } = taken.uncovered > 0 ? await snapshots.showSnapshot(state, asked, taken.id) : {};
  const missing = leftOut.filter(({ omission }) => omission !== "excluded" && omission !== "special");
  report(flags, { ...shown(taken, folder), leftOut: missing }, [
    `${describeSnapshot(taken, folder.name)}.`,
    ...(missing.length > 0 ? ["", "Not covered:", ...leftOutLines(missing)] : []),
  ]);
}

async function show(typed: string, flags: FolderFlags): Promise<void> {
  const { state, snapshots, use } = await loadSnapshots();
  const { folder, id } = snapshots.chooseId(state, flags.workspace, typed, ["snapshot"]);
  const { snapshot, leftOut } = await snapshots.showSnapshot(state, { ...use, root: folder.root }, id);
  report(flags, { ...shown(snapshot, folder), leftOut }, [
    `${describeSnapshot(snapshot, folder.name)}.`,
    ...(leftOut.length > 0 ? ["", "Not in it:", ...leftOutLines(leftOut)] : ["Nothing is left out."]),
  ]);
}

function printPatch({ path, change, diff, noDiff }: PathChange): void {
  if (noDiff) process.stdout.write(`\n${paint("bold", `${visible(path)}: ${NO_DIFF[noDiff]}`)}\n`);
  if (diff === undefined) return;
  const side = (prefix: string, absent: string) =>
    change === absent ? "/dev/null" : `${prefix}/${visible(path)}`;
  const lines = diff.split("\n").map((line) => {
    const style = ({ "+": "green", "-": "red", "@": "dim" } as const)[line.charAt(0)];
    return style ? paint(style, line) : visibleLines(line);
  });
  const header = paint("bold", `--- ${side("a", "added")}\n+++ ${side("b", "deleted")}`);
  process.stdout.write(`\n${header}\n${lines.join("\n")}\n`);
}

async function diff(
  from: string | undefined,
  other: string | undefined,
  flags: FolderFlags & { patch?: boolean; path?: string[] },
): Promise<void> {
  const stray = [from, other].find((id) => id !== undefined && !/^[0-9a-f]*$/i.test(id));
  if (stray !== undefined)
    throw new ToolHostError(
      "InvalidInput",
      `${stray} is not an id from tool-host snapshot list. For a file or folder, put --path before it.`,
    );
  const { state, snapshots, use } = await loadSnapshots();
  const kinds = other === undefined ? (["snapshot", "visit", "restore"] as const) : (["snapshot"] as const);
  const named = from === undefined ? undefined : snapshots.chooseId(state, flags.workspace, from, kinds);
  const folder = named?.folder ?? snapshots.chooseFolder(state, flags.workspace);
  const id = named?.id ?? latestVisit(folder);
  const to = other === undefined ? undefined : snapshots.chooseId(state, folder.root, other, kinds).id;
  const paths = snapshots.choosePaths(folder, flags.path ?? []);
  const fold = !flags.json && paths.length === 0;
  const found = await snapshots.diffSnapshots(state, {
    ...use,
    root: folder.root,
    id,
    to,
    paths,
    fold,
    patch: flags.patch,
  });
  const { added, changed, deleted } = found;
  const changes = found.changes.map(({ verdict: _, ...change }) => change);
  const span = folder.catalog.read().snapshots.some((each) => each.id === id)
    ? `. ${to === undefined ? "Since then" : `From then to ${to}`}:`
    : ":";
  report(flags, { workspace: folder.name, id, added, changed, deleted, changes }, [
    `${titleOf(folder, id)}${span} ${describeTally(found)}.`,
    ...changeLines(found.changes, { markUnsure: true }),
  ]);
  if (!flags.json) found.changes.forEach(printPatch);
}

async function restore(typed: string, paths: string[], flags: FolderFlags): Promise<void> {
  const loaded = await loadSnapshots();
  const chosen = loaded.snapshots.chooseId(loaded.state, flags.workspace, typed, ["snapshot", "restore"]);
  await takeBack(onHost(loaded, chosen), paths, flags, loaded.use.signal);
}

/** The folder of the first id, in which the others must be too. Without ids it is chosen as usual. */
async function loadChosen(
  typed: string[],
  { workspace }: FolderFlags,
  kinds: ("snapshot" | "restore")[] = ["snapshot"],
) {
  const loaded = await loadSnapshots();
  const { state, snapshots } = loaded;
  const find = (id: string, where?: string) => snapshots.chooseId(state, where, id, kinds);
  const folder =
    typed[0] === undefined ? snapshots.chooseFolder(state, workspace) : find(typed[0], workspace).folder;
  return { ...loaded, folder, ids: [...new Set(typed.map((id) => find(id, folder.root).id))] };
}

async function remove(typed: string[], flags: FolderFlags & { all?: boolean; yes?: boolean }): Promise<void> {
  if (typed.length > 0 === (flags.all ?? false))
    throw new ToolHostError("InvalidInput", "Give either the ids of the snapshots to delete, or --all.");
  const { state, snapshots, use, folder, ids } = await loadChosen(typed, flags, ["snapshot", "restore"]);
  const what = `${flags.all ? "all snapshots" : counted(ids.length, "snapshot")} of ${folder.name}`;
  const deleted = await agrees(
    `Delete ${what}? Their visits can then no longer be undone.`,
    flags,
    use.signal,
  );
  if (deleted) await snapshots.deleteSnapshots(state, { ...use, root: folder.root }, flags.all ? "all" : ids);
  report(flags, { workspace: folder.name, deleted }, deleted ? [`Deleted ${what}.`] : []);
}

async function collect(flags: FolderFlags): Promise<void> {
  const { state, snapshots, use, folder } = await loadChosen([], flags);
  const dropped = (await snapshots.collectSnapshots(state, { ...use, root: folder.root })).map(
    ({ id }) => id,
  );
  report(flags, { workspace: folder.name, dropped }, [
    `Collected ${counted(dropped.length, "old snapshot")} of ${folder.name}.`,
  ]);
}

async function exportTo(
  path: string,
  typed: string[],
  flags: FolderFlags & { overwrite?: boolean },
): Promise<void> {
  const { state, snapshots, use, folder, ids } = await loadChosen(typed, flags);
  if (folder.catalog.read().snapshots.length === 0)
    throw new ToolHostError(
      "FileNotFound",
      `${folder.name} has no snapshots. Take one with tool-host snapshot create.`,
    );
  const [file, { overwrite }] = [resolve(expandHome(path)), flags];
  requirePlaceFor(file, overwrite);
  const passphrase = await readPassphrase("seal");
  const asked = {
    ...use,
    root: folder.root,
    file,
    passphrase,
    overwrite,
    ids: ids.length > 0 ? ids : undefined,
  };
  const done = await snapshots.exportSnapshots(state, asked);
  report(flags, { file, ...done }, [
    `Sealed ${counted(done.snapshots.length, "snapshot")} of ${folder.name} in ${file} (${formatBytes(done.bytes)}). Nothing opens it without the passphrase.`,
  ]);
  if (isWithin(folder.root, realPath(file)))
    notice("Warning: that is inside the workspace, where an agent can read or delete it. Move it elsewhere.");
}

async function importFrom(path: string, flags: FolderFlags): Promise<void> {
  const { host, state, snapshots, use } = await loadSnapshots();
  const rootFor = snapshots.chooseDestination(
    state,
    flags.workspace,
    (dir) => host.toWorkspace(state, dir).path,
  );
  const file = resolve(expandHome(path));
  await access(file).catch((error: unknown) => Promise.reject(fileError(error, file)));
  const passphrase = await readPassphrase("open");
  const { root, ...done } = await snapshots.importSnapshots(state, { ...use, file, passphrase, rootFor });
  report(flags, { workspace: snapshots.folderAt(state, root).name, ...done }, [
    `Imported ${counted(done.added, "new snapshot")} for ${root}, whose files were not touched.`,
    `To bring back the newest in the file: tool-host snapshot restore ${done.snapshots.at(-1) ?? ""}`,
  ]);
}

export function declareSnapshot(program: Command): void {
  const snapshot = command(
    program,
    "snapshot",
    "See, take, restore and move the snapshots behind undo",
    "list",
  );
  const declare = (usage: string, description: string, example?: string) =>
    dataCommand(snapshot, usage, description, example).option(...WORKSPACE_FLAG);
  declare("list", "Show the visits and snapshots, by default of every folder").action(list);
  declare("create", "Take a snapshot now", "--workspace site").action(create);
  declare("show <id>", "Name everything that a snapshot does not hold", "3fa85c01").action(show);
  declare("diff [id] [other]", "Show what a visit changed, or what differs from a snapshot", "--patch")
    .option("-p, --patch", "show the changed lines too")
    .option("--path <path>", "only this file or folder; may be repeated", repeated)
    .action(diff);
  declare(
    "restore <id> [paths...]",
    "Put the folder, or those paths, back as in a snapshot; or reverse a restore",
    "3fa85c01 src",
  )
    .option(...YES_FLAG)
    .action(restore);
  declare("delete [ids...]", "Delete snapshots or restores, and all content that only they hold", "--all")
    .option("--all", "all of one folder's")
    .option(...YES_FLAG)
    .action(remove);
  declare("collect", "Drop what is too old to keep, as the host does daily").action(collect);
  declare(
    "export <file> [ids...]",
    "Seal a folder's snapshots in one file, under a passphrase",
    "site.sealed",
  )
    .option("--overwrite", "replace the file if it exists")
    .action(exportTo);
  declare("import <file>", "Add the snapshots of an export; the folder is not touched", "site.sealed").action(
    importFrom,
  );
}
