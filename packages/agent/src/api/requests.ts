import { inputSchemaOf, propertiesOf } from "@tool-host/core";
import {
  type ErrorCode,
  type Failure,
  messageOf,
  suggest,
  toFailure,
  ToolHostError,
} from "@tool-host/protocol";
import type { FastifyInstance } from "fastify";
import type * as z from "zod";

/** A request that the API turned away before any tool ran. */
export class HttpError extends ToolHostError {
  constructor(
    readonly status: number,
    code: ErrorCode,
    message: string,
    readonly headers: Record<string, string> = {},
  ) {
    super(code, message);
  }

  get body(): { ok: false; error: Failure } {
    return { ok: false, error: { ...toFailure(this), retryable: this.status === 429 } };
  }
}

export const tooMany = (message: string, seconds = 1) =>
  new HttpError(429, "LimitExceeded", message, { "retry-after": String(seconds) });

/** WriteFile takes 32 MiB, and JSON spends more on some characters. */
export const MAX_BODY_BYTES = 64 * 1024 * 1024;

/** Whatever its Content-Type says, since curl's `-d` calls it a form. Without a key no body is read at all. */
export function readBodiesAsJson(app: FastifyInstance): void {
  app.removeAllContentTypeParsers();
  app.addContentTypeParser("*", { parseAs: "buffer" }, (_request, bytes: Buffer, done) => {
    let body: unknown;
    try {
      body =
        bytes.length > 0 ? JSON.parse(new TextDecoder("utf-8", { fatal: true }).decode(bytes)) : undefined;
    } catch {
      return done(new HttpError(400, "InvalidInput", "The body is not JSON in UTF-8. Check its quotes."));
    }
    done(null, body);
  });
}

/** No message quotes a value. */
export function checked(input: z.ZodType | undefined, given: unknown, part: string): unknown {
  const parsed = input?.safeParse(given ?? {}, {
    error: (issue) => (issue.input === undefined ? "it is required" : undefined),
  });
  if (!input || !parsed?.error) return parsed?.data;
  const problems = parsed.error.issues.slice(0, 5).map((issue) => {
    if (issue.code !== "unrecognized_keys") return `${issue.path.join(".") || "It"}: ${issue.message}.`;
    const name = (issue.keys[0] ?? "").slice(0, 64);
    return `It has no field ${name}. ${suggest(name, Object.keys(propertiesOf(inputSchemaOf({ input }))))}`;
  });
  throw new HttpError(400, "InvalidInput", `The ${part} cannot be used. ${problems.join(" ")}`);
}

export function toHttpError(error: unknown): HttpError {
  if (error instanceof HttpError) return error;
  const status = error instanceof Error && "statusCode" in error ? Number(error.statusCode) : 500;
  if (status === 413)
    return new HttpError(413, "LimitExceeded", "The body is over 64 MiB. Use Transfer for a large file.");
  if (status < 500) return new HttpError(status, "InvalidInput", messageOf(error));
  // The cause may name a state file, and the caller may have shown no key.
  const code = error instanceof ToolHostError ? error.code : "Internal";
  return new HttpError(
    500,
    code,
    "The server could not answer. Its log, on the agent's machine, gives the cause.",
  );
}
