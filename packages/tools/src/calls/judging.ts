import { throwIfAborted, ToolHostError, visible } from "@tool-host/protocol";
import { type Located, locateEntry } from "../paths/locate.ts";
import { decide, type Finding, type Situation, type Subject } from "../policy/decide.ts";
import { describeTouch, type Touch } from "../policy/touch.ts";
import type { Confinement } from "../sandbox/confinement.ts";
import type { PermitOptions } from "../tool.ts";
import { normalizeInput } from "./input.ts";
import type { Call, Link, Trace } from "./run-call.ts";

const MAX_REASONS = 20;
/** A denial repeats what was asked, and need not repeat all of it. */
const MAX_REPEATED_CHARACTERS = 500;
/** Touches are judged this many at a time, so that those of a large tree never all exist at once. */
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
function linksAmong(touches: Iterable<Touch>, open: Finding[]): Link[] | undefined {
  const asked = new Set(
    gravestFirst(open)
      .slice(0, MAX_REASONS)
      .map(({ about }) => about),
  );
  const links = new Map<string, Link>();
  for (const touch of touches) {
    if (!("path" in touch)) continue;
    const { shown, spelled, real } = touch.path;
    if (real !== spelled && asked.has(describeTouch(touch))) links.set(spelled, { shown, real });
  }
  return links.size > 0 ? [...links.values()] : undefined;
}

/** At least one, since a call that touches nothing is judged too. */
function* batchesOf(touches: Iterable<Touch>): Generator<Touch[]> {
  let batch: Touch[] = [];
  for (const touch of touches) {
    if (batch.length === BATCH) {
      yield batch;
      batch = [];
    }
    batch.push(touch);
  }
  yield batch;
}

const wasFound = (touch: Touch) => "path" in touch && touch.path.found === true;

/** Why a touch is denied, for the caller. It names nothing that the caller did not: no link's target, no folder's entry. */
function discreetly(touch: Touch | undefined, { about, because, personal }: Finding): string {
  if (touch && wasFound(touch)) {
    return `${touch.kind} something inside the folder${personal ? `: ${because}` : ""}`;
  }
  const what = touch && "path" in touch ? `${touch.kind} ${touch.path.shown}` : about;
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
export class Judging {
  readonly trace: Trace;
  private readonly approved = new Set<string>();
  /** Reasons that were approved for a folder, and so for listing or searching what is in it. */
  private readonly approvedReasons = new Set<string>();
  private situation: Situation | undefined;

  constructor(
    private readonly call: Call,
    private readonly subject: Subject,
  ) {
    this.trace = { tool: subject.name, touches: [] };
  }

  /** Planning may walk folders or read a pipe, which a tool that is denied outright must not get to do. */
  refuseDeniedTool(): void {
    if (this.call.pipe) this.questions([], this.subject);
  }

  async permit(touches: Iterable<Touch>, summary: string, options: PermitOptions = {}): Promise<void> {
    const { gate, tool, input } = this.call;
    const { as: name = this.subject.name, signal = this.call.signal } = options;
    const covered = options.announced === true && this.trace.approvedBy !== undefined;
    this.trace.touches.push(touches);
    const [first = []] = batchesOf(touches);
    const bundle = first.find((touch) => touch.kind === "plugin")?.bundle;
    const starts = bundle ?? first.some((touch) => touch.kind === "language-server" && touch.starts);
    const terminal = first.find((touch) => touch.kind === "typing")?.terminal;
    const onlyReads = tool.readOnly || first.some((touch) => touch.kind === "job" && !touch.ends);
    let recorded = (onlyReads && !starts) || !gate.beforeChange;
    // Policy may change during any wait, so the last step before running is always a fresh decision.
    for (;;) {
      throwIfAborted(signal);
      const open = this.questions(touches, { ...this.subject, name });
      if (bundle && open.some(({ byFingerprint }) => byFingerprint)) {
        this.trace.decision = "needs-approval";
        this.trace.approvedBy = await gate.admit(bundle, signal);
        continue;
      }
      if (open.length > 0 && !covered) {
        this.trace.decision = "needs-approval";
        const question = {
          tool: this.subject.name,
          summary: visible(summary),
          reasons: capped(gravestFirst(open).map(sentence)),
          links: linksAmong(touches, open),
          terminal,
        };
        this.trace.approvedBy = await gate.ask(
          { ...question, arguments: normalizeInput(tool, input) },
          signal,
        );
        for (const finding of open) this.approve(finding);
        if (this.situation?.sandbox) {
          const { makeWayFor } = await import("../sandbox/make-way.ts");
          await makeWayFor(touches, this.situation, this.call.scope.jobs?.store);
        }
        continue;
      }
      this.trace.decision ??= "allow";
      if (recorded) return;
      if (!(await hadToWait(gate.beforeChange?.(this.trace)))) return throwIfAborted(signal);
      recorded = true;
    }
  }

  confinement(): Confinement | undefined {
    const { situation, call } = this;
    if (!situation?.sandbox?.works) return undefined;
    return { situation, record: (deed) => call.gate.recordSandbox?.(deed) };
  }

  recheck(touches: Iterable<Touch>): void {
    const [open] = this.questions(touches, this.subject);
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
    const { situation } = this;
    return (
      situation !== undefined && decide(READING, [{ kind: "read", path }], situation).decision === "allow"
    );
  }

  isDenied(real: string): boolean {
    return this.onReading(real)?.some(({ decision }) => decision === "deny") ?? true;
  }

  private onReading(real: string): Finding[] | undefined {
    const { subject, situation } = this;
    if (!situation) return undefined;
    return decide(subject, [{ kind: "read", path: locateEntry(situation.root, real) }], situation).findings;
  }

  /** What has yet to be approved. Throws if anything is denied. */
  private questions(touches: Iterable<Touch>, subject: Subject): Finding[] {
    try {
      const situation = (this.situation = this.call.gate.situation());
      const open: Finding[] = [];
      for (const batch of batchesOf(touches)) {
        const { decision, findings } = decide(subject, batch, situation);
        if (decision === "deny") throw denial(subject, batch, situation);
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

function denial(subject: Subject, touches: Touch[], situation: Situation): ToolHostError {
  const reasonsFor = (some: (Touch | undefined)[]) =>
    some.flatMap((touch) =>
      decide(subject, touch ? [touch] : [], situation)
        .findings.filter(({ decision }) => decision === "deny")
        .map((finding) => discreetly(touch, finding)),
    );
  // When a folder itself is denied, the answer is the same whatever is in it.
  const named = reasonsFor(touches.length > 0 ? touches.filter((touch) => !wasFound(touch)) : [undefined]);
  const reasons = named.length > 0 ? named : reasonsFor(touches);
  const why = capped([...new Set(reasons)]).join("; ");
  return new ToolHostError(
    "PolicyDenied",
    `Policy denies this (${why}). Only the machine's owner can change that.`,
  );
}
