import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { pair } from "../../rig/pair.ts";

test("a call that is repeated with its Idempotency-Key does not run again after the server was killed", async () => {
  const { agent, dir } = await pair({ mode: "full" });
  const { key } = await agent.json("api", "key", "create", "builds", "--group", "exec");
  async function startServer() {
    const server = agent.start(["api", "--port", "0", "--on", "box"]);
    const [, url] = await server.says(/listens on (http:\S+)/);
    const send = async (name, word, more = {}) => {
      const headers = { authorization: `Bearer ${key}`, "idempotency-key": name };
      const body = JSON.stringify({ tool: "Exec", input: { command: `echo ${word} >> log` }, ...more });
      return (await fetch(`${url}/v1/calls`, { method: "POST", headers, body })).status;
    };
    return { server, send };
  }

  const first = await startServer();
  expect(await first.send("one", "a")).toBe(200);
  expect(await first.send("two", "b", { conversationId: "unknown" })).toBe(404);
  await first.server.stop("SIGKILL");

  const { send } = await startServer();
  expect([await send("one", "a"), await send("one", "c"), await send("two", "b")]).toEqual([410, 422, 200]);
  expect(readFileSync(join(dir, "log"), "utf8")).toBe("a\nb\n");
});
