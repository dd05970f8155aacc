import { join, resolve } from "node:path";
import { loadBackup, type MachineRole } from "@tool-host/admin";
import { formatBytes } from "@tool-host/core";
import { expandHome, resolveHome } from "@tool-host/platform";
import { ToolHostError } from "@tool-host/protocol";
import type { Command } from "commander";
import { dataCommand, repeated } from "../declare.ts";
import { counted } from "../terminal/changes.ts";
import { interruption, readPassphrase } from "../terminal/input.ts";
import { type JsonFlag, type Line, present, print, report, section } from "../terminal/output.ts";
import { describeDiagnosis } from "./doctor.ts";

type ExportFlags = JsonFlag & { overwrite?: boolean; snapshots?: boolean };
type ImportFlags = JsonFlag & { map?: string[]; dryRun?: boolean; discard?: boolean };

const whose = (roles: MachineRole[]) =>
  roles.length > 0 ? new Intl.ListFormat("en-GB").format(roles) : "settings";

const keeping = (replaced: string | undefined) =>
  replaced === undefined
    ? []
    : [
        `What was here is kept in ${replaced}. To go back: tool-host import "${replaced}"`,
        "To delete it with its keys, add --discard to that.",
      ];

async function runExport(typed: string, flags: ExportFlags): Promise<void> {
  const [home, file, { overwrite, snapshots }] = [resolveHome(), resolve(expandHome(typed)), flags];
  const { exportMachine, requireExportable } = await loadBackup();
  await requireExportable(home, file, overwrite);
  const passphrase = await readPassphrase("seal");
  const done = await exportMachine(home, file, { passphrase, overwrite, snapshots, signal: interruption() });
  report(flags, done, [
    `Sealed this machine's ${whose(done.roles)} in ${file} (${counted(done.files, "file")}, ${formatBytes(done.bytes)}).`,
    "Whoever has it and its passphrase can act as this machine. On the new one, run tool-host import with it.",
    ...section("Left out:", done.leftOut),
  ]);
}

function nextSteps(roles: MachineRole[], machine: string): string[] {
  return present([
    `Stop the old copy on ${machine}, and its autostart: two copies of one identity cannot both be online.`,
    roles.includes("host") && "Start the host here: tool-host serve, or tool-host tray.",
    roles.includes("hub") &&
      "Start the hub here: tool-host hub. If its address is new, run tool-host hub address URL on each host, and tool-host hub use URL on each agent of another machine.",
  ]);
}

/** The import is done whatever doctor finds, so its findings do not set the exit status. */
async function finish(flags: JsonFlag, home: string, data: object, lines: Line[]): Promise<void> {
  if (!flags.json) print(...lines);
  const doctor = await (await loadBackup()).checkAfterImport(home);
  report(flags, { ...data, doctor }, section("tool-host doctor says:", describeDiagnosis(doctor)));
}

async function runOnReplaced(home: string, folder: string, flags: ImportFlags): Promise<void> {
  if (flags.map ?? flags.dryRun)
    throw new ToolHostError("InvalidInput", "A folder that was kept takes neither --map nor --dry-run.");
  const { discardReplaced, restoreReplaced } = await loadBackup();
  if (flags.discard) {
    await discardReplaced(home, folder);
    return report(flags, { discarded: folder }, [`Deleted ${folder} and its keys.`]);
  }
  const replaced = await restoreReplaced(home, folder);
  await finish(flags, home, { restored: folder, replaced }, [
    `Put back the state from ${folder}.`,
    ...keeping(replaced),
  ]);
}

async function runImport(typed: string, flags: ImportFlags): Promise<void> {
  const [home, file, { dryRun = false }] = [resolveHome(), resolve(expandHome(typed)), flags];
  const backup = await loadBackup();
  const pairs = (flags.map ?? []).map(backup.splitPair);
  if (backup.isReplaced(home, file)) return runOnReplaced(home, file, flags);
  if (flags.discard)
    throw new ToolHostError("InvalidInput", `--discard takes a folder in ${join(home, backup.REPLACED)}.`);
  await backup.requireImportable(home, file, dryRun);
  const passphrase = await readPassphrase("open");
  const done = await backup.importMachine(home, file, { passphrase, pairs, dryRun, signal: interruption() });
  const maps = done.maps.map(({ from, to }) => `${from} -> ${to}`);
  const workspaces = done.workspaces.map(({ id, path }) => `${id}: ${path}`);
  const next = nextSteps(done.roles, done.from.machine);
  const lines = [
    `${dryRun ? "Would import" : "Imported"} the ${whose(done.roles)} of ${done.from.machine} into ${home} (${counted(done.files, "file")}).`,
    ...keeping(done.replaced),
    dryRun && backup.holdsState(home) && "The state that is there would be set aside and kept.",
    ...section("Paths:", maps),
    ...section("Workspaces:", workspaces),
    ...section("Look at:", done.remarks),
    ...section("Did not move:", done.leftOut),
  ];
  const data = { dryRun, ...done, next };
  if (dryRun) report(flags, data, [...lines, "", "The export is sound. Nothing was changed."]);
  else await finish(flags, home, data, [...lines, ...section("Next:", next)]);
}

export function declareBackup(program: Command): void {
  dataCommand(
    program,
    "export <file>",
    "Seal this machine's keys, pairings, rules, plugins and history in one file",
    "laptop.sealed",
  )
    .option("--snapshots", "take the snapshots for undo too, which may be large")
    .option("--overwrite", "replace the file if it exists")
    .action(runExport);

  dataCommand(
    program,
    "import <file>",
    "Become the machine that made an export, and keep what that replaces",
    "laptop.sealed --map /srv/app=/data/app",
  )
    .option("--map <old=new>", "a folder of the old machine, and where it is here; may be repeated", repeated)
    .option("--dry-run", "check the export and say what would happen, but change nothing")
    .option("--discard", "delete a folder that an earlier import kept, with its keys in the credential store")
    .action(runImport);
}
