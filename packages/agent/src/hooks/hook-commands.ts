import { homedir } from "node:os";
import type { Readable } from "node:stream";
import { finished } from "node:stream/promises";
import { LeaseContext } from "@tool-host/core";
import { type Result, unlessAborted, within } from "@tool-host/protocol";
import { machineShell, Processes, shellInvocation } from "@tool-host/system";
import type { Hook, HookCall, HookVerdict } from "../interface.ts";
import type { AgentState } from "../machines/agent-state.ts";

const MAX_SAID_CHARACTERS = 8_000;
/** A process that a hook left in the background may hold its output open. */
const LAST_OUTPUT_MS = 200;

function listenTo(stream: Readable | undefined): () => Promise<string> {
  let text = "";
  stream?.setEncoding("utf8").on("data", (more: string) => {
    if (text.length < MAX_SAID_CHARACTERS) text += more;
  });
  const ended = stream && finished(stream).catch(() => undefined);
  return async () => {
    if (ended) await within(LAST_OUTPUT_MS, ended);
    return text.slice(0, MAX_SAID_CHARACTERS).trim();
  };
}

/** The hooks in the settings: shell lines that read a call on stdin, and block it by their exit status. */
export class HookCommands {
  private lease: LeaseContext | undefined;

  constructor(
    private readonly state: AgentState,
    private readonly workspace: string | undefined,
  ) {}

  /** In the order of their names, as the settings are now. */
  list(): Hook[] {
    // A hook that uses tool-host would otherwise start itself without end.
    if (process.env.TOOL_HOST_HOOK) return [];
    const linesOf = (when: "before" | "after") =>
      Object.entries(this.state.config.family(`hook.${when}.`)).sort(([a], [b]) => (a < b ? -1 : 1));
    return [
      ...linesOf("before").map(([name, line]): Hook => ({
        name,
        before: (call, { signal }) => this.run(name, line, { event: "before", ...call }, signal),
      })),
      ...linesOf("after").map(([name, line]): Hook => ({
        name,
        after: (call, result, { signal }) =>
          this.run(name, line, { event: "after", ...call, result }, signal),
      })),
    ];
  }

  async close(): Promise<void> {
    await this.lease?.close();
  }

  private async run(
    name: string,
    line: string,
    told: HookCall & { event: string; result?: Result },
    signal: AbortSignal,
  ): Promise<HookVerdict> {
    const { config, leasesFolder, home } = this.state;
    // Not in the workspace, where a model could replace the script that judges it.
    this.lease ??= new LeaseContext({ workspace: homedir(), leasesFolder, config });
    const env = {
      ...(process.env as Record<string, string>),
      TOOL_HOST_HOME: home,
      TOOL_HOST_HOOK: name,
      TOOL_HOST_TOOL: told.tool,
      TOOL_HOST_PLACE: told.place,
    };
    const seconds = config.get("hookTimeoutSeconds");
    const child = await this.lease
      .use(Processes)
      .startPiped(
        { ...shellInvocation(machineShell(), line), folder: this.lease.root, env },
        { stdin: true },
      );
    const [stdout, stderr] = [listenTo(child.stdout), listenTo(child.stderr)];
    child.stdin?.end(`${JSON.stringify({ ...told, workspace: this.workspace })}\n`);
    const exit = await within(seconds * 1000, unlessAborted(child.exit, signal)).catch(() => undefined);
    if (!exit) {
      await child.end();
      return { block: `It did not end within ${seconds} s, which hookTimeoutSeconds sets.` };
    }
    if (exit.code === 0) return { note: await stdout() };
    return { block: (await stderr()) || (await stdout()) || `It ended with status ${exit.code}.` };
  }
}
