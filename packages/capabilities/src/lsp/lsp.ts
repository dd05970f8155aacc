import { defineTool, pathArgument, type ReadContext, skipArgument, withNotes } from "@tool-host/core";
import { ToolHostError } from "@tool-host/protocol";
import { explain } from "@tool-host/system";
import * as z from "zod";
import { codeCard } from "./cards.ts";
import { chooseServer } from "./languages.ts";
import { type Operation, OPERATIONS } from "./operations.ts";
import { MAX_RESULTS, Places } from "./places.ts";
import { LanguageServers } from "./servers.ts";
import { Source } from "./source.ts";

const input = z.object({
  operation: z.enum(Object.keys(OPERATIONS) as (keyof typeof OPERATIONS)[]),
  filePath: pathArgument("The source file (for workspaceSymbol, any one of the project)"),
  line: z.int().min(1).optional().describe("The symbol's line, counting from 1"),
  character: z.int().min(1).optional().describe("A character of the symbol in that line, counting from 1"),
  query: z.string().max(1000).optional().describe("For workspaceSymbol: a name, or part of one"),
  offset: skipArgument,
});
type Input = z.infer<typeof input>;

function argumentsFor({ needs }: Operation, { operation, line, character, query = "" }: Input) {
  if (needs === "query" && query === "")
    throw new ToolHostError("InvalidInput", `${operation} needs \`query\`. Give a name, or part of one.`);
  if (needs !== "position") return { query, point: undefined };
  if (line === undefined || character === undefined)
    throw new ToolHostError(
      "InvalidInput",
      `${operation} needs \`line\` and \`character\`. Both count from 1.`,
    );
  return { query, point: { line, character } };
}

export const lspTool = defineTool({
  name: "LSP",
  description:
    "Asks a language server about code as it is on disk now: TypeScript, JavaScript, Python, Go, Rust, C, C++ and " +
    "what the owner has added. diagnostics (errors and warnings) and documentSymbol take only the file, " +
    `workspaceSymbol also \`query\`, and the others \`line\` and \`character\`. Lists up to ${MAX_RESULTS} results at a time.`,
  title: { en: "Look at code", zh: "分析代码" },
  history: ({ languageServer }) =>
    languageServer ? { note: `language server ${languageServer}`, lasts: true } : undefined,
  group: "lsp",
  input,
  readOnly: true,
  rare: true,
  async plan(input, lease) {
    const operation: Operation = OPERATIONS[input.operation];
    const { point, query } = argumentsFor(operation, input);
    const path = lease.locate(input.filePath);
    const told = {
      summary: `Ask a language server about ${path.shown} (${input.operation})`,
      card: codeCard.of({ path: path.real }),
    };
    // By the name as given: where a link leads is not to be told before the read is allowed.
    const choice = await chooseServer(path.spelled, lease);
    if (choice instanceof ToolHostError) return { ...told, effects: [], run: () => Promise.reject(choice) };
    const slot = lease.use(LanguageServers).slotOf(choice);
    const read = async (context: ReadContext) => {
      const source = await Source.read(path).catch(async (error: unknown) => {
        throw await explain(error, path, lease.root, context);
      });
      if (point) source.toPosition(point);
      return source;
    };
    return {
      ...told,
      effects: [{ kind: "read", path }],
      later: [slot.effect()],
      async rehearse(rehearsal) {
        if (rehearsal.sees(path)) await read(rehearsal);
        return {};
      },
      run(context) {
        return slot.use(
          choice,
          () => read(context),
          context,
          async (ready) => {
            const places = new Places(lease.root, context, path);
            const paging = { offset: input.offset ?? 0, forModel: context.forModel };
            const { text, data } = await operation.run({ ...ready, ...paging, places, point, query });
            const doubted = ready.doubts.length > 0 && { incomplete: true };
            return { text: withNotes(text, ready.doubts), data: { ...data, ...doubted } };
          },
        );
      },
    };
  },
});
