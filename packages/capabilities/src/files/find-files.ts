import { join } from "node:path";
import { type CallContext, defineTool, printable, shownPath, timeLimited, withNotes } from "@tool-host/core";
import { ToolHostError, visible } from "@tool-host/protocol";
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
import { includeIgnoredArgument, patternArgument, searchPathArgument } from "./arguments.ts";
import { READS } from "./queues.ts";
import { Skipped, type Walk, walk } from "./search/walk.ts";

const DEFAULT_PATHS = 200;
const MAX_PATHS = 10_000;

const input = z.object({
  pattern: patternArgument
    .min(1)
    .describe("A glob such as *.ts or src/**/*.test.{ts,js}. One without a slash matches names at any depth"),
  path: searchPathArgument("The folder to search"),
  limit: z
    .int()
    .min(1)
    .optional()
    .describe(`Paths to return: ${DEFAULT_PATHS} by default, ${MAX_PATHS} at most`),
  includeIgnored: includeIgnoredArgument,
});

export const findFiles = defineTool({
  name: "FindFiles",
  description:
    "Finds files by name and returns their paths, newest first. Dotfiles are included; .git, links and " +
    "untracked files that are ignored are not, and the result names them. Files that policy hides are left out " +
    "unnamed. To list one folder, use ReadFile.",
  label: {
    wish: { en: "wants to look for files", zh: "想查找文件" },
    activity: { en: "Look for files", zh: "查找文件" },
    arguments: { path: { en: "File", zh: "文件" }, pattern: { en: "Looks for", zh: "查找内容" } },
  },
  group: "read",
  queue: READS,
  input,
  readOnly: true,
  plan(input, lease) {
    const { folder, glob } = splitOffFolder(input.pattern);
    const start = input.path ?? ".";
    const path = printable(lease.locate(folder?.startsWith("..") ? join(start, folder) : (folder ?? start)));
    const filter = fileFilter(glob, [path.real, lease.root]);
    const limit = Math.min(input.limit ?? DEFAULT_PATHS, MAX_PATHS);
    return {
      summary: {
        code: "find-files",
        fields: { path: path.shown },
        en: `Find files in ${path.shown}`,
        zh: `在 ${path.shown} 中查找文件`,
      },
      effects: [{ kind: "read", path }],
      async run(context) {
        // One more than is returned tells whether there are more.
        const newest = new Newest(limit + 1);
        const skipped = new Skipped(lease.root, filter, context);
        const late = await timeLimited(SEARCH_SECONDS * 1000, context.signal, async (signal) => {
          if (!(await isFolder(path.real)))
            throw new ToolHostError(
              "InvalidInput",
              `${path.shown} is not a folder. Name the folder to search.`,
            );
          const where = { folder: path.real, includeIgnored: input.includeIgnored ?? false, skipped, signal };
          await withCursor((cursor) => collect(where, filter, newest, cursor, context));
        }).catch(async (error: unknown) => {
          throw await explainSearch(error, path, "pattern", lease.root, context);
        });
        const found = newest.sorted();
        if (late && found.length === 0) throw new ToolHostError("Timeout", OUT_OF_TIME);
        const paths = found.slice(0, limit).map(({ real }) => shownPath(lease.root, real));
        const more = found.length > limit;
        const { notes, data } = await skipped.report(paths.length === 0 ? path.real : undefined);
        return {
          text: withNotes(paths.map(visible).join("\n") || "No files match.", [
            ...notes,
            more && `These are the newest ${limit}. Narrow the pattern, or raise \`limit\`.`,
            late && OUT_OF_TIME,
          ]),
          data: { paths, truncated: more || late, ...data },
        };
      },
    };
  },
});

interface Dated {
  real: string;
  mtimeMs: number;
}

/** The newest files of any number, in bounded memory. */
class Newest {
  private files: Dated[] = [];

  constructor(private readonly count: number) {}

  add(file: Dated): void {
    if (this.files.push(file) > 2 * this.count) this.files = this.sorted();
  }

  sorted(): Dated[] {
    return this.files
      .sort((a, b) => b.mtimeMs - a.mtimeMs || (a.real < b.real ? -1 : 1))
      .slice(0, this.count);
  }
}

/** The paths that `filter` accepts. A glob can be slow, so `pace` is awaited on the way. */
async function acceptedAmong(paths: string[], filter: FileFilter, pace: () => Promise<void>) {
  const accepted: string[] = [];
  for (const [at, real] of paths.entries()) {
    if (at % 16 === 0) await pace();
    if (filter.accepts(real)) accepted.push(real);
  }
  return accepted;
}

async function collect(
  where: Walk,
  filter: FileFilter,
  newest: Newest,
  cursor: Cursor,
  context: CallContext,
) {
  const pace = pacer(where.signal);
  for await (const batch of walk(["--files"], where)) {
    const wanted = await acceptedAmong(batch, filter, pace);
    // ripgrep's threads mix folders, and each change of folder costs a new pin.
    for (const real of wanted.sort()) {
      await pace();
      if (!context.mayRead(real)) continue;
      try {
        newest.add({ real, mtimeMs: cursor.stats(real).mtimeMs });
      } catch {
        // It is gone or out of reach, its name is not UTF-8, or ripgrep saw it through a link that was swapped in.
        where.skipped.add("unreadable", real);
      }
    }
  }
}
