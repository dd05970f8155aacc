export const ERROR_CODES = [
  "InvalidInput",
  "ToolNotFound",
  "NotConnected",
  "HubUnavailable",
  "HostNotRegistered",
  "HostOffline",
  "HostPaused",
  "AuthenticationFailed",
  "InviteInvalid",
  "ProtocolMismatch",
  "ToolContractMismatch",
  "WorkspaceNotFound",
  "WorkspaceBusy",
  "LeaseLost",
  "PolicyDenied",
  "ApprovalDeclined",
  "ApprovalExpired",
  "PlanMode",
  "Pending",
  "RemoteOutcomeUnknown",
  "Cancelled",
  "Timeout",
  "LimitExceeded",
  "FileNotFound",
  "FileExists",
  "FileChanged",
  "FileInUse",
  "NotAFile",
  "LinkRefused",
  "NameRefused",
  "ChecksumMismatch",
  "DiskFull",
  "FileIoError",
  "EditMismatch",
  "EncodingError",
  "TerminalNotFound",
  "JobNotFound",
  "SandboxUnavailable",
  "LspUnavailable",
  "PluginFailed",
  "McpServerFailed",
  "BrowserFailed",
  "DesktopFailed",
  "ElementNotFound",
  "FetchFailed",
  "ModelFailed",
  "NotifyFailed",
  "Internal",
] as const;

export type ErrorCode = (typeof ERROR_CODES)[number];

/** Codes that mean "nothing happened, and the same call may work later". */
const RETRYABLE: ReadonlySet<ErrorCode> = new Set([
  "HubUnavailable",
  "HostOffline",
  "HostPaused",
  "WorkspaceBusy",
  "FileInUse",
]);

/** An error as it is sent and returned. */
export interface Failure {
  code: ErrorCode;
  message: string;
  retryable: boolean;
  detail?: Record<string, unknown>;
}

/** A phrase in each language that an owner can choose. */
export interface Words {
  en: string;
  zh: string;
}

/** Kept beside errors and failures and not in them, so that nothing which sends or prints one can pass these on. */
const ownerWords = new WeakMap<object, Words>();

/** What an error, or a failure made of it in this process, was `explained` with. */
export const ownerWordsOf = (error: unknown): Words | undefined =>
  typeof error === "object" && error !== null ? ownerWords.get(error) : undefined;

/** An expected failure. Its message says what happened and what to do next. */
export class ToolHostError extends Error {
  override readonly name = "ToolHostError";

  constructor(
    readonly code: ErrorCode,
    message: string,
    readonly detail?: Record<string, unknown>,
  ) {
    super(message);
  }

  static from(failure: Failure): ToolHostError {
    return new ToolHostError(failure.code, failure.message, failure.detail).explained(ownerWordsOf(failure));
  }

  /** Says to this machine's owner what happened and what to do, with no command to type. No agent is sent it. */
  explained(words: Words | undefined): this {
    if (words) ownerWords.set(this, words);
    return this;
  }
}

export function hasCode(error: unknown, ...codes: ErrorCode[]): error is ToolHostError {
  return error instanceof ToolHostError && codes.includes(error.code);
}

/** The `code` of an error from Node, such as `ENOENT`. */
export function systemCode(error: unknown): string | undefined {
  if (error instanceof ToolHostError || typeof error !== "object" || error === null) return undefined;
  return "code" in error && typeof error.code === "string" ? error.code : undefined;
}

/** What `work` gives, or undefined if it throws. For where any failure means only that there is no answer. */
export function orUndefined<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}

/** What `work` gives, or undefined if a file that it needs is not there. */
export function unlessMissing<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch (error) {
    if (systemCode(error) === "ENOENT") return undefined;
    throw error;
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function toFailure(error: unknown): Failure {
  if (!(error instanceof ToolHostError))
    return { code: "Internal", message: messageOf(error), retryable: false };
  const { code, message, detail } = error;
  const failure = { code, message, retryable: RETRYABLE.has(code), ...(detail && { detail }) };
  const words = ownerWordsOf(error);
  if (words) ownerWords.set(failure, words);
  return failure;
}

/** Why a signal was aborted: the reason that it carries if that is ours, else `Cancelled`. */
export function abortError(signal: AbortSignal): ToolHostError {
  const reason: unknown = signal.reason;
  return reason instanceof ToolHostError ? reason : new ToolHostError("Cancelled", "The call was cancelled.");
}

export function throwIfAborted(signal: AbortSignal | undefined): void {
  if (signal?.aborted) throw abortError(signal);
}
