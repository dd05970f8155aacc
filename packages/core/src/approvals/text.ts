// A question as lines for a terminal or a client's form.
import { type ApprovalRequest, visible, visibleJson } from "@tool-host/protocol";
import type { QuestionCard } from "../cards/card.ts";
import { cardText, cautionLines } from "../cards/text.ts";
import type { Language } from "../fact.ts";

/** A text with more lines is shown whole too, but as one, since each line takes many times its size. */
const MAX_LINES = 100_000;
const MAX_ITEMS = 20;
/** The headline and all of a command stay on the screen with the prompt. */
const MAX_COMMAND_LINES = 8;

function argumentLines(input: [string, unknown][]): string[] {
  return input.flatMap(([name, value]) => {
    const lines = typeof value === "string" ? value.split("\n", MAX_LINES + 1) : [];
    if (lines.length <= 1 || lines.length > MAX_LINES) return [`${name}: ${visibleJson(value)}`];
    return [`${name}:`, ...lines.map((line) => `  | ${line}`)];
  });
}

/** Every argument of the call and why policy asks, as indented lines that are safe to show. */
export function describeGrounds({ arguments: input, grounds, reasons }: ApprovalRequest): string[] {
  const lines = [...argumentLines(Object.entries(input)), ...(grounds?.map(({ text }) => text) ?? reasons)];
  return lines.map((line) => `  ${visible(line)}`);
}

/** A question's card for the owner's terminal. Every line is safe to print. */
export interface QuestionText {
  language: Language;
  /** The arguments that the card leaves out, the change to a file, why the owner is asked, and the cautions. */
  grounds: string[];
  headline: string;
  lines: string[];
}

export function questionText(
  { from = "", arguments: input }: ApprovalRequest & { from?: string },
  card: QuestionCard,
  language: Language,
): QuestionText {
  const options = { language, from, maxItems: MAX_ITEMS, maxCommandLines: MAX_COMMAND_LINES };
  const { headline, lines } = cardText({ ...card, cautions: [] }, options);
  // A list that is cut no longer stands for its argument, and a script is hard to read as one line.
  const needsArguments =
    card.lists?.some(({ items, total = items.length }) => total > Math.min(items.length, MAX_ITEMS)) ===
      true || (card.command ?? "").split("\n").length > MAX_COMMAND_LINES;
  const { preview, lasting, reasons, shows = [] } = card;
  const unshown = Object.entries(input).filter(
    ([name, value]) => value !== undefined && (needsArguments || !shows.includes(name)),
  );
  const grounds = [
    ...argumentLines(unshown),
    ...(preview?.diff && preview.more === 0 ? preview.diff.split("\n").map((line) => `  | ${line}`) : []),
    ...[...(lasting ? [lasting.intro, lasting.note] : []), ...reasons].map((words) => words[language]),
  ];
  return {
    language,
    grounds: [...grounds.map(visible), ...cautionLines(card.cautions, language)],
    headline,
    lines,
  };
}
