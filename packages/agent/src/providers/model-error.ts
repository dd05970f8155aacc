import { APICallError } from "@ai-sdk/provider";
import { isRecord } from "@tool-host/core";
import { type ErrorCode, systemCode, ToolHostError } from "@tool-host/protocol";
import type { Provider } from "./providers.ts";

/** What can be done about a failure: try again, send less, send no images, or nothing. */
type Remedy = "retry" | "shorten" | "dropImages" | "none";

export class ModelError extends ToolHostError {
  constructor(
    code: ErrorCode,
    message: string,
    readonly remedy: Remedy = "none",
    /** How long the provider asked to be left alone. */
    readonly retryAfterMs?: number,
  ) {
    super(code, message);
  }
}

const MAX_QUOTED_CHARACTERS = 500;

// Providers share no code for these, so their words are all that there is to go by.
const TOO_LONG =
  /context[ _](length|window|size|limit)|(prompt|input) is too long|too many (input )?tokens|maximum (context|prompt)|exceeds the maximum number of tokens/i;
const NO_CREDIT = /insufficient_quota|exceeded your current quota|credit balance/i;
const NO_IMAGES = /image|vision|multimodal/i;

/** Faults of the network that a moment's wait may cure. A refused connection or a bad certificate is not one. */
const PASSING = /^(ECONNRESET|EPIPE|ETIMEDOUT|EAI_AGAIN|UND_ERR_(SOCKET|CLOSED|\w+_TIMEOUT|RES_\w+))$|^HPE_/;

function causesOf(error: unknown): unknown[] {
  return isRecord(error) && error.cause !== undefined ? [error, ...causesOf(error.cause)] : [error];
}

/** An error inside a stream is a plain object, in any of several shapes. */
function wordsOf(error: unknown): string {
  if (!isRecord(error)) return String(error);
  if (typeof error.message === "string" && error.message !== "") return error.message;
  const inner = error.error ?? error.response;
  return inner === undefined ? JSON.stringify(error) : wordsOf(inner);
}

function retryAfterOf(headers: Record<string, string> = {}): number | undefined {
  const { "retry-after-ms": ms, "retry-after": after } = headers;
  return [Number(ms), Number(after) * 1000, Math.max(0, Date.parse(after ?? "") - Date.now())].find(
    (wait) => wait >= 0,
  );
}

/** Says what went wrong with a request to `provider`. Servers repeat a wrong key, so `key` is struck out. */
export function toModelError(error: unknown, provider: Provider, key: string | undefined): ToolHostError {
  const causes = causesOf(error);
  const known = causes.find((cause) => cause instanceof ToolHostError);
  if (known) return known;
  const { name, baseUrl, keyEnv } = provider;
  const http = APICallError.isInstance(error) ? error : undefined;
  const status = http?.statusCode ?? 0;
  const network = status < 300 ? causes.map(systemCode).findLast(Boolean) : undefined;
  if (network === "UND_ERR_RES_EXCEEDED_MAX_SIZE")
    return new ModelError(
      "LimitExceeded",
      `The answer from ${name} was too long, and was given up. Check that the model ends its answers.`,
    );
  if (network !== undefined && causes.length > 1) {
    if (!PASSING.test(network)) {
      const advice = "Check that it runs and that the address is right.";
      return new ModelError("ModelFailed", `${name} cannot be reached at ${baseUrl} (${network}). ${advice}`);
    }
    return /(HEADERS|BODY)_TIMEOUT/.test(network)
      ? new ModelError("Timeout", `${name} was silent for longer than modelTimeoutSeconds.`, "retry")
      : new ModelError("ModelFailed", `The connection to ${name} was cut (${network}).`, "retry");
  }

  const body = http?.responseBody ?? "";
  // The SDK gives only the status line when the body is not in the shape that it expects.
  const words = http && http.data === undefined && /^[^<]/.test(body) ? body : wordsOf(error);
  const quoted = (key === undefined ? words : words.replaceAll(key, "[key]"))
    .slice(0, MAX_QUOTED_CHARACTERS)
    .replace(/[\s.]*$/, ".");
  const said = `${name} ${status >= 300 ? `answered ${status}` : "failed"}: ${quoted}`;
  const all = `${words} ${body}`;
  if (status === 401 || status === 403) {
    const advice =
      keyEnv === undefined ? "No key was sent: see tool-host provider list." : `Check ${keyEnv}.`;
    return new ModelError("AuthenticationFailed", `${said} ${advice}`);
  }
  if (NO_CREDIT.test(all)) return new ModelError("LimitExceeded", said);
  if (status === 429)
    return new ModelError("LimitExceeded", said, "retry", retryAfterOf(http?.responseHeaders));
  if (status === 413 || TOO_LONG.test(all)) return new ModelError("LimitExceeded", said, "shorten");
  if (NO_IMAGES.test(words)) return new ModelError("ModelFailed", said, "dropImages");
  if (status === 404 || (status >= 300 && status < 400)) {
    const ending = baseUrl.endsWith("/v1") ? "" : ", which mostly ends in /v1";
    const advice = `Check the model's name and the address, ${baseUrl}${ending}.`;
    return new ModelError("ModelFailed", `${said} ${advice}`);
  }
  const mayPass = !http || status === 408 || status >= 500;
  return new ModelError("ModelFailed", said, mayPass ? "retry" : "none", retryAfterOf(http?.responseHeaders));
}
