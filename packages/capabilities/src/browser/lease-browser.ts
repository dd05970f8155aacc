import { join } from "node:path";
import {
  type CallContext,
  decide,
  isAmong,
  type LeaseContext,
  type LivePolicy,
  type ProgramFilter,
  type Resource,
  type RunningProgram,
} from "@tool-host/core";
import {
  messageOf,
  orUndefined,
  type Output,
  randomId,
  throwIfAborted,
  ToolHostError,
} from "@tool-host/protocol";
import { loadSites } from "@tool-host/system";
import pLimit from "p-limit";
import type { BrowserHolder } from "./actions.ts";
import { Batch } from "./batch.ts";
import { findBrowser } from "./chromium.ts";
import { browseEffect } from "./effects.ts";
import type { Prepared } from "./input.ts";
import { Profile } from "./profile.ts";
import { Session } from "./session.ts";
import { View } from "./view.ts";

/** Each takes some hundred megabytes. */
const MAX_BROWSERS = 4;
const BROWSING = { name: "Browser", group: "browser", readOnly: false };

/** By holder, in this process. */
const running = new Map<string, number>();

const closedBy = (why: string) => new ToolHostError("BrowserFailed", `The browser was closed: ${why}.`);
const OUTDATED = "the owner changed its logins";

/** A lease's browser. It starts with the first call, runs one batch at a time, and ends with the lease. */
export class LeaseBrowser implements Resource, BrowserHolder {
  readonly view = new View();
  private readonly holder: string;
  private readonly oneAtATime = pLimit(1);
  private starting: Promise<Session> | undefined;
  private session: Session | undefined;
  /** What the agent has yet to hear of. */
  private readonly notes: string[] = [];
  private tabCount = 0;
  private isClosed = false;

  constructor(readonly lease: LeaseContext) {
    this.holder = lease.holder?.holder ?? "local";
  }

  get current(): Session | undefined {
    return this.session?.ended.aborted ? undefined : this.session;
  }

  /** `onSite` is told where the batch ended. */
  run(actions: Prepared[], context: CallContext, onSite: (site: string) => void): Promise<Output> {
    return this.oneAtATime(async () => {
      throwIfAborted(context.signal);
      if (this.current?.storage.isOutdated) await this.stop(OUTDATED);
      if (this.session?.ended.aborted) this.notes.push(messageOf(this.session.ended.reason));
      if (this.current) await this.admit(this.current, context);
      try {
        return await new Batch(this, context, this.notes.splice(0), onSite).run(actions);
      } finally {
        const session = (this.session = this.current);
        session?.access.endCall();
        session?.noteVisits();
        session?.storage.saveOpen(session.pages).catch((error: unknown) => {
          if (error instanceof ToolHostError)
            this.notes.push(`The browser's logins could not be stored: ${error.message}`);
        });
      }
    });
  }

  async open(context: CallContext): Promise<Session> {
    if (this.current) return this.current;
    if (this.isClosed) throw new ToolHostError("LeaseLost", "The lease has ended. Connect again.");
    // The last one may still be storing its logins.
    await this.stop("").catch(() => undefined);
    const session = await (this.starting = this.start(context));
    await this.admit((this.session = session), context);
    return session;
  }

  async stop(why: string): Promise<void> {
    await (await this.starting?.catch(() => undefined))?.close(closedBy(why));
  }

  async policyChanged(now: LivePolicy): Promise<void> {
    if (!this.current) return;
    const mayBrowse = orUndefined(
      () => decide(BROWSING, [browseEffect.of({})], now.policy()).decision !== "deny",
    );
    if (!mayBrowse) await this.stop("policy no longer allows it").catch(() => undefined);
    else if (orUndefined(() => this.current?.storage.isOutdated))
      await this.stop(OUTDATED).catch(() => undefined);
  }

  programs(): RunningProgram[] {
    return this.current
      ? [{ what: { en: "The assistant's browser", zh: "助手的浏览器" }, confined: false }]
      : [];
  }

  async endPrograms(which: ProgramFilter, why: string): Promise<void> {
    if (isAmong(which, false)) await this.stop(why).catch(() => undefined);
  }

  async close(): Promise<void> {
    this.isClosed = true;
    await this.stop("the lease ended");
  }

  private async admit({ access }: Session, context: CallContext): Promise<void> {
    const servers = context.confinement() && this.lease.use((await loadSites()).SandboxServers);
    access.beginCall(context.sites(), servers);
  }

  private async start(context: CallContext): Promise<Session> {
    const [{ lease }, { config }, holder] = [this, this.lease, this.holder];
    const count = (change: number) => running.set(holder, (running.get(holder) ?? 0) + change);
    if ((running.get(holder) ?? 0) >= MAX_BROWSERS)
      throw new ToolHostError(
        "LimitExceeded",
        `This agent has ${MAX_BROWSERS} browsers open here, one for each connection. Close one.`,
      );
    count(1);
    try {
      const session = await Session.start(
        {
          installed: await findBrowser(config, [lease.root]),
          folder: join(lease.folder, `browser-${randomId(4)}`),
          profile: new Profile(lease.sideFolder, holder),
          config,
          authorizer: context.sites(),
          nextTabId: () => ++this.tabCount,
        },
        context.signal,
      );
      session.ended.addEventListener("abort", () => count(-1));
      return session;
    } catch (error) {
      count(-1);
      throw error;
    }
  }
}
