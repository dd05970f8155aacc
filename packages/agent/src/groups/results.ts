import type { ErrorCode, Failure, Outcome, Result } from "@tool-host/protocol";
import * as z from "zod";
import type { ChosenPlace } from "../machines/tags.ts";

/** What became of one place. */
export interface PlaceResult {
  place: string;
  /** As in the result of a call to that place alone. */
  target?: string;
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

function statusOf({ status, exitCode, sessionId }: Record<string, unknown>): string {
  if (status === "timedOut") return "timeout";
  if (status === "killed" || (exitCode ?? 0) !== 0) return "failed";
  return status === "running" && sessionId !== undefined ? "running" : "ok";
}

/** A command that ran and failed is a success to the tool, but not to whoever wanted it done. */
export function resultOf({ label: place }: ChosenPlace, outcome: Outcome): PlaceResult {
  if (!outcome.ok)
    return { place, ok: false, status: STATUSES[outcome.error.code] ?? "error", error: outcome.error };
  const { text, data } = outcome;
  const status = statusOf(data);
  return { place, ok: status === "ok" || status === "running", status, text, data };
}

export function tally(results: readonly Pick<PlaceResult, "status">[]): string {
  const count = (wanted: string) => results.filter(({ status }) => status === wanted).length;
  const running = count("running") > 0 ? `, ${count("running")} still running` : "";
  return `${count("ok")} of ${results.length} succeeded${running}`;
}

const GroupData = z.object({
  ok: z.boolean(),
  results: z.array(z.object({ place: z.string(), status: z.string() })),
});

/** How a call to a group went. Undefined for any other result. */
export function groupOutcome(result: Result): { ok: boolean; tally: string } | undefined {
  const group = result.ok && "results" in result.data ? GroupData.safeParse(result.data).data : undefined;
  return group && { ok: group.ok, tally: tally(group.results) };
}
