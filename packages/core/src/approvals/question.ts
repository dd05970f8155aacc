import { type ApprovalRequest, visible, visibleJson } from "@tool-host/protocol";
import { type Fact, identityOf } from "../fact.ts";
import { describeFinding, type Finding, type Subject } from "../policy/decide.ts";
import { type Effect, isCommandEffect, isPathEffect, type PolicyContext } from "../policy/effect.ts";

export const MAX_REASONS = 20;
/** A text with more lines is shown whole too, but as one, since each line takes many times its size. */
const MAX_LINES = 100_000;

/** A path that leads through a link, and where to. */
export interface LinkedPath {
  shown: string;
  real: string;
}

export interface Question extends Omit<ApprovalRequest, "id" | "target" | "expiresAt"> {
  /** Set when the answer may hold for all typing into this terminal. */
  terminal?: string;
  links?: LinkedPath[];
}

/** What a question is made from. */
export interface Matter {
  subject: Subject;
  summary: Fact;
  arguments: Record<string, unknown>;
  /** The findings that need approval. */
  open: Finding[];
  policy: Pick<PolicyContext, "effectKinds">;
}

/** A list that will be cut begins with one finding for each cause, and then those about sensitive files. */
function gravestFirst(findings: Finding[]): Finding[] {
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

export function questionOf({ subject, summary, arguments: input, open, policy }: Matter): Question {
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
    terminal: open.find(({ terminal }) => terminal !== undefined)?.terminal,
    arguments: input,
  };
}

/** Every argument of the call and why policy asks, as indented lines that are safe to show. */
export function describeGrounds({ arguments: input, grounds, reasons }: ApprovalRequest): string[] {
  const argumentLines = Object.entries(input).flatMap(([name, value]) => {
    const lines = typeof value === "string" ? value.split("\n", MAX_LINES + 1) : [];
    if (lines.length <= 1 || lines.length > MAX_LINES) return [`${name}: ${visibleJson(value)}`];
    return [`${name}:`, ...lines.map((line) => `  | ${line}`)];
  });
  return [...argumentLines, ...(grounds?.map(({ text }) => text) ?? reasons)].map(
    (line) => `  ${visible(line)}`,
  );
}
