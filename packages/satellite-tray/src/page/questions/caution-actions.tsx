import type { FunctionComponent } from "preact";
import type { QuestionView } from "../../view/questions.ts";
import { OfferInQuestion } from "../rules/sandbox-offer.tsx";

/** What a question offers under a caution, by the caution's code. */
export const CAUTION_ACTIONS: Partial<Record<string, FunctionComponent<{ question: QuestionView }>>> = {
  "ignores-blocks": OfferInQuestion,
};
