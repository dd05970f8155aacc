// What an owner who has blocked something must know before a program runs. It names nothing that is blocked.
import type { CardCaution } from "../cards/card.ts";
import { hasBlocks } from "../policy/confinement.ts";
import { kindOf } from "../policy/core-effects.ts";
import { type Effect, isCommandEffect, type PolicyContext } from "../policy/effect.ts";

/** Only the sandbox holds a program to the owner's blocks. */
export const programsIgnoreBlocks = (policy: PolicyContext) => !policy.sandbox?.works && hasBlocks(policy);

const IGNORES_BLOCKS: CardCaution = {
  code: "ignores-blocks",
  en: "Outside the sandbox, commands and programs ignore your blocks: this one could reach what you have blocked.",
  zh: "在沙盒之外，命令和程序不受阻止规则的限制：它可以接触到你已阻止的内容。",
};

export function blockCautions(effects: Effect[], policy: PolicyContext): CardCaution[] {
  const isProgram = (effect: Effect) =>
    isCommandEffect(effect) || kindOf(effect, policy)?.classify(effect, policy).program !== undefined;
  return programsIgnoreBlocks(policy) && effects.some(isProgram) ? [IGNORES_BLOCKS] : [];
}
