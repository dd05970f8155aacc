import type { AddressInfo } from "node:net";
import { join } from "node:path";
import type { Log } from "@tool-host/platform";
import { messageOf, systemCode, ToolHostError } from "@tool-host/protocol";
import Fastify, { type FastifyInstance, type FastifyReply, type FastifyRequest } from "fastify";
import { AgentProcess } from "../agent.ts";
import type { AgentOptions } from "../interface.ts";
import { openPersonQueue } from "../person-approvals.ts";
import { type Account, Accounts } from "./accounts.ts";
import { admissionFor, refuseWebPages } from "./admission.ts";
import { IdempotencyFiles } from "./idempotency.ts";
import { type ApiKey, ApiKeys, idOf } from "./keys.ts";
import { serveMcp } from "./mcp-endpoint.ts";
import { openApiDocument } from "./openapi.ts";
import { checked, HttpError, MAX_BODY_BYTES, readBodiesAsJson, toHttpError } from "./requests.ts";
import { ROUTES } from "./routes.ts";

export { endKeyJobs } from "./key-jobs.ts";

interface ApiOptions extends Pick<AgentOptions, "home" | "workspace" | "onNotice"> {
  listen: string;
  port: number;
  /** Names that it answers to, besides `localhost` and addresses. */
  allowedHosts?: string[];
  /** Where a new conversation's calls go. By default nowhere, since its caller may not know of a restart. */
  route?: string;
  allowLocalCommands?: boolean;
  log: Log;
}

const SWEEP_MS = 500;
const WITHOUT_KEY = { "/healthz": () => ({ ok: true }), "/openapi.json": openApiDocument };

function hangUpOf({ raw }: FastifyReply): AbortSignal {
  const gone = new AbortController();
  if (raw.closed) gone.abort();
  raw.once("close", () => raw.writableFinished || gone.abort());
  return gone.signal;
}

function addRoutes(app: FastifyInstance, accountOf: (request: FastifyRequest) => Promise<Account>): void {
  for (const [path, answer] of Object.entries(WITHOUT_KEY)) app.get(path, answer);
  for (const route of ROUTES) {
    app.route<{ Params: { id?: string } }>({
      method: route.method,
      url: route.path,
      async handler(request, reply) {
        const answer = await route.answer(await accountOf(request), {
          id: request.params.id ?? "",
          body: checked(route.body, request.body, "body"),
          query: checked(route.query, request.query, "query"),
          headers: checked(route.headers, request.headers, "header"),
          gone: hangUpOf(reply),
        });
        return reply
          .code(answer.status)
          .headers({ ...answer.headers })
          .send(answer.body);
      },
    });
  }
  app.route({
    method: ["GET", "POST", "DELETE"],
    url: "/mcp",
    handler: async (request, reply) => serveMcp(await accountOf(request), request, reply, hangUpOf(reply)),
  });
  app.setNotFoundHandler(() => {
    const routes = ROUTES.map(({ method, path }) => `${method} ${path.replace(":id", "{id}")}`).join(", ");
    throw new HttpError(
      404,
      "InvalidInput",
      `There is no such route. Choose from: ${routes}. GET /openapi.json describes them.`,
    );
  });
}

/** Serves the HTTP API until it is closed. It only wires the parts together. */
export async function startApi(options: ApiOptions): Promise<{ url: string; close(): Promise<void> }> {
  const { home, workspace, onNotice, listen, port, log, route = null, allowLocalCommands = false } = options;
  const newAgent = (key?: ApiKey) =>
    new AgentProcess({
      home,
      workspace,
      onNotice,
      allowLocalCommands,
      keyId: key && idOf(key),
      reach: key?.reach,
    });
  // A faulty workspace or list of keys is reported now, while a person is looking.
  const first = newAgent();
  await first.close();
  const { state } = first;
  const keys = new ApiKeys(state);
  if (keys.live().length === 0)
    state.notify("There is no key yet. Make one with tool-host api key create NAME.");

  // The server may be all that its person is looking at.
  const queue = await openPersonQueue(state, ({ tool }) =>
    state.notify(`A call of ${tool} waits for you. See it with tool-host approvals watch.`),
  );
  const marks = new IdempotencyFiles(join(state.folder, "api-calls"));
  const accounts = new Accounts(state, newAgent, { keys, marks, queue, log, route });
  const refuse = (error: unknown, request: FastifyRequest, reply: FastifyReply) => {
    const { status, code, headers, body } = toHttpError(error);
    if (status === 500 && !reply.raw.closed) log.warn({ cause: messageOf(error) }, "a request failed");
    else log.debug({ route: request.routeOptions.url, status, code }, "refused");
    void reply.code(status).headers(headers).send(body);
  };
  const app = Fastify({
    frameworkErrors: refuse,
    bodyLimit: MAX_BODY_BYTES,
    forceCloseConnections: true,
    requestTimeout: 120_000,
  });
  const admit = await admissionFor(app, keys, state.config);
  const admitted = new WeakMap<FastifyRequest, string>();
  const allowedHosts = (options.allowedHosts ?? []).map((name) => name.toLowerCase().replace(/:\d+$/, ""));

  app.addHook("onRequest", async (request, reply) => {
    reply.raw.setHeader("cache-control", "no-store").setHeader("x-content-type-options", "nosniff");
    refuseWebPages(request, allowedHosts);
    if (!Object.hasOwn(WITHOUT_KEY, request.routeOptions.url ?? ""))
      admitted.set(request, (await admit(request)).hash);
  });
  app.setErrorHandler(refuse);
  readBodiesAsJson(app);
  addRoutes(app, (request) => accounts.of(admitted.get(request)));

  const sweeping = setInterval(() => accounts.sweep(), SWEEP_MS);
  const close = async () => {
    clearInterval(sweeping);
    await app.close();
    await Promise.all([accounts.close(), queue.close()]);
  };
  try {
    await app.listen({ host: listen, port });
  } catch (error) {
    await close();
    const problem = systemCode(error) === "EADDRINUSE" ? "another program uses that port" : messageOf(error);
    throw new ToolHostError(
      "FileIoError",
      `The API cannot listen on port ${port}: ${problem}. Choose with --port and --listen.`,
    );
  }
  const { address, family, port: bound } = app.server.address() as AddressInfo;
  return { url: `http://${family === "IPv6" ? `[${address}]` : address}:${bound}`, close };
}
