// What is asked of a page in its own scripts' world. A page can lie in its answers, and then only misleads about itself.
import { maskSecrets, messageOf, ToolHostError, within } from "@tool-host/protocol";
import type { Frame, Page } from "playwright-core";
import { type AriaNode, EDITOR_ROLE, hideSecrets, outlineOf } from "./outline.ts";
import type { Snapshot } from "./view.ts";

const MAX_ELEMENTS = 60_000;
const MAX_TEXT_CHARS = 8_000_000;
/** A page whose elements do not change for this long has settled. */
const QUIET_MS = 40;
/** One that is always changing gets no longer than this. */
const RESTLESS_MS = 400;
const ANSWER_MS = 2000;

/** Says in ARIA what a page shows only to the eye, so that the accessibility tree has it. */
const ANNOTATE = `{
  const set = (element, name, value) => element.getAttribute(name) === value || element.setAttribute(name, value);
  const formats = { date: "YYYY-MM-DD", time: "HH:MM", "datetime-local": "YYYY-MM-DDTHH:MM", month: "YYYY-MM", week: "YYYY-Www" };
  for (const editor of document.querySelectorAll("[contenteditable]:not([role], body)"))
    if (editor.isContentEditable) set(editor, "role", "${EDITOR_ROLE}");
  for (const input of document.querySelectorAll("input")) {
    if (Object.hasOwn(formats, input.type)) set(input, "placeholder", formats[input.type]);
    // Such a control is hidden, and its label is drawn in its place.
    const role = { checkbox: "checkbox", radio: "radio", file: "button" }[input.type];
    const label = role && input.offsetWidth < 2 && input.labels[0];
    if (!label) continue;
    set(label, "role", role);
    if (role !== "button") set(label, "aria-checked", String(input.checked));
  }
}`;

const MEASURES = `(() => {
  ${ANNOTATE}
  const hasBody = document.querySelector("body, frameset, :root:not(html)");
  return [hasBody ? document.getElementsByTagName("*").length : 0, document.body?.textContent.length ?? 0, innerHeight, document.title.slice(0, 300)];
})()`;

const INVALID = `[...document.querySelectorAll(":user-invalid")].slice(0, 5).map(
  (field) => String(field.labels?.[0]?.innerText ?? field.ariaLabel ?? field.name).trim().slice(0, 60) + ": " + field.validationMessage.slice(0, 140))`;

/** Why the browser would not send a form. It shows that in a bubble which is no part of the page. */
export const invalidFields = (page: Page) =>
  page.evaluate<string[]>(INVALID).then(
    (said) => said.slice(0, 5).map(String),
    () => [],
  );

/** A form may have put a password into it. */
export const shownUrl = (page: Page) => maskSecrets(page.url().slice(0, 2000));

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
const PASSWORDS =
  "input:is([type=password], [autocomplete$=password], [autocomplete=one-time-code], [name*=password i], [id*=password i]):not([type=checkbox], [type=hidden], [type=submit], [type=button])";

async function passwordsIn(page: Page): Promise<string[]> {
  const read = (fields: unknown[]) =>
    (fields as Field[]).map(({ value }) => value.replace(/\s+/g, " ").trim());
  // Counting is much quicker, and most frames have none.
  const inFrame = async (frame: Frame) => {
    const fields = frame.locator(PASSWORDS);
    try {
      return (await fields.count()) > 0 ? await fields.evaluateAll(read) : [];
    } catch (error) {
      if (frame.isDetached() || messageOf(error).includes("context was destroyed")) return [];
      throw error;
    }
  };
  return (await Promise.all(page.frames().map(inFrame))).flat().filter(Boolean);
}

/** Emptying the field would not do, since the page's scripts may hold its text too. */
export async function forgetPasswords(page: Page): Promise<void> {
  if ((await passwordsIn(page)).length === 0) return;
  const url = page.url();
  await page.goto("about:blank");
  await page.goto(url, { waitUntil: "commit" });
}

/** A form for changing the password is no sign of a lost login. */
export async function asksForPassword(page: Page): Promise<boolean> {
  const count = async (selector: string) =>
    (await Promise.all(page.frames().map((frame) => frame.locator(`${selector}:visible`).count()))).reduce(
      (sum, each) => sum + each,
      0,
    );
  return (
    (await count("input[type=password]")) === 1 && (await count("input[autocomplete=new-password]")) === 0
  );
}

/** One that is only for finding an element is quicker, but has no positions and may hold a password. */
export async function snapshotOf(
  page: Page,
  tab: number,
  signal: AbortSignal,
  isForShowing: boolean,
): Promise<Snapshot> {
  const measure = () => page.evaluate<[number, number, number, unknown]>(MEASURES);
  // The page may be going elsewhere just now.
  const annotate = (frame: Frame) =>
    within(
      RESTLESS_MS,
      frame.evaluate(ANNOTATE).catch(() => undefined),
    );
  const [[elements, characters, height, said]] = await Promise.all([
    measure().catch(measure),
    ...page.frames().slice(1).map(annotate),
  ]);
  const title = String(said).slice(0, 300);
  // Playwright would wait for a body.
  if (elements === 0) return { tab, url: shownUrl(page), title, height, lines: [] };
  if (elements > MAX_ELEMENTS || characters > MAX_TEXT_CHARS)
    throw new ToolHostError(
      "LimitExceeded",
      "The page is too large for an outline. Use screenshot or WebFetch, or open a smaller page.",
    );
  const [tree, values] = await Promise.all([
    page.ariaSnapshotJSON({ mode: "ai", boxes: isForShowing, signal, timeout: 0 }) as Promise<AriaNode[]>,
    isForShowing ? passwordsIn(page) : [],
  ]);
  return {
    tab,
    url: shownUrl(page),
    title,
    height,
    lines: outlineOf(hideSecrets(tree, values)),
  };
}
