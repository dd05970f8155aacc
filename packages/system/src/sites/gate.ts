import { setTimeout as sleep } from "node:timers/promises";
import {
  type Destination,
  type RecordedEvent,
  type Site,
  siteAt,
  type SiteAuthorizer,
  siteName,
  siteReached,
  siteRefused,
  sitesOmitted,
} from "@tool-host/core";
import type { Config } from "@tool-host/platform";
import { type ApprovalRequest, onAbort, throwIfAborted, toFailure, ToolHostError } from "@tool-host/protocol";

/** Rules change in other processes, expire and are edited by hand. So whatever waits or is open looks again this often. */
export const LOOK_AGAIN_MS = 1_000;
/** For the commands of one lease together. */
export const MAX_OPEN_QUESTIONS = 8;
/** A command is not asked about again after this many noes. A question that it made needless counts as one. */
const MAX_DECLINED = 8;
/** This many of the sites that one command reaches are recorded, and as many of those that it is refused. */
export const MAX_NOTED = 64;
/** How long a command's own server may take to come up before the owner is asked about theirs on that port. */
const GRACE_LOOKS = 2;

/** `via`: the name that led to this address. */
export type Target = Destination & Pick<Site, "via">;

/** Why a command may not connect. Its message follows the site's name, in brackets. */
export class Refusal extends ToolHostError {
  /** It is the end of a question, and neither a rule nor a failure. */
  get isAnswer(): boolean {
    return this.code === "ApprovalDeclined" || this.code === "ApprovalExpired";
  }

  /** As a call's own error. */
  about(destination: Destination): ToolHostError {
    const next = this.code === "PolicyDenied" ? " Only the machine's owner can change that." : "";
    return new ToolHostError(
      this.code,
      `${siteName(destination)} may not be reached (${this.message}).${next}`,
      this.detail?.unasked ? { unasked: true } : undefined,
    );
  }
}

const WHY: Partial<Record<ToolHostError["code"], string>> = {
  ApprovalDeclined: "it was declined, so do not try it another way without asking",
  ApprovalExpired: "nobody answered in time",
  HostPaused: "the machine is paused, so nobody was asked",
  HostOffline: "no host was running, so nobody could be asked",
  LimitExceeded: "too many sites were asked about",
};

function refusalOf(error: unknown): Refusal {
  if (error instanceof Refusal) return error;
  const { code, message, detail } = toFailure(error);
  return new Refusal(code, WHY[code] ?? message, { by: detail?.by });
}

/** What the gates of one lease share. */
export interface GateOptions {
  config: Config;
  openQuestions: Set<object>;
  /** Default: `sandbox`. */
  use?: Site["use"];
}

/** What dialling needs of a gate. */
export type Gate = Pick<SiteGate, "site" | "standing" | "permit">;

/** Which sites one command, or one call that reaches sites itself, may reach. However many connections it makes, each site is one question and one answer. */
export class SiteGate {
  /** The answers that hold until the command ends: who said yes, or the refusal. */
  private readonly answers = new Map<string, string | Refusal>();
  private readonly asking = new Map<string, Promise<"moot" | undefined>>();
  private readonly posted = new Map<string, ApprovalRequest>();
  private readonly judging = new Map<string, ReturnType<SiteAuthorizer["judge"]>>();
  /** Kept apart, so that a flood of refusals hides no site that was reached. */
  private readonly recorded = { reached: new Set<string>(), refused: new Set<string>() };
  private readonly refusals = new Map<string, string>();
  private declined = 0;
  private readonly over = new AbortController();
  /** Aborts when the command has ended. */
  readonly signal = this.over.signal;

  constructor(
    private readonly authorizer: SiteAuthorizer,
    private readonly shared: GateOptions,
  ) {}

  /** For connections that could be any command's: they reach what is allowed already, and raise no question. */
  forStrangers(): SiteGate {
    const { authorizer } = this;
    const record = (event: RecordedEvent) => authorizer.record?.({ ...event, command: undefined });
    return new SiteGate({ judge: (site) => authorizer.judge(site), record }, this.shared);
  }

  questions(): ApprovalRequest[] {
    return [...this.posted.values()];
  }

  /** From now on, what would need a question is refused. */
  stopAsking(): void {
    this.declined = MAX_DECLINED;
  }

  /** Whether some connection waits for a question to end. */
  get isAsking(): boolean {
    return this.asking.size > 0;
  }

  /** Resolves when none does. */
  async answered(): Promise<void> {
    while (this.isAsking) await Promise.allSettled(this.asking.values());
  }

  /** What was refused since this was last called, each with why. */
  takeRefusals(): string[] {
    const told = [...this.refusals].map(([name, why]) => `${name} (${why})`);
    this.refusals.clear();
    return told;
  }

  /** The command has ended, and its questions with it. */
  close(): void {
    for (const name of this.posted.keys())
      this.note(
        name,
        new Refusal("Cancelled", `the ${this.shared.use ? "call" : "command"} ended before anyone answered`),
      );
    this.over.abort();
  }

  site(target: Target): Site {
    const { config, use = "sandbox" } = this.shared;
    return { ...siteAt(target, use, config), via: target.via };
  }

  /** How things stand now, with no question: true if it may connect, and false if someone would have to say so. */
  async standing(target: Target): Promise<boolean | Refusal> {
    try {
      const { decision, reason } = await this.judge(target);
      const detail = { reason: { code: reason.code, fields: reason.fields } };
      if (decision === "deny") return new Refusal("PolicyDenied", `policy denies it: ${reason.en}`, detail);
      const answer = this.answers.get(siteName(target));
      return decision === "allow" || (answer instanceof Refusal ? answer : answer !== undefined);
    } catch (error) {
      return refusalOf(error);
    }
  }

  /**
   * Resolves to true when the command may connect, asking if need be, and otherwise rejects with a `Refusal`. Resolves
   * to false if `isMoot` came true first.
   */
  async permit(target: Target, isMoot?: () => Promise<boolean>): Promise<boolean> {
    const name = siteName(target);
    try {
      // Policy may change during any wait, so the last step is always a fresh decision.
      for (;;) {
        const standing = await this.standing(target);
        if (standing instanceof Refusal) throw standing;
        if (standing) break;
        if (!this.asking.has(name))
          this.asking.set(
            name,
            this.ask(target, isMoot).finally(() => this.asking.delete(name)),
          );
        if ((await this.asking.get(name)) === "moot") return false;
      }
    } catch (error) {
      throw this.note(name, refusalOf(error));
    }
    this.refusals.delete(name);
    this.record("reached", name, siteReached.of({ site: name, use: this.shared.use }));
    return true;
  }

  /** For the command's result and the audit log. */
  note(name: string, refusal: Refusal): Refusal {
    if (this.signal.aborted) return refusal;
    if (this.refusals.size < MAX_NOTED) this.refusals.set(name, refusal.message);
    const { code, detail: { unasked: _, ...detail } = {} } = refusal;
    this.record(
      "refused",
      `${name} ${code}`,
      siteRefused.of({ site: name, code, use: this.shared.use, ...detail }),
    );
    return refusal;
  }

  private record(kind: "reached" | "refused", key: string, event: RecordedEvent): void {
    const recorded = this.recorded[kind];
    if (recorded.has(key) || recorded.size > MAX_NOTED) return;
    const isOneTooMany = recorded.add(key).size > MAX_NOTED;
    const omitted = sitesOmitted.of({ wereReached: kind === "reached", use: this.shared.use });
    this.authorizer.record?.(isOneTooMany ? omitted : event);
  }

  /** Connections that come together share one decision. */
  private judge(target: Target) {
    const key = `${target.host}:${target.port}`;
    const verdict =
      this.judging.get(key) ??
      this.authorizer.judge(this.site(target)).finally(() => this.judging.delete(key));
    this.judging.set(key, verdict);
    return verdict;
  }

  /** Resolves when there is a reason to judge again. The question is the command's, so a client may give up and retry. */
  private async ask(target: Target, isMoot?: () => Promise<boolean>): Promise<"moot" | undefined> {
    if (await isMoot?.()) return "moot";
    const { authorizer, answers, posted } = this;
    const [name, { openQuestions }] = [siteName(target), this.shared];
    if (!authorizer.ask) throw new Refusal("PolicyDenied", "the owner has not allowed it", { unasked: true });
    if (openQuestions.size >= MAX_OPEN_QUESTIONS || this.declined >= MAX_DECLINED)
      throw new ToolHostError("LimitExceeded", "Too many questions.");

    const needless = new AbortController();
    const forget = onAbort(this.over.signal, () => needless.abort());
    const look = async (times: number) => {
      for (let done = 0; done < times; done++) {
        await sleep(LOOK_AGAIN_MS, undefined, { signal: needless.signal });
        if ((await this.standing(target)) !== false) needless.abort();
        else if (await isMoot?.()) {
          if (posted.has(name)) this.declined++;
          needless.abort();
        }
      }
    };
    openQuestions.add(needless);
    try {
      if (isMoot) await look(GRACE_LOOKS);
      throwIfAborted(needless.signal);
      look(Infinity).catch(() => undefined);
      const onPosted = (waiting: ApprovalRequest) => void posted.set(name, waiting);
      const by = await authorizer.ask(this.site(target), needless.signal, onPosted);
      // A person's yes is always recorded, and takes the place of the plain entry.
      if (this.recorded.reached.size < MAX_NOTED) this.recorded.reached.add(name);
      authorizer.record?.(siteReached.of({ site: name, by, use: this.shared.use }));
      // After a lasting answer the site is open only for as long as that lasts.
      if ((await this.standing(target)) === false) answers.set(name, by);
    } catch (error) {
      const refusal = refusalOf(error);
      if (refusal.isAnswer) {
        answers.set(name, refusal);
        this.declined++;
      }
      if (!needless.signal.aborted || this.over.signal.aborted) throw refusal;
    } finally {
      needless.abort();
      forget();
      openQuestions.delete(needless);
      posted.delete(name);
    }
    return undefined;
  }
}
