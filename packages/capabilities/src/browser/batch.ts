// One call: its actions in order, and then one view of the page.
import {
  batchFailure,
  type CallContext,
  destinationOfUrl,
  RESULT_BYTES,
  resultBytes,
  siteName,
} from "@tool-host/core";
import {
  type Image,
  messageOf,
  type Output,
  throwIfAborted,
  toFailure,
  ToolHostError,
  visible,
} from "@tool-host/protocol";
import { ACTIONS, type ActionContext, type BrowserHolder } from "./actions.ts";
import { Driver } from "./driver.ts";
import { browseEffect } from "./effects.ts";
import type { Prepared } from "./input.ts";
import { lastInputAt } from "./page-state.ts";
import { OUTLINE_CHARS, type Snapshot } from "./view.ts";

const MAX_PICTURES = 4;
/** The outline and the news get the rest. */
const SAID_BYTES = RESULT_BYTES - 3 * OUTLINE_CHARS;
/** The agent's own input may reach the page this much later than it was sent. */
const INPUT_LAG_MS = 100;

export class Batch implements ActionContext {
  showsWhole = false;
  isSettled = false;
  lastRead: Snapshot | undefined;
  readonly data: Record<string, unknown> = {};
  private readonly images: Image[] = [];
  private inputAt = Date.now();

  constructor(
    readonly browser: BrowserHolder,
    readonly call: CallContext,
    private readonly said: string[],
    private readonly onSite: (site: string) => void,
  ) {}

  get room(): number {
    return SAID_BYTES - resultBytes(this.said.join("\n"));
  }

  say(text: string): void {
    if (resultBytes(text) > this.room)
      throw new ToolHostError("LimitExceeded", "The result is full. Do the rest in another call.");
    this.said.push(text);
  }

  showPicture(image: Image): void {
    if (this.images.length >= MAX_PICTURES)
      throw new ToolHostError("LimitExceeded", `One call gives at most ${MAX_PICTURES} screenshots.`);
    this.images.push(image);
  }

  noteInput(): void {
    this.inputAt = Date.now();
    this.isSettled = false;
  }

  async drive<T>(work: (driver: Driver) => Promise<T>, moreSeconds?: number): Promise<T> {
    const { browser, call } = this;
    return Driver.run(await browser.open(call), browser.view, call, work, moreSeconds);
  }

  async run(actions: Prepared[]): Promise<Output> {
    let done = 0;
    let failure: unknown;
    // What went wrong between calls stops nothing now.
    const earlier = this.browser.current?.tabs.takeFault();
    if (earlier) this.said.push(earlier.message);
    try {
      for (const action of actions) {
        this.lastRead = undefined;
        await this.yieldToOwner(done > 0);
        await ACTIONS[action.action](action as never, this);
        done++;
      }
    } catch (error) {
      throwIfAborted(this.call.signal);
      failure = error;
    }
    const { view, ...page } = await this.finalView(failure);
    const text = [...this.said, ...this.news(), view].filter(Boolean).join("\n");
    const data = { ...page, done };
    if (failure === undefined)
      return {
        text,
        data: { ...data, ...this.data },
        ...(this.images.length > 0 && { images: this.images }),
      };
    throw batchFailure(failure, actions, text, data);
  }

  /** Before each action: the owner may have paused, have a question open, or be using the window. */
  private async yieldToOwner(hasBegun: boolean): Promise<void> {
    const session = this.browser.current;
    await session?.access.answered();
    throwIfAborted(this.call.signal);
    this.call.recheck([browseEffect.of({})]);
    if (!hasBegun || !session?.options.installed.isShown || !session.tabs.current) return;
    if ((await this.drive(({ page }) => lastInputAt(page))) > this.inputAt + INPUT_LAG_MS)
      throw new ToolHostError(
        "Cancelled",
        "The owner is using the browser. Look at the page again before you go on.",
      );
  }

  private async finalView(failure: unknown): Promise<{ view: string; url: string; title: string }> {
    const session = this.browser.current;
    const none = { url: "", title: "" };
    if (!session?.tabs.current) return { ...none, view: session ? "No tab is open." : "" };
    // The owner has just said no to some site, and is not asked about another for the sake of a view.
    if (failure !== undefined && /^Approval|HostPaused/.test(toFailure(failure).code))
      session.access.stopAsking();
    try {
      this.call.recheck([browseEffect.of({})]);
      const page = await this.drive(async (driver) => {
        if (!this.isSettled) await driver.settle();
        return this.lastRead ?? driver.snapshot();
      });
      const destination = destinationOfUrl(page.url);
      if (destination) this.onSite(siteName(destination));
      const isBlank = !destination && failure !== undefined;
      return {
        view: isBlank ? "" : this.browser.view.show(page, this.showsWhole),
        url: page.url,
        title: page.title,
      };
    } catch (error) {
      throwIfAborted(this.call.signal);
      return {
        ...none,
        view:
          failure !== undefined && messageOf(failure) === messageOf(error)
            ? ""
            : `The page cannot be shown: ${messageOf(error)}`,
      };
    }
  }

  private news(): string[] {
    const { tabs, downloads } = this.browser.current ?? {};
    return [
      ...(tabs?.takeNews() ?? []),
      ...(downloads?.names.map((name) => `Download waiting: ${visible(name)}. Save it with download.`) ?? []),
    ];
  }
}
