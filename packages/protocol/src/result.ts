import type { Failure } from "./errors.ts";

// The library publishes these types, so they cannot be inferred from the schemas that check them.

export interface Image {
  mimeType: string;
  /** Base64. */
  data: string;
}

/** What a tool produced: `text` is for a model or a person, `data` is for programs. */
export interface Output {
  text: string;
  data: Record<string, unknown>;
  images?: Image[];
}

export type Outcome = ({ ok: true } & Output) | { ok: false; error: Failure };

/** `target` is `"local"` or `"<machineId>/<workspaceId>"`. */
export type Result = Outcome & { target: string };

/** News about a call that is still open. */
export interface Progress {
  /** `approval`, `reconnecting`, `running`, or a kind of a tool's own. */
  kind: string;
  message: string;
  done?: number;
  total?: number;
  /** For a transfer: the `files`, `bytes` and `skipped` that are complete. */
  detail?: Record<string, unknown>;
}

/** A question about one call, with everything that the answer is bound to. */
export interface ApprovalRequest {
  id: string;
  tool: string;
  /** What would happen, in one line that is safe to print. */
  summary: string;
  /** Why policy asks. */
  reasons: string[];
  /** The same for programs: the kind of effect, the reason's code, and a sentence that says both. */
  grounds?: { effect: string; code: string; text: string }[];
  arguments: Record<string, unknown>;
  /** Where the call would run. One question for several machines lists their names, with commas between. */
  target: string;
  expiresAt: string;
}
