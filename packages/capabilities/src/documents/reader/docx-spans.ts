// The stretches of a Word paragraph, and what some of its elements read as.
import { type Element, isOn } from "./xml.ts";

export interface Mark {
  words: string;
  /** Of a tracked change: whether its text is there only before that, or only after. */
  only?: "before" | "after";
}

export interface Span {
  text: string;
  mark?: Mark;
}

const CHANGES: Record<string, Mark | undefined> = {
  ins: { words: "inserted", only: "after" },
  del: { words: "deleted", only: "before" },
  moveTo: { words: "moved here", only: "after" },
  moveFrom: { words: "moved away", only: "before" },
};

export function changeOf(element: Element | undefined): Mark | undefined {
  const change = CHANGES[element?.name ?? ""];
  const author = change && element?.get("author");
  return change && author ? { ...change, words: `${change.words} by ${author}` } : change;
}

/** Word cuts text into runs anywhere, so those with one mark are joined, or a search would miss them. */
export function joined(spans: Span[]): string {
  const merged: Span[] = [];
  for (const span of spans.filter(({ text }) => text !== "")) {
    const last = merged.at(-1);
    if (last && last.mark?.words === span.mark?.words) last.text += span.text;
    else merged.push({ ...span });
  }
  return merged.map(({ text, mark }) => (mark ? `[${mark.words}: ${text}]` : text)).join("");
}

/** A change may cut a word or a number in two. So a paragraph that is changed in part is also given whole, both ways. */
export function readingsOf(spans: Span[]): string[] {
  const sides = new Set(spans.filter(({ text }) => text.trim() !== "").map(({ mark }) => mark?.only));
  const without = (side: Mark["only"]) =>
    joined(
      spans.flatMap((span) => (span.mark?.only === side ? [] : span.mark?.only ? { text: span.text } : span)),
    ).replaceAll("\n", " ");
  return sides.size > 1
    ? [`> Before the changes: ${without("after")}\n> After the changes: ${without("before")}`]
    : [];
}

export const isSet = (flag: Element | undefined) => flag !== undefined && isOn(flag.get("val") ?? "1");

/** The boxes and ticks of forms, by font and code. */
const SYMBOLS: Record<string, string | undefined> = {
  ...{
    "Wingdings FE": "☑",
    "Wingdings FD": "☒",
    "Wingdings A8": "☐",
    "Wingdings 6F": "☐",
    "Wingdings FC": "✓",
    "Wingdings FB": "✗",
  },
  ...{
    "Wingdings 2 52": "☑",
    "Wingdings 2 53": "☒",
    "Wingdings 2 A3": "☐",
    "Wingdings 2 50": "✓",
    "Wingdings 2 4F": "✗",
  },
};
const CHARACTERS: Record<string, string | undefined> = {
  tab: "\t",
  ptab: "\t",
  br: "\n",
  cr: "\n",
  noBreakHyphen: "-",
};

/** The text of an element that has nothing more to look into. Undefined for any other. */
export function leafText(element: Element): string | undefined {
  const { name, text } = element;
  if (name === "t" || name === "delText") return text;
  if (name === "checkBox") return isSet(element.at("checked") ?? element.at("default")) ? "☒" : "☐";
  if (name === "ddList") {
    const chosen = Number((element.at("result") ?? element.at("default"))?.get("val") ?? 0);
    return element.each("listEntry")[chosen]?.get("val") ?? "";
  }
  if (name === "instrText") return /HYPERLINK\s+"([^"]+)"/.exec(text)?.[1]?.replace(/.+/, "<$&> ") ?? "";
  if (name !== "sym") return CHARACTERS[name];
  const [font = "", code = ""] = [element.get("font"), element.get("char")];
  return SYMBOLS[`${font} ${code.slice(-2).toUpperCase()}`] ?? `[symbol ${code} of ${font}]`;
}

/** An equation on one line, from the text of each part of `element`. Undefined for an element that only holds its parts. */
export function mathText(element: Element, textOf: (part: Element) => string): string | undefined {
  const { name } = element;
  const part = (child: string) => element.each(child).map(textOf).join("");
  const sign = (setting: string, usual: string) => element.at(`${name}Pr`, setting)?.get("val") ?? usual;
  const wrapped = (before: string, text: string) => text && `${before}(${text})`;
  if (name === "sup" || name === "sub")
    return wrapped(name === "sup" ? "^" : "_", element.children.map(textOf).join(""));
  if (name === "f") return `(${part("num")})/(${part("den")})`;
  if (name === "d")
    return (
      sign("begChr", "(") + element.each("e").map(textOf).join(sign("sepChr", "|")) + sign("endChr", ")")
    );
  if (name === "rad") return part("deg") ? `(${part("e")})^(1/(${part("deg")}))` : `√(${part("e")})`;
  if (name === "nary") return `${sign("chr", "∫")}${part("sub")}${part("sup")} (${part("e")})`;
  if (name === "mr") return `[${element.each("e").map(textOf).join(", ")}]`;
  return name === "eqArr" ? element.each("e").map(textOf).join("; ") : undefined;
}
