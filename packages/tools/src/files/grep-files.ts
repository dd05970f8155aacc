import { ToolHostError, visible } from "@tool-host/protocol";
import * as z from "zod";
import { timeLimited } from "../time-limit.ts";
import { defineTool } from "../tool.ts";
import { patternArgument, searchPathArgument } from "./arguments.ts";
import { isFolder } from "./disk/listing.ts";
import { explainSearch } from "./disk/names.ts";
import { Findings } from "./search/findings.ts";
import { fileFilter } from "./search/glob.ts";
import { Grep } from "./search/grep.ts";
import { EXCERPT_BYTES } from "./search/hits.ts";
import { IGNORED_SKIPPED, OUT_OF_TIME, SEARCH_SECONDS } from "./search/ripgrep.ts";
import { counted, withNotes } from "./wording.ts";

const DEFAULT_MATCHES = 100;
const MAX_MATCHES = 2000;
const MAX_CONTEXT = 50;

const input = z.object({
  pattern: patternArgument
    .min(1)
    .describe("A regular expression in ripgrep's syntax, matched within one line"),
  path: searchPathArgument("The folder or file to search"),
  include: patternArgument
    .optional()
    .describe("Only files that match this glob, such as *.ts, src/**/*.{c,h} or the list *.ts,*.py"),
  ignoreCase: z.boolean().optional().describe("Match upper and lower case alike"),
  context: z
    .int()
    .min(0)
    .optional()
    .describe(`Lines to show before and after each match, ${MAX_CONTEXT} at most`),
  limit: z
    .int()
    .min(1)
    .optional()
    .describe(`Matches to return: ${DEFAULT_MATCHES} by default, ${MAX_MATCHES} at most`),
});

export const grepFiles = defineTool({
  name: "GrepFiles",
  description:
    "Searches the text of files, in any encoding, and returns each match as path:line:text. Dotfiles are searched; " +
    `.git, binary files and what ignore files list are not. Of a long line it shows ${EXCERPT_BYTES} bytes around ` +
    `the match. It stops after ${SEARCH_SECONDS} s.`,
  group: "read",
  input,
  readOnly: true,
  plan(input, scope) {
    const path = scope.locate(input.path ?? ".");
    const query = {
      pattern: input.pattern,
      ignoreCase: input.ignoreCase ?? false,
      context: Math.min(input.context ?? 0, MAX_CONTEXT),
      limit: Math.min(input.limit ?? DEFAULT_MATCHES, MAX_MATCHES),
      filter: input.include ? fileFilter(input.include, [path.real, scope.root]) : undefined,
    };
    return {
      summary: `Search ${visible(path.shown)}`,
      touches: [{ kind: "read", path }],
      async run(context) {
        const findings = new Findings(query.limit, query.context);
        const notes: (string | false)[] = [];
        const late = await timeLimited(SEARCH_SECONDS * 1000, context.signal, async (signal) => {
          const grep = new Grep(query, findings, { ...context, root: scope.root, signal });
          if (await isFolder(path.real)) {
            await grep.inFolder(path.real);
            notes.push(findings.isEmpty && IGNORED_SKIPPED, await grep.misnamed.note(scope.root, context));
          } else if (!(await grep.inFile(path)))
            notes.push(`${visible(path.shown)} is a binary file and was not searched.`);
        }).catch(async (error: unknown) => {
          throw await explainSearch(error, path, "include", scope.root, context);
        });
        const { matches, context: around, text } = findings.report();
        if (late && matches.length === 0) throw new ToolHostError("Timeout", OUT_OF_TIME);
        const more = `Stopped at ${counted(matches.length, "match", "matches")}. Narrow the search, or raise \`limit\`.`;
        return {
          text: withNotes(text || "No matches.", [...notes, findings.truncated && more, late && OUT_OF_TIME]),
          data: {
            matches,
            truncated: findings.truncated || late,
            ...(query.context > 0 && { context: around }),
          },
        };
      },
    };
  },
});
