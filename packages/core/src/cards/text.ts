// A card as plain text, for a terminal or a notification.
import { maskSecrets, visible } from "@tool-host/protocol";
import type { Language, Words } from "../fact.ts";
import { grouped, sliceWhole } from "../wording.ts";
import type { Card, CardValue, QuestionCard } from "./card.ts";
import { UNDO_WORDS } from "./words.ts";

const WORDS = {
  en: {
    named: (name: string, value: string) => `${name}: ${value}`,
    more: (count: string) => `and ${count} more`,
    leadsTo: (shown: string, real: string) => `${shown} is a shortcut. It really leads to ${real}`,
    caution: "Caution",
    withheld: "(not shown here)",
  },
  zh: {
    named: (name: string, value: string) => `${name}：${value}`,
    more: (count: string) => `另有 ${count} 项`,
    leadsTo: (shown: string, real: string) => `${shown} 是一个链接，实际指向 ${real}`,
    caution: "注意",
    withheld: "（此处不显示）",
  },
};

export interface CardTextOptions {
  language: Language;
  /** The name of whoever asks. */
  from: string;
  /** For a notification: masks secrets, and leaves out what is sensitive. */
  masked?: boolean;
  /** The most items of each list. */
  maxItems?: number;
  /** The most characters of the headline and of each line. */
  maxLine?: number;
  /** A command with more lines is given as one, so that blank lines cannot push a part of it out of sight. */
  maxCommandLines?: number;
}

export interface CardText {
  /** Who wants what. */
  headline: string;
  /** Each is one line that is safe to print. None has a file's contents. */
  lines: string[];
  /** The card's `only`, provided that this text shows all that a yes allows: nothing is masked, cut or left out. */
  only?: Card["only"];
  /** Something that may be a secret was masked or left out. */
  isMasked: boolean;
}

/** For a surface that sets the cautions apart from the rest of a card. */
export const cautionLines = (cautions: readonly Words[], language: Language): string[] =>
  cautions.map((caution) => visible(WORDS[language].named(WORDS[language].caution, caution[language])));

export function cardText(card: Card & Partial<QuestionCard>, options: CardTextOptions): CardText {
  const {
    language,
    from,
    masked,
    maxItems = Infinity,
    maxLine = Infinity,
    maxCommandLines = Infinity,
  } = options;
  const words = WORDS[language];
  let isWhole = !card.preview && !card.lasting;
  let isMasked = false as boolean;

  const said = (value: CardValue) => {
    const text = typeof value === "string" ? value : value[language];
    // Each value by itself and before any cut: a secret is known by what stands around it.
    const safe = masked ? maskSecrets(text) : text;
    if (safe !== text) isMasked = true;
    return safe;
  };
  const fitted = (line: string) => {
    const shown = visible(line);
    if (shown.length <= maxLine) return shown;
    isWhole = false;
    return `${sliceWhole(shown, 0, maxLine - 1)}…`;
  };

  const commandLines = card.command === undefined ? [] : said(card.command).split("\n");
  const command = commandLines.length > maxCommandLines ? [commandLines.join("\n")] : commandLines;
  const facts = (card.facts ?? []).map(({ name, value, isSensitive }) => {
    if (masked && isSensitive) isMasked = true;
    return words.named(said(name), masked && isSensitive ? words.withheld : said(value));
  });
  const lists = (card.lists ?? []).flatMap(({ name, items, total = items.length }) => {
    const shown = items.slice(0, maxItems).map(said);
    if (total > shown.length) {
      isWhole = false;
      shown.push(words.more(grouped(total - shown.length)));
    }
    return [words.named(said(name), "").trimEnd(), ...shown.map((item) => `- ${item}`)];
  });
  const cautions = [
    ...(card.links ?? []).map(({ shown, real }) => words.leadsTo(said(shown), said(real))),
    ...(card.cautions ?? []).map(said),
  ];
  const headline = fitted(`${said(from)} ${said(card.wish)}`);
  const lines = [
    // The marks keep a command's own lines from passing for the card's.
    ...command.map((line, index) => `${index === 0 ? "$" : ">"} ${line}`),
    ...facts,
    ...lists,
    ...(card.undo ? [said(UNDO_WORDS[card.undo])] : []),
    ...cautions.map((caution) => words.named(words.caution, caution)),
  ].map(fitted);
  return { headline, lines, only: isWhole && !isMasked ? card.only : undefined, isMasked };
}
