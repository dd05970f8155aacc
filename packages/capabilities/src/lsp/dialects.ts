import type { Diagnostic, LogMessageParams } from "vscode-languageserver-protocol";
import type { Connection, Documents } from "./connection.ts";

/** What the protocol leaves open, and one kind of server has its own way to do. */
export interface Dialect {
  options?: object;
  /** Resolves when the server knows the whole project of the open file `path`. */
  loaded(path: string, signal: AbortSignal): Promise<unknown>;
  /** Every file that it has read for the project of `path`, wherever that lies. */
  filesFor?(path: string, signal: AbortSignal): Promise<string[]>;
  /** Has it look for the project's files again. */
  reload?(signal: AbortSignal): void;
  diagnostics?(path: string, signal: AbortSignal): Promise<Diagnostic[]>;
}

type Speak = (connection: Connection, documents: Documents) => Dialect;

interface TsDiagnostic {
  start: { line: number; offset: number };
  text: string;
  code?: number;
  category: string;
}

interface TsAnswer {
  type?: string;
  body?: TsDiagnostic[] | { fileNames?: string[] };
}

/** It publishes diagnostics in parts and without versions, but passes requests on to tsserver, which answers in order. */
const typescript: Speak = (connection) => {
  const send = (signal: AbortSignal, ...request: unknown[]): Promise<TsAnswer | null> =>
    connection.request(
      "workspace/executeCommand",
      { command: "typescript.tsserverRequest", arguments: request },
      signal,
    );
  const ask = async (command: string, about: object, signal: AbortSignal) => {
    const answer = await send(signal, command, about);
    // It outlives a tsserver that was killed, and from then on finds nothing.
    if (answer?.type !== "response") throw connection.lose("lost its tsserver");
    return answer.body ?? [];
  };
  const convert = ({ start, text, code, category }: TsDiagnostic): Diagnostic => {
    const at = { line: start.line - 1, character: start.offset - 1 };
    const severity = category === "error" ? 1 : category === "warning" ? 2 : 3;
    return { range: { start: at, end: at }, message: text, code, severity };
  };
  return {
    // The syntax server would answer from one file while the project loads. Type acquisition would download packages.
    options: { tsserver: { useSyntaxServer: "never" }, disableAutomaticTypingAcquisition: true },
    loaded: (file, signal) => ask("projectInfo", { file }, signal),
    async filesFor(file, signal) {
      const project = await ask("projectInfo", { file, needFileNameList: true }, signal);
      return Array.isArray(project) ? [] : (project.fileNames ?? []);
    },
    // Not every tsserver answers this, so nothing waits for it. The next request is served after it.
    reload: (signal) => void send(signal, "reloadProjects", {}, { isAsync: true }).catch(() => undefined),
    async diagnostics(file, signal) {
      const find = (command: string) =>
        ask(command, { file }, signal).then((body) => (Array.isArray(body) ? body : []));
      const found = [await find("syntacticDiagnosticsSync"), await find("semanticDiagnosticsSync")];
      return found.flat().map(convert);
    },
  };
};

/** It answers while it still looks for files, and only its log says when it has them all. */
const pyright: Speak = (connection) => {
  let listed = false;
  connection.on("window/logMessage", ({ message }: LogMessageParams) => {
    listed ||= /^(Found \d+|No) source file/.test(message);
  });
  return {
    loaded: (_, signal) => connection.until(() => listed, signal),
    reload() {
      listed = false;
      connection.notify("workspace/didChangeConfiguration", { settings: null });
    },
  };
};

const loadedWhen = (connection: Connection, condition: () => boolean): Dialect => ({
  async loaded(_, signal) {
    await connection.caughtUp(signal);
    await connection.until(condition, signal);
  },
});

const standard: Speak = (connection) => loadedWhen(connection, () => connection.working.size === 0);

/** It begins to index only when it has read a first file. */
const clangd: Speak = (connection, documents) => ({
  async loaded(path, signal) {
    await connection.until(() => documents.published(path) !== undefined, signal);
    await standard(connection, documents).loaded(path, signal);
  },
});

/** There are gaps between its steps of loading, so it has a notification for the end of them all. */
const rustAnalyzer: Speak = (connection) => {
  let quiet = false;
  connection.on("experimental/serverStatus", ({ quiescent }: { quiescent: boolean }) => (quiet = quiescent));
  return loadedWhen(connection, () => quiet);
};

const BY_NAME = { "typescript-language-server": typescript, pyright, clangd, "rust-analyzer": rustAnalyzer };

/** The last name counts, so that a server is known behind `node` or `npx`, and not mistaken for a folder above it. */
export function dialectOf(command: string): Speak {
  const named = Object.entries(BY_NAME).filter(([name]) => command.includes(name));
  return named.sort(([a], [b]) => command.lastIndexOf(b) - command.lastIndexOf(a))[0]?.[1] ?? standard;
}
