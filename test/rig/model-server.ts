import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { AgentProcess, loadLoop } from "@tool-host/agent";
import { FORMATS } from "./model-formats.ts";
import { afterTest, scratch } from "./scratch.ts";

let started = 0;

export interface Scripted {
  text?: string;
  /** Reasoning, which must come back with the next request. */
  thought?: string;
  /** Arguments that are a string are sent as they are. */
  calls?: [name: string, input?: object | string, id?: string][];
  /** The model reached its output limit. */
  atLimit?: boolean;
  /** The stream never gets its last events: the socket breaks, the response ends in good order, or nothing more comes. */
  cut?: "break" | "end" | "hang";
  /** An answer that is no stream. */
  status?: number;
  error?: string;
  headers?: Record<string, string>;
}

/** What the real APIs answer with 400. */
function faultIn(items, tools) {
  const idsOf = (role) => items.filter((item) => item.role === role).map(({ id }) => id);
  const names = [...tools, ...items.flatMap(({ name }) => name ?? [])];
  if (names.some((name) => !/^[\w-]{1,64}$/.test(name))) return "A tool's name is not allowed";
  if (idsOf("call").join() !== idsOf("result").join()) return "Each call needs one result";
  if (new Set(idsOf("call")).size < idsOf("call").length) return "Ids of calls must be unique";
  if (items.find(({ role }) => role !== "system")?.role !== "user") return "The user speaks first";
  return items.at(-1).role === "assistant" ? "The user speaks last" : undefined;
}

/**
 * A model on loopback that speaks one real wire format, and gives the replies of `script` in turn. A reply may be a
 * function of the request. Add to `script` at any time.
 */
export async function modelServer(
  kind: string,
  script: (Scripted | ((request) => Scripted))[] = [],
  defer = afterTest,
) {
  const format = FORMATS[kind];
  const requests = [];
  const server = createServer(async (request, response) => {
    const answer = (status, body, headers = {}) =>
      response
        .writeHead(status, { "content-type": "application/json", ...headers })
        .end(JSON.stringify(body));
    if (request.url === "/v1/models") return answer(200, { data: [{ id: "scripted" }] });
    if (request.url.split("?")[0] !== format.path) return answer(404, format.error("Not found"));
    const body = await json(request);
    const [items, tools] = [format.read(body), format.toolsOf(body)];
    const texts = (role) => items.filter((item) => item.role === role).map(({ text }) => text);
    const [system, results, prompts] = [texts("system").join(), texts("result"), texts("user")];
    const seen = { body, items, tools, system, results, prompts, key: format.keyOf(request.headers) };
    requests.push(seen);
    const fault = faultIn(items, tools) ?? (script.length === 0 ? "The script is over" : undefined);
    const next = fault === undefined ? script.shift() : { status: 400, error: fault };
    const reply = typeof next === "function" ? await next(seen) : next;
    if (reply.status) return answer(reply.status, format.error(reply.error ?? "No"), reply.headers);

    const calls = (reply.calls ?? []).map(([name, input = {}, id], at) => ({
      id: id ?? `call_${requests.length}_${at}`,
      name,
      json: typeof input === "string" ? input : JSON.stringify(input),
    }));
    const events = format.events({ ...reply, calls });
    response.writeHead(200, { "content-type": "text/event-stream" });
    const bytes = Buffer.from([...events.body, ...(reply.cut ? [] : events.ending)].join(""));
    // Pieces that heed neither events nor characters.
    for (let at = 0; at < bytes.length; at += 509)
      await new Promise((sent) => response.write(bytes.subarray(at, at + 509), sent));
    if (reply.cut === "break") response.socket.end();
    else if (reply.cut !== "hang") response.end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  defer(() => (server.closeAllConnections(), server.close()));
  const { port } = server.address();
  const origin = `http://127.0.0.1:${port}`;
  // Not named after its port, which a later server may be given too.
  const name = `p${++started}`;
  /** Stores it as a provider in a state folder, and gives the name of its model. */
  async function addTo(home: string, more = {}) {
    const { Providers } = await loadLoop();
    await new Providers(`${home}/agent`).add({ name, kind, baseUrl: `${origin}/v1`, ...more });
    return `${name}/scripted`;
  }
  return { origin, port, script, requests, addTo };
}

/** A loop in this process, on a scripted model. Local commands are allowed. */
export async function scriptedLoop(
  kind,
  script,
  { home = scratch(), files, provider, config = {}, ...options } = {},
) {
  const [server, dir] = [await modelServer(kind, script), scratch(files)];
  const model = await server.addTo(home, provider);
  const [notices, stop] = [[], new AbortController()];
  const agent = new AgentProcess({ home, workspace: dir, onNotice: (notice) => notices.push(notice) });
  afterTest(() => agent.close());
  for (const [key, value] of Object.entries(config)) await agent.state.config.set(key, value);
  const ignore = () => {};
  const watcher = {
    signal: stop.signal,
    onNotice: (notice) => notices.push(notice),
    ...{ onText: ignore, onCall: ignore, onResult: ignore, onProgress: ignore, onApproval: () => false },
  };
  async function open(more = {}) {
    const loop = await (
      await loadLoop()
    ).Loop.open(agent, { model, maxTurns: 20, ...options, ...more }, watcher);
    afterTest(() => loop.close());
    return Object.assign(loop, { ask: (prompt = "Go.") => loop.turn(prompt, watcher) });
  }
  const loop = await open();
  return { ...server, agent, dir, notices, stop, watcher, loop, open, ask: loop.ask };
}
