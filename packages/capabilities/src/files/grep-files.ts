import {
  counted,
  defineTool,
  encodingArgument,
  isBlank,
  type ReadContext,
  rowsThatFit,
  skipArgument,
  timeLimited,
  withNotes,
} from "@tool-host/core";
import { ToolHostError, visible } from "@tool-host/protocol";
import {
  encodingNamed,
  explainSearch,
  fileFilter,
  isFolder,
  OUT_OF_TIME,
  SEARCH_SECONDS,
} from "@tool-host/system";
import * as z from "zod";
import { grepCard, type GrepFields } from "./cards.ts";
import {
  documentsOf,
  includeIgnoredArgument,
  limitArgument,
  openUnlessFolder,
  patternArgument,
  READS,
  searchPathArgument,
} from "./common.ts";
import { searchForecast } from "./inspect.ts";
import { Grep, requireValidPattern } from "./search/grep.ts";
import { FoundFiles, FoundLines } from "./search/results.ts";
import { Skipped } from "./search/walk.ts";

const DEFAULT_MATCHES = 100;
const MAX_MATCHES = 2000;
const MAX_CONTEXT = 50;
/** A model can afford this wait, and can then be told exactly where to go on. */
const SORTING_MS = 2000;

const input = z.object({
  pattern: patternArgument.min(1).describe("A regular expression in ripgrep's syntax"),
  path: searchPathArgument("The folder or file to search"),
  include: patternArgument
    .optional()
    .describe("Only files that match this glob, such as *.ts, src/**/*.{c,h} or the list *.ts,*.py"),
  ignoreCase: z.boolean().optional().describe("Match either case"),
  multiline: z.boolean().optional().describe("Let a match span lines. A dot then matches a line break too"),
  output: z
    .enum(["matches", "files", "count"])
    .optional()
    .describe("The matching lines (default), only their files, or a count for each file"),
  context: z
    .int()
    .min(0)
    .optional()
    .describe(`Lines to show before and after each match, ${MAX_CONTEXT} at most`),
  limit: limitArgument("Matches or files", DEFAULT_MATCHES, MAX_MATCHES),
  offset: skipArgument,
  includeIgnored: includeIgnoredArgument,
  encoding: encodingArgument.describe(
    "How to read files that are not UTF-8, in place of a guess. Binary files are then searched too",
  ),
});

export const grepFiles = defineTool({
  name: "GrepFiles",
  description:
    "Searches text files in any encoding and documents, and returns each match as path:line:text. Dotfiles are searched; " +
    ".git, links, binary files and untracked files that are ignored are not, and the result names them. Files that " +
    "policy hides are left out unnamed.",
  title: { en: "Search inside files", zh: "搜索文件内容" },
  group: "read",
  queue: READS,
  input,
  readOnly: true,
  plan(input, lease) {
    const path = lease.locate(input.path ?? ".");
    const { output = "matches", offset = 0, include = "" } = input;
    const range = { offset, limit: Math.min(input.limit ?? DEFAULT_MATCHES, MAX_MATCHES) };
    const query = {
      pattern: input.pattern,
      ignoreCase: input.ignoreCase ?? false,
      multiline: input.multiline ?? false,
      counts: output === "count",
      context: output === "matches" ? Math.min(input.context ?? 0, MAX_CONTEXT) : 0,
      includeIgnored: input.includeIgnored ?? false,
      encoding: input.encoding?.trim() || undefined,
      // As a glob, the placeholder "null" would give a false "No matches".
      filter: isBlank(include) ? undefined : fileFilter(include, [path.real, lease.root]),
    };
    const fields: GrepFields = { path: path.shown, pattern: input.pattern, include: query.filter && include };
    const explained = (context: ReadContext) => async (error: unknown) => {
      throw await explainSearch(error, path, "include", lease.root, context);
    };
    return {
      summary: `Search ${visible(path.shown)}`,
      card: grepCard.of(fields),
      effects: [{ kind: "read", path }],
      async rehearse(rehearsal) {
        if (query.encoding) await encodingNamed(query.encoding);
        if (!rehearsal.isOwners) await requireValidPattern(query, lease.root, rehearsal.signal);
        if (rehearsal.sees(path)) (await openUnlessFolder(path).catch(explained(rehearsal)))?.close();
        return searchForecast(path, lease.root, rehearsal, query.filter);
      },
      async run(context) {
        const findings =
          output === "matches" ? new FoundLines(range, query.context) : new FoundFiles(range, query.counts);
        if (query.encoding) await encodingNamed(query.encoding);
        const folder = (await isFolder(path.real).catch(explained(context))) ? path.real : undefined;
        fields.isFolder = folder !== undefined;
        const skipped = new Skipped(lease.root, folder ? query.filter : undefined, context);
        const sortingMs = input.offset === undefined ? (context.forModel ? SORTING_MS : 0) : Infinity;
        let grep: Grep | undefined;
        const late = await timeLimited(SEARCH_SECONDS * 1000, context.signal, (signal) => {
          grep = new Grep({ ...query, sortingMs }, findings, {
            ...context,
            root: lease.root,
            signal,
            skipped,
            openDocument: documentsOf(lease),
          });
          return folder ? grep.inFolder(folder) : grep.inFile(path);
        }).catch(explained(context));
        if (late && findings.isEmpty) throw new ToolHostError("Timeout", OUT_OF_TIME);
        const { notes, data } = await skipped.report(findings.isEmpty ? folder : undefined);
        const page = findings.report((rows) => (context.forModel ? rowsThatFit(rows, notes) : rows.length));
        const canGoOn = page.more && (grep?.isInOrder === true || !(findings.isFull || late));
        const nextOffset = offset + page.shown;
        const shown =
          output === "matches" ? counted(page.shown, "match", "matches") : counted(page.shown, "file");
        const next = canGoOn
          ? `continue with offset ${nextOffset}`
          : "pass offset 0 to page through all in order";
        return {
          text: withNotes(page.rows.join("\n") || (findings.isEmpty ? "No matches." : "No more matches."), [
            page.note ?? false,
            ...notes,
            page.more && `Stopped at ${shown}. Narrow the search, or ${next}.`,
            late && OUT_OF_TIME,
          ]),
          data: { ...page.data, truncated: page.more || late, ...(canGoOn && { nextOffset }), ...data },
        };
      },
    };
  },
});
