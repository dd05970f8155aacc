import type { ChosenPlace } from "@tool-host/agent";
import type { ErrorCode, Failure, Outcome } from "@tool-host/protocol";
import { table } from "../terminal/output.ts";

/** What became of one place. */
export interface PlaceResult {
  place: string;
  ok: boolean;
  status: string;
  text?: string;
  data?: Record<string, unknown>;
  error?: Failure;
  ms?: number;
}

const STATUSES: Partial<Record<ErrorCode, string>> = {
  HostOffline: "offline",
  HostPaused: "paused",
  WorkspaceBusy: "busy",
  PolicyDenied: "denied",
  ApprovalDeclined: "denied",
  ApprovalExpired: "denied",
  Timeout: "timeout",
  Cancelled: "cancelled",
};

/** A command that ran and failed is a success to the tool, but not to whoever wanted it done. */
export function resultOf({ label: place }: ChosenPlace, outcome: Outcome): PlaceResult {
  if (!outcome.ok)
    return { place, ok: false, status: STATUSES[outcome.error.code] ?? "error", error: outcome.error };
  const { text, data } = outcome;
  const ok = (data.exitCode ?? 0) === 0;
  return { place, ok, status: ok ? "ok" : "failed", text, data };
}

/** A row for each line of what the place said. */
function rowsOf({ place, status, text = "", error }: PlaceResult): string[][] {
  // A failure begins with the place, which the row has already.
  const [machine = ""] = place.split("/");
  const named = error?.message.startsWith(`${machine}:`) === true || error?.message.startsWith(`${machine}/`);
  const said = error
    ? `${named ? error.message.replace(/^[^:]*: /, "") : error.message} [${error.code}]`
    : text;
  return said.split("\n").map((line, at) => (at === 0 ? [place, status, line] : ["", "", line]));
}

/** The failures come last, where they are seen. */
export function summaryLines(results: PlaceResult[]): string[] {
  const [good, bad] = [results.filter(({ ok }) => ok), results.filter(({ ok }) => !ok)];
  return [...table([...good, ...bad].flatMap(rowsOf)), `${good.length} of ${results.length} succeeded.`];
}
