// Trying a call's checks before anyone is asked about it.
//
// Nobody should be asked about a call that cannot work. But an error in place of a question tells the caller something
// for free, and so does the mere lack of a question. So a plan is rehearsed twice, by the same code:
//
// - For the caller, seeing only what it could read unasked anyway. An error from that ends the call at once.
// - For the owner, seeing everything, once they are shown the question. The caller learns nothing of this one, not even
//   how long it took. If it fails, the card says so, and a yes does no more than pass that error on.
import { ownerWordsOf, toFailure, within } from "@tool-host/protocol";
import type { Question } from "../approvals/question.ts";
import { type QuestionCard, type Undoability } from "../cards/card.ts";
import { LEAVES_FOR_GOOD } from "../cards/files.ts";
import { whyFailed } from "../error-words.ts";
import { sentences } from "../fact.ts";
import { privateTmpAround } from "../paths/locate.ts";
import { PERMANENT } from "../policy/core-effects.ts";
import { OUTSIDE, SECRET } from "../policy/reasons.ts";
import type { Plan, Rehearsal } from "../tool.ts";
import type { Call } from "./call.ts";

/** How long the owner's rehearsal may look. */
const LOOK_MS = 2000;
/** How long it then has to tell what it found. */
const GRACE_MS = 1000;

/** What a card has told the owner. The call is held to it. */
export interface Prediction {
  failure?: { error: unknown };
  undo?: Undoability;
  destroys?: boolean;
  fields?: object;
}

/** What the rehearsal may know, but for its signal. */
export type Sight = Omit<Rehearsal, "signal">;

const forGood = (card: QuestionCard): QuestionCard => ({
  ...card,
  undo: "impossible",
  isDangerous: true,
  cautions: [{ code: PERMANENT.code, ...PERMANENT.caution }, ...card.cautions],
});

function cannotWork(card: QuestionCard, error: unknown): QuestionCard {
  const failure = toFailure(error);
  const caution = sentences(ownerWordsOf(failure) ?? whyFailed(failure.code), {
    en: "The reason tells the assistant something about your files, so it hears it only if you agree. Nothing else happens.",
    zh: "这个原因会透露你的文件的情况，所以只有你同意才会告诉助手。不会执行任何其他操作。",
  });
  return {
    ...card,
    action: "other",
    wish: { en: `${card.wish.en}, but that cannot work`, zh: `${card.wish.zh}，但这无法完成` },
    facts: card.facts?.filter((fact) => fact !== LEAVES_FOR_GOOD),
    lists: undefined,
    preview: undefined,
    undo: "needless",
    isDangerous: false,
    allow: { en: "Tell it why", zh: "告诉它原因" },
    cautions: [
      { code: "cannot-work", ...caution },
      ...card.cautions.filter(({ code }) => code === OUTSIDE.code || code === SECRET.code),
    ],
  };
}

/** The owner's rehearsals of one plan. */
export class Forecaster {
  /** Of the latest question whose card was shown. */
  told: Prediction = {};

  constructor(
    private readonly call: Call,
    private readonly plan: Plan,
  ) {}

  /** `question`, whose card also says what would come of a yes. `over` aborts once it has been answered. */
  inform(question: Question, sight: () => Sight, over: AbortSignal, isUnderWay: boolean): Question {
    const [plain, inspect] = [question.card, question.inspect?.bind(question)];
    if (!plain || !inspect || !this.plan.rehearse) return question;
    return {
      ...question,
      inspect: async () => {
        const signal = AbortSignal.any([over, AbortSignal.timeout(LOOK_MS)]);
        const found = await within(LOOK_MS + GRACE_MS, this.predict({ ...sight(), signal }));
        if (over.aborted) return plain;
        Object.assign(this.plan.card?.fields ?? {}, found?.fields);
        // A call that has begun asks only about a loss, and the disk may be half way through its work.
        if (isUnderWay) return inspect();
        const { failure, undo = "unknown", destroys } = (this.told = found ?? {});
        const card = await inspect();
        if (failure) return cannotWork(card, failure.error);
        if (this.call.tool.readOnly || card.undo) return card;
        return undo === "impossible" && destroys ? forGood(card) : { ...card, undo };
      },
    };
  }

  private async predict(rehearsal: Rehearsal): Promise<Prediction> {
    const { signal } = rehearsal;
    let forecast;
    try {
      forecast = await this.plan.rehearse?.(rehearsal);
    } catch (error) {
      return signal.aborted ? {} : { failure: { error } };
    }
    const { destroys = [], inspect } = forecast ?? {};
    const undoability = async (): Promise<Undoability | undefined> => {
      const { tool, authorizer } = this.call;
      if (tool.readOnly || !authorizer.canKeep || destroys.some(privateTmpAround)) return undefined;
      return (await authorizer.canKeep(destroys, signal)) ? "possible" : "impossible";
    };
    const [undo, fields] = await Promise.all([
      undoability().catch(() => undefined),
      Promise.resolve()
        .then(inspect)
        .catch(() => undefined),
    ]);
    return { undo, fields, destroys: destroys.length > 0 };
  }
}
