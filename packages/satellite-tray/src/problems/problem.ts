import type { Cure, StandingProblem } from "../view/problems.ts";

/** A problem as the satellite holds it: with the work behind its button, which the page is not sent. */
export interface FoundProblem extends StandingProblem {
  cure?: Cure & { run?: () => unknown };
}

export const TO_SHARING: Cure = { label: { en: "Open Sharing", zh: "打开“共享”" }, screen: "sharing" };

export const TO_RULES: Cure = { label: { en: "Open Rules", zh: "打开“规则”" }, screen: "rules" };

export const TRY_NOW = { en: "Try again now", zh: "立即重试" };
