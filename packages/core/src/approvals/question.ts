import { isAbsolute } from "node:path";
import { type ApprovalRequest, orUndefined, visible, within } from "@tool-host/protocol";
import {
  type Card,
  type CardCaution,
  lostForGood,
  type PlannedCard,
  type Preview,
  type QuestionCard,
} from "../cards/card.ts";
import { LEAVES_FOR_GOOD } from "../cards/files.ts";
import { headlines } from "../cards/words.ts";
import { type Fact, identityOf, type Words } from "../fact.ts";
import { describeEffect, lossEffect } from "../policy/core-effects.ts";
import { decide, describeFinding, type PolicyFinding, type PolicySubject } from "../policy/decide.ts";
import {
  type Choice,
  type CommandEffect,
  type Effect,
  isCommandEffect,
  isPathEffect,
  type PolicyContext,
} from "../policy/effect.ts";
import { EXPOSED, OUTSIDE, SECRET, SELF_RUNNING } from "../policy/reasons.ts";
import { MODE_NAMES, ruleInWords } from "../policy/rule-words.ts";
import type { Mode, Rule } from "../policy/rules.ts";
import { blockCautions } from "./blocks.ts";
import { hourFor } from "./choice.ts";
import { DESTROYS, isDestructive } from "./destructive.ts";

export const MAX_REASONS = 20;

/** How long `PlannedCard.inspect` may look. */
const INSPECT_MS = 2000;
/** After this, a card goes without what has yet to be found. */
export const LONGEST_CARD_MS = 3000;

export const TOO_LONG: CardCaution = {
  code: "too-long",
  en: "This is too long to show in full. Allowing it also allows the part that you cannot see.",
  zh: "内容太长，无法完整显示。一旦允许，你看不到的部分也会一并允许。",
};

const otherEncoding = (name: string): CardCaution => ({
  code: "other-encoding",
  en: `It is saved in another encoding (${name}), so programs may read it as different text.`,
  zh: `文件将以另一种编码（${name}）保存，其他程序读到的文字可能不同。`,
});

export interface Question extends Omit<ApprovalRequest, "id" | "target" | "expiresAt"> {
  /** What a terminal asks, if a yes does not hold for one call only. */
  prompt?: string;
  /** No call waits for it. It outlasts a pause, and is listed apart, so that it holds up no question that has a call. */
  isStanding?: boolean;
  /** This and the next two are for the owner alone, and stay in the process that asks. */
  card?: QuestionCard;
  /** The card again, with what costs a look at the disk. It never rejects. */
  inspect?: () => Promise<QuestionCard>;
  /** What the owner may answer besides yes and no. */
  choices?: Choice[];
}

/** A call that waits for approval. */
interface HeldCall {
  /** Its fields gain whatever its `inspect` finds. */
  card?: PlannedCard;
  preview?(): Promise<Preview>;
  subject: PolicySubject;
  summary: string;
  arguments: Record<string, unknown>;
  /** All that it has asked to do so far. */
  effects: Iterable<Effect>[];
  /** The findings that need approval. */
  open: PolicyFinding[];
  policy: PolicyContext;
}

/** A list that will be cut begins with one finding for each cause, and then those about sensitive files. */
function gravestFirst(findings: PolicyFinding[]): PolicyFinding[] {
  if (findings.length <= MAX_REASONS) return findings;
  const sorted = findings.toSorted((a, b) => Number(b.personal ?? false) - Number(a.personal ?? false));
  const causes = new Set<string>();
  const firsts = sorted.filter(
    ({ reason }) => !causes.has(identityOf(reason)) && causes.add(identityOf(reason)),
  );
  return [...new Set([...firsts, ...sorted])].slice(0, MAX_REASONS);
}

/** Where the paths in question lead, as they were judged. Looking again later could give another answer. */
function linksAmong(effects: (Effect | undefined)[]): QuestionCard["links"] {
  const links = new Map<string, { shown: string; real: string }>();
  for (const effect of effects) {
    if (!effect || !isPathEffect(effect)) continue;
    const { shown, spelled, real } = effect.path;
    if (real !== spelled) links.set(spelled, { shown, real });
  }
  return links.size > 0 ? [...links.values()] : undefined;
}

/** What is said of single paths comes after what is said of the whole call, and in this order. */
const PATH_CODES = [OUTSIDE, SECRET, EXPOSED, SELF_RUNNING].map(({ code }) => code);

/** A rule is offered only if it would have let the call run unasked. */
function choicesOf({ subject, effects, open, policy }: HeldCall, command?: CommandEffect): Choice[] {
  const offered = open.flatMap(({ choices = [] }) => choices);
  // An id names one grant, so those of several effects cannot stand side by side.
  if (new Set(offered.map(({ id }) => id)).size < offered.length) return [];
  return (offered.length === 0 && command ? hourFor(command, policy) : offered).filter(({ grants }) => {
    if (!("rule" in grants)) return true;
    const all = effects.flatMap((group) => [...group]);
    return decide(subject, all, { ...policy, rules: [...policy.rules, grants.rule] }).decision === "allow";
  });
}

/** The effects that are not paths, of which there are few. */
function otherEffects({ effects }: HeldCall): Effect[] {
  const others: Effect[] = [];
  for (const group of effects) for (const effect of group) if (!isPathEffect(effect)) others.push(effect);
  return others;
}

/** What the call's effects and policy's reasons warn of. */
function cautionsOf({ open, policy }: HeldCall, effects: Effect[]): CardCaution[] {
  const facts = [
    ...effects.map((effect) => describeEffect(effect, policy)),
    ...open.map(({ reason }) => reason),
  ];
  const cautions = facts.flatMap(({ code, caution }) => (caution ? { ...caution, code } : []));
  return [...cautions, ...blockCautions(effects, policy)];
}

/** A question about typing is about what is typed, and not about the command that runs already. */
function plainlyDestroys({ action, typed }: Card, effects: Effect[], { readLine }: PolicyContext): boolean {
  if (!readLine) return false;
  if (action === "type") return isDestructive(typed?.replaceAll("\r", "\n") ?? "", "bash", readLine);
  return effects.filter(isCommandEffect).some(({ line, shell }) => isDestructive(line, shell, readLine));
}

function ranked(cautions: CardCaution[]): CardCaution[] {
  const rank = ({ code, grave }: CardCaution) => (grave ? -2 : PATH_CODES.indexOf(code));
  return [...new Map(cautions.map((each) => [each.code, each])).values()].sort((a, b) => rank(a) - rank(b));
}

/** That reading a secret changes nothing is true, and beside the point. */
function disclosing(card: Card): Card {
  if (card.action !== "read" && card.action !== "search") return card;
  return { ...card, undo: undefined, isDangerous: true, facts: [...(card.facts ?? []), LEAVES_FOR_GOOD] };
}

const GO_ON = { en: "go on", zh: "继续" };

/** For a call that brings no card: the first effect that is asked about words it. */
const effectCard = (about: Words = GO_ON): Card => ({ action: "other", ...headlines(about) });

const inspected = new WeakMap<PlannedCard, Promise<void>>();

/** Once for a call, however many questions it has. */
function inspectOnce(card: PlannedCard): Promise<void> {
  const look = async () => {
    const finding = card.inspect?.(AbortSignal.timeout(INSPECT_MS));
    if (finding) card.fields = { ...card.fields, ...(await within(LONGEST_CARD_MS, finding)) };
  };
  const done = inspected.get(card) ?? look().catch(() => undefined);
  inspected.set(card, done);
  return done;
}

type Ground = PolicyFinding & { about: Fact };

const THIS_COMMAND = { en: "run this command", zh: "运行这条命令" };

/** Why the owner is asked, with modes and rules by the names that the window gives them. */
function reasonOf({ effect, about, reason }: Ground, command: string | undefined): Words {
  const what = effect && isCommandEffect(effect) && effect.line === command ? THIS_COMMAND : about;
  const { mode, rule } = (reason.fields ?? {}) as { mode?: Mode; rule?: Rule };
  let why: Words = reason;
  if (reason.code === "mode" && mode)
    why = { en: `the mode is “${MODE_NAMES[mode].en}”`, zh: `当前是${reason.zh}` };
  if (reason.code === "rule" && rule)
    why = { en: `you have the rule “${ruleInWords(rule).en}”`, zh: `你设置了${reason.zh}` };
  return { en: `Approval is needed to ${what.en}: ${why.en}`, zh: `需要你同意才能${what.zh}：${why.zh}` };
}

/** What the owner alone gets of a question. */
function ownersPart(call: HeldCall, shown: Ground[]): Pick<Question, "card" | "inspect" | "choices"> {
  const { card: planned, open } = call;
  const effects = otherEffects(call);
  const cautions = ranked(cautionsOf(call, effects));
  const more = open.length - shown.length;
  const rest = more > 0 ? [{ en: `and ${more} more`, zh: `另有 ${more} 项` }] : [];
  const links = linksAmong(shown.map(({ effect }) => effect));
  const hasSecret = cautions.some(({ code }) => code === SECRET.code);
  const reachesOutside = open.some(
    ({ effect }) => effect && isPathEffect(effect) && isAbsolute(effect.path.shown),
  );
  const draw = (preview?: Preview): QuestionCard => {
    const drawn = planned?.kind.draw(planned.fields) ?? effectCard(shown[0]?.about);
    const own = hasSecret ? disclosing(drawn) : drawn;
    const card = effects.some((effect) => lossEffect.is(effect)) ? lostForGood(own) : own;
    const all = ranked([
      ...(preview?.more ? [TOO_LONG] : []),
      ...(preview?.encoding === undefined ? [] : [otherEncoding(preview.encoding)]),
      ...(plainlyDestroys(card, effects, call.policy) ? [DESTROYS] : []),
      ...cautions,
      ...(card.cautions ?? []),
    ]);
    return {
      ...card,
      cautions: all,
      isDangerous: card.isDangerous === true || all.some(({ grave }) => grave),
      // Without a whole preview, the arguments still say all that was asked.
      shows: call.preview && preview?.more !== 0 ? undefined : card.shows,
      reasons: [...shown.map((ground) => reasonOf(ground, card.command)), ...rest],
      reachesOutside,
      links,
      preview,
    };
  };
  const card = draw();
  return {
    card,
    async inspect() {
      const previewing = call.preview && within(LONGEST_CARD_MS, call.preview()).catch(() => undefined);
      if (planned) await inspectOnce(planned);
      const preview = await previewing;
      return orUndefined(() => draw(preview)) ?? card;
    },
    // A lasting answer is about a command that the owner has read.
    choices: choicesOf(
      call,
      effects.filter(isCommandEffect).find(({ line }) => line === card.command),
    ),
  };
}

export function questionOf(call: HeldCall): Question {
  const { subject, summary, arguments: input, open, policy } = call;
  const shown = gravestFirst(open).map((finding) => ({
    ...finding,
    about: describeFinding(finding, subject, policy),
  }));
  const more = open.length > shown.length ? [`and ${open.length - shown.length} more`] : [];
  const grounds = shown.map(({ effect, about, reason }) => {
    // The command is among the arguments, and need not be read again.
    const isShown = effect && isCommandEffect(effect) && effect.line === input.command;
    const need = `${isShown ? "run this command" : about.en}${reason.code === "mode" ? " in" : ":"} ${reason.en}`;
    return { effect: about.code, code: reason.code, text: visible(`Approval is needed to ${need}`) };
  });
  return {
    tool: subject.name,
    summary: visible(summary),
    reasons: [...shown.map(({ about, reason }) => visible(`${about.en}: ${reason.en}`)), ...more],
    grounds: [...grounds, ...more.map((text) => ({ effect: "", code: "more", text: `...${text}` }))],
    arguments: input,
    ...ownersPart(call, shown),
  };
}
