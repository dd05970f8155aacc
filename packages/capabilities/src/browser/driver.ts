// What every action needs: a page that may be used, a limit on its time, and the element that it is about.
import { setTimeout as sleep } from "node:timers/promises";
import { type CallContext, clipped, destinationOfUrl, patientTimeout } from "@tool-host/core";
import { messageOf, throwIfAborted, ToolHostError, unlessAborted, visible } from "@tool-host/protocol";
import type { Locator, Page } from "playwright-core";
import { type Line, quoted } from "./outline.ts";
import { isResponsive, snapshotOf } from "./page-state.ts";
import type { Session } from "./session.ts";
import { browserTimeoutSeconds } from "./settings.ts";
import type { Snapshot, View } from "./view.ts";

/** How long an element may take to appear, or to become usable. */
const ELEMENT_MS = 4000;
const LOOK_AGAIN_MS = 100;

const OBSTACLE =
  /element is not (visible|enabled|editable|stable)|outside of the viewport|intercepts pointer events|did not find some options/;

/** Playwright's error in one line. The rest of its log repeats what was typed. */
function asFailure(error: unknown): ToolHostError {
  if (error instanceof ToolHostError) return error;
  const [first = "", ...log] = messageOf(error).split("\n");
  const obstacle = log.map((line) => OBSTACLE.exec(line)?.[0]).findLast(Boolean);
  if (obstacle?.startsWith("intercepts"))
    return new ToolHostError(
      "ElementNotFound",
      "Something else covers that element, such as a dialog or a banner. Close that first.",
    );
  if (obstacle?.includes("options"))
    return new ToolHostError("ElementNotFound", "The list has no such option. Give an option's whole text.");
  if (first.includes("not a <select>"))
    return new ToolHostError("ElementNotFound", "That is no ordinary list. Click it, and then its option.");
  if (first.includes("not an <input>"))
    return new ToolHostError("ElementNotFound", "That is no field. Give the ref of a textbox.");
  if (obstacle) return new ToolHostError("ElementNotFound", `It cannot be used: ${obstacle}.`);
  if (/Timeout \d+ms/.test(first))
    return new ToolHostError("ElementNotFound", "The element did not become usable, or is gone.");
  const code = first.includes("net::ERR_") ? "FetchFailed" : "BrowserFailed";
  return new ToolHostError(code, visible(clipped(first.replace(/^[\w.]+: (Error: )?/, ""), 500)));
}

/** One action's hold on a tab. */
export class Driver {
  /** For Playwright's calls on an element. */
  readonly options: { signal: AbortSignal; timeout: number };
  /** The element that `element` has found. */
  aimedAt: Line | undefined;

  private constructor(
    readonly session: Session,
    readonly view: View,
    readonly page: Page,
    readonly signal: AbortSignal,
  ) {
    this.options = { signal, timeout: ELEMENT_MS };
  }

  /** Runs `work` on the current tab, within the time for one action and `moreSeconds`. */
  static async run<T>(
    session: Session,
    view: View,
    context: CallContext,
    work: (driver: Driver) => Promise<T>,
    moreSeconds = 0,
  ): Promise<T> {
    const { tabs, access, ended, options } = session;
    const seconds = options.config.get(browserTimeoutSeconds) + moreSeconds;
    const wanted = AbortSignal.any([context.signal, ended]);
    const limit = patientTimeout(seconds * 1000, () => access.isAsking, wanted);
    let page: Page | undefined;
    try {
      page = await unlessAborted(tabs.page(), limit.signal);
      const result = await unlessAborted(work(new Driver(session, view, page, limit.signal)), limit.signal);
      const fault = tabs.takeFault();
      if (fault) throw fault;
      return result;
    } catch (error) {
      throwIfAborted(wanted);
      const isLate = limit.signal.aborted || /Timeout \d+ms/.test(messageOf(error));
      const stuck = isLate && (await unstick(session, tabs.current ?? page, seconds));
      if (stuck) throw stuck;
      throw (
        tabs.takeFault() ??
        (limit.signal.aborted
          ? new ToolHostError("Timeout", `It did not happen within ${seconds} s.`)
          : asFailure(error))
      );
    } finally {
      limit.end();
    }
  }

  /** Using a page is reaching its site, also when that takes no request. */
  async requireSite(page = this.page): Promise<void> {
    const url = page.url().replace(/^blob:/, "");
    const destination = destinationOfUrl(url);
    if (destination) await this.session.traffic.admit(destination, "page");
    else if (!/^(about:blank|chrome-error:|$)/.test(url))
      throw new ToolHostError(
        "PolicyDenied",
        "That tab shows something other than a web page. Use navigate or close.",
      );
  }

  async snapshot(isForShowing = true): Promise<Snapshot> {
    const { tabs } = this.session;
    const page = tabs.current ?? this.page;
    await this.requireSite(page);
    return snapshotOf(page, tabs.all.get(page) ?? 0, this.signal, isForShowing);
  }

  settle(): Promise<void> {
    const { tabs, access } = this.session;
    return tabs.settle(() => access.answered(), this.signal);
  }

  /** What `look` finds in the page within `ms`, looking again and again. */
  async until<T>(
    ms: number,
    look: (page: Snapshot) => T | undefined,
    isForShowing = true,
  ): Promise<T | undefined> {
    for (
      const until = performance.now() + ms;
      ;
      await sleep(LOOK_AGAIN_MS, undefined, { signal: this.signal })
    ) {
      const found = look(await this.snapshot(isForShowing));
      if (found !== undefined || performance.now() > until) return found;
    }
  }

  /** The page is read anew, since a ref is good only if its element still is what the agent was shown. */
  async element(
    { ref, name }: { ref?: string; name?: string },
    suits: (line: Line) => boolean = () => true,
  ): Promise<Locator | undefined> {
    if (!ref && !name) return undefined;
    const look = (page: Snapshot) =>
      ref ? this.view.byRef(ref, page) : this.view.byName(name ?? "", page, suits);
    const line = await this.until(ELEMENT_MS, look, false);
    if (!line)
      throw new ToolHostError(
        "ElementNotFound",
        `Nothing on the page is named ${quoted(name ?? "", 100)}. Use find, or a ref.`,
      );
    this.aimedAt = line;
    return (this.session.tabs.current ?? this.page).locator(`aria-ref=${line.element}`);
  }
}

/** Frees a tab that waits for its server, and closes one whose script never ends. */
async function unstick(
  { tabs, context }: Session,
  page: Page | undefined,
  seconds: number,
): Promise<ToolHostError | undefined> {
  if (!page) return undefined;
  if (tabs.loading(page)) {
    void context
      .newCDPSession(page)
      .then((session) => session.send("Page.stopLoading"))
      .catch(() => undefined);
    if (!(await isResponsive(page))) tabs.drop(page);
    return new ToolHostError("Timeout", `The site did not answer within ${seconds} s.`);
  }
  if (await isResponsive(page)) return undefined;
  tabs.drop(page);
  return new ToolHostError(
    "BrowserFailed",
    "The page hangs, so its tab was closed. Open it again with navigate.",
  );
}
