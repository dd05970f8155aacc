import type { Command } from "commander";
import { dataCommand, repeated } from "../declare.ts";
import type { ExportFlags, ImportFlags } from "../moving/commands.ts";

const load = () => import("../moving/commands.ts");

export function declareMoving(program: Command): void {
  dataCommand(
    program,
    "export <file>",
    "Seal this machine's keys, pairings, rules, plugins and history in one file",
    "export laptop.sealed",
  )
    .option("--snapshots", "take the snapshots for undo too, which may be large")
    .option("--overwrite", "replace the file if it exists")
    .action(async (file: string, flags: ExportFlags) => (await load()).runExport(file, flags));

  dataCommand(
    program,
    "import <file>",
    "Become the machine that made an export, and keep what that replaces",
    "import laptop.sealed --map /srv/app=/data/app",
  )
    .option("--map <old=new>", "a folder of the old machine, and where it is here; may be repeated", repeated)
    .option("--dry-run", "check the export and say what would happen, but change nothing")
    .option("--discard", "delete a folder that an earlier import kept, with its keys in the credential store")
    .action(async (file: string, flags: ImportFlags) => (await load()).runImport(file, flags));
}
