// The thread that turns a page into Markdown. It keeps all that a reader would see, since a guess at the "main" part
// can lose what was wanted without a sign.
import { parentPort } from "node:worker_threads";
import Turndown, { type Element } from "turndown";
import type { Converted, PageSource } from "./pages.ts";

type Rule = (content: string, element: Element) => string;

const UNSEEN = new Set("SCRIPT STYLE NOSCRIPT TEMPLATE SVG CANVAS LINK".split(" "));
const MAX_SPAN = 50;

const oneLine = (text: string | null) => text?.replace(/\s+/g, " ").trim() ?? "";

const spanOf = (cell: Element, span: string) =>
  Math.min(MAX_SPAN, Math.max(1, Number(cell.getAttribute(span)) || 1));

const isUnseen = (element: Element) =>
  UNSEEN.has(element.nodeName.toUpperCase()) ||
  element.getAttribute("hidden") === "" ||
  /display:\s*none/.test(element.getAttribute("style") ?? "");

/** Highlighters end a line with an element. */
function linesOf(node: Element): string {
  if (node.nodeName === "BR") return "\n";
  if (node.nodeName.startsWith("#")) return node.nodeName === "#text" ? (node.textContent ?? "") : "";
  const text = Array.from(node.childNodes, linesOf).join("");
  return /^(DIV|P|LI|TR)$/.test(node.nodeName) && !text.endsWith("\n") ? `${text}\n` : text;
}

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
  const headed = new Set<Element | null>();
  /** For each table, how many more rows each column is taken for by a cell above. */
  const spanned = new Map<Element | null, number[]>();
  const cells = new Map<Element, string>();
  let title: string | undefined;

  on("A", (content, link) => oneLine(content) && linked(oneLine(content), link.getAttribute("href")));
  on("IMG", (_, image) => {
    const alt = oneLine(image.getAttribute("alt"));
    return alt && linked(`image: ${alt}`, image.getAttribute("src"));
  });
  on("DEL S STRIKE", (content) => `~~${content}~~`);
  on("SUP", (content) => `^${content}`);
  on("PRE", (_, code) => `\n\n\`\`\`\`\n${linesOf(code).trimEnd()}\n\`\`\`\`\n\n`);
  on("TD TH", (content, cell) => (cells.set(cell, oneLine(content).replaceAll("|", "\\|")), `${content} `));
  on("TR", (content, row) => {
    if (isLayout(row)) return `\n${content}\n`;
    const table = tableOf(row);
    const [texts, taken] = [[] as string[], spanned.get(table) ?? []];
    for (const cell of Array.from(row.children)) {
      while ((taken[texts.length] ?? 0) > 0) texts.push("");
      for (let part = 0; part < spanOf(cell, "colspan"); part++)
        taken[texts.push(part ? "" : (cells.get(cell) ?? "")) - 1] = spanOf(cell, "rowspan");
    }
    spanned.set(
      table,
      taken.map((rows) => rows - 1),
    );
    const rule = headed.has(table) ? "" : `\n|${" --- |".repeat(texts.length)}`;
    headed.add(table);
    return `\n| ${texts.join(" | ")} |${rule}`;
  });
  on("SUMMARY DT", (content) => `\n\n${content}\n\n`);
  on("IFRAME", (_, frame) =>
    frame.getAttribute("src") ? `\n\n${linked("frame", frame.getAttribute("src"))}\n\n` : "",
  );
  on("META", (_, meta) => {
    const target = /^[\d.]+\s*;\s*url=['"]?([^'"]+)/i.exec(meta.getAttribute("content") ?? "")?.[1];
    return target ? `\n\n${linked("This page goes on to another", target)}\n\n` : "";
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
