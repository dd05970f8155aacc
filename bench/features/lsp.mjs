// Questions about a real project. The peer is the same language server over ssh, asked as an editor would.
import { ok } from "node:assert/strict";
import { once } from "node:events";
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { CLI, outputOf } from "../paired.mjs";
import { LANGUAGE_SERVER, ZOD } from "./inputs.mjs";
import { calling, spawnSsh } from "./interfaces.mjs";

const rpc = createRequire(new URL("../../packages/capabilities/package.json", import.meta.url))(
  "vscode-jsonrpc/node",
);

const SERVER = `${process.execPath} ${LANGUAGE_SERVER} --stdio`;
const [FILE, NAME] = ["zod/v4/core/util.ts", "normalizeParams"];

async function openEditor(stage, uri, text) {
  const server = spawnSsh(stage, SERVER);
  const editor = rpc.createMessageConnection(server.stdout, server.stdin);
  editor.listen();
  await editor.sendRequest("initialize", {
    processId: null,
    rootUri: pathToFileURL(stage.dir).href,
    capabilities: {},
    initializationOptions: {
      tsserver: { useSyntaxServer: "never" },
      disableAutomaticTypingAcquisition: true,
    },
  });
  await editor.sendNotification("initialized", {});
  await editor.sendNotification("textDocument/didOpen", {
    textDocument: { uri, languageId: "typescript", version: 1, text },
  });
  return { ask: editor.sendRequest, close: () => (server.stdin.end(), once(server, "close")) };
}

export async function* lsp(stage) {
  cpSync(ZOD, join(stage.dir, "zod"), {
    recursive: true,
    filter: (path) => !/[/\\](tests|benchmarks)$/.test(path),
  });
  writeFileSync(
    join(stage.dir, "tsconfig.json"),
    JSON.stringify({ compilerOptions: { module: "nodenext" } }),
  );
  await outputOf(stage.onHost([CLI, "config", "set", "lsp.ts", SERVER]));
  const [uri, text] = [
    pathToFileURL(join(stage.dir, FILE)).href,
    readFileSync(join(stage.dir, FILE), "utf8"),
  ];
  const before = text.slice(0, text.indexOf(`function ${NAME}`) + "function ".length).split("\n");
  const position = { line: before.length - 1, character: before.at(-1).length };
  const point = { filePath: FILE, line: position.line + 1, character: position.character + 1 };

  let editor;
  function row(work, pace, operation, method, word) {
    const has = (answer) => ok(JSON.stringify(answer).includes(word));
    const params = { textDocument: { uri }, position, context: { includeDeclaration: true } };
    const run = async () =>
      (editor ??= await openEditor(stage, uri, text)).ask(`textDocument/${method}`, params);
    // A server ends with its lease, so each command typed is a first question.
    const ours = (via, name) =>
      (name !== "cli" || pace === "once") && calling("LSP", { operation, ...point }, has)(via);
    return { work, against: "the server", pace, peer: { run, check: has }, ours };
  }
  try {
    yield row("LSP, the first answer", "once", "hover", "hover", NAME);
    yield row("LSP, hover", "quick", "hover", "hover", NAME);
    yield row("LSP, references", "usual", "findReferences", "references", "core/api.ts");
  } finally {
    await editor?.close();
  }
}
