import { fileURLToPath } from "node:url";
import type { Diagnostic, PublishDiagnosticsParams } from "vscode-languageserver-protocol";
import { type Connection, uriOf } from "./connection.ts";
import { languageId } from "./languages.ts";
import type { Source } from "./source.ts";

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
