import { join } from "node:path";
import type { Caller, HostEnvironment, PairedAgent, ServedLease } from "@tool-host/core";
import { StateFile } from "@tool-host/platform";
import {
  Fingerprint,
  hasCode,
  PairingId,
  type Progress,
  suggest,
  ToolHostError,
  unlessAborted,
} from "@tool-host/protocol";
import * as z from "zod";
import { pluginQuestion } from "../effect.ts";
import * as events from "../events.ts";
import { remoteToolsOf } from "../manifest.ts";
import { BundleStore } from "../store.ts";
import type { Bundle } from "../unpack.ts";

const SHORTEST_PREFIX = 6;

/** The owner's yes to one bundle, for one pairing. */
const Approval = z.strictObject({
  pairingId: PairingId,
  fingerprint: Fingerprint,
  name: z.string(),
  version: z.string(),
  tools: z.array(z.string()),
  approvedAt: z.iso.datetime(),
});
type Approval = z.infer<typeof Approval>;

const FORMAT = { version: 1, schema: z.strictObject({ approved: z.array(Approval) }) };

/** The bundles that a host has been sent, and which of them its owner has approved. */
export class PluginApprovals {
  readonly file: StateFile<{ approved: Approval[] }>;
  readonly bundles: BundleStore;

  constructor(readonly host: HostEnvironment) {
    this.file = new StateFile(join(host.folder, "plugins.json"), FORMAT, () => ({ approved: [] }));
    this.bundles = new BundleStore(join(host.folder, "bundles"), host.config, host.builtinTools);
  }

  /** An approval of a revoked pairing counts for nothing, since no pairing gets its id again. */
  list(approvals = this.file.read().approved) {
    const agents = new Map(this.host.livePairings().map(({ pairingId, agent }) => [pairingId, agent.name]));
    return approvals.flatMap(({ pairingId, ...approval }) => {
      const agent = agents.get(pairingId);
      return agent === undefined ? [] : { ...approval, agent };
    });
  }

  has(pairingId: string, { fingerprint }: Bundle): boolean {
    return this.file
      .read()
      .approved.some((each) => each.pairingId === pairingId && each.fingerprint === fingerprint);
  }

  /** What cannot be recorded is not approved. */
  async add({ pairingId, agent }: PairedAgent, { fingerprint, manifest }: Bundle): Promise<void> {
    const plugin = { name: manifest.name, version: manifest.version, fingerprint };
    await this.file.update(async ({ approved }) => {
      await this.host.audit.append({ ...events.approved.of(plugin), agent: agent.name });
      approved.push({
        pairingId,
        ...plugin,
        tools: remoteToolsOf(manifest),
        approvedAt: new Date().toISOString(),
      });
    });
  }

  /** Withdraws every approval that `typed` names, by the plugin's name or the start of a fingerprint. */
  async withdraw(typed: string) {
    const isMeant = ({ name, fingerprint }: Approval) =>
      name === typed || (typed.length >= SHORTEST_PREFIX && fingerprint.startsWith(typed.toLowerCase()));
    const withdrawn = await this.file.update((stored) => {
      const meant = this.list(stored.approved.filter(isMeant));
      if (meant.length === 0) {
        const names = new Set(this.list().map(({ name }) => name));
        const next = names.size > 0 ? suggest(typed, [...names]) : "None is approved on this machine.";
        throw new ToolHostError("InvalidInput", `No approved plugin is called ${typed}. ${next}`).explained({
          en: "That plugin has already been removed.",
          zh: "这个插件已经被移除了。",
        });
      }
      stored.approved = stored.approved.filter((approval) => !isMeant(approval));
      return meant;
    });
    for (const { agent, name, version, fingerprint } of withdrawn) {
      const event = events.withdrawn.of({ name, version, fingerprint });
      const unrecorded = await this.host.audit.tryAppend({ ...event, agent });
      if (unrecorded !== undefined) this.host.notify(`This was not recorded: ${unrecorded}`);
    }
    return withdrawn;
  }
}

interface OpenQuestion {
  lease: ServedLease;
  bundle: Bundle;
  withdrawn: AbortController;
  waiters: number;
  /** What a waiting caller is told, once the question is on the queue. */
  notice?: () => Progress;
  /** Who approved, or undefined if the question was no longer needed. */
  answer?: Promise<string | undefined>;
}

const keyOf = ({ pairing }: ServedLease, { fingerprint }: Bundle) => `${pairing.pairingId} ${fingerprint}`;

const declined = ({ manifest }: Bundle) =>
  new ToolHostError(
    "ApprovalDeclined",
    `The owner declined the plugin ${manifest.name}, so its tools cannot be used here. Do not try it another way without asking.`,
  );

/**
 * The questions about fingerprints. They go to the owner alone, whoever approves calls. Each belongs to a pairing and
 * not to a call, so it is asked once however many calls wait, and can be answered when none does.
 */
export class PluginQuestions {
  private readonly open = new Map<string, OpenQuestion>();
  private readonly declinedAt = new Map<string, string>();

  constructor(private readonly approved: PluginApprovals) {}

  /** Asks without waiting, unless the owner has said no: a Connect must not nag. False in that case. */
  offer(lease: ServedLease, bundle: Bundle): boolean {
    const key = keyOf(lease, bundle);
    if (!this.open.has(key) && this.declinedAt.has(key)) return false;
    this.ask(lease, bundle);
    return true;
  }

  /** Resolves to who approved. A no holds for the leases of its time; a call under a later one asks again. */
  async wait(lease: ServedLease, bundle: Bundle, signal: AbortSignal, progress: Caller["progress"]) {
    const key = keyOf(lease, bundle);
    if ((this.declinedAt.get(key) ?? "") >= lease.since) throw declined(bundle);
    const isOld = this.open.has(key);
    const question = this.ask(lease, bundle);
    if (question.notice) progress(question.notice());
    question.waiters++;
    try {
      return await unlessAborted(Promise.resolve(question.answer), signal);
    } catch (error) {
      // Its time had begun to run before this call came, which gets its own.
      if (isOld && hasCode(error, "ApprovalExpired")) return undefined;
      throw error;
    } finally {
      question.waiters--;
    }
  }

  /** Calls that wait on a withdrawn question are judged anew. */
  withdraw(unwanted: (lease: ServedLease, bundle: Bundle) => boolean): void {
    for (const { lease, bundle, withdrawn } of this.open.values())
      if (unwanted(lease, bundle)) withdrawn.abort();
  }

  private ask(lease: ServedLease, bundle: Bundle): OpenQuestion {
    const key = keyOf(lease, bundle);
    const known = this.open.get(key);
    if (known) return known;
    for (const older of this.open.values()) {
      const isSame =
        older.lease.pairing.pairingId === lease.pairing.pairingId &&
        older.bundle.manifest.name === bundle.manifest.name;
      if (isSame && older.waiters === 0) older.withdrawn.abort();
    }
    lease.queue.requireRoom(lease.pairing.pairingId);
    const question: OpenQuestion = { lease, bundle, withdrawn: new AbortController(), waiters: 0 };
    this.open.set(key, question);
    question.answer = this.put(question, key).finally(() => this.open.delete(key));
    question.answer.catch(() => undefined);
    return question;
  }

  private async put(question: OpenQuestion, key: string): Promise<string | undefined> {
    const { lease, bundle, withdrawn } = question;
    const { fingerprint, manifest } = bundle;
    const asked = pluginQuestion(
      bundle,
      remoteToolsOf(manifest),
      "it is a program from the agent's machine, and only sandbox mode limits what it reads or changes",
      this.approved.bundles.pathOf(fingerprint),
    );
    try {
      const { by } = await lease.ask(asked, withdrawn.signal, (waiting) => {
        question.notice = () => lease.queue.noticeOf(waiting);
      });
      await this.approved.add(lease.pairing, bundle);
      this.declinedAt.delete(key);
      return by;
    } catch (error) {
      if (hasCode(error, "Cancelled")) return undefined;
      if (!hasCode(error, "ApprovalDeclined")) throw error;
      this.declinedAt.set(key, new Date().toISOString());
      const event = events.declined.of({ name: manifest.name, version: manifest.version, fingerprint });
      await this.approved.host.audit.tryAppend({ ...event, agent: lease.pairing.agent.name });
      throw declined(bundle);
    }
  }
}
