import type { AgentProcess } from "../agent.ts";
import type { AgentState } from "../machines/agent-state.ts";
import { Account, type AccountServices } from "./account.ts";
import { endKeyJobs } from "./key-jobs.ts";
import { type ApiKey, type JobSite, siteId } from "./keys.ts";
import { HttpError } from "./refusal.ts";

/** All of them, so that an edit of the file holds from the next request. */
const termsOf = (key: ApiKey) => JSON.stringify(key);

/** How long a machine on which a key's jobs could not be ended is left alone. */
const RETRY_MS = 60_000;

/** The accounts of the keys that have been used. */
export class Accounts {
  private readonly open = new Map<string, Account>();
  /** By site: the latest attempt to end its jobs, and when the next is due. */
  private readonly attempts = new Map<string, { done: Promise<void>; nextAt: number }>();

  constructor(
    private readonly state: AgentState,
    private readonly newAgent: (key: ApiKey) => AgentProcess,
    private readonly services: AccountServices,
  ) {}

  /** The key is looked up again, since it may have been revoked while the request's body was arriving. */
  async of(hash: string | undefined): Promise<Account> {
    const key = this.services.keys.live().find((each) => each.hash === hash);
    if (!key) throw new HttpError(401, "AuthenticationFailed", "This key has just expired or been revoked.");
    const account = this.open.get(termsOf(key)) ?? new Account(key, this.newAgent(key), this.services);
    this.open.set(termsOf(key), account);
    await account.ready;
    return account;
  }

  /** Ends all that a revoked or expired key has going, and the conversations that nobody uses. */
  sweep(): void {
    const { keys } = this.services;
    try {
      const live = new Set(keys.live().map(termsOf));
      for (const [terms, account] of this.open)
        if (!live.has(terms) && this.open.delete(terms)) this.retire(account).catch(() => undefined);
      for (const site of keys.orphanedSites()) this.endJobsIfDue(site);
      for (const { conversations } of this.open.values())
        conversations.endIdle(this.state.config.get("apiIdleSeconds") * 1000);
    } catch {
      // While a state file is damaged every request fails and says why. Work under way is left alone.
    }
  }

  async close(): Promise<void> {
    await Promise.all([...this.open.values()].map((account) => account.close()));
  }

  /** A job that was starting may have been missed by whoever ended the others, so its sites are gone over again. */
  private async retire(account: Account): Promise<void> {
    await account.close();
    await account.conversations.settled();
    for (const site of account.jobSites.values()) {
      await this.attempts.get(siteId(site))?.done;
      await this.services.keys.noteSite(site);
      this.attempts.delete(siteId(site));
    }
  }

  private endJobsIfDue(site: JobSite): void {
    const last = this.attempts.get(siteId(site));
    if (last && performance.now() < last.nextAt) return;
    const done = endKeyJobs(this.state, this.services.keys, [site]).then(([problem]) => {
      if (problem !== undefined && !last) this.state.notify(`${problem} It is tried again each minute.`);
    });
    this.attempts.set(siteId(site), { done, nextAt: performance.now() + RETRY_MS });
  }
}
