import type { FunctionComponent } from "preact";
import type { QuestionView } from "../../view/questions.ts";
import { OfferInQuestion } from "../rules/sandbox-offer.tsx";

export interface CautionActionProps {
  question: QuestionView;
  /** True while the question's own Allow takes no click. */
  idle: boolean;
}

/** What a question offers under a caution, by the caution's code. */
export const CAUTION_ACTIONS: Partial<Record<string, FunctionComponent<CautionActionProps>>> = {
  "ignores-blocks": OfferInQuestion,
};
