import { basename } from "node:path";
import { PassThrough } from "node:stream";
import { fileURLToPath, pathToFileURL } from "node:url";
import { clipped } from "@tool-host/core";
import {
  Changes,
  messageOf,
  onAbort,
  ToolHostError,
  unlessAborted,
  visible,
  within,
} from "@tool-host/protocol";
import { causeIn, type Child, KEPT_STDERR_CHARS, MAX_CAUSE_CHARS } from "@tool-host/system";
import {
  CancellationTokenSource,
  createMessageConnection,
  ErrorCodes,
  type MessageConnection,
  ResponseError,
  StreamMessageReader,
  StreamMessageWriter,
} from "vscode-jsonrpc/node";
import type * as lsp from "vscode-languageserver-protocol";
import type { Diagnostic, PublishDiagnosticsParams } from "vscode-languageserver-protocol";
import { languageId } from "./languages.ts";
import type { Source } from "./source.ts";

/** ContentModified and ServerCancelled: the server's state moved under the request, which is to be sent again. */
const ASK_AGAIN = [-32801, -32802];
const ASK_AGAIN_MS = 200;
/** A server's requests that need only an answer. */
const ACKNOWLEDGED = [
  "client/unregisterCapability",
  "workspace/diagnostic/refresh",
  "window/showMessageRequest",
];

const capabilities: lsp.ClientCapabilities = {
  general: { positionEncodings: ["utf-16"] },
  window: { workDoneProgress: true },
  workspace: {
    applyEdit: false,
    configuration: true,
    didChangeWatchedFiles: { dynamicRegistration: true },
    symbol: {},
  },
  textDocument: {
    synchronization: {},
    publishDiagnostics: { versionSupport: true },
    diagnostic: { dynamicRegistration: true },
    hover: { contentFormat: ["markdown", "plaintext"] },
    documentSymbol: { hierarchicalDocumentSymbolSupport: true },
    definition: { linkSupport: true },
    implementation: { linkSupport: true },
    references: {},
    callHierarchy: {},
  },
  experimental: { serverStatusNotification: true },
};

export const uriOf = (path: string) => pathToFileURL(path).href;

/**
 * The wire to one server process. A server is only ever asked: whatever it asks in turn, to apply an edit or to
 * show a document, has no handler and is answered with an error.
 */
export class Connection {
  /** It answers `textDocument/diagnostic`. */
  pullsDiagnostics = false;
  /** Why it can no longer be used. */
  lost: ToolHostError | undefined;
  /** Tokens of the work that it has announced and not finished. */
  readonly working = new Set<unknown>();

  private readonly rpc: MessageConnection;
  private readonly news = new Changes();
  private complaint = "";

  constructor(
    readonly name: string,
    private readonly child: Child,
  ) {
    // The library leaves a failed write as an unhandled rejection, so it writes to a stream that cannot fail.
    const input = new PassThrough().on("data", (bytes: Buffer) => child.stdin?.write(bytes));
    const reader = new StreamMessageReader(child.stdout);
    reader.partialMessageTimeout = 0;
    this.rpc = createMessageConnection(reader, new StreamMessageWriter(input));
    this.rpc.onError(() => this.lose("wrote something that is not the language server protocol"));
    child.stderr?.setEncoding("utf8").on("data", (text: string) => {
      this.complaint = (this.complaint + text).slice(-KEPT_STDERR_CHARS);
    });
    void child.exit.then(({ code }) => this.lose(`ended with status ${code}`));
    this.answerRequests();
    this.rpc.listen();
  }

  async initialize(root: string, initializationOptions: unknown, signal: AbortSignal): Promise<void> {
    // A server ends when it cannot see the process that it is told of, and in a sandbox it sees none.
    const processId = this.child.sandbox ? null : process.pid;
    const rootUri = uriOf(root);
    const workspaceFolders = [{ uri: rootUri, name: basename(root) }];
    const params = { processId, rootUri, workspaceFolders, capabilities, initializationOptions };
    try {
      const result = await this.request<lsp.InitializeResult>("initialize", params, signal);
      if (result?.capabilities.diagnosticProvider) this.pullsDiagnostics = true;
    } catch (error) {
      if (signal.aborted) throw error;
      // Only here is stderr shown: later it could quote files that policy hides.
      const cause = causeIn(this.complaint);
      const said = cause && ` It said: ${cause}`;
      throw new ToolHostError("LspUnavailable", `${messageOf(error)} Check how it is installed.${said}`);
    }
    this.notify("initialized", {});
  }

  async request<T>(method: string, params: object, signal: AbortSignal): Promise<T | null> {
    for (;;) {
      const cancellation = new CancellationTokenSource();
      const forget = onAbort(signal, () => cancellation.cancel());
      try {
        const answer = this.rpc.sendRequest<T | null>(method, params, cancellation.token);
        return await unlessAborted(answer, signal);
      } catch (error) {
        if (this.lost) throw this.lost;
        if (!(error instanceof ResponseError)) throw error;
        if (!ASK_AGAIN.includes(error.code)) throw this.refusal(method, error);
      } finally {
        forget();
      }
      await unlessAborted(within(ASK_AGAIN_MS, this.news.next()), signal);
    }
  }

  notify(method: string, params: object): void {
    if (!this.lost) this.rpc.sendNotification(method, params).catch(() => undefined);
  }

  on(method: string, listener: (params: never) => void): void {
    this.rpc.onNotification(method, (params: unknown) => {
      listener(params as never);
      this.news.notify();
    });
  }

  /** Waits until what the server has told makes `condition` true. */
  async until(condition: () => boolean, signal: AbortSignal): Promise<void> {
    for (;;) {
      if (this.lost) throw this.lost;
      if (condition()) return;
      await unlessAborted(this.news.next(), signal);
    }
  }

  /** Resolves once the server has read all that was sent before. The protocol has it refuse an unknown `$/` request. */
  async caughtUp(signal: AbortSignal): Promise<void> {
    await this.request("$/caughtUp", {}, signal).catch((error: unknown) => {
      if (this.lost || signal.aborted) throw error;
    });
  }

  /** Gives the server up, which fails every open request. */
  lose(why: string): ToolHostError {
    this.lost ??= new ToolHostError("LspUnavailable", `The language server ${this.name} ${why}.`);
    this.rpc.dispose();
    this.news.notify();
    return this.lost;
  }

  async end(): Promise<void> {
    this.lose("was ended");
    await this.child.end();
  }

  private refusal(method: string, { code, message }: ResponseError<unknown>): ToolHostError {
    const what =
      code === ErrorCodes.MethodNotFound
        ? `does not offer ${method}. Use another operation, or GrepFiles.`
        : `failed at ${method} (${visible(clipped(message.split("\n")[0] ?? "", MAX_CAUSE_CHARS))}).`;
    return new ToolHostError("LspUnavailable", `The language server ${this.name} ${what}`);
  }

  private answerRequests(): void {
    const { rpc, working } = this;
    rpc.onRequest("workspace/configuration", ({ items }: lsp.ConfigurationParams) => items.map(() => null));
    rpc.onRequest("client/registerCapability", ({ registrations }: lsp.RegistrationParams) => {
      if (registrations.some(({ method }) => method === "textDocument/diagnostic"))
        this.pullsDiagnostics = true;
      this.news.notify();
    });
    for (const method of ACKNOWLEDGED) rpc.onRequest(method, () => null);
    rpc.onRequest("window/workDoneProgress/create", ({ token }: lsp.WorkDoneProgressCreateParams) => {
      working.add(token);
    });
    this.on("$/progress", ({ token, value }: { token: unknown; value?: { kind?: string } }) => {
      if (value?.kind === "begin") working.add(token);
      if (value?.kind === "end") working.delete(token);
    });
  }
}

/** A server checks every open document again after each change. */
const MAX_OPEN = 16;

interface Document {
  text: string;
  version: number;
  /** What the server has published for this version. */
  diagnostics?: Diagnostic[];
  /** Another file has changed since it was opened. */
  outdated?: boolean;
}

/** The documents that a server has open, by real path. It takes their text from here, and no longer from the disk. */
export class Documents {
  /** The one used last comes last. */
  private readonly open = new Map<string, Document>();
  private versions = 0;
  private publishesVersions = false;

  constructor(private readonly connection: Connection) {
    connection.on("textDocument/publishDiagnostics", (params: PublishDiagnosticsParams) => {
      const { uri, version, diagnostics } = params;
      // Servers differ in what they escape, so paths are compared and not URIs.
      const document = uri.startsWith("file:") ? this.open.get(fileURLToPath(uri)) : undefined;
      this.publishesVersions ||= typeof version === "number";
      if (document && (version === document.version || !this.publishesVersions))
        document.diagnostics = diagnostics;
    });
  }

  paths(): string[] {
    return [...this.open.keys()];
  }

  /** Makes the server's copy equal to `source`. */
  show({ path: { real }, text }: Source): void {
    const known = this.open.get(real);
    const document = known?.text === text ? known : { text, version: ++this.versions };
    this.open.delete(real);
    this.open.set(real, document);
    const textDocument = { uri: uriOf(real), version: document.version };
    if (!known) {
      this.connection.notify("textDocument/didOpen", {
        textDocument: { ...textDocument, languageId: languageId(real), text },
      });
    } else if (document !== known) {
      this.connection.notify("textDocument/didChange", { textDocument, contentChanges: [{ text }] });
    }
    for (const oldest of this.paths().slice(0, -MAX_OPEN)) this.close(oldest);
  }

  close(real: string): void {
    if (this.open.delete(real))
      this.connection.notify("textDocument/didClose", { textDocument: { uri: uriOf(real) } });
  }

  outdateAll(): void {
    for (const document of this.open.values()) document.outdated = true;
  }

  /**
   * For a server that cannot be asked for diagnostics. It may keep quiet about a change that leaves them as they
   * were, but speaks of each document that is opened.
   */
  async showAfresh(source: Source, signal: AbortSignal): Promise<void> {
    const known = this.open.get(source.path.real);
    if (known && (known.outdated || known.text !== source.text)) {
      this.close(source.path.real);
      // Closing publishes an empty list, which must not be taken for the answer.
      await this.connection.caughtUp(signal);
    }
    this.show(source);
  }

  published(real: string): Diagnostic[] | undefined {
    return this.open.get(real)?.diagnostics;
  }
}
