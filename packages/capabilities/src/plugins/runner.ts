import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";
import * as z from "zod";
import {
  type CallRequest,
  MAX_REPLY_CHARACTERS,
  type RunnerReply,
  type RunnerSetup,
  type ToRunner,
} from "./runner-messages.ts";

// The program of a plugin's process.

/** After this long without its parent, the process ends whatever the plugin is doing. */
const ORPHANED_MS = 2_000;

interface PluginModule {
  tools?: Record<string, unknown>;
  dispose?: (conversationId: string) => unknown;
}

type Handler = (input: unknown, context: object) => unknown;

const Returned = z.union([
  z.string().transform((text) => ({ text, data: {} })),
  z.object({ text: z.string(), data: z.record(z.string(), z.unknown()).default({}) }),
]);

const write = process.stdout.write.bind(process.stdout);
const textOf = (error: unknown) => (error instanceof Error ? error.message : String(error));

/** Node tells an importer nothing of where a syntax error is. */
function adviceOnLoading(error: unknown): string {
  if (error instanceof SyntaxError) return ". To find the line, run its module with node.";
  return textOf(error).startsWith("Cannot find package")
    ? ". It must be in the plugin's own node_modules."
    : "";
}

class Runner {
  private readonly loading: Promise<PluginModule>;
  private readonly conversations = new Set<string>();
  private stop = new AbortController();

  constructor(private readonly setup: RunnerSetup) {
    this.loading = import(pathToFileURL(setup.main).href) as Promise<PluginModule>;
    this.loading.catch(() => undefined);
  }

  async handle(message: ToRunner): Promise<void> {
    if (message.type === "abort") return this.stop.abort();
    let line: string;
    try {
      const reply = await (message.type === "call" ? this.call(message) : this.dispose(message));
      line = JSON.stringify(reply);
      if (line.length > MAX_REPLY_CHARACTERS)
        throw new Error(`its result has ${line.length} characters, and ${MAX_REPLY_CHARACTERS} is the most`);
    } catch (error) {
      line = JSON.stringify({ fault: "call", message: textOf(error).slice(0, MAX_REPLY_CHARACTERS / 8) });
    }
    write(`${this.setup.mark}${line}\n`);
  }

  async close(): Promise<void> {
    this.stop.abort();
    await Promise.allSettled(
      [...this.conversations].map((conversationId) => this.dispose({ conversationId })),
    );
  }

  private async call(request: CallRequest): Promise<RunnerReply> {
    const { tool, inputSchema, input, settings, conversationId } = request;
    const { signal } = (this.stop = new AbortController());
    let plugin: PluginModule;
    try {
      plugin = await this.loading;
    } catch (error) {
      return { fault: "load", message: textOf(error) + adviceOnLoading(error) };
    }
    const { tools = {} } = plugin;
    if (!Object.hasOwn(tools, tool) || typeof tools[tool] !== "function")
      throw new Error(`its module lacks export const tools = { async ${tool}(args, context) { ... } }`);
    // Checked here and not by the parent, because a schema's pattern can take forever.
    const parsed = z.fromJSONSchema(inputSchema).safeParse(input);
    if (!parsed.success) return { fault: "input", message: z.prettifyError(parsed.error) };
    signal.throwIfAborted();
    this.conversations.add(conversationId);
    const context = { workspace: this.setup.workspace, settings, conversationId, signal };
    const returned = Returned.safeParse(await (tools[tool] as Handler)(parsed.data, context));
    if (returned.success) return returned.data;
    throw new Error("it returned neither a string nor { text, data }");
  }

  private async dispose({ conversationId }: { conversationId: string }): Promise<RunnerReply> {
    if (this.conversations.delete(conversationId)) await (await this.loading).dispose?.(conversationId);
    return { text: "", data: {} };
  }
}

let runner: Runner | undefined;
createInterface({ input: process.stdin })
  .on("line", (line) => {
    if (runner) void runner.handle(JSON.parse(line) as ToRunner);
    else runner = new Runner(JSON.parse(line) as RunnerSetup);
  })
  .on("close", () => {
    setTimeout(() => process.exit(), ORPHANED_MS);
    void Promise.resolve(runner?.close()).then(() => process.exit());
  });
