import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, resolve } from "node:path";
import {
  Client,
  type JSONRPCMessage,
  type jsonSchemaValidator,
  ProtocolError,
  ReadBuffer,
  SdkError,
  SdkErrorCode,
  SdkHttpError,
  serializeMessage,
  SSEClientTransport,
  StreamableHTTPClientTransport,
  type Transport,
  UnauthorizedError,
} from "@modelcontextprotocol/client";
import type { LeaseContext } from "@tool-host/core";
import { expandHome, VERSION } from "@tool-host/platform";
import { messageOf, systemCode, unlessAborted, within } from "@tool-host/protocol";
import type { Child } from "../processes/child.ts";
import { commandEnvironment } from "../processes/environment.ts";
import { Processes } from "../processes/processes.ts";
import type { Definition } from "./definition.ts";
import { hidersFor } from "./secrets.ts";

const MAX_MESSAGE_BYTES = 32 * 1024 * 1024;
const KEPT_STDERR_CHARACTERS = 16_384;
/** How long output may go on after the exit. Whatever the server left behind may hold its pipes for ever. */
const LAST_OUTPUT_MS = 200;

/**
 * MCP over a child's stdin and stdout. Unlike the SDK's own transport, it ends the whole process tree, as `npx` needs,
 * and the server does not share the terminal's Ctrl-C.
 */
class ChildTransport implements Transport {
  onclose?: () => void;
  onmessage?: (message: JSONRPCMessage) => void;
  /** Why it closed, unless it was asked to. */
  ending: string | undefined;
  stderr = "";

  private readonly buffer = new ReadBuffer({ maxBufferSize: MAX_MESSAGE_BYTES });
  private closing: Promise<unknown> | undefined;

  constructor(private readonly child: Child) {}

  start(): Promise<void> {
    const { stdout, stderr, exit } = this.child;
    stdout.on("data", (chunk: Buffer) => this.receive(chunk));
    stderr?.setEncoding("utf8");
    stderr?.on("data", (text: string) => (this.stderr = (this.stderr + text).slice(-KEPT_STDERR_CHARACTERS)));
    const read = [stdout, stderr ?? stdout].map((each) => new Promise((done) => each.once("close", done)));
    void exit.then(async ({ code }) => {
      await within(LAST_OUTPUT_MS, Promise.all(read));
      await this.close(`it exited with status ${code}`);
    });
    return Promise.resolve();
  }

  send(message: JSONRPCMessage): Promise<void> {
    this.child.stdin?.write(serializeMessage(message));
    return Promise.resolve();
  }

  async close(ending?: string): Promise<void> {
    if (!this.closing) {
      this.ending = ending;
      this.child.stdin?.end();
      this.closing = this.child.end();
      this.onclose?.();
    }
    await this.closing;
  }

  private receive(chunk: Buffer): void {
    try {
      this.buffer.append(chunk);
    } catch {
      void this.close("it sent a message of over 32 MiB");
    }
    for (;;) {
      try {
        const message = this.buffer.readMessage();
        if (!message) return;
        this.onmessage?.(message);
      } catch {
        // Many servers also log to stdout.
      }
    }
  }
}

const SHOWN_CHARACTERS = 600;

export const isTimeout = (error: unknown) =>
  error instanceof SdkError && error.code === SdkErrorCode.RequestTimeout;

/** One connection to a server. */
export class McpSession {
  readonly hide;

  constructor(
    readonly client: Client,
    private readonly transport: Transport,
    readonly definition: Definition,
  ) {
    this.hide = hidersFor(definition);
  }

  /** Why a request failed, in words that hold none of the server's secrets. */
  explain(error: unknown, { withLog = true } = {}): string {
    const { transport, hide } = this;
    if (transport instanceof ChildTransport && transport.ending !== undefined) {
      if (!withLog) return transport.ending;
      const lines = hide.inError(transport.stderr).split("\n");
      const said = lines.filter((line) => !/^\s*(at |$)/.test(line)).join(" ");
      return transport.ending + (said && `, after saying: ${said.trim().slice(-SHOWN_CHARACTERS)}`);
    }
    if (error instanceof UnauthorizedError || (error instanceof SdkHttpError && error.status === 401))
      return "it wants a valid key, in a header such as Authorization";
    if (isTimeout(error)) return "it did not answer within mcpServerTimeoutSeconds";
    const code = systemCode(error instanceof Error ? error.cause : undefined);
    return hide.inError(messageOf(error)).slice(0, SHOWN_CHARACTERS) + (code ? ` (${code})` : "");
  }

  async close(): Promise<void> {
    const { transport, client } = this;
    if (transport instanceof StreamableHTTPClientTransport)
      await within(1000, transport.terminateSession()).catch(() => undefined);
    await Promise.allSettled([client.close(), transport.close()]);
  }
}

async function transportFor({ endpoint, values }: Definition, lease: LeaseContext, sse: boolean) {
  if (endpoint.type !== "stdio") {
    const url = URL.parse(endpoint.url);
    if (!url) throw new Error("its url is not valid");
    // eslint-disable-next-line @typescript-eslint/no-deprecated -- Many servers still offer nothing else.
    return new (sse ? SSEClientTransport : StreamableHTTPClientTransport)(url, {
      requestInit: { headers: values },
    });
  }
  const usual = await commandEnvironment(lease.config);
  // The person expects the program that their own shell finds now, as in an active virtual environment.
  const env = { ...usual, PATH: [process.env.PATH, usual.PATH].filter(Boolean).join(delimiter), ...values };
  const folder = [resolve(expandHome(endpoint.cwd))].find(existsSync) ?? homedir();
  const launch = { program: endpoint.command, args: endpoint.args, folder, env };
  return new ChildTransport(await lease.use(Processes).startPiped(launch, { stdin: true }));
}

/** The older handshake goes first, because some servers exit on the newer one's opening request. */
const WAYS = {
  stdio: ["legacy", "auto"],
  http: ["legacy", "auto", "sse"],
  sse: ["sse"],
} as const;

const mayWorkAnotherWay = (error: unknown) =>
  error instanceof ProtocolError || (error instanceof SdkHttpError && [400, 404, 405].includes(error.status));

/** A host compiles no schema of a server's, since one slow pattern would hold up all that it serves. */
const UNCHECKED: jsonSchemaValidator = {
  getValidator: () => (input) => ({ valid: true, data: input as never, errorMessage: undefined }),
};

interface DialOptions {
  lease: LeaseContext;
  timeout: number;
  signal: AbortSignal;
  onToolsChanged: () => void;
}

/** Connects in the first way that the server understands. An error is safe to show. */
export async function dial(definition: Definition, options: DialOptions): Promise<McpSession> {
  const { lease, timeout, signal, onToolsChanged: onChanged } = options;
  let problem: string | undefined;
  for (const way of WAYS[definition.endpoint.type]) {
    const client = new Client(
      { name: "tool-host", version: VERSION },
      {
        versionNegotiation: { mode: way === "auto" ? way : "legacy" },
        listChanged: { tools: { autoRefresh: false, debounceMs: 0, onChanged } },
        ...(definition.isShared && { jsonSchemaValidator: UNCHECKED }),
      },
    );
    const transport = await transportFor(definition, lease, way === "sse");
    const session = new McpSession(client, transport, definition);
    try {
      // The SDK's own time-out leaves out the opening of a stream.
      const connected = client.connect(transport, { timeout }).then(() => session);
      const answered = await within(timeout, unlessAborted(connected, signal));
      if (answered) return answered;
      throw new SdkError(SdkErrorCode.RequestTimeout, "Timed out");
    } catch (error) {
      problem ??= session.explain(error);
      await session.close();
      if (!mayWorkAnotherWay(error)) break;
    }
  }
  throw new Error(problem);
}
