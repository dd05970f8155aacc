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
  describeCounts,
  describeSnapshot,
  leftOutLines,
  REASONS,
  titleOf,
} from "../terminal/changes.ts";
import { readPassphrase } from "../terminal/input.ts";
import { type Line, localTime, paint, report, section, table, warn } from "../terminal/output.ts";
import {
  agrees,
  latestVisit,
  loadSnapshots,
  onHost,
  takeBack,
  type UndoFlags,
  WORKSPACE_FLAG,
  YES_FLAG,
} from "./undo.ts";

type Flags = UndoFlags & { patch?: boolean; path?: string[]; overwrite?: boolean };
type Kinds = ("snapshot" | "visit" | "restore")[];

const NO_DIFF = {
  binary: "not text",
  large: "too large to compare",
  encoding: "the same text in other bytes",
};

const shown = ({ top: _, ...snapshot }: Snapshot, workspace: string) => ({ ...snapshot, workspace });

function folderLines({ name, root, catalog }: SnapshotFolder): Line[] {
  const { snapshots, visits, restores } = catalog.read();
  const visitRows = visits.map(({ id, agent, began, end, undone }) => [
    id,
    localTime(began),
    agent.name,
    (end ? end.changes && describeCounts(end.changes) : "still open") ?? "",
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
    !existsSync(root) && "The folder is missing. If it has moved, share it there, and its visits follow.",
    ...titled(["VISIT", "BEGAN", "AGENT", "CHANGES", ""], visitRows),
    ...titled(["RESTORE", "MADE", "OF", "TOOK BACK", ""], restoreRows),
    ...titled(["SNAPSHOT", "TAKEN", "WHEN", "HOLDS", ""], snapshotRows),
  ];
}

async function list(flags: Flags): Promise<void> {
  const { state, snapshots, use } = await loadSnapshots();
  const folders =
    flags.workspace === undefined
      ? snapshots.knownFolders(state)
      : [snapshots.chooseFolder(state, flags.workspace)];
  for (const { root } of folders) await snapshots.completeSnapshots(state, { ...use, root });
  const ofAll = <T extends object>(pick: (catalog: ReturnType<SnapshotFolder["catalog"]["read"]>) => T[]) =>
    folders.flatMap(({ catalog, name }) =>
      pick(catalog.read()).map((each) => ({ ...each, workspace: name })),
    );
  const data = {
    snapshots: ofAll(({ snapshots }) => snapshots.map(({ top: _, ...snapshot }) => snapshot)),
    visits: ofAll(({ visits }) => visits),
    restores: ofAll(({ restores }) => restores),
  };
  const lines = folders.flatMap((folder) => ["", ...folderLines(folder)]).slice(1);
  report(flags, data, lines.length > 0 ? lines : ["No folder is shared here, and none has snapshots."]);
}

/** The folder of the first id, in which the others must be too. Without ids it is chosen as usual. */
async function loadChosen(typed: string[], { workspace }: Flags, kinds: Kinds = ["snapshot"]) {
  const loaded = await loadSnapshots();
  const { state, snapshots, use } = loaded;
  const find = (id: string, where?: string) => snapshots.chooseId(state, where, id, kinds);
  const folder =
    typed[0] === undefined ? snapshots.chooseFolder(state, workspace) : find(typed[0], workspace).folder;
  const ids = [...new Set(typed.map((id) => find(id, folder.root).id))];
  return { ...loaded, folder, ids, use: { ...use, root: folder.root } };
}

async function create(flags: Flags): Promise<void> {
  const { state, snapshots, use, folder } = await loadChosen([], flags);
  const taken = await snapshots.createSnapshot(state, use);
  const { leftOut = [] } = taken.uncovered > 0 ? await snapshots.showSnapshot(state, use, taken.id) : {};
  const missing = leftOut.filter(({ omission }) => omission !== "excluded" && omission !== "special");
  report(flags, { ...shown(taken, folder.name), leftOut: missing }, [
    `${describeSnapshot(taken, folder.name)}.`,
    ...section("Not covered:", leftOutLines(missing)),
  ]);
}

async function show(typed: string, flags: Flags): Promise<void> {
  const { state, snapshots, use } = await loadSnapshots();
  const { folder, id } = snapshots.chooseId(state, flags.workspace, typed, ["snapshot"]);
  const { snapshot, leftOut } = await snapshots.showSnapshot(state, { ...use, root: folder.root }, id);
  report(flags, { ...shown(snapshot, folder.name), leftOut }, [
    `${describeSnapshot(snapshot, folder.name)}.`,
    ...(leftOut.length > 0 ? section("Not in it:", leftOutLines(leftOut)) : ["Nothing is left out."]),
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

async function diff(from: string | undefined, other: string | undefined, flags: Flags): Promise<void> {
  const stray = [from, other].find((id) => id !== undefined && !/^[0-9a-f]*$/i.test(id));
  if (stray !== undefined)
    throw new ToolHostError(
      "InvalidInput",
      `${stray} is not an id from tool-host snapshot list. For a file or folder, put --path before it.`,
    );
  const kinds: Kinds = other === undefined ? ["snapshot", "visit", "restore"] : ["snapshot"];
  const { state, snapshots, use, folder, ids } = await loadChosen(
    from === undefined ? [] : [from],
    flags,
    kinds,
  );
  const id = ids[0] ?? latestVisit(folder);
  const to = other === undefined ? undefined : snapshots.chooseId(state, folder.root, other, kinds).id;
  const paths = snapshots.choosePaths(folder, flags.path ?? []);
  const fold = !flags.json && paths.length === 0;
  const found = await snapshots.diffSnapshots(state, { ...use, id, to, paths, fold, patch: flags.patch });
  const { added, changed, deleted } = found;
  const changes = found.changes.map(({ verdict: _, ...change }) => change);
  const span = folder.catalog.read().snapshots.some((each) => each.id === id)
    ? `. ${to === undefined ? "Since then" : `From then to ${to}`}:`
    : ":";
  report(flags, { workspace: folder.name, id, added, changed, deleted, changes }, [
    `${titleOf(folder, id)}${span} ${describeCounts(found)}.`,
    ...changeLines(found.changes, { markUnsure: true }).map((line) => `  ${line}`),
  ]);
  if (!flags.json) found.changes.forEach(printPatch);
}

async function restore(typed: string, paths: string[], flags: Flags): Promise<void> {
  const loaded = await loadSnapshots();
  const { folder, id } = loaded.snapshots.chooseId(loaded.state, flags.workspace, typed, [
    "snapshot",
    "restore",
  ]);
  await takeBack(onHost(loaded, folder, id), paths, flags);
}

async function remove(typed: string[], flags: Flags): Promise<void> {
  if (typed.length > 0 === (flags.all ?? false))
    throw new ToolHostError("InvalidInput", "Give either the ids of the snapshots to delete, or --all.");
  const { state, snapshots, use, folder, ids } = await loadChosen(typed, flags, ["snapshot", "restore"]);
  const what = `${flags.all ? "all snapshots" : counted(ids.length, "snapshot")} of ${folder.name}`;
  const question = `Delete ${what}? Their visits can then no longer be undone.`;
  const deleted = await agrees(question, flags, use.signal);
  if (deleted) await snapshots.deleteSnapshots(state, use, flags.all ? "all" : ids);
  report(flags, { workspace: folder.name, deleted }, deleted ? [`Deleted ${what}.`] : []);
}

async function collect(flags: Flags): Promise<void> {
  const { state, snapshots, use, folder } = await loadChosen([], flags);
  const dropped = (await snapshots.collectSnapshots(state, use)).map(({ id }) => id);
  report(flags, { workspace: folder.name, dropped }, [
    `Collected ${counted(dropped.length, "old snapshot")} of ${folder.name}.`,
  ]);
}

async function exportTo(path: string, typed: string[], flags: Flags): Promise<void> {
  const { state, snapshots, use, folder, ids } = await loadChosen(typed, flags);
  await snapshots.completeSnapshots(state, use);
  if (folder.catalog.read().snapshots.length === 0)
    throw new ToolHostError(
      "FileNotFound",
      `${folder.name} has no snapshots. Take one with tool-host snapshot create.`,
    );
  const [file, { overwrite }] = [resolve(expandHome(path)), flags];
  requirePlaceFor(file, overwrite);
  const passphrase = await readPassphrase("seal");
  const asked = { ...use, file, passphrase, overwrite, ids: ids.length > 0 ? ids : undefined };
  const done = await snapshots.exportSnapshots(state, asked);
  report(flags, { file, ...done }, [
    `Sealed ${counted(done.snapshots.length, "snapshot")} of ${folder.name} in ${file} (${formatBytes(done.bytes)}). Nothing opens it without the passphrase.`,
  ]);
  if (isWithin(folder.root, realPath(file)))
    warn("that is inside the workspace, where an agent can read or delete it. Move it elsewhere.");
}

async function importFrom(path: string, flags: Flags): Promise<void> {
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
