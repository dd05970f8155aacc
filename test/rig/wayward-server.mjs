// A language server that does on demand what real ones do rarely. It only publishes diagnostics, a stale list first,
// and a symbol query names what it is to do. It adds what it hears to the file `heard`.
import { appendFileSync } from "node:fs";
import { createRequire } from "node:module";
import process from "node:process";
import { URL } from "node:url";

const require = createRequire(new URL("../../packages/capabilities/", import.meta.url));
const connection = require("vscode-jsonrpc/node").createMessageConnection(process.stdin, process.stdout);
const hear = (what) => appendFileSync("heard", `${what}\n`);
const start = { line: 0, character: 0 };
const range = { start, end: start };
let uri;

connection.onRequest("initialize", () => ({ capabilities: {} }));
connection.onNotification("textDocument/didOpen", async ({ textDocument }) => {
  ({ uri } = textDocument);
  const publish = (version, message) =>
    connection.sendNotification("textDocument/publishDiagnostics", {
      uri,
      version,
      diagnostics: [{ range, message }],
    });
  await publish(textDocument.version - 1, "stale");
  await connection.sendRequest("window/workDoneProgress/create", { token: "load" });
  await connection.sendNotification("$/progress", { token: "load", value: { kind: "end" } });
  await connection.sendRequest("workspace/configuration", { items: [] });
  await publish(textDocument.version, textDocument.text);
});
connection.onRequest("workspace/symbol", async ({ query }, token) => {
  hear(query);
  if (query === "crash") process.exit(1);
  if (query === "hang") await new Promise(() => token.onCancellationRequested(() => hear("cancelled")));
  const edit = { changes: { [uri]: [{ range, newText: "edited" }] } };
  await connection.sendRequest("workspace/applyEdit", { edit }).catch(() => hear("refused"));
  return [];
});
connection.listen();
