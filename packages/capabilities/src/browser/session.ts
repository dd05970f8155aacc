import { rm } from "node:fs/promises";
import { join } from "node:path";
import { type SiteAuthorizer, timeLimited } from "@tool-host/core";
import type { Config } from "@tool-host/platform";
import { ToolHostError, unlessAborted, within } from "@tool-host/protocol";
import { loadSites } from "@tool-host/system";
import type { BrowserContext, Page } from "playwright-core";
import { type Installed, startBrowser } from "./chromium.ts";
import { Downloads } from "./downloads.ts";
import { NOTE_INPUT } from "./page-state.ts";
import type { Profile } from "./profile.ts";
import { SiteAccess } from "./site-access.ts";
import { Storage } from "./storage.ts";
import { MAX_POP_UPS, Tabs } from "./tabs.ts";
import { Traffic } from "./traffic.ts";

const PREPARE_MS = 30_000;
/** For storing the profile, before the browser is closed anyway. */
const SAVE_MS = 12_000;

export interface SessionOptions {
  installed: Installed;
  /** Made for this browser, and removed with it. */
  folder: string;
  profile: Profile;
  config: Config;
  authorizer: SiteAuthorizer;
  nextTabId: () => number;
}

/** One running browser, behind its proxy and with its profile loaded. */
export class Session {
  readonly tabs: Tabs;
  readonly downloads: Downloads;
  private readonly over = new AbortController();
  /** Aborts when the browser is gone or going, with an error that says why. */
  readonly ended = this.over.signal;
  private closing: Promise<void> | undefined;

  static async start(options: SessionOptions, signal: AbortSignal): Promise<Session> {
    const { installed, folder, profile, config, authorizer } = options;
    profile.file.read(); // A damaged one starts nothing.
    const sites = await loadSites();
    const access = new SiteAccess(sites, config, authorizer);
    const traffic = new Traffic(sites, access);
    let context: BrowserContext | undefined;
    try {
      const started = (context = await startBrowser(installed, folder, await traffic.listen()));
      const storage = new Storage(profile, started);
      const prepare = async () => {
        await traffic.intercept(started, started.pages()[0] ?? (await started.newPage()));
        if (installed.isShown) await started.addInitScript(NOTE_INPUT);
        await storage.load();
      };
      if (await timeLimited(PREPARE_MS, signal, (limited) => unlessAborted(prepare(), limited)))
        throw new ToolHostError(
          "BrowserFailed",
          "The browser started, but does not answer. A company's settings for it may forbid this use.",
        );
      return new Session(options, started, access, traffic, storage);
    } catch (error) {
      traffic.close();
      await context?.close();
      await rm(folder, { recursive: true, force: true, maxRetries: 3 });
      throw error;
    }
  }

  private constructor(
    readonly options: SessionOptions,
    readonly context: BrowserContext,
    readonly access: SiteAccess,
    readonly traffic: Traffic,
    readonly storage: Storage,
  ) {
    // Closing tabs one by one would lose the race against a page that opens them.
    const flood = new ToolHostError(
      "LimitExceeded",
      `A page opened more than ${MAX_POP_UPS} tabs by itself, so the browser was closed.`,
    );
    this.tabs = new Tabs(
      context,
      traffic,
      options.nextTabId,
      () => void this.close(flood, "cookies").catch(() => undefined),
    );
    this.downloads = new Downloads(context, join(options.folder, "downloads"), this.tabs);
    const gone = new ToolHostError(
      "BrowserFailed",
      "The browser crashed, or the owner closed it. The next call starts it again.",
    );
    context.on("close", () => void this.close(gone, "cookies").catch(() => undefined));
  }

  get pages(): Page[] {
    return [...this.tabs.all.keys()];
  }

  /** Hands the hosts that tabs have been at to the profile. */
  noteVisits(isSignIn = false): void {
    for (const host of this.tabs.hosts) this.storage.noteVisit(host, isSignIn);
    this.tabs.hosts.clear();
  }

  /** Rejects if the profile could not be stored. The browser is gone either way. */
  close(why: ToolHostError, save: "all" | "cookies" = "all"): Promise<void> {
    this.over.abort(why);
    return (this.closing ??= this.shutDown(save === "all"));
  }

  private async shutDown(savesAll: boolean): Promise<void> {
    this.downloads.close();
    this.traffic.close();
    try {
      this.noteVisits();
      await (savesAll
        ? within(SAVE_MS, this.storage.saveAll(true))
        : within(SAVE_MS / 4, this.storage.saveOpen([])));
    } finally {
      await this.context.close().catch(() => undefined);
      await rm(this.options.folder, { recursive: true, force: true, maxRetries: 3 });
    }
  }
}
