import { expect, test } from "vitest";
import {
  MAX_CONNECTIONS,
  MAX_DATA_BYTES,
  WINDOW_BYTES,
} from "../../../packages/capabilities/src/ports/wire.ts";
import { read } from "../../compat/pin.ts";
import { endOf, greedyClient, overLimit, times } from "../../rig/greedy-client.ts";
import { codeOf, pair } from "../../rig/pair.ts";

const TOOL = "RemoteToolHost.Forward";

test("an API key forwards a port only if it names local", async () => {
  const { agent, hub } = await pair({ mode: "full" });
  const [url] = await agent.start(["api", "--port", "0"]).says(/http:\/\/\S+/);
  async function attempt(name, ...flags) {
    const { key } = await agent.json(
      "api",
      "key",
      "create",
      name,
      "--group",
      "ports",
      "--on",
      "box",
      ...flags,
    );
    const headers = { authorization: `Bearer ${key}` };
    const { tools } = await (await fetch(`${url}/v1/tools`, { headers })).json();
    expect(tools.map((tool) => tool.name)).toEqual([TOOL]);
    const body = JSON.stringify({
      tool: TOOL,
      input: { remotePort: hub.port, localPort: 0, target: "box/app" },
    });
    return codeOf(await (await fetch(`${url}/v1/calls`, { method: "POST", headers, body })).json());
  }
  expect([await attempt("far"), await attempt("both", "--on", "local")]).toEqual(["PolicyDenied", "ok"]);
});

test("forwards count towards a pairing's pipes", async () => {
  const paired = await pair({ mode: "full" });
  const client = await greedyClient(paired);
  const forward = () => client.call("ForwardStream", { remotePort: paired.hub.port }, { piped: true });
  times(64, forward);
  expect(await endOf(forward())).toMatchObject(overLimit("64 transfers, forwards"));
});

test.each([
  `Beyond ${MAX_CONNECTIONS} at once`,
  `Data, ${MAX_DATA_BYTES / 1024} KiB at most`,
  `of ${WINDOW_BYTES / 2 ** 20} MiB at first`,
])("docs/protocol.md says: %s", (phrase) => expect(read("docs/protocol.md")).toContain(phrase));
