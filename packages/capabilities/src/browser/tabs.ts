// The tabs of one browser, and what happens in them that the agent should hear of.
import { clipped, counted, destinationOfUrl, siteName } from "@tool-host/core";
import { Changes, orUndefined, ToolHostError, visible, within } from "@tool-host/protocol";
import type { BrowserContext, Dialog, Page, Request } from "playwright-core";
import { quoted } from "./outline.ts";
import { quiet } from "./page-state.ts";
import type { Traffic } from "./traffic.ts";

const MAX_TABS = 20;
/** For one action. A page that opens more is not going to stop. */
export const MAX_POP_UPS = 4;
/** Of each kind, in one result. */
const MAX_NEWS = 5;
const NEWS_CHARS = 200;
const MAX_LOGGED_CHARS = 1_000_000;
/** A request that takes longer may never end, as with a long poll. */
const AWAITED_MS = 2000;
const SETTLE_MS = 5000;
const AWAITED = new Set(["document", "xhr", "fetch", "script", "stylesheet"]);

/** Without its query, which may hold a secret that a person typed. */
const shortUrl = (url: string) => clipped(url.replace(/[?#].*/s, ""), 100);

const tooManyTabs = () =>
  new ToolHostError("LimitExceeded", `${MAX_TABS} tabs are open, so no other was. Close one.`);

export class Tabs {
  current: Page | undefined;
  /** Set while input is sent, by the agent or a person: how a dialog is answered. It resolves to what the agent is told was done. */
  onDialog: ((dialog: Dialog) => Promise<string | undefined>) | undefined;
  /** Called when `current` has changed. */
  onSwitch: (() => void) | undefined;
  /** How many tabs pages have opened since the last input. */
  popUps = 0;
  /** Set during a handover, when input goes uncounted. */
  isPersons = false;
  /** Hosts that a tab has been at since this was last emptied. */
  readonly hosts = new Set<string>();

  readonly all = new Map<Page, number>();
  private readonly news = new Map<string, Set<string>>();
  private readonly requests = new Map<Request, number>();
  /** A request has ended, or there is a fault. */
  readonly activity = new Changes();
  private readonly openers = new WeakMap<Page, Page>();
  private begun = 0;
  private opening = 0;
  /** Characters of console messages that Playwright still holds. */
  private logged = 0;
  /** What has gone so wrong that the batch must stop. */
  private fault: ToolHostError | undefined;

  constructor(
    private readonly context: BrowserContext,
    private readonly traffic: Traffic,
    private readonly nextId: () => number,
    private readonly onFlood: () => void,
  ) {
    for (const page of context.pages()) this.adopt(page);
    this.popUps = 0;
    context
      .on("page", (page) => this.adopt(page))
      .on("dialog", (dialog) => void this.answer(dialog).catch(() => undefined))
      .on("weberror", (error) => this.tell("Console error", this.weigh(error.error().message)))
      .on("console", (message) => {
        this.weigh(message.text());
        for (const value of message.args()) value.dispose().catch(() => undefined);
        // A failed request is told of by itself.
        if (message.type() === "error" && !message.text().startsWith("Failed to load resource"))
          this.tell("Console error", message.text());
      })
      .on("request", (request) => {
        if (!AWAITED.has(request.resourceType())) return;
        this.requests.set(request, performance.now());
        this.begun++;
      })
      .on("response", (response) => {
        const [status, url] = [response.status(), response.url()];
        if (status >= 400 && !url.endsWith("/favicon.ico"))
          this.tell("Failed request", `${response.request().method()} ${shortUrl(url)} ${status}`);
      })
      .on("requestfinished", (request) => this.ended(request))
      .on("requestfailed", (request) => this.failed(request));
  }

  /** The current tab, which is opened if there is none. */
  async page(): Promise<Page> {
    return this.current ?? this.open();
  }

  async open(): Promise<Page> {
    if (this.all.size >= MAX_TABS) throw tooManyTabs();
    this.popUps--;
    this.opening++;
    const page = await this.context.newPage().finally(() => this.opening--);
    this.switchTo(page);
    return page;
  }

  numbered(id: number): Page {
    const [page] = [...this.all].find(([, each]) => each === id) ?? [];
    if (page) return page;
    throw new ToolHostError("ElementNotFound", `There is no tab ${id}. Use tabs to list them.`);
  }

  switchTo(page: Page | undefined): void {
    this.current = page;
    this.onSwitch?.();
  }

  /** The navigation that a tab's server has yet to answer, if any. */
  loading(page: Page): Request | undefined {
    return [...this.requests.keys()].find((request) => isMain(request, page) && !request.existingResponse());
  }

  /** Resolves when the current tab has stopped loading and changing, or has gone on for too long. */
  async settle(answered: () => Promise<void>, signal: AbortSignal): Promise<void> {
    let until = performance.now() + SETTLE_MS;
    while (this.current && !this.fault && !signal.aborted) {
      const [page, begun] = [this.current, this.begun];
      const isQuiet = await quiet(page);
      const asked = performance.now();
      await answered();
      until += performance.now() - asked;
      const isBusy = () =>
        this.loading(page) ?? [...this.requests.values()].some((at) => performance.now() - at < AWAITED_MS);
      if (isQuiet && begun === this.begun && page === this.current && !isBusy()) return;
      const mayWait = () => !signal.aborted && (performance.now() < until || this.loading(page));
      while (isBusy() && mayWait()) await within(100, this.activity.next());
      if (!mayWait()) return;
    }
  }

  fail(fault: ToolHostError): void {
    this.fault ??= fault;
    this.activity.notify();
  }

  takeFault(): ToolHostError | undefined {
    const { fault } = this;
    this.fault = undefined;
    return fault;
  }

  /** It keeps a copy, since a slice would keep the whole text alive. */
  tell(kind: string, what: string): void {
    const told = this.news.get(kind) ?? new Set();
    if (told.size < 1000)
      this.news.set(kind, told.add(visible(Buffer.from(clipped(what, NEWS_CHARS)).toString())));
  }

  takeNews(): string[] {
    const lines = [...this.news].flatMap(([kind, told]) => [
      ...[...told].slice(0, MAX_NEWS).map((what) => `${kind}: ${what}`),
      ...(told.size > MAX_NEWS ? [`${kind}: and ${counted(told.size - MAX_NEWS, "other")}`] : []),
    ]);
    this.news.clear();
    return lines;
  }

  private adopt(page: Page): void {
    if (++this.popUps > (this.isPersons ? MAX_TABS : MAX_POP_UPS)) return this.onFlood();
    if (this.all.size >= MAX_TABS) {
      this.fail(tooManyTabs());
      return this.drop(page);
    }
    const id = this.nextId();
    // One that opens by itself must not take input that was meant for another.
    const isExpected = !this.current || this.onDialog !== undefined;
    if (this.current) this.openers.set(page, this.current);
    if (this.current && this.opening === 0)
      this.tell(
        "New tab",
        `${id}${isExpected ? ", which is now the current one" : ". Use tabs to switch to it"}`,
      );
    this.all.set(page, id);
    page
      .on("framenavigated", () => this.noteHost(page))
      .on("crash", () => {
        this.fail(
          new ToolHostError(
            "BrowserFailed",
            `The page in tab ${id} crashed, so the tab was closed. Open it again with navigate.`,
          ),
        );
        this.drop(page);
      })
      .on("close", () => this.forget(page))
      .on("websocket", (socket) =>
        socket.on("socketerror", () => this.tellFailure(socket.url(), `WebSocket ${shortUrl(socket.url())}`)),
      );
    this.noteHost(page);
    if (isExpected) this.switchTo(page);
  }

  noteHost(page = this.current): void {
    const host = page && destinationOfUrl(page.url())?.host;
    if (host) this.hosts.add(host);
  }

  /** Closes a tab without waiting for its page, which may never answer. */
  drop(page: Page): void {
    this.forget(page);
    page.close().catch(() => undefined);
  }

  private forget(page: Page): void {
    const id = this.all.get(page);
    this.all.delete(page);
    for (const request of this.requests.keys()) if (pageOf(request) === page) this.ended(request);
    if (page !== this.current) return;
    const opener = this.openers.get(page);
    const next = opener && this.all.has(opener) ? opener : [...this.all.keys()].at(-1);
    if (next) this.tell("Tab closed", `${id}, so tab ${this.all.get(next)} is the current one`);
    this.switchTo(next);
  }

  private async answer(dialog: Dialog): Promise<void> {
    const [type, message] = [dialog.type(), quoted(dialog.message(), NEWS_CHARS / 2)];
    const done = await (this.onDialog ?? answerDialog)(dialog);
    if (done && type !== "beforeunload") this.tell("Dialog", `${type} ${message} was ${done}`);
  }

  private weigh(text: string): string {
    if ((this.logged += text.length) < MAX_LOGGED_CHARS) return text;
    this.logged = 0;
    for (const page of this.all.keys())
      Promise.all([page.clearConsoleMessages(), page.clearPageErrors()]).catch(() => undefined);
    return text;
  }

  private ended(request: Request): void {
    if (this.requests.delete(request)) this.activity.notify();
  }

  private failed(request: Request): void {
    const [url, why = ""] = [request.url(), request.failure()?.errorText];
    const failure = this.traffic.failureAt(url);
    if (failure && this.current && isMain(request, this.current)) this.fail(failure);
    else if (failure || !why.includes("ERR_ABORTED"))
      this.tellFailure(url, `${request.method()} ${shortUrl(url)} ${why}`);
    this.ended(request);
  }

  private tellFailure(url: string, otherwise: string): void {
    const [failure, destination] = [this.traffic.failureAt(url), destinationOfUrl(url)];
    if (!failure || !destination) return this.tell("Failed request", otherwise);
    if (failure.code === "FetchFailed") return this.tell("Failed request", failure.message);
    if (failure.detail?.unasked)
      return this.tell("Not allowed yet (use ask if the page needs it)", siteName(destination));
    this.tell("Refused", failure.message);
  }
}

/** A pop-up's first request comes before its frame exists. */
const pageOf = (request: Request) => orUndefined(() => request.frame().page());

const isMain = (request: Request, page: Page) =>
  request.isNavigationRequest() && pageOf(request) === page && request.frame() === page.mainFrame();

/** Leaving a page is always accepted, and a question is declined unless the action says otherwise. */
export async function answerDialog(
  dialog: Dialog,
  how: { dialog?: string; answer?: string } = {},
): Promise<string> {
  if (["alert", "beforeunload"].includes(dialog.type())) return dialog.accept().then(() => "closed");
  if (how.dialog === "accept" || how.answer)
    return dialog.accept(how.answer ?? dialog.defaultValue()).then(() => "accepted");
  return dialog.dismiss().then(() => 'dismissed. To accept it, repeat the action with dialog: "accept"');
}
