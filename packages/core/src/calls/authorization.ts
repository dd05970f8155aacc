import { join } from "node:path";
import { orUndefined, throwIfAborted, ToolHostError, visible } from "@tool-host/protocol";
import { MAX_REASONS, type Question, questionOf } from "../approvals/question.ts";
import type { Undoability } from "../cards/card.ts";
import { identityOf } from "../fact.ts";
import { type Located, locateEntry, realPath } from "../paths/locate.ts";
import { look } from "../paths/look.ts";
import type { Confinement } from "../policy/confinement.ts";
import { kindOf, lossEffect } from "../policy/core-effects.ts";
import { decide, describeFinding, type PolicyFinding, type PolicySubject } from "../policy/decide.ts";
import {
  type Effect,
  isCommandEffect,
  isPathEffect,
  type PathEffect,
  type PolicyContext,
} from "../policy/effect.ts";
import type { Decision } from "../policy/rules.ts";
import { namesToJudge, TreeEffects } from "../policy/siblings.ts";
import type { PermitOptions, Plan, StandingApproval, Tool } from "../tool.ts";
import { type Call, subjectOf, type Trace } from "./call.ts";
import { normalizeInput, parseInput } from "./input.ts";
import { Forecaster, type Sight } from "./rehearsal.ts";

/** A denial repeats what was asked, and need not repeat all of it. */
const MAX_REPEATED_CHARACTERS = 500;
/** Effects are judged this many at a time, so that those of a large tree never all exist at once. */
const BATCH = 1000;

/** At least one, since a call that touches nothing is judged too. */
function* batchesOf(effects: Iterable<Effect>): Generator<Effect[]> {
  let batch: Effect[] = [];
  for (const effect of effects) {
    if (batch.length === BATCH) {
      yield batch;
      batch = [];
    }
    batch.push(effect);
  }
  yield batch;
}

const wasFound = ({ effect }: PolicyFinding) => effect && isPathEffect(effect) && effect.path.found;

/** Equal for two findings that one approval covers. */
function keyOf({ effect, reason }: PolicyFinding): string {
  if (!effect || !isPathEffect(effect)) return JSON.stringify([effect, identityOf(reason)]);
  const { shown, spelled, real } = effect.path;
  return JSON.stringify([effect.kind, shown, real === spelled || real, identityOf(reason)]);
}

/** Whether `work` outlasts this turn of the event loop. */
async function hadToWait(work: Promise<void> | undefined): Promise<boolean> {
  let hasTurned = false;
  const turn = setImmediate(() => (hasTurned = true));
  await work?.finally(() => clearImmediate(turn));
  return hasTurned;
}

/** The findings that someone has said yes to. */
class Approvals {
  private readonly keys = new Set<string>();
  /** Reasons that were approved for a folder, and so for listing or searching what is in it. */
  private readonly reasons = new Set<string>();

  constructor(private readonly earlier?: Pick<StandingApproval, "covers">) {}

  add(findings: readonly PolicyFinding[]): this {
    for (const finding of findings) {
      this.keys.add(keyOf(finding));
      this.reasons.add(identityOf(finding.reason));
    }
    return this;
  }

  isOpen(finding: PolicyFinding): boolean {
    return finding.decision === "needs-approval" && !this.keys.has(keyOf(finding));
  }

  /** Approving a folder covers its entries, but not those that need a question of their own. */
  covers(finding: PolicyFinding): boolean {
    if (finding.decision === "deny") return false;
    const isLifted =
      !this.isOpen(finding) || (!finding.personal && this.reasons.has(identityOf(finding.reason)));
    return isLifted || (this.earlier?.covers(finding) ?? false);
  }
}

/** The decisions and approvals of one call. An approval lives here, so it ends with the call. */
export class CallAuthorization {
  readonly trace: Trace;
  private readonly subject: PolicySubject;
  private approvals = new Approvals();
  private policy: PolicyContext | undefined;
  private forecaster: Forecaster | undefined;
  /** The plan, until it has been permitted. */
  private pending: Plan | undefined;
  private inherited: StandingApproval | undefined;

  constructor(private readonly call: Call) {
    this.subject = subjectOf(call.tool);
    this.trace = { tool: this.subject.name, effects: [] };
  }

  /** Planning may walk folders or read a pipe, which a tool that is denied outright must not get to do. */
  refuseDeniedTool(): void {
    if (this.call.pipe) this.judge([]);
  }

  /** Resolves once the plan may run, to what the owner's card has said of undoing it. */
  async permitPlan(plan: Plan): Promise<Undoability | undefined> {
    this.forecaster = new Forecaster(this.call, (this.pending = plan));
    if (plan.approval) this.approvals = new Approvals((this.inherited = plan.approval));
    await this.permit(plan.effects, plan.summary, { card: plan.card });
    this.pending = undefined;
    return this.trace.approvedBy === "owner" ? this.forecaster.told.undo : undefined;
  }

  async permit(effects: Iterable<Effect>, summary: string, options: PermitOptions = {}): Promise<void> {
    const { authorizer, tool, input, lease } = this.call;
    const { as: name = this.subject.name, signal = this.call.signal } = options;
    const covered = options.announced === true && this.trace.approvedBy !== undefined;
    this.trace.effects.push(effects);
    const card = options.card ? { ...options.card } : this.trace.card;
    if (options.as === undefined) this.trace.card = card;
    const [first = []] = batchesOf(effects);
    const onlyReads = tool.readOnly || tool.onlyReads?.(normalizeInput(tool, input)) === true;
    let recorded = !authorizer.beforeChange;
    // Policy may change during any wait, so the last step before running is always a fresh decision.
    for (;;) {
      throwIfAborted(signal);
      const { open, policy } = this.judge(effects, { ...this.subject, name });
      if (this.inherited && open[0])
        throw needsApproval(
          ["This needs an approval of its own", "Do it by itself, to have the owner asked."],
          open[0],
          this.subject,
          policy,
        );
      const apart = open.find((finding) => finding.apart)?.effect;
      if (apart) {
        this.trace.decision = "needs-approval";
        this.trace.approvedBy = await authorizer.admit(apart, signal);
        continue;
      }
      if (open.length > 0 && !covered) {
        const forecast = await this.pending?.rehearse?.({ ...this.callersSight(), signal });
        this.trace.decision = "needs-approval";
        const preview = tool.preview?.bind(tool);
        const question = questionOf({
          subject: this.subject,
          summary: forecast?.summary?.() ?? summary,
          card,
          arguments: normalizeInput(tool, input),
          preview: preview && (() => preview(lease, parseInput(tool, input))),
          effects: this.trace.effects,
          open,
          policy,
        });
        this.trace.approvedBy = await this.ask(question, open, signal);
        this.approvals.add(open);
        await authorizer.afterApproval?.(effects, policy);
        continue;
      }
      // The owner was told that nothing would happen, so nothing does, whatever the disk holds by now: no visit begins.
      const failure = this.forecaster?.told.failure;
      if (failure) throw failure.error;
      this.trace.decision ??= "allow";
      const starts = (effect: Effect) =>
        kindOf(effect, policy)?.classify(effect, policy).program === "starts";
      const changes = !recorded && (!onlyReads || first.some(starts));
      if (recorded || !(changes || this.call.pipe)) return;
      const recording = changes
        ? authorizer.beforeChange?.(this.trace)
        : authorizer.beforeSending?.(this.trace);
      if (!(await hadToWait(recording))) return throwIfAborted(signal);
      recorded = true;
    }
  }

  confinement(): Confinement | undefined {
    if (!this.policy?.sandbox?.works) return undefined;
    return this.confinementOf(
      this.trace.effects.flatMap((effects) => [...effects]).find(isCommandEffect)?.line,
    );
  }

  confinementOf(command: string | undefined): Confinement {
    const { authorizer } = this.call;
    return {
      policy: this.policy ?? authorizer.policy(),
      record: (event) => authorizer.record?.(event),
      sites: authorizer.sitesOf?.(this.subject.name, command),
    };
  }

  requireWrite({ real, shown }: Located): void {
    for (const effects of this.trace.effects)
      for (const each of effects)
        if (isPathEffect(each) && each.kind === "write" && each.path.real === real) return;
    throw new ToolHostError(
      "Internal",
      `${this.subject.name} did not list the write of ${shown} among its effects.`,
    );
  }

  recheck(effects: Iterable<Effect>): void {
    const { open, policy } = this.judge(effects);
    if (open[0])
      throw needsApproval(
        ["Policy has changed, and this now needs approval", "Call again to ask for it."],
        open[0],
        this.subject,
        policy,
      );
  }

  standing(): StandingApproval {
    return { by: this.trace.approvedBy, covers: (finding) => this.approvals.covers(finding) };
  }

  mayUse(effect: PathEffect): boolean {
    const { subject, policy, approvals } = this;
    return (
      policy !== undefined &&
      decide(subject, [effect], policy).findings.every((each) => approvals.covers(each))
    );
  }

  mayRead(real: string, approvals = this.approvals): boolean {
    return this.onReading(real)?.every((finding) => approvals.covers(finding)) ?? false;
  }

  refusedIn(kind: PathEffect["kind"], real: string, names: readonly string[]): string[] {
    const { policy } = this;
    if (!policy) return [...names];
    const mayUse = (entry: string) => this.mayUse({ kind, path: locateEntry(policy.root, entry) });
    const siblings = { kind, folder: locateEntry(policy.root, real), names };
    return namesToJudge(siblings, policy, (path) => mayUse(path.real)).filter(
      (name) => !mayUse(join(real, name)),
    );
  }

  mayReadUnasked(path: Located, reader: Tool): boolean {
    const { policy } = this;
    return (
      policy !== undefined && decide(subjectOf(reader), [{ kind: "read", path }], policy).decision === "allow"
    );
  }

  isDenied(real: string): boolean {
    return this.onReading(real)?.some(({ decision }) => decision === "deny") ?? true;
  }

  private ask(question: Question, open: PolicyFinding[], signal: AbortSignal): Promise<string> {
    const [{ forecaster, pending }, over] = [this, new AbortController()];
    // Of the questions in the middle of a call, only that about a loss has the plan's card.
    const isAboutPlan = pending !== undefined || open.some(({ effect }) => effect && lossEffect.is(effect));
    const informed =
      isAboutPlan && forecaster?.inform(question, () => this.ownersSight(open), over.signal, !pending);
    return this.call.authorizer.ask(informed || question, signal).finally(() => over.abort());
  }

  private callersSight(): Sight {
    const { authorizer, lease } = this.call;
    const isOpen = (path: Located) =>
      authorizer.reader !== undefined && this.mayReadUnasked(path, authorizer.reader);
    const mayRead = (real: string) => isOpen(locateEntry(lease.root, real));
    return {
      isOwners: false,
      mayRead,
      mayReadUnasked: (path, reader) => this.mayReadUnasked(path, reader),
      // As in a listing, a link is also judged by where it leads.
      sees: (path) =>
        isOpen(path) &&
        (!look(path.real)?.isSymbolicLink() || orUndefined(() => mayRead(realPath(path.real))) === true),
    };
  }

  /** It sees all, and reads what the call could after a yes, so that its error is the one that the run would give. */
  private ownersSight(open: PolicyFinding[]): Sight {
    const approvals = new Approvals(this.approvals).add(open);
    return {
      ...this.callersSight(),
      isOwners: true,
      sees: () => true,
      mayRead: (real) => this.mayRead(real, approvals),
    };
  }

  private onReading(real: string): PolicyFinding[] | undefined {
    const { subject, policy } = this;
    if (!policy) return undefined;
    return decide(subject, [{ kind: "read", path: locateEntry(policy.root, real) }], policy).findings;
  }

  private noteReason(decision: Decision, findings: PolicyFinding[]): void {
    const found = findings.find((each) =>
      decision === "deny"
        ? each.decision === "deny"
        : each.decision === "allow" && each.reason.code === "rule",
    );
    if (found) this.trace.reason = { code: found.reason.code, fields: found.reason.fields };
  }

  /** What has yet to be approved. Throws if anything is denied. */
  private judge(effects: Iterable<Effect>, subject = this.subject) {
    try {
      const policy = (this.policy = this.call.authorizer.policy());
      const open: PolicyFinding[] = [];
      const isAllowed = (effect: Effect) => {
        const { decision, findings } = decide(subject, [effect], policy);
        if (decision === "allow") this.noteReason(decision, findings);
        return decision === "allow";
      };
      const unsure = effects instanceof TreeEffects ? effects.toJudge(policy, isAllowed) : effects;
      for (const batch of batchesOf(unsure)) {
        const { decision, findings } = decide(subject, batch, policy);
        this.noteReason(decision, findings);
        if (decision === "deny") throw denial(findings, subject, policy);
        for (const finding of findings.filter((each) => this.approvals.isOpen(each))) {
          if (this.inherited?.covers(finding)) this.trace.approvedBy = this.inherited.by;
          else open.push(finding);
        }
      }
      return { open, policy };
    } catch (error) {
      this.trace.decision = "deny";
      throw error;
    }
  }
}

function needsApproval(
  [lead, next]: [string, string],
  finding: PolicyFinding,
  subject: PolicySubject,
  policy: PolicyContext,
) {
  const what = visible(`${describeFinding(finding, subject, policy).en}: ${finding.reason.en}`);
  return new ToolHostError("PolicyDenied", `${lead} (${what}). ${next}`);
}

/** Why an effect is denied, for the caller. It names nothing that the caller did not: no link's target, no folder's entry. */
function describeDenial(finding: PolicyFinding, subject: PolicySubject, policy: PolicyContext) {
  const { effect, reason, personal } = finding;
  if (effect && wasFound(finding)) {
    const text = `${effect.kind} something inside the folder`;
    return personal ? { text: `${text}: ${reason.en}`, code: reason.code } : { text };
  }
  const what =
    effect && isPathEffect(effect)
      ? `${effect.kind} ${effect.path.shown}`
      : describeFinding(finding, subject, policy).en;
  const cut = what.length > MAX_REPEATED_CHARACTERS ? `${what.slice(0, MAX_REPEATED_CHARACTERS)}...` : what;
  return { text: visible(`${cut}: ${reason.en}`), code: reason.code };
}

function denial(findings: PolicyFinding[], subject: PolicySubject, policy: PolicyContext): ToolHostError {
  const denied = findings.filter(({ decision }) => decision === "deny");
  // When a folder itself is denied, the answer is the same whatever is in it.
  const named = denied.filter((finding) => !wasFound(finding));
  const told = (named.length > 0 ? named : denied).map((finding) => describeDenial(finding, subject, policy));
  const texts = [...new Set(told.map(({ text }) => text))];
  const more = texts.length > MAX_REASONS ? [`and ${texts.length - MAX_REASONS} more`] : [];
  return new ToolHostError(
    "PolicyDenied",
    `Policy denies this (${[...texts.slice(0, MAX_REASONS), ...more].join("; ")}). Only the machine's owner can change that.`,
    { reasons: [...new Set(told.flatMap(({ code }) => code ?? []))] },
  );
}
