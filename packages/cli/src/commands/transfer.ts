import { type Command, Option } from "commander";
import { dataCommand, repeated } from "../declare.ts";
import { withManyFlags } from "../many/flags.ts";
import type { CopyFlags } from "../copying/copy.ts";
import type { SyncFlags } from "../copying/sync.ts";

const EXCLUDE_FLAG = ["--exclude <glob>", "leave these out; may be repeated", repeated] as const;
const EXCLUDE_FROM_FLAG = ["--exclude-from <file>", "the same for each line of a file", repeated] as const;

export function declareTransfer(program: Command): void {
  const declare = (direction: "upload" | "download", ...declared: [string, string, string]) =>
    withManyFlags(dataCommand(program, ...declared))
      .option("--overwrite", "replace files that differ")
      .option("--delete", "delete what the source folder lacks, unless it is left out")
      .option("--links", "copy symbolic links as links")
      .option("--gitignore", "leave out .git, and what .gitignore files match")
      .option(...EXCLUDE_FLAG)
      .option(...EXCLUDE_FROM_FLAG)
      .option("--checksum", "read every file again, even if its times say that it has not changed")
      .option("--dry-run", "check everything and say what would be copied")
      .action(async (first: string, rest: string[], flags: CopyFlags) =>
        (await import("../copying/copy.ts")).copy(direction, [first, ...rest], flags),
      );

  declare(
    "upload",
    "push <local> <place:path...>",
    "Copy files or folders to a machine, to @TAG, or to several. The last argument is the destination",
    "./site workstation:www --exclude node_modules",
  );
  declare(
    "download",
    "pull <place:path> <local...>",
    "Copy files or folders from a machine, from @TAG, or from several. The last argument is the destination",
    "workstation:out/model.bin ./model.bin",
  );
  dataCommand(
    program,
    "sync <local> <place:path>",
    "Keep a folder in step with one on a machine, both ways",
    ". workstation:app --watch",
  )
    .addOption(
      new Option("--watch", "go on until Ctrl-C, and copy each change as it is saved").conflicts("dryRun"),
    )
    .option(...EXCLUDE_FLAG)
    .option(...EXCLUDE_FROM_FLAG)
    .addOption(
      new Option("--prefer <side>", "where both sides have changed, take this one's").choices([
        "local",
        "remote",
      ]),
    )
    .option("--reset", "forget the last sync: copy what either side lacks, and delete nothing")
    .option("--forget-ignored", "also send local files that were once ignored, and no longer are")
    .option("--dry-run", "say what would change")
    .action(async (local: string, remote: string, flags: SyncFlags) =>
      (await import("../copying/sync.ts")).sync(local, remote, flags),
    );
}
