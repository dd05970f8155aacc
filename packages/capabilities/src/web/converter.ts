// The thread that turns a page into Markdown. It keeps all that a reader would see, since a guess at the "main" part
// can lose what was wanted without a sign.
import { parentPort } from "node:worker_threads";
import Turndown, { type Element } from "turndown";
import type { Converted, PageSource } from "./pages.ts";

type Rule = (content: string, element: Element) => string;

const UNSEEN = new Set("SCRIPT STYLE NOSCRIPT TEMPLATE SVG CANVAS IFRAME META LINK".split(" "));
const MAX_SPAN = 50;

const oneLine = (text: string | null) => text?.replace(/\s+/g, " ").trim() ?? "";

const isUnseen = (element: Element) =>
  UNSEEN.has(element.nodeName.toUpperCase()) || element.getAttribute("hidden") === "";

function tableOf(element: Element | null): Element | null {
  return !element || element.nodeName === "TABLE" ? element : tableOf(element.parentNode);
}

function toMarkdown({ html, url }: PageSource): Converted {
  const turndown = new Turndown({
    headingStyle: "atx",
    codeBlockStyle: "fenced",
    bulletListMarker: "-",
    hr: "---",
  });
  // A model reads this, and `snake\_case` would mislead it.
  turndown.escape = (text) => text;
  const on = (names: string | ((element: Element) => boolean), replacement: Rule) =>
    turndown.addRule(String(names), {
      filter:
        typeof names === "string" ? ({ nodeName }: Element) => names.split(" ").includes(nodeName) : names,
      replacement,
    });
  const declaredBase = /<base\s[^>]*?href=["']?([^"'\s>]+)/i.exec(html.slice(0, 8192))?.[1] ?? "";
  const base = URL.canParse(declaredBase, url) ? new URL(declaredBase, url).href : url;
  const linked = (text: string, target: string | null) =>
    target && !/^(#|data:|javascript:)/i.test(target) && URL.canParse(target, base)
      ? `[${text}](${new URL(target, base).href})`
      : text;
  // A table around other tables lays out the page.
  const layouts = new Map<Element | null, boolean>();
  const isLayout = (element: Element) => {
    const table = tableOf(element);
    if (!layouts.has(table)) layouts.set(table, Boolean(table?.querySelector("table, pre")));
    return layouts.get(table);
  };
  const spanOf = (cell: Element) =>
    Math.min(MAX_SPAN, Math.max(1, Number(cell.getAttribute("colspan")) || 1));
  const headed = new Set<Element | null>();
  let title: string | undefined;

  on("A", (content, link) => oneLine(content) && linked(oneLine(content), link.getAttribute("href")));
  on("IMG", (_, image) => {
    const alt = oneLine(image.getAttribute("alt"));
    return alt && linked(`image: ${alt}`, image.getAttribute("src"));
  });
  on("DEL S STRIKE", (content) => `~~${content}~~`);
  on("SUP", (content) => `^${content}`);
  on("PRE", (_, { textContent }) => `\n\n\`\`\`\`\n${textContent?.trimEnd() ?? ""}\n\`\`\`\`\n\n`);
  on("TD TH", (content, cell) =>
    isLayout(cell)
      ? `${content} `
      : ` ${oneLine(content).replaceAll("|", "\\|")} ${"|".repeat(spanOf(cell))}`,
  );
  on("TR", (content, row) => {
    if (isLayout(row)) return `\n${content}\n`;
    const columns = Array.from(row.children).reduce((sum, cell) => sum + spanOf(cell), 0);
    const rule = headed.has(tableOf(row)) ? "" : `\n|${" --- |".repeat(columns)}`;
    headed.add(tableOf(row));
    return `\n|${content}${rule}`;
  });
  on("THEAD TBODY TFOOT", (content) => content);
  on("TITLE", (_, { textContent }) => ((title ??= oneLine(textContent)), ""));
  on(isUnseen, () => "");

  const body = turndown.turndown(html);
  return {
    title,
    text: title && body && !body.startsWith(`# ${title}\n`) ? `Title: ${title}\n\n${body}` : body,
  };
}

parentPort?.on("message", (source: PageSource) => parentPort?.postMessage(toMarkdown(source)));
