import type { Phrase } from "./common.ts";

/** Why a request failed, and what to do. */
export interface Problem extends Phrase {
  code: string;
  /** An unforeseen error's own text, to be copied for whoever helps. It is never shown. */
  report?: string;
}
