import { unaskedReader } from "@tool-host/capabilities";
import {
  type AgentMessage,
  type Authorizer,
  type Effect,
  type PolicyContext,
  type Question,
  type RecordedEvent,
  type Recording,
  type Registry,
  runCall,
  type SiteAuthorizer,
  type Tool,
  type Trace,
  type Waiting,
} from "@tool-host/core";
import {
  hasCode,
  maskSecrets,
  messageOf,
  type Outcome,
  type Progress,
  toFailure,
  ToolHostError,
  unlessAborted,
} from "@tool-host/protocol";
import type { Visits } from "@tool-host/snapshots";
import { type ApprovedWrites, canKeep, type Journal, JournalRecorder, loadMakeWay } from "@tool-host/system";
import { describeTrace } from "../audit/entry.ts";
import { commandEnded } from "../audit/events.ts";
import { shares } from "../state/pairing.ts";
import type { ExcessAccess } from "./excess-access.ts";
import type { Lease, LeaseHost } from "./lease.ts";
import type { Leases } from "./leases.ts";
import { Permit } from "./quotas.ts";
import { attemptOf } from "./refusals.ts";
import type { ServedCall } from "./served-call.ts";
import { leaseSites } from "./sites.ts";

export interface HostParts extends LeaseHost {
  leases: Leases;
  visits: Visits;
  excess: ExcessAccess;
  tools: Registry<Tool>;
}

const AGENT_PERSON = "agent's person";

/** An agent takes only so many questions about one call, and the call may have had some of its own. */
const MAX_RELAYED = 5;

/** A call that fails so before it is planned still says what it was to do. */
const REFUSALS = new Set(["PolicyDenied", "HostPaused", "WorkspaceNotFound", "LimitExceeded"]);

const PAUSED: Progress = {
  kind: "paused",
  message: "The owner has paused this machine. Waiting for them to resume.",
};

const unrecordable = (why: string) =>
  new ToolHostError(
    "PolicyDenied",
    `Nothing may be read or changed while the audit log cannot be written: ${why}`,
  );

/** Runs one call under the owner's policy, and records it. It never rejects. */
export async function execute(
  host: HostParts,
  lease: Lease,
  call: ServedCall,
  { tool: name, input, forModel }: AgentMessage<"call">,
  findTool: () => Tool,
): Promise<Outcome> {
  const began = performance.now();
  const authorizer = new OwnerAuthorizer(host, lease, call);
  let tool: Tool | undefined;
  let ran: { outcome: Outcome; trace: Trace };
  try {
    tool = findTool();
    const semaphore = lease.quota.semaphoreFor(tool);
    if (semaphore) {
      await (authorizer.permit = new Permit(semaphore, call.wanted)).take();
      // The calls ahead may have used up what there was when this one came.
      lease.quota.outcomes.requireRoom();
      lease.quota.audit.requireRoom();
    }
    ran = await runCall({
      tool,
      input,
      forModel,
      lease: lease.context,
      authorizer,
      signal: call.signal,
      progress: call.progress,
      pipe: call.pipe && host.pause.guard(call.pipe, call.signal, () => call.progress(PAUSED)),
    });
  } catch (error) {
    ran = { outcome: { ok: false, error: toFailure(error) }, trace: { tool: name, effects: [] } };
  }
  const { outcome, trace } = ran;
  authorizer.permit?.end();
  host.visits.afterCall(lease, call);
  if (outcome.ok && authorizer.note !== undefined) outcome.text += `\n\n${authorizer.note}`;
  if (tool && trace.effects.length === 0 && !outcome.ok && REFUSALS.has(outcome.error.code))
    Object.assign(trace, await attemptOf(tool, input, lease.context));
  const described = authorizer.describe(trace);
  const unrecorded = await lease.quota.audit.tryAppend({
    event: "call",
    ...described,
    ...(!outcome.ok && authorizer.unanswered),
    outcome: outcome.ok ? "ok" : outcome.error.code,
    exitCode:
      outcome.ok && Number.isInteger(outcome.data.exitCode) ? Number(outcome.data.exitCode) : undefined,
    ...(outcome.ok && tool?.audit?.(outcome.data)),
    ms: Math.round(performance.now() - began),
  });
  if (outcome.ok)
    void tool?.ending?.(outcome.data, lease.context)?.then((ending) => {
      const { agent, workspace, callId, command, card, approvedBy, reason } = described;
      const call = { agent, workspace, callId, command, card, approvedBy, reason };
      const ms = Math.round(performance.now() - began);
      return lease.quota.audit.tryAppend({
        ...commandEnded.of(ending),
        ...call,
        exitCode: ending.exitCode,
        ms,
      });
    });
  // A read is recorded only now, which saves it an entry. So its answer must not leave if that failed.
  const wasAllowed = trace.decision === "allow" || trace.approvedBy !== undefined;
  if (unrecorded === undefined || authorizer.started || !wasAllowed) return outcome;
  return { ok: false, error: toFailure(unrecordable(unrecorded)) };
}

/** The owner's side of one call. Everything is read afresh each time, so a change holds from the next decision. */
class OwnerAuthorizer implements Authorizer {
  /** What the agent should know of a change that went ahead. */
  note: string | undefined;
  /** Set for a tool that has a queue. No other call waits for a person or a snapshot because this one does. */
  permit: Permit | undefined;
  /** Set once the audit log has the call's beginning. */
  started: Trace | undefined;
  readonly reader = unaskedReader;
  private hasBegun = false;
  /** How a question of the call ended without a yes, where the error's code does not tell. */
  unanswered: { declinedBy?: string; withdrawn?: true } | undefined;
  private visitJournal: Journal | undefined;
  private approvedWrites: ApprovedWrites | undefined;
  /** The questions of running processes that the caller is told of, one after the other. */
  private readonly attended = new Set<string>();
  private attending = Promise.resolve();

  constructor(
    private readonly host: HostParts,
    private readonly lease: Lease,
    private readonly call: ServedCall,
  ) {}

  get queue() {
    return this.host.queue;
  }

  policy() {
    const { state, pause } = this.host;
    const { workspace, context, granted } = this.lease;
    const pairing = this.lease.currentPairing();
    pause.refuseIfOn();
    state.config.requireReadable(); // Settings that cannot be read may have been limits.
    if (!shares(pairing, workspace.path))
      throw new ToolHostError("WorkspaceNotFound", `The owner no longer shares ${workspace.id}.`);
    return { ...state.policyContext(pairing, context), granted };
  }

  ask(question: Question, signal: AbortSignal): Promise<string> {
    const { lease, call } = this;
    const put = async (wanted: AbortSignal) => {
      const room = lease.quota.questions.part(call.weight + 2 * question.summary.length);
      try {
        if (this.started) await this.recordWaiting(this.started, true);
        const asking = lease.ask(question, wanted, (waiting) => this.announce(waiting));
        const { by } = await asking.finally(() => call.relay(undefined));
        await lease.requirePresence(wanted);
        if (this.started) await this.recordWaiting(this.started);
        return by;
      } finally {
        room.release();
      }
    };
    return this.aside(call.awaitApproval(signal, put).catch(this.noteUnanswered));
  }

  async admit(effect: Effect, signal: AbortSignal): Promise<string | undefined> {
    const { host, lease, call } = this;
    const approvals = host.state.approvalsOf(effect);
    if (!approvals) throw new ToolHostError("PolicyDenied", `Nobody here can approve ${effect.kind}.`);
    return call
      .awaitApproval(signal, async (wanted) => {
        const by = await approvals.ask(effect, lease, wanted, call.progress);
        await lease.requirePresence(wanted);
        return by;
      })
      .catch(this.noteUnanswered);
  }

  private async recordStart(trace: Trace): Promise<void> {
    try {
      await this.lease.quota.audit.append({ event: "started", ...this.describe(trace) });
    } catch (error) {
      throw unrecordable(messageOf(error));
    }
    this.started = trace;
  }

  beforeSending(trace: Trace): Promise<void> {
    return this.recordStart(trace);
  }

  /** A call that has begun and then has a question is not running meanwhile. */
  private async recordWaiting(trace: Trace, waiting?: true): Promise<void> {
    await this.lease.quota.audit.tryAppend({ event: "started", ...this.describe(trace), waiting });
  }

  async beforeChange(trace: Trace): Promise<void> {
    await this.recordStart(trace);
    const ready = await this.aside(this.host.visits.beforeChange(this.lease, this.call, trace.effects));
    [this.note, this.visitJournal] = [ready.note, ready.journal];
    this.hasBegun = true;
    await this.host.excess.catchUp();
  }

  async canKeep(reals: readonly string[], signal: AbortSignal): Promise<boolean> {
    const { config, snapshotsFolder } = this.host.state;
    const setting = config.get("snapshots");
    // Where a snapshot is required, a call whose snapshot fails does not run.
    const isFailing =
      setting === "optional" && this.host.visits.failureAt(this.lease.workspace.path) !== undefined;
    const isOn = this.hasBegun ? this.visitJournal !== undefined : setting !== "off" && !isFailing;
    return isOn && canKeep(snapshotsFolder, reals, signal);
  }

  async afterApproval(effects: Iterable<Effect>, policy: PolicyContext): Promise<void> {
    if (policy.sandbox)
      this.approvedWrites ??= (await loadMakeWay()).makeWayFor(effects, policy, this.host.state.jobs);
  }

  recorder(recording: Recording) {
    const recorder = new JournalRecorder(recording, () => this.visitJournal);
    return this.approvedWrites?.around(recorder) ?? recorder;
  }

  record(event: RecordedEvent): void {
    this.lease.quota.audit.appendOrCount(this.lease.attributed(event));
  }

  sitesOf(tool: string, command: string | undefined): SiteAuthorizer {
    const asker = command === undefined ? undefined : { tool, command: maskSecrets(command) };
    // Once the call is over it tells nobody, and a later one that waits for the process attends in its place.
    return leaseSites(this.host, this.lease, asker, (waiting) => void this.attend(waiting));
  }

  ownSitesOf(tool: string): SiteAuthorizer {
    return leaseSites(this.host, this.lease, { tool }, (waiting) => void this.attend(waiting));
  }

  attend(question: Waiting): Promise<void> {
    const { attended, call } = this;
    if (attended.has(question.id) || call.isOver) return this.attending;
    const mayRelay = attended.add(question.id).size <= MAX_RELAYED;
    const { queue } = this.host;
    const tell = async () => {
      if (call.isOver || !queue.has(question.id) || !this.announce(question, mayRelay)) return;
      await unlessAborted(queue.ending(question.id), call.wanted).finally(() => call.relay(undefined));
    };
    return (this.attending = this.attending.then(tell).catch(() => undefined));
  }

  describe(trace: Trace) {
    const { pairing, workspace } = this.lease;
    return {
      agent: pairing.agent.name,
      workspace: workspace.id,
      callId: this.call.id,
      ...describeTrace(trace),
    };
  }

  private readonly noteUnanswered = (error: unknown): never => {
    if (hasCode(error, "ApprovalDeclined"))
      this.unanswered = { declinedBy: error.detail?.by as string | undefined };
    // Nobody could have answered a question whose time ran out while its agent was away.
    else if (hasCode(error, "ApprovalExpired"))
      this.unanswered = { withdrawn: this.lease.isAway || undefined };
    else if (!hasCode(error, "LimitExceeded", "PolicyDenied")) this.unanswered = { withdrawn: true };
    throw error;
  };

  private aside<T>(waiting: Promise<T>): Promise<T> {
    return this.permit?.aside(waiting) ?? waiting;
  }

  /** Tells the caller who must answer and how. True if the agent is given a say, as only the owner can have it. */
  private announce(waiting: Waiting, mayRelay = true): boolean {
    const { from: _, cautions: __, choices: ___, ...request } = waiting;
    const { queue } = this.host;
    const agentAnswers = () => this.lease.currentPairing().approver === "agent";
    if (!mayRelay || !agentAnswers()) {
      this.call.progress(queue.noticeOf(request));
      return false;
    }
    this.call.progress({
      kind: "approval",
      message: `Waiting for the person who drives the agent to approve: ${request.summary}`,
      detail: { approver: "agent" },
    });
    this.call.relay({
      request,
      answer: (approved) => agentAnswers() && queue.answer(request.id, { approved, by: AGENT_PERSON }),
    });
    return true;
  }
}
