import { throwIfAborted, ToolHostError, visible } from "@tool-host/protocol";
import { type Located, locateEntry } from "../paths/locate.ts";
import type { Confinement } from "../policy/confinement.ts";
import { decide, type Finding, type PolicyContext, type Subject } from "../policy/decide.ts";
import { describeEffect, type Effect } from "../policy/effect.ts";
import type { PermitOptions } from "../tool.ts";
import { normalizeInput } from "./input.ts";
import type { Call, Link, Trace } from "./run-call.ts";

const MAX_REASONS = 20;
/** A denial repeats what was asked, and need not repeat all of it. */
const MAX_REPEATED_CHARACTERS = 500;
/** Effects are judged this many at a time, so that those of a large tree never all exist at once. */
const BATCH = 1000;

const READING: Subject = { name: "ReadFile", group: "read", readOnly: true };

const sentence = (finding: Finding) => visible(`${finding.about}: ${finding.because}`);

function capped(reasons: string[]): string[] {
  const more = reasons.length - MAX_REASONS;
  return more > 0 ? [...reasons.slice(0, MAX_REASONS), `and ${more} more`] : reasons;
}

/** A list that will be cut begins with one finding for each cause, and then those about sensitive files. */
function gravestFirst(findings: Finding[]): Finding[] {
  if (findings.length <= MAX_REASONS) return findings;
  const sorted = findings.toSorted((a, b) => Number(b.personal ?? false) - Number(a.personal ?? false));
  const causes = new Set<string>();
  const firsts = sorted.filter(({ because }) => !causes.has(because) && causes.add(because));
  return [...new Set([...firsts, ...sorted])];
}

/** Where the paths in question lead, as they were judged. Looking again later could give another answer. */
function linksAmong(effects: Iterable<Effect>, open: Finding[]): Link[] | undefined {
  const asked = new Set(
    gravestFirst(open)
      .slice(0, MAX_REASONS)
      .map(({ about }) => about),
  );
  const links = new Map<string, Link>();
  for (const effect of effects) {
    if (!("path" in effect)) continue;
    const { shown, spelled, real } = effect.path;
    if (real !== spelled && asked.has(describeEffect(effect))) links.set(spelled, { shown, real });
  }
  return links.size > 0 ? [...links.values()] : undefined;
}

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

const wasFound = (effect: Effect) => "path" in effect && effect.path.found === true;

/** Why an effect is denied, for the caller. It names nothing that the caller did not: no link's target, no folder's entry. */
function discreetly(effect: Effect | undefined, { about, because, personal }: Finding): string {
  if (effect && wasFound(effect)) {
    return `${effect.kind} something inside the folder${personal ? `: ${because}` : ""}`;
  }
  const what = effect && "path" in effect ? `${effect.kind} ${effect.path.shown}` : about;
  return visible(
    `${what.length > MAX_REPEATED_CHARACTERS ? `${what.slice(0, MAX_REPEATED_CHARACTERS)}...` : what}: ${because}`,
  );
}

/** Whether `work` outlasts this turn of the event loop. */
async function hadToWait(work: Promise<void> | undefined): Promise<boolean> {
  let hasTurned = false;
  const turn = setImmediate(() => (hasTurned = true));
  await work?.finally(() => clearImmediate(turn));
  return hasTurned;
}

/** The decisions and approvals of one call. An approval lives here, so it ends with the call. */
export class CallAuthorization {
  readonly trace: Trace;
  private readonly approved = new Set<string>();
  /** Reasons that were approved for a folder, and so for listing or searching what is in it. */
  private readonly approvedReasons = new Set<string>();
  private policy: PolicyContext | undefined;

  constructor(
    private readonly call: Call,
    private readonly subject: Subject,
  ) {
    this.trace = { tool: subject.name, effects: [] };
  }

  /** Planning may walk folders or read a pipe, which a tool that is denied outright must not get to do. */
  refuseDeniedTool(): void {
    if (this.call.pipe) this.questions([], this.subject);
  }

  async permit(effects: Iterable<Effect>, summary: string, options: PermitOptions = {}): Promise<void> {
    const { authorizer, tool, input } = this.call;
    const { as: name = this.subject.name, signal = this.call.signal } = options;
    const covered = options.announced === true && this.trace.approvedBy !== undefined;
    this.trace.effects.push(effects);
    const [first = []] = batchesOf(effects);
    const bundle = first.find((effect) => effect.kind === "plugin")?.bundle;
    const starts = bundle ?? first.some((effect) => effect.kind === "language-server" && effect.starts);
    const terminal = first.find((effect) => effect.kind === "typing")?.terminal;
    const onlyReads = tool.readOnly || first.some((effect) => effect.kind === "job" && !effect.ends);
    let recorded = (onlyReads && !starts) || !authorizer.beforeChange;
    // Policy may change during any wait, so the last step before running is always a fresh decision.
    for (;;) {
      throwIfAborted(signal);
      const open = this.questions(effects, { ...this.subject, name });
      if (bundle && open.some(({ byFingerprint }) => byFingerprint)) {
        this.trace.decision = "needs-approval";
        this.trace.approvedBy = await authorizer.admit(bundle, signal);
        continue;
      }
      if (open.length > 0 && !covered) {
        this.trace.decision = "needs-approval";
        const question = {
          tool: this.subject.name,
          summary: visible(summary),
          reasons: capped(gravestFirst(open).map(sentence)),
          links: linksAmong(effects, open),
          terminal,
        };
        this.trace.approvedBy = await authorizer.ask(
          { ...question, arguments: normalizeInput(tool, input) },
          signal,
        );
        for (const finding of open) this.approve(finding);
        if (this.policy?.sandbox) {
          const { makeWayFor } = await import("../../../system/src/sandbox/make-way.ts");
          await makeWayFor(effects, this.policy, this.call.lease.jobs?.store);
        }
        continue;
      }
      this.trace.decision ??= "allow";
      if (recorded) return;
      if (!(await hadToWait(authorizer.beforeChange?.(this.trace)))) return throwIfAborted(signal);
      recorded = true;
    }
  }

  confinement(): Confinement | undefined {
    const { policy, call } = this;
    if (!policy?.sandbox?.works) return undefined;
    return { policy, record: (deed) => call.authorizer.recordSandbox?.(deed) };
  }

  recheck(effects: Iterable<Effect>): void {
    const [open] = this.questions(effects, this.subject);
    if (open)
      throw new ToolHostError(
        "PolicyDenied",
        `Policy has changed, and this now needs approval (${sentence(open)}). Call again to ask for it.`,
      );
  }

  mayRead(real: string): boolean {
    const findings = this.onReading(real);
    if (!findings) return false;
    return findings.every(
      (finding) =>
        finding.decision !== "deny" &&
        (!this.isOpen(finding) || (!finding.personal && this.approvedReasons.has(finding.because))),
    );
  }

  mayReadUnasked(path: Located): boolean {
    const { policy } = this;
    return policy !== undefined && decide(READING, [{ kind: "read", path }], policy).decision === "allow";
  }

  isDenied(real: string): boolean {
    return this.onReading(real)?.some(({ decision }) => decision === "deny") ?? true;
  }

  private onReading(real: string): Finding[] | undefined {
    const { subject, policy } = this;
    if (!policy) return undefined;
    return decide(subject, [{ kind: "read", path: locateEntry(policy.root, real) }], policy).findings;
  }

  /** What has yet to be approved. Throws if anything is denied. */
  private questions(effects: Iterable<Effect>, subject: Subject): Finding[] {
    try {
      const policy = (this.policy = this.call.authorizer.policy());
      const open: Finding[] = [];
      for (const batch of batchesOf(effects)) {
        const { decision, findings } = decide(subject, batch, policy);
        if (decision === "deny") throw denial(subject, batch, policy);
        for (const finding of findings) if (this.isOpen(finding)) open.push(finding);
      }
      return open;
    } catch (error) {
      this.trace.decision = "deny";
      throw error;
    }
  }

  private isOpen(finding: Finding): boolean {
    return finding.decision === "needs-approval" && !this.approved.has(sentence(finding));
  }

  private approve(finding: Finding): void {
    this.approved.add(sentence(finding));
    this.approvedReasons.add(finding.because);
  }
}

function denial(subject: Subject, effects: Effect[], policy: PolicyContext): ToolHostError {
  const reasonsFor = (some: (Effect | undefined)[]) =>
    some.flatMap((effect) =>
      decide(subject, effect ? [effect] : [], policy)
        .findings.filter(({ decision }) => decision === "deny")
        .map((finding) => discreetly(effect, finding)),
    );
  // When a folder itself is denied, the answer is the same whatever is in it.
  const named = reasonsFor(effects.length > 0 ? effects.filter((effect) => !wasFound(effect)) : [undefined]);
  const reasons = named.length > 0 ? named : reasonsFor(effects);
  const why = capped([...new Set(reasons)]).join("; ");
  return new ToolHostError(
    "PolicyDenied",
    `Policy denies this (${why}). Only the machine's owner can change that.`,
  );
}
