import { join } from "node:path";
import {
  defineTool,
  type Located,
  printable,
  type ReadContext,
  rowsThatFit,
  shownPath,
  skipArgument,
  timeLimited,
  withNotes,
} from "@tool-host/core";
import { ToolHostError } from "@tool-host/protocol";
import {
  type Cursor,
  explainSearch,
  type FileFilter,
  fileFilter,
  isFolder,
  OUT_OF_TIME,
  pacer,
  SEARCH_SECONDS,
  splitOffFolder,
  withCursor,
} from "@tool-host/system";
import * as z from "zod";
import { findCard } from "./cards.ts";
import {
  detailsOf,
  includeIgnoredArgument,
  limitArgument,
  listingRow,
  patternArgument,
  READS,
  searchPathArgument,
  type SizeAndDate,
} from "./common.ts";
import { searchForecast } from "./inspect.ts";
import { Skipped, type Walk, walk } from "./search/walk.ts";

const DEFAULT_PATHS = 200;
const MAX_PATHS = 10_000;

const input = z.object({
  pattern: patternArgument
    .min(1)
    .describe("A glob such as *.ts or src/**/*.test.{ts,js}. One without a slash matches names at any depth"),
  path: searchPathArgument("The folder to search"),
  limit: limitArgument("Paths", DEFAULT_PATHS, MAX_PATHS),
  offset: skipArgument,
  includeIgnored: includeIgnoredArgument,
});

export const findFiles = defineTool({
  name: "FindFiles",
  description:
    "Finds files by name and returns their paths, sizes and dates, newest first. Dotfiles are included; .git, links and " +
    "untracked files that are ignored are not, and the result names them. Files that policy hides are left out " +
    "unnamed. To list one folder, use ReadFile.",
  title: { en: "Look for files", zh: "查找文件" },
  group: "read",
  queue: READS,
  input,
  readOnly: true,
  plan(input, lease) {
    const { folder, glob } = splitOffFolder(input.pattern);
    const start = input.path ?? ".";
    const path = printable(lease.locate(folder?.startsWith("..") ? join(start, folder) : (folder ?? start)));
    const filter = fileFilter(glob, [path.real, lease.root]);
    const { offset = 0 } = input;
    const end = offset + Math.min(input.limit ?? DEFAULT_PATHS, MAX_PATHS);
    const explained = (context: ReadContext) => async (error: unknown) => {
      throw await explainSearch(error, path, "pattern", lease.root, context);
    };
    return {
      summary: `Find files in ${path.shown}`,
      card: findCard.of({ path: path.shown, isFolder: true, pattern: input.pattern }),
      effects: [{ kind: "read", path }],
      async rehearse(rehearsal) {
        if (rehearsal.sees(path)) await requireFolder(path).catch(explained(rehearsal));
        return searchForecast(path, lease.root, rehearsal, filter);
      },
      async run(context) {
        const found: Dated[] = [];
        // Memory stays bounded, however many files match. One more than is returned tells whether there are more.
        const keep = (file: Dated) => {
          if (found.push(file) > 2 * (end + 1)) found.sort(newestFirst).splice(end + 1);
        };
        const skipped = new Skipped(lease.root, filter, context);
        const late = await timeLimited(SEARCH_SECONDS * 1000, context.signal, async (signal) => {
          await requireFolder(path);
          const where = { folder: path.real, includeIgnored: input.includeIgnored ?? false, skipped, signal };
          await withCursor((cursor) => collect(where, filter, cursor, keep));
        }).catch(explained(context));
        if (late && found.length === 0) throw new ToolHostError("Timeout", OUT_OF_TIME);
        const { notes, data } = await skipped.report(found.length === 0 ? path.real : undefined);
        const details = found
          .sort(newestFirst)
          .slice(offset, end)
          .map((file) => ({ path: shownPath(lease.root, file.real), ...detailsOf(file) }));
        const rows = details.map((each) => listingRow(each.path, each));
        if (context.forModel) details.length = rows.length = rowsThatFit(rows, notes);
        const nextOffset = offset + rows.length;
        const more = found.length > nextOffset;
        return {
          text: withNotes(
            rows.join("\n") || (found.length > 0 ? "No more files match." : "No files match."),
            [
              ...notes,
              more && `Older files match too. Narrow the pattern, or continue with offset ${nextOffset}.`,
              late && OUT_OF_TIME,
            ],
          ),
          data: {
            paths: details.map((each) => each.path),
            details,
            truncated: more || late,
            ...(more && { nextOffset }),
            ...data,
          },
        };
      },
    };
  },
});

async function requireFolder({ real, shown }: Located): Promise<void> {
  if (await isFolder(real)) return;
  throw new ToolHostError("InvalidInput", `${shown} is not a folder. Name the folder to search.`);
}

interface Dated extends SizeAndDate {
  real: string;
}

const newestFirst = (a: Dated, b: Dated) => b.mtimeMs - a.mtimeMs || (a.real < b.real ? -1 : 1);

/** Gives `keep` each file that `filter` accepts and the call may read. */
async function collect(where: Walk, filter: FileFilter, cursor: Cursor, keep: (file: Dated) => void) {
  const { skipped, signal } = where;
  const pace = pacer(signal);
  for await (const batch of walk(["--files"], where)) {
    const wanted: string[] = [];
    for (const [at, real] of batch.entries()) {
      if (at % 16 === 0) await pace(); // A glob can be slow.
      if (filter.accepts(real)) wanted.push(real);
    }
    // ripgrep's threads mix folders, and each change of folder costs a new pin.
    for (const real of wanted.sort()) {
      await pace();
      if (!skipped.context.mayRead(real)) continue;
      try {
        const { size, mtimeMs } = cursor.stats(real);
        keep({ real, size, mtimeMs });
      } catch {
        // It is gone or out of reach, its name is not UTF-8, or ripgrep saw it through a link that was swapped in.
        skipped.add("unreadable", real);
      }
    }
  }
}
