// An MCP server on stdio whose tools are in a file. What a tool does goes by its name, and any other repeats its arguments.
import { appendFileSync, readFileSync } from "node:fs";
import { createInterface } from "node:readline";

const [file] = process.argv.slice(2);
const send = (message) => console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));
const text = (said) => ({ content: [{ type: "text", text: said }] });

const TOOLS = {
  pid: () => text(String(process.pid)),
  announce() {
    send({ method: "notifications/tools/list_changed" });
    return text("announced");
  },
  wait({ _meta: { progressToken } }) {
    send({ method: "notifications/progress", params: { progressToken, progress: 1, message: "waiting" } });
  },
  freeze: () => void Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0),
  crash() {
    console.error("Giving up on the-password-in-its-own-file");
    process.exit(3);
  },
};

const METHODS = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: { listChanged: true } },
    serverInfo: { name: "shifting", version: "1" },
  }),
  ping: () => ({}),
  "tools/list": () => ({
    tools: JSON.parse(readFileSync(file, "utf8")).map((tool) => ({
      inputSchema: { type: "object" },
      ...tool,
    })),
  }),
  "tools/call": (call) => (TOOLS[call.name] ? TOOLS[call.name](call) : text(JSON.stringify(call.arguments))),
};

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  appendFileSync(`${file}.log`, `${method} ${params?.name ?? ""}\n`);
  const result = METHODS[method]?.(params);
  if (result) send({ id, result });
}
