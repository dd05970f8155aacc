import { setTimeout as sleep } from "node:timers/promises";
import {
  type CallContext,
  clipped,
  counted,
  type Destination,
  destinationOfUrl,
  formatBytes,
  type LeaseContext,
  readWebAddress,
  siteName,
  textPage,
} from "@tool-host/core";
import { hasCode, type Image, messageOf, ToolHostError, visible } from "@tool-host/protocol";
import type { Locator } from "playwright-core";
import { freePath, saveFile } from "./downloads.ts";
import type { Driver } from "./driver.ts";
import { batchCard, scriptCard, scriptEffect } from "./effects.ts";
import { handOver } from "./handover.ts";
import type { ActionName, ActionOf, Prepared } from "./input.ts";
import { type Line, quoted } from "./outline.ts";
import type { Session } from "./session.ts";
import { invalidFields, shownUrl } from "./page-state.ts";
import { browserTimeoutSeconds } from "./settings.ts";
import { answerDialog } from "./tabs.ts";
import { copyForUpload } from "./uploads.ts";
import { type Snapshot, textOfPage, type View } from "./view.ts";

const READ_BYTES = 16_000;
const MAX_VALUE_CHARS = 8000;
const WAIT_SECONDS = 10;

/** What a batch needs of its lease's browser. */
export interface BrowserHolder {
  lease: LeaseContext;
  view: View;
  current: Session | undefined;
  open(context: CallContext): Promise<Session>;
  stop(why: string): Promise<void>;
}

export interface ActionContext {
  readonly browser: BrowserHolder;
  readonly call: CallContext;
  /** More fields for the result. */
  readonly data: Record<string, unknown>;
  /** The outline is shown, and not what has changed in it. */
  showsWhole: boolean;
  isSettled: boolean;
  /** The page as the action at hand has read it. If that is the last, the view is made of this. */
  lastRead: Snapshot | undefined;
  drive<T>(work: (driver: Driver) => Promise<T>, moreSeconds?: number): Promise<T>;
  say(text: string): void;
  showPicture(image: Image): void;
  noteInput(): void;
}

const isField = ({ role }: Line) => /box$|spinbutton/.test(role) && role !== "checkbox";
const NO_SITE = "a blank page";
const siteOf = (url: string) =>
  siteName(destinationOfUrl(url.replace(/^blob:/, "")) ?? { host: NO_SITE, port: 80 });

/** Sends input to a page that may be used. With `settles`, it waits for what that sets off. */
function input(
  action: Prepared,
  batch: ActionContext,
  send: (driver: Driver) => Promise<unknown>,
  settles = true,
) {
  return batch.drive(async (driver) => {
    const { tabs } = driver.session;
    await driver.requireSite();
    tabs.popUps = 0;
    tabs.onDialog = (dialog) => answerDialog(dialog, action);
    try {
      await send(driver).catch((error: unknown) => {
        // The input has closed its own tab, as a pop-up's last button does.
        if (!driver.page.isClosed() || !(driver.aimedAt ?? action.key) || driver.session.ended.aborted)
          throw error;
      });
      batch.noteInput();
      if (settles) await driver.settle();
      if (action.action === "click" || action.submit)
        for (const why of await invalidFields(driver.page)) tabs.tell("Invalid field", why);
      batch.isSettled = settles;
    } finally {
      tabs.onDialog = undefined;
    }
  });
}

/** Reads the page once it has settled. */
function look<T>(batch: ActionContext, read: (driver: Driver) => Promise<T>): Promise<T> {
  return batch.drive(async (driver) => {
    if (!batch.isSettled) await driver.settle();
    batch.isSettled = true;
    return read(driver);
  });
}

const required = async (driver: Driver, action: Prepared, suits?: (line: Line) => boolean) =>
  (await driver.element(action, suits)) as Locator;

async function click(driver: Driver, action: Prepared): Promise<void> {
  // A navigation may wait for the owner, for far longer than an element is waited for.
  // oxlint-disable-next-line typescript/no-deprecated -- it is to become the default
  await (await required(driver, action)).click({ ...driver.options, noWaitAfter: true });
}

/** A field for a date or a time drops what is not in its format. */
async function fill(field: Locator, text: string, { options, aimedAt }: Driver): Promise<void> {
  const [format] =
    /YYYY[-\w:]*|HH:MM/.exec(`${aimedAt?.name} ${aimedAt?.details}`.split(" = ", 1).join("")) ?? [];
  if (!format || !text) return field.fill(text, options);
  const before = await field.inputValue(options);
  await field.fill(text, options).catch(() => undefined);
  if ((await field.inputValue(options)) !== "") return;
  await field.fill(before, options);
  throw new ToolHostError("InvalidInput", `That field takes ${format}. It is as it was.`);
}

async function goTo({ session, page, signal }: Driver, { url = "", destination }: Prepared): Promise<void> {
  await session.traffic.admit(destination as Destination, "page");
  try {
    await page.goto(readWebAddress(url).href, { waitUntil: "commit", signal, timeout: 0 });
  } catch (error) {
    if (!messageOf(error).includes("Download is starting")) throw error;
  }
}

function navigate(batch: ActionContext, go: (driver: Driver) => Promise<unknown>): Promise<void> {
  return batch.drive(async (driver) => {
    await go(driver);
    await driver.settle();
    batch.isSettled = true;
  });
}

/** A browser with a window shares the owner's clipboard. */
function pastes(key: string): boolean {
  const has = (pattern: RegExp) => key.split("+").some((each) => pattern.test(each));
  return (
    has(/^paste$/i) ||
    (has(/^(control|meta)/i) && has(/^(key)?v$/i)) ||
    (has(/^shift/i) && has(/^(insert|numpad0)$/i))
  );
}

async function upload(action: Prepared, batch: ActionContext): Promise<void> {
  const { browser, call } = batch;
  const { folder } = (await browser.open(call)).options;
  const copies: string[] = [];
  for (const source of action.sources) copies.push(await copyForUpload(source, folder, browser.lease, call));
  await input(action, batch, async (driver) => {
    const { page, options } = driver;
    // A page often hides the field, and shows a button.
    const element = (await driver.element(action)) ?? page.locator("input[type=file]");
    if ((await element.getAttribute("type", options))?.toLowerCase() === "file")
      return element.setInputFiles(copies, options);
    const [chooser] = await Promise.all([page.waitForEvent("filechooser", options), element.click(options)]);
    return chooser.setFiles(copies, options);
  });
  batch.say(`Gave the page ${action.sources.map(({ shown }) => shown).join(", ")}.`);
}

async function download(action: Prepared, batch: ActionContext): Promise<void> {
  const [{ browser, call }, { ref, name, url, saveAs }] = [batch, action];
  const { downloads, tabs } = await browser.open(call);
  const begun = await batch.drive(async (driver) => {
    tabs.onDialog = (dialog) => answerDialog(dialog, action);
    const start = url
      ? () => fetchAsFile(driver, action)
      : ref || name
        ? () => click(driver, action)
        : undefined;
    return downloads.take(start, driver.signal).finally(() => (tabs.onDialog = undefined));
  });
  batch.noteInput();
  try {
    const path = saveAs ?? freePath(browser.lease, begun.suggestedFilename());
    const card = batchCard.of({
      steps: [{ action: "download", subject: path.shown }],
      site: siteOf(begun.url()),
    });
    await call.permit([{ kind: "write", path }], `Save a download as ${path.shown}`, { as: "Browser", card });
    const source = await downloads
      .whenWhole(begun, browser.lease.config.get(browserTimeoutSeconds), call.signal)
      .catch((error: unknown) => {
        downloads.drop(begun);
        throw (
          tabs.takeFault() ??
          (hasCode(error, "Cancelled", "LeaseLost", "Timeout")
            ? error
            : new ToolHostError("FetchFailed", "The download broke off, so nothing was saved."))
        );
      });
    const bytes = await saveFile(source, path, saveAs !== undefined, browser.lease, call);
    downloads.drop(begun);
    batch.data.downloads = [...((batch.data.downloads ?? []) as object[]), { path: path.shown, bytes }];
    batch.say(`Saved ${path.shown} (${formatBytes(bytes)}).`);
  } catch (error) {
    downloads.putBack(begun);
    throw error;
  }
}

/** A link of the page's own site can be told to save what the browser would show, such as a picture. */
async function fetchAsFile(driver: Driver, action: Prepared): Promise<void> {
  const { href, origin } = readWebAddress(action.url ?? "");
  const isHere = () => driver.page.url().startsWith(`${origin}/`);
  const before = driver.page.url();
  if (!isHere()) await goTo(driver, action);
  if (!isHere() && driver.page.url() === before) return;
  await driver.requireSite();
  await driver.page.evaluate(
    `Object.assign(document.createElement("a"), { href: ${JSON.stringify(href)}, download: "" }).click()`,
  );
}

async function evaluate(action: Prepared & { script: string }, batch: ActionContext): Promise<void> {
  const { script } = action;
  const site = await look(batch, async (driver) => (await driver.requireSite(), siteOf(driver.page.url())));
  // A blank pop-up has the rights of the site that opened it.
  if (site === NO_SITE)
    throw new ToolHostError("InvalidInput", "A script runs only on a site's page. Open one first.");
  const card = scriptCard.of({ site, script });
  await batch.call.permit([scriptEffect.of({ site, script })], `Run a script on ${site}`, {
    as: "Browser",
    card,
  });
  await input(action, batch, async ({ page, session }) => {
    if (siteOf(page.url()) !== site)
      throw new ToolHostError("BrowserFailed", `The page has left ${site}, so the script did not run.`);
    session.access.isStrict = true;
    // A function is called, and the value is cut before it leaves the page.
    const run = async ([source, most]: [string, number]) => {
      const value: unknown = await (0, eval)(source);
      return (
        JSON.stringify(typeof value === "function" ? await (value as () => unknown)() : value) as
          | string
          | undefined
      )?.slice(0, most + 1);
    };
    const json = (await page.evaluate(run, [script, MAX_VALUE_CHARS] as [string, number])) ?? "undefined";
    batch.say(`The script gave: ${visible(clipped(json, MAX_VALUE_CHARS))}`);
  });
}

async function tabs(action: Prepared, batch: ActionContext): Promise<void> {
  const all = (await batch.browser.open(batch.call)).tabs;
  if (action.url) {
    await batch.drive(({ session }) => session.traffic.admit(action.destination as Destination, "page"));
    await all.open();
    await navigate(batch, (driver) => goTo(driver, action));
  } else if (action.tab) {
    all.switchTo(all.numbered(action.tab));
    await batch.drive(({ page }) => page.bringToFront());
  }
  const lines = [...all.all].map(
    ([page, id]) =>
      `Tab ${id}${page === all.current ? " (current)" : ""}: ${visible(clipped(shownUrl(page), 100))}`,
  );
  batch.say(lines.join("\n"));
}

export const ACTIONS: {
  [Name in ActionName]: (action: Prepared & ActionOf<Name>, batch: ActionContext) => Promise<unknown>;
} = {
  navigate: (action, batch) => navigate(batch, (driver) => goTo(driver, action)),
  back: (_, batch) =>
    navigate(batch, async ({ page, signal }) => {
      const from = page.url();
      if (!(await page.goBack({ waitUntil: "commit", signal, timeout: 0 })) && page.url() === from)
        throw new ToolHostError("ElementNotFound", "This tab has no earlier page.");
    }),
  click: (action, batch) => input(action, batch, (driver) => click(driver, action)),
  hover: (action, batch) =>
    input(action, batch, async (driver) => (await required(driver, action)).hover(driver.options)),
  type(action, batch) {
    const { text, submit = false } = action;
    const type = async (driver: Driver) => {
      const [field, { keyboard }] = [await driver.element(action, isField), driver.page];
      await (field ? fill(field, text, driver) : keyboard.insertText(text));
      // Some pages act only when a key comes up.
      await keyboard.up(/[ -~]$/.exec(text)?.[0] ?? "Backspace");
      if (submit) await keyboard.press("Enter");
    };
    return input(action, batch, type, submit);
  },
  select: (action, batch) =>
    input(action, batch, async (driver) =>
      (await required(driver, action, isField)).selectOption(action.values, driver.options),
    ),
  press: (action, batch) =>
    input(action, batch, async (driver) => {
      const key = action.key.replace(/\bctrl\+/i, "Control+").replace(/\bcmd\+/i, "Meta+");
      if (pastes(key))
        throw new ToolHostError(
          "PolicyDenied",
          "The clipboard is the owner's, so nothing is pasted. Use type.",
        );
      await (await driver.element(action))?.focus(driver.options);
      // An unknown key would leave those before it held.
      const release = () =>
        Promise.all(["Control", "Shift", "Alt", "Meta"].map((held) => driver.page.keyboard.up(held)));
      await driver.page.keyboard.press(key).catch(async (error: unknown) => {
        await release();
        throw error;
      });
    }),
  scroll: (action, batch) =>
    input(action, batch, async (driver) => {
      batch.showsWhole = true;
      const [element, { mouse }] = [await driver.element(action), driver.page];
      if (element && !action.direction) return element.scrollIntoViewIfNeeded(driver.options);
      const [width, height] = await driver.page.evaluate<[number, number]>("[innerWidth, innerHeight]");
      await (element ? element.hover(driver.options) : mouse.move(width / 2, height / 2));
      return mouse.wheel(0, (action.direction === "up" ? -0.9 : 0.9) * height);
    }),
  async wait({ text, seconds }, batch) {
    batch.isSettled = false;
    if (!text) return sleep((seconds ?? 1) * 1000, undefined, { signal: batch.call.signal });
    const [wanted, limit] = [text.toLowerCase(), seconds || WAIT_SECONDS];
    const isThere = (page: Snapshot) => textOfPage(page).toLowerCase().includes(wanted) || undefined;
    if (await batch.drive((driver) => driver.until(limit * 1000, isThere), limit)) return undefined;
    throw new ToolHostError(
      "Timeout",
      `${quoted(text, 100)} did not appear within ${counted(limit, "second")}.`,
    );
  },
  outline: (_, batch) => look(batch, async (driver) => ((batch.showsWhole = true), driver.requireSite())),
  read: ({ offset = 0 }, batch) =>
    look(batch, async (driver) =>
      batch.say(
        textPage(textOfPage((batch.lastRead = await driver.snapshot())), offset, [], READ_BYTES).text,
      ),
    ),
  find: ({ text }, batch) =>
    look(batch, async (driver) =>
      batch.say(driver.view.find(text, (batch.lastRead = await driver.snapshot()))),
    ),
  screenshot: (action, batch) =>
    look(batch, async (driver) => {
      await driver.requireSite();
      const [element, { page, signal }] = [await driver.element(action), driver];
      await element?.scrollIntoViewIfNeeded(driver.options);
      const clip = (await element?.boundingBox(driver.options)) ?? undefined;
      const picture = await page.screenshot({
        type: "jpeg",
        quality: 70,
        scale: "css",
        clip,
        signal,
        timeout: 0,
      });
      batch.showPicture({ mimeType: "image/jpeg", data: picture.toString("base64") });
    }),
  tabs,
  upload,
  download,
  evaluate,
  async ask({ destination }, batch) {
    await batch.drive(({ session }) => session.traffic.admit(destination as Destination, "page"));
    batch.say(`${siteName(destination as Destination)} is allowed. Load the page again in this call.`);
  },
  async handover({ reason }, batch) {
    const session = await batch.browser.open(batch.call);
    const url = await look(batch, async (driver) => (await driver.requireSite(), driver.page.url()));
    const destination = destinationOfUrl(url);
    if (!destination)
      throw new ToolHostError("InvalidInput", "Open the page that the person is to see first.");
    // A script of the agent's could be listening for the password.
    if (session.access.isStrict) {
      await batch.browser.stop("a person is to have it");
      await navigate(batch, (driver) =>
        goTo(driver, { action: "navigate", url, destination, sources: [], saveAs: undefined }),
      );
    }
    await handOver(
      await batch.browser.open(batch.call),
      { site: siteName(destination), reason },
      batch.browser.lease,
      batch.call,
    );
    batch.noteInput();
    batch.showsWhole = true;
    batch.say("The person has handed the browser back.");
  },
  async close({ tab }, batch) {
    if (tab) return batch.drive(async ({ session }) => session.tabs.numbered(tab).close());
    await batch.browser.stop("the agent closed it");
    batch.browser.view.forget();
    return batch.say("The browser is closed. Its logins are kept.");
  },
};
