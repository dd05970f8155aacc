import { isIP } from "node:net";
import rateLimit from "@fastify/rate-limit";
import type { Config } from "@tool-host/platform";
import type { FastifyInstance, FastifyRequest } from "fastify";
import type { ApiKey, ApiKeys } from "./keys.ts";
import { HttpError, tooMany } from "./requests.ts";

const FAILURES_A_MINUTE = 60;

/**
 * A web page can send requests to loopback, and by pointing a name of its own there can read the answers too.
 * The first carries an Origin, and the second that name as its Host.
 */
export function refuseWebPages({ headers }: FastifyRequest, allowedHosts: readonly string[]): void {
  const name = (headers.host ?? "")
    .toLowerCase()
    .replace(/:\d+$/, "")
    .replace(/^\[(.*)\]$/, "$1");
  if (name !== "localhost" && isIP(name) === 0 && !allowedHosts.includes(name)) {
    const problem =
      "The API does not answer to this Host. Use its address, or start it with --allow-host NAME.";
    throw new HttpError(403, "PolicyDenied", problem);
  }
  if (headers.origin !== undefined)
    throw new HttpError(403, "PolicyDenied", "The API is not for web pages. Send no Origin header.");
}

/** Gives a function that finds a request's key and counts it against the limits, or else refuses it. */
export async function admissionFor(app: FastifyInstance, keys: ApiKeys, config: Config) {
  await app.register(rateLimit, { global: false, timeWindow: 60_000 });
  const found = new WeakMap<FastifyRequest, ApiKey>();
  const limit = (problem: string, options: Parameters<FastifyInstance["createRateLimit"]>[0]) => {
    const count = app.createRateLimit(options);
    return async (request: FastifyRequest) => {
      const state = await count(request);
      if (!state.isAllowed && state.isExceeded)
        throw tooMany(
          `${problem} over ${state.max} a minute. Try again in ${state.ttlInSeconds} s.`,
          state.ttlInSeconds,
        );
    };
  };
  const byAddress = limit("Requests without a valid key are", { max: FAILURES_A_MINUTE });
  const byKey = limit("This key's requests are", {
    keyGenerator: (request) => found.get(request)?.hash ?? "",
    max: (request) => found.get(request)?.rate ?? 0,
  });
  const overall = limit("The requests of all keys together are", {
    keyGenerator: () => "",
    max: () => config.get("apiRequestsPerMinute"),
  });

  // In this order, neither a stranger nor a key that is over its own limit uses up what the others share.
  return async (request: FastifyRequest): Promise<ApiKey> => {
    const [, secret] = /^Bearer +(\S+)$/i.exec(request.headers.authorization ?? "") ?? [];
    const key = secret === undefined ? undefined : keys.find(secret);
    if (!key) {
      await byAddress(request);
      const problem =
        secret === undefined
          ? "Send a key, as Authorization: Bearer KEY."
          : "This key is unknown, expired or revoked.";
      const advice = "On the agent's machine, tool-host api key create makes one.";
      throw new HttpError(401, "AuthenticationFailed", `${problem} ${advice}`, {
        "www-authenticate": "Bearer",
      });
    }
    found.set(request, key);
    await byKey(request);
    await overall(request);
    return key;
  };
}
