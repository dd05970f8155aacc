import type { Language, Waiting } from "@tool-host/core";
import { QUESTION_WORDS } from "./question-words.ts";

/** Tells once of each offer to keep what a sandbox has set aside. No call waits for one, so it does not take the prompt. */
export function announceSetAside(
  say: (line: string) => void,
  language: Language = "en",
): (offers: Waiting[]) => void {
  let told = new Set<string>();
  return (offers) => {
    for (const offer of offers) if (!told.has(offer.id)) say(QUESTION_WORDS[language].setAside(offer));
    told = new Set(offers.map(({ id }) => id));
  };
}
