import { type ErrorCode, type Failure, toFailure, ToolHostError } from "@tool-host/protocol";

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
