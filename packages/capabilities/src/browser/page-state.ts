// What is asked of a page in its own scripts' world. A page can lie in its answers, and then only misleads about itself.
import { ToolHostError, within } from "@tool-host/protocol";
import type { Locator, Page } from "playwright-core";
import { type AriaNode, hideSecrets, outlineOf } from "./outline.ts";
import type { Snapshot } from "./view.ts";

const MAX_ELEMENTS = 60_000;
const MAX_TEXT_CHARS = 8_000_000;
/** A page whose elements do not change for this long has settled. */
const QUIET_MS = 40;
/** One that is always changing gets no longer than this. */
const RESTLESS_MS = 400;
const ANSWER_MS = 2000;

const MEASURES = `[document.querySelector("body, frameset, :root:not(html)") ? document.getElementsByTagName("*").length : 0, document.body?.textContent.length ?? 0, innerHeight, document.title]`;

const QUIET = `new Promise((resolve) => {
  const end = () => resolve(observer.disconnect());
  let timer = setTimeout(end, ${QUIET_MS});
  const observer = new MutationObserver(() => (clearTimeout(timer), (timer = setTimeout(end, ${QUIET_MS}))));
  observer.observe(document, { subtree: true, childList: true, characterData: true, attributes: true });
  setTimeout(end, ${RESTLESS_MS});
})`;

/** Notes when the page last got real input, which is the agent's or the owner's. */
export const NOTE_INPUT = `for (const type of ["pointerdown", "keydown"])
  addEventListener(type, ({ isTrusted }) => isTrusted && (globalThis[Symbol.for("lastInput")] = Date.now()), true);`;

export const lastInputAt = async (page: Page) =>
  Number(await page.evaluate(`globalThis[Symbol.for("lastInput")] ?? 0`).catch(() => 0));

/** False if the page went elsewhere meanwhile. */
export function quiet(page: Page): Promise<boolean> {
  // Playwright's own scripts load into a new page meanwhile.
  page
    .locator("body")
    .count()
    .catch(() => undefined);
  return page.evaluate(QUIET).then(
    () => true,
    () => false,
  );
}

export const isResponsive = async (page: Page) =>
  (await within(
    ANSWER_MS,
    page.evaluate("true").catch(() => true),
  )) !== undefined;

interface Field {
  value: string;
}

/** Those too whose text a "show password" button has laid bare. */
const PASSWORDS = "input:is([type=password], [autocomplete$=password], [autocomplete=one-time-code])";

async function inPasswordFields<T>(page: Page, act: (fields: Field[]) => T[]): Promise<T[]> {
  // Counting is much quicker, and most frames have none.
  const inFrame = async (fields: Locator) =>
    (await fields.count()) > 0 ? fields.evaluateAll(act as (fields: unknown[]) => T[]) : [];
  return (
    await Promise.all(page.frames().map((frame) => inFrame(frame.locator(PASSWORDS)).catch(() => [])))
  ).flat();
}

export async function clearPasswords(page: Page): Promise<void> {
  await inPasswordFields(page, (fields) => fields.map((field) => (field.value = "")));
}

export const asksForPassword = async (page: Page) =>
  (
    await Promise.all(page.frames().map((frame) => frame.locator("input[type=password]:visible").count()))
  ).some(Boolean);

/** One that is only for finding an element is quicker, but has no positions and may hold a password. */
export async function snapshotOf(
  page: Page,
  tab: number,
  signal: AbortSignal,
  isForShowing: boolean,
): Promise<Snapshot> {
  const measure = () => page.evaluate<[number, number, number, string]>(MEASURES);
  // The page may be going elsewhere just now.
  const [elements, characters, height, title] = await measure().catch(measure);
  // Playwright would wait for a body.
  if (elements === 0) return { tab, url: page.url(), title, height, lines: [] };
  if (elements > MAX_ELEMENTS || characters > MAX_TEXT_CHARS)
    throw new ToolHostError(
      "LimitExceeded",
      "The page is too large for an outline. Use screenshot or WebFetch, or open a smaller page.",
    );
  const secrets = () =>
    inPasswordFields(page, (fields) => fields.map(({ value }) => value.replace(/\s+/g, " ").trim()));
  const [tree, values] = await Promise.all([
    page.ariaSnapshotJSON({ mode: "ai", boxes: isForShowing, signal, timeout: 0 }) as Promise<AriaNode[]>,
    isForShowing ? secrets() : [],
  ]);
  return {
    tab,
    url: page.url(),
    title,
    height,
    lines: outlineOf(hideSecrets(tree, values.filter(Boolean))),
  };
}
