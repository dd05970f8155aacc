import { modelName } from "@tool-host/core";
import type { Log } from "@tool-host/platform";
import { messageOf } from "@tool-host/protocol";
import type { AgentProcess } from "../agent.ts";
import type { HookCall } from "../interface.ts";
import { CallRegistry, digestOf } from "../long-calls.ts";
import type { AgentState } from "../machines/agent-state.ts";
import type { PersonQueue } from "../person-approvals.ts";
import { parsePlace } from "../remote/remotes.ts";
import { meantCall } from "../tools/call-tool.ts";
import { Conversations } from "./conversations.ts";
import { Idempotency, type IdempotencyFiles, notKept } from "./idempotency.ts";
import { endKeyJobs } from "./key-jobs.ts";
import { type ApiKey, type ApiKeys, idOf, type JobSite, siteId } from "./keys.ts";
import { HttpError } from "./requests.ts";
import type { CallBody } from "./schemas.ts";
import { Task } from "./task.ts";

const MAX_RESULTS = 256;

interface AccountServices {
  keys: ApiKeys;
  marks: IdempotencyFiles;
  queue: PersonQueue;
  log: Log;
  /** Where a new conversation's calls go. */
  route: string | null;
}

/** All that one key has. With an agent of its own, it shares no lease, terminal or saved output with another key. */
export class Account {
  readonly conversations: Conversations;
  readonly tasks = new CallRegistry<Task>(MAX_RESULTS);
  /** Where it has started jobs, by machine. */
  readonly jobSites = new Map<string, JobSite>();
  /** Resolves when its tools are known. */
  readonly ready: Promise<void>;

  private readonly idempotency = new Idempotency();

  constructor(
    readonly key: ApiKey,
    readonly agent: AgentProcess,
    readonly services: AccountServices,
  ) {
    if (agent.builtinTools.some((tool) => "detaches" in tool && key.groups.includes(tool.group)))
      agent.registerHook({ before: (call) => this.noteJob(call) });
    this.conversations = new Conversations(agent, key, services.route, services.log);
    // Third-party servers run on this machine, with its person's rights.
    this.ready =
      key.groups.includes("mcp") && agent.directory.reach.hasLocal
        ? agent.mcpServers.connect().catch((error: unknown) => agent.state.notify(messageOf(error)))
        : Promise.resolve();
  }

  call(request: CallBody, idempotencyKey: string | undefined): Task {
    this.refuseOtherGroups(meantCall(request.tool, request.input).name);
    if (idempotencyKey === undefined) return this.begin(request);
    const { tool, input, conversationId } = request;
    const asked = digestOf({ name: modelName(tool), arguments: { conversationId, input } });
    const { marks } = this.services;
    const begin = () => marks.once(idOf(this.key), idempotencyKey, asked, () => this.begin(request));
    const task = this.tasks.find(this.idempotency.once(idempotencyKey, asked, begin));
    if (task) return task;
    throw notKept();
  }

  task(id: string): Task {
    const task = this.tasks.find(id);
    if (task) return task;
    throw new HttpError(
      404,
      "InvalidInput",
      "This key has no such task. If it had, its result is too old or the server has restarted: look at what the call did before making it again.",
    );
  }

  async close(): Promise<void> {
    const { agent, conversations } = this;
    await Promise.all([agent.close(), ...conversations.all().map((held) => conversations.end(held))]);
  }

  /** No job starts unless it is on record where to end it. */
  private async noteJob({ tool, input, target }: HookCall): Promise<void> {
    if (!this.agent.tools.find(tool)?.detaches?.(input)) return;
    const site = { keyId: idOf(this.key), name: this.key.name, machine: parsePlace(target).machine };
    this.jobSites.set(site.machine, site);
    await this.services.keys.noteSite(site);
  }

  /** The conversation would refuse it too, but as a tool that does not exist. */
  private refuseOtherGroups(name: string): void {
    const { group, actsAs } = this.agent.findTool(name) ?? {};
    if (group === undefined || actsAs !== undefined || this.key.groups.includes(group)) return;
    const problem = `${name} is in the group ${group}, and this key has only: ${this.key.groups.join(", ")}.`;
    throw new HttpError(403, "PolicyDenied", `${problem} Use a key that was made with --group ${group}.`);
  }

  private begin(request: CallBody): Task {
    const { router } = this.conversations.get(request.conversationId);
    this.conversations.refuseIfFull();
    const task = new Task(request, router, this.services.queue, this.key.approver);
    this.tasks.keep(task);
    return task;
  }
}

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
