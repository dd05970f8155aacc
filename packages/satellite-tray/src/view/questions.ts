import type { Lapse, QuestionCard } from "@tool-host/core";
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
  /** The card's `undo`, in words. */
  undo?: Phrase;
  /** The arguments that the card does not spell out. */
  details: { name: string; text: string; cut: boolean }[];
  /** The answers that last beyond this call. */
  choices: { id: string; label: Phrase; covers: Phrase }[];
}

/** A question that went with no answer. */
export interface UnansweredView extends Pick<QuestionView, "id" | "from"> {
  wish: Phrase;
  /** Its start. */
  command?: string;
  lapse: Lapse;
}

export const QUESTION_REQUESTS = {
  /** `answer` is `decline`, `once`, or the id of one of the question's choices. */
  answer: z.object({ id: text, answer: text }),
  /** Takes the note of an unanswered question away. */
  dismiss: z.object({ id: text }),
};
