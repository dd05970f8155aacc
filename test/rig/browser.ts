import { existsSync } from "node:fs";
import axe from "axe-core";
import { type BrowserContextOptions, chromium, type Locator, type Page } from "playwright-core";
import type { TestContext } from "vitest";
import { needs } from "./programs.ts";
import { afterTest, type Defer } from "./scratch.ts";

/** Debian's Chromium without tabs and toolbars, which the whole browser builds for each page even when headless. */
const SHELL = "/usr/bin/chromium-headless-shell";

/** Real Chromium, headless. Each page of it is a visitor of its own, with nothing stored. */
export async function startBrowser(context: TestContext, defer: Defer = afterTest) {
  const browser = await chromium.launch({
    executablePath: existsSync(SHELL) ? SHELL : needs(context, "chromium"),
    args: ["--disable-gpu", "--disable-quic", "--no-proxy-server"],
  });
  defer(() => browser.close());
  return browser;
}

/** A page in a browser of its own. */
export async function openPage(context: TestContext, options: BrowserContextOptions = {}) {
  return (await startBrowser(context)).newPage({ locale: "en-US", ...options });
}

/**
 * What axe-core finds wrong with the page as it is now, by all its rules or `only` those named.
 * It runs beside the page's content policy, which stays on.
 */
export async function accessibilityFaults(page: Page, only?: string[]): Promise<string[]> {
  if (only?.length === 0) return [];
  if (!(await page.evaluate("'axe' in window"))) await page.evaluate(axe.source);
  const options = JSON.stringify({ resultTypes: ["violations"], runOnly: only, preload: false });
  // The rest of the result is large, and slow to hand over.
  const violations = await page.evaluate(`axe.run(${options}).then(({ violations }) => violations)`);
  return violations.map(({ id, nodes }) => `${id}: ${nodes.map(({ html }) => html).join(" ")}`);
}

/** What is the same in every language. The rest of a Chinese page's Latin letters are names, paths and commands. */
const PROPER_NAMES =
  /tool-host|ntfy|bubblewrap|Android|iPhone|Windows|Linux|macOS|\b(AI|MCP|JSON|git|Git|[kMGT]B)\b/g;

/** A whole path or address, inside a sentence. */
const PATHS = /(https?:\/|~)?\/[!-~]+/g;

/** The texts with English in them, of those that are shown or said and are not marked as a name, a path or a command. */
async function englishTexts(page: Page, names: string[]): Promise<string[]> {
  const texts = await page.evaluate(() => {
    const asItIs = "bdi, code, pre, .code, .path, [translate=no]";
    const elements = [...document.querySelectorAll("body *")].filter((each) => !each.closest(asItIs));
    const marked = [...document.querySelectorAll(asItIs)].map(({ textContent }) => textContent.trim());
    marked.sort((a, b) => b.length - a.length);
    // An attribute cannot hold markup, so it may repeat what the page marks elsewhere.
    const unmarked = (text) => marked.reduce((rest, each) => rest.replaceAll(each, ""), text ?? "");
    return elements.flatMap((element) => [
      ...[...element.childNodes].flatMap((node) => (node instanceof Text ? [node.data] : [])),
      ...["aria-label", "title", "alt"].map((name) => unmarked(element.getAttribute(name))),
    ]);
  });
  const withoutNames = (text) => names.reduce((rest, name) => rest.replaceAll(name, ""), text);
  return [...texts, await page.title()].filter((text) =>
    /[a-z]{2}/i.test(withoutNames(text).replaceAll(PATHS, "").replaceAll(PROPER_NAMES, "")),
  );
}

/** The page, and each dialog, that is wider than its place. */
const sidewaysScrolling = (page: Page) =>
  page.evaluate(() =>
    [...document.querySelectorAll("html, nav, dialog[open]")]
      .filter(({ scrollWidth, clientWidth }) => scrollWidth > clientWidth)
      .map(({ localName, scrollWidth }) => `sideways scrolling: ${localName} is ${scrollWidth} px wide`),
  );

/**
 * Faults by axe-core, sideways scrolling, and English in a Chinese page. `names` may stand in a sentence as they are, and
 * `only` limits axe-core to some of its rules.
 */
export async function pageFaults(page: Page, names: string[] = [], only?: string[]): Promise<string[]> {
  const isChinese = await page.evaluate(() => document.documentElement.lang.startsWith("zh"));
  const english = isChinese ? await englishTexts(page, names) : [];
  return [
    ...(await accessibilityFaults(page, only)),
    ...(await sidewaysScrolling(page)),
    ...english.map((text) => `English: ${text}`),
  ];
}

/** The controls on screen, or in the open dialog, that one round of Tab does not stop at or does not mark. */
export async function keyboardFaults(page: Page): Promise<string[]> {
  const missed = await page.evaluateHandle(() => {
    const within = document.querySelector("dialog[open]") ?? document.body;
    // The arrow keys move within a group of radio buttons.
    const selector =
      "a[href], button, summary, select, textarea, input:not([type=radio]), :checked:not(option)";
    const controls = new Set([...within.querySelectorAll(selector)].filter((each) => each.checkVisibility()));
    const stops = controls.size + within.querySelectorAll("[tabindex='0']").length;
    const done = new AbortController();
    const note = () => {
      const { activeElement } = document;
      if (getComputedStyle(activeElement).outlineStyle !== "none") controls.delete(activeElement);
    };
    addEventListener("keyup", note, { signal: done.signal });
    return { controls, stops, done };
  });
  // A round also passes through the browser's own controls.
  for (let left = (await missed.evaluate(({ stops }) => stops)) + 3; left > 0; left--)
    await page.keyboard.press("Tab");
  return missed.evaluate(({ controls, done }) => {
    done.abort();
    (document.activeElement as HTMLElement).blur();
    return [...controls]
      .filter((each) => each.isConnected)
      .map(({ outerHTML }) => `no Tab stop: ${outerHTML}`);
  });
}

const MAX_TABS = 300;

/** Brings the focus to a control as a keyboard does: by Tab, and by the arrow keys within a group of radio buttons. */
export async function tabTo(control: Locator): Promise<void> {
  for (let presses = 0; presses < MAX_TABS; presses++) {
    const key = await control.evaluate((wanted: HTMLInputElement) => {
      const focused = document.activeElement as HTMLInputElement;
      if (focused === wanted) return undefined;
      if (wanted.type === "radio" && focused.name === wanted.name) return "ArrowDown";
      const isBehind = focused.compareDocumentPosition(wanted) & Node.DOCUMENT_POSITION_PRECEDING;
      return isBehind ? "Shift+Tab" : "Tab";
    });
    if (!key) return;
    await control.page().keyboard.press(key);
  }
  throw new Error(`The keyboard does not reach ${String(control)}`);
}

/** Reaches a control by the keyboard alone, and presses `key` on it once it takes that. */
export async function pressByKeyboard(control: Locator, key = "Enter"): Promise<void> {
  await tabTo(control);
  await control.and(control.page().locator(":not([aria-disabled=true])")).waitFor();
  // It may have been drawn anew meanwhile.
  await tabTo(control);
  await control.page().keyboard.press(key);
}
