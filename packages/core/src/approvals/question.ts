import { type ApprovalRequest, visible, visibleJson } from "@tool-host/protocol";
import { type Caution, type Fact, identityOf, type Words } from "../fact.ts";
import type { Located } from "../paths/locate.ts";
import { describeEffect } from "../policy/core-effects.ts";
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
import type { Preview, ToolLabel } from "../tool.ts";
import { hourFor } from "./choice.ts";

export const MAX_REASONS = 20;
/** A text with more lines is shown whole too, but as one, since each line takes many times its size. */
const MAX_LINES = 100_000;

/** A path that leads through a link, and where to. */
type LinkedPath = Pick<Located, "shown" | "real">;

/** What the owner's window makes of a question. It stays in the process that asks. */
export interface Card {
  label?: Omit<ToolLabel, "activity">;
  summary: Words;
  /** The gravest first, each with the code of the fact that it comes from. */
  cautions: (Caution & { code: string })[];
  /** Set if the call's arguments spell out a command. */
  command?: CommandEffect;
  /** What the owner may answer besides yes and no. */
  choices?: Choice[];
  preview?(): Promise<Preview>;
  /** Set if a yes holds from now on, and not for one call. */
  lasting?: {
    /** What the thing to be approved is. */
    intro: Words;
    /** What identifies it. */
    properties: { name: Words; value: string }[];
    /** The button that says yes. */
    allow: Words;
    /** How long that holds. */
    note: Words;
  };
}

export interface Question extends Omit<ApprovalRequest, "id" | "target" | "expiresAt"> {
  /** What a terminal asks, if a yes does not hold for one call only. */
  prompt?: string;
  /** No call waits for it. It outlasts a pause, and is listed apart, so that it holds up no question that has a call. */
  isStanding?: boolean;
  links?: LinkedPath[];
  card?: Card;
}

/** A call that waits for approval. */
interface HeldCall extends Pick<Card, "label" | "preview"> {
  subject: PolicySubject;
  summary: Fact;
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
function linksAmong(effects: (Effect | undefined)[]): LinkedPath[] | undefined {
  const links = new Map<string, LinkedPath>();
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

function cardOf(call: HeldCall): Card {
  const { summary, arguments: input, effects, open, policy, label, preview } = call;
  const cautions = new Map<string, Card["cautions"][number]>();
  const note = ({ code, caution }: Fact) => caution && cautions.set(code, { ...caution, code });
  let command: CommandEffect | undefined;
  for (const group of effects) {
    for (const effect of group) {
      if (isCommandEffect(effect)) command ??= effect;
      if (!isPathEffect(effect)) note(describeEffect(effect, policy));
    }
  }
  note(summary);
  for (const { reason } of open) note(reason);
  const rank = ({ code, grave }: Card["cautions"][number]) => (grave ? -2 : PATH_CODES.indexOf(code));
  if (!label?.commandArguments?.some((name) => input[name] !== undefined)) command = undefined;
  return {
    label,
    summary,
    preview,
    cautions: [...cautions.values()].sort((a, b) => rank(a) - rank(b)),
    command,
    choices: choicesOf(call, command),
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
    summary: visible(summary.en),
    reasons: [...shown.map(({ about, reason }) => visible(`${about.en}: ${reason.en}`)), ...more],
    grounds: [...grounds, ...more.map((text) => ({ effect: "", code: "more", text: `...${text}` }))],
    links: linksAmong(shown.map(({ effect }) => effect)),
    arguments: input,
    card: cardOf(call),
  };
}

/** Every argument of the call and why policy asks, as indented lines that are safe to show. */
export function describeGrounds({ arguments: input, grounds, reasons }: ApprovalRequest): string[] {
  const argumentLines = Object.entries(input).flatMap(([name, value]) => {
    const lines = typeof value === "string" ? value.split("\n", MAX_LINES + 1) : [];
    if (lines.length <= 1 || lines.length > MAX_LINES) return [`${name}: ${visibleJson(value)}`];
    return [`${name}:`, ...lines.map((line) => `  | ${line}`)];
  });
  const lines = [...argumentLines, ...(grounds?.map(({ text }) => text) ?? reasons)];
  return lines.map((line) => `  ${visible(line)}`);
}
