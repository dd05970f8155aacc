import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, resolve } from "node:path";
import {
  Client,
  ProtocolError,
  SdkError,
  SdkErrorCode,
  SdkHttpError,
  SSEClientTransport,
  StreamableHTTPClientTransport,
  type Transport,
  UnauthorizedError,
} from "@modelcontextprotocol/client";
import type { LeaseContext } from "@tool-host/core";
import { expandHome, VERSION } from "@tool-host/platform";
import { messageOf, systemCode, unlessAborted, within } from "@tool-host/protocol";
import { commandEnvironment, Processes } from "@tool-host/system";
import { ChildTransport } from "./child-transport.ts";
import type { Definition } from "./definition.ts";
import { hidersFor } from "./secrets.ts";

const SHOWN_CHARACTERS = 600;

export const isTimeout = (error: unknown) =>
  error instanceof SdkError && error.code === SdkErrorCode.RequestTimeout;

/** One connection to a server. */
export class Session {
  readonly hide;

  constructor(
    readonly client: Client,
    private readonly transport: Transport,
    definition: Definition,
  ) {
    this.hide = hidersFor(definition);
  }

  /** Why a request failed, in words that hold none of the server's secrets. */
  explain(error: unknown): string {
    const { transport, hide } = this;
    if (transport instanceof ChildTransport && transport.ending !== undefined) {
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

async function transportFor(
  { endpoint, values }: Definition,
  lease: LeaseContext,
  sse: boolean,
): Promise<Transport> {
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

export interface Dialling {
  lease: LeaseContext;
  timeout: number;
  signal: AbortSignal;
  onToolsChanged: () => void;
}

/** Connects in the first way that the server understands. An error is safe to show. */
export async function dial(definition: Definition, dialling: Dialling): Promise<Session> {
  const { lease, timeout, signal, onToolsChanged: onChanged } = dialling;
  let problem: string | undefined;
  for (const way of WAYS[definition.endpoint.type]) {
    const client = new Client(
      { name: "tool-host", version: VERSION },
      {
        versionNegotiation: { mode: way === "auto" ? way : "legacy" },
        listChanged: { tools: { autoRefresh: false, onChanged } },
      },
    );
    const transport = await transportFor(definition, lease, way === "sse");
    const session = new Session(client, transport, definition);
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
