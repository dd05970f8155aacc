import * as z from "zod";
import { type Phrase, text } from "./common.ts";

export interface QuestionView {
  id: string;
  from: string;
  expiresAt: string;
  wish?: Phrase;
  /** The start of the summary, for a notification. */
  headline: Phrase;
  /** Left out where the rest says it all. */
  summary?: Phrase;
  command?: string;
  /** The gravest first. */
  cautions: (Phrase & { code: string })[];
  reasons: string[];
  /** Every argument but those that `command` and `preview` show. Those with a `label` stand out. */
  details: { name: string; label?: Phrase; text: string; cut: boolean }[];
  folder?: string;
  /** The answers that last beyond this call. */
  choices: { id: string; label: Phrase; covers: Phrase }[];
  preview?: { path: string; against: "file" | "nothing" | "unknown"; diff: string; more: number };
  /** Set if a yes holds from now on, and not for one call. */
  lasting?: { intro: Phrase; properties: { name: Phrase; value: string }[]; allow: Phrase; note: Phrase };
  /** Paths that lead somewhere else. */
  links?: { shown: string; real: string }[];
}

export const QUESTION_REQUESTS = {
  /** `answer` is `decline`, `once`, or the id of one of the question's choices. */
  answer: z.object({ id: text, answer: text }),
};
