import { basename, resolve } from "node:path";
import { type CallContext, locateEntry, timeLimited } from "@tool-host/core";
import { visible } from "@tool-host/protocol";
import type { Child } from "@tool-host/system";
import type { Diagnostic, FullDocumentDiagnosticReport as Report } from "vscode-languageserver-protocol";
import { Connection, Documents, uriOf } from "./connection.ts";
import { type Dialect, dialectOf } from "./dialects.ts";
import type { Choice } from "./languages.ts";
import { isLibraryPath } from "./places.ts";
import { Source } from "./source.ts";
import { CHANGED, changesBetween, stampOf, type Survey } from "./survey.ts";

/** Opening a changed file is the one way to have any server take it in at once. For more, a reload is cheaper. */
const MAX_SHOWN_CHANGES = 8;

/** One run of a language server, and what it has been told of the disk. It serves one call at a time. */
export class Server {
  readonly connection: Connection;
  readonly sandbox: Child["sandbox"];
  private readonly documents: Documents;
  private readonly dialect: Dialect;
  private readonly root: string;
  /** A stamp for each file that the server has read and no survey covers, such as those of packages. */
  private readonly imported = new Map<string, string>();

  constructor(
    { command, launch }: Choice,
    child: Child,
    public told: Survey,
  ) {
    this.root = launch.folder;
    this.sandbox = child.sandbox;
    this.connection = new Connection(visible(basename(launch.program)), child);
    this.documents = new Documents(this.connection);
    this.dialect = dialectOf(command)(this.connection, this.documents);
  }

  initialize(signal: AbortSignal): Promise<void> {
    return this.connection.initialize(this.root, this.dialect.options, signal);
  }

  /** The files that it may have read. */
  *files(): Generator<string> {
    yield* this.told.sources.keys();
    for (const path of this.imported.keys()) if (!isLibraryPath(path)) yield path;
  }

  /**
   * Tells the server of all that has changed, and opens `source`. If this is cut short, the next call repeats it.
   * In a sandbox it is sent only what the call may read, since the rest is hidden from it.
   */
  async catchUp(now: Survey, source: Source, context: CallContext, signal: AbortSignal): Promise<void> {
    const { connection, documents, dialect } = this;
    const changes = changesBetween(this.told, now);
    const few = changes.length <= MAX_SHOWN_CHANGES;
    const changed = new Set(changes.map(({ path }) => path));
    const stale = documents.paths().filter((path) => changed.has(path) || !now.sources.has(path));
    for (const path of new Set([...stale, ...(few ? changed : [])])) {
      const isHidden = this.sandbox && !context.mayRead(path);
      const current = isHidden ? undefined : await Source.readIfAble(locateEntry(this.root, path));
      if (current) documents.show(current);
      else documents.close(path);
    }
    if (changes.length > 0) {
      documents.outdateAll();
      connection.notify("workspace/didChangeWatchedFiles", {
        changes: changes.map(({ path, type }) => ({ uri: uriOf(path), type })),
      });
      if (!few || changes.some(({ type }) => type !== CHANGED)) dialect.reload?.(signal);
    }
    if ([...this.imported].some(([path, stamp]) => stampOf(path) !== stamp)) {
      for (const path of this.imported.keys()) this.imported.set(path, stampOf(path));
      dialect.reload?.(signal);
    }
    this.told = now;
    if (dialect.diagnostics || connection.pullsDiagnostics) documents.show(source);
    else await documents.showAfresh(source, signal);
  }

  /** Waits up to `ms` for the project of `source` to load, and resolves to whether it has. */
  async load(source: Source, ms: number, signal: AbortSignal): Promise<boolean> {
    const late = await timeLimited(ms, signal, (limit) => this.dialect.loaded(source.path.real, limit));
    if (late) return false;
    for (const name of (await this.dialect.filesFor?.(source.path.real, signal)) ?? []) {
      const path = resolve(name);
      if (!this.told.sources.has(path) && !this.imported.has(path)) this.imported.set(path, stampOf(path));
    }
    return true;
  }

  async diagnostics({ path: { real } }: Source, signal: AbortSignal): Promise<Diagnostic[]> {
    const { connection, documents, dialect } = this;
    if (dialect.diagnostics) return dialect.diagnostics(real, signal);
    await connection.until(() => connection.pullsDiagnostics || !!documents.published(real), signal);
    if (!connection.pullsDiagnostics) return documents.published(real) ?? [];
    const params = { textDocument: { uri: uriOf(real) } };
    const report = await connection.request<Report>("textDocument/diagnostic", params, signal);
    return report?.items ?? [];
  }
}
