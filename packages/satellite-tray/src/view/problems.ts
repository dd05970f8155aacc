import * as z from "zod";
import { type Phrase, text } from "./common.ts";

/** Why a request failed, and what to do. */
export interface Problem extends Phrase {
  code: string;
  /** An unforeseen error's own text, to be copied for whoever helps. It is never shown. */
  report?: string;
}

export interface Cure {
  label: Phrase;
  /** The button leads there. Without it, the satellite does the work. */
  screen?: "sharing" | "rules" | "changes" | "phone";
  /** What the owner must agree to first. */
  warning?: Phrase;
}

/** Something that is wrong now. It is worked out from how things stand, so it goes once it is cured. */
export interface StandingProblem {
  /** The same for as long as it lasts. It holds no path, since the page hands it back. */
  id: string;
  title: Phrase;
  /** The path or rule that it is about. */
  subject?: string;
  /** What follows from it, and what to do. */
  advice: Phrase;
  /** Work has stopped or a safeguard does not hold, and that will not pass by itself. The tray tells of it. */
  grave?: boolean;
  since?: string;
  cure?: Cure;
  /** The owner may have meant it, and can say so. */
  mayBeMeant?: boolean;
  /** As in `Problem`. */
  report?: string;
}

export const PROBLEM_REQUESTS = {
  cure: z.object({ id: text }),
  acceptProblem: z.object({ id: text }),
};
