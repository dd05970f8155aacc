import type { QuestionCard } from "@tool-host/core";
import * as z from "zod";
import { type Phrase, text } from "./common.ts";

export interface QuestionView {
  id: string;
  from: string;
  /** The id of the pairing that asks. */
  pairing?: string;
  folder?: string;
  expiresAt: string;
  card: QuestionCard;
  /** The arguments that the card does not spell out. */
  details: { name: string; text: string; cut: boolean }[];
  /** The answers that last beyond this call. */
  choices: { id: string; label: Phrase; covers: Phrase }[];
  /** The start of the card, for a notification. */
  headline: Phrase;
}

export const QUESTION_REQUESTS = {
  /** `answer` is `decline`, `once`, or the id of one of the question's choices. */
  answer: z.object({ id: text, answer: text }),
};
