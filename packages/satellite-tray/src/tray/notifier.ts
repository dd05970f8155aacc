import type { TrayStatus } from "../controls.ts";
import type { TrayBackend } from "./backend.ts";
import { oneLine, WORDS } from "./words.ts";

/** Each `tool-host call` connects and leaves. After a stay shorter than this, an agent has as long to come back unannounced. */
export const SHORT_STAY_MS = 30_000;

/** The least time between two notices of approvals. */
export const APPROVAL_GAP_MS = 5000;

/** A problem that goes and comes back within this time is not announced again. */
export const PROBLEM_GAP_MS = 60 * 60_000;

/** Decides which changes deserve a notification. */
export class Notifier {
  /** The agents that were announced as here. */
  private readonly stays = new Map<string, { since: number; leaving?: NodeJS.Timeout }>();
  private announced = new Set<string>();
  /** By id, when each grave problem was last seen. */
  private readonly problemsSeen = new Map<string, number>();
  private present: string[] = [];
  private gap: NodeJS.Timeout | undefined;
  private words = WORDS.en;
  private approvals: TrayStatus["approvals"] = [];

  constructor(private readonly backend: Pick<TrayBackend, "notify" | "withdraw">) {}

  see(status: TrayStatus): void {
    const { language, visitors, approvals } = status;
    this.words = WORDS[language];
    this.approvals = approvals;
    this.announceVisits(visitors);
    this.announceApprovals();
    this.announceProblems(status);
  }

  close(): void {
    clearTimeout(this.gap);
    for (const { leaving } of this.stays.values()) clearTimeout(leaving);
  }

  private announceVisits(visitors: TrayStatus["visitors"]): void {
    for (const { agent, workspace } of visitors) {
      const stay = this.stays.get(agent);
      if (stay === undefined) {
        const body = this.words.visitor(oneLine(agent), oneLine(workspace));
        this.backend.notify({ topic: "visit", state: "connected", title: this.words.arrived, body });
      }
      clearTimeout(stay?.leaving);
      if (stay === undefined || stay.leaving) this.stays.set(agent, { since: Date.now() });
    }
    for (const [agent, stay] of this.stays) {
      if (stay.leaving || visitors.some((visitor) => visitor.agent === agent)) continue;
      const leave = () => {
        this.stays.delete(agent);
        const body = this.words.gone(oneLine(agent));
        this.backend.notify({ topic: "visit", state: "standby", title: this.words.left, body });
      };
      stay.leaving = setTimeout(leave, Date.now() - stay.since < SHORT_STAY_MS ? SHORT_STAY_MS : 0);
    }
  }

  private announceProblems({ problems = [], language, state }: TrayStatus): void {
    const [grave, now] = [problems.filter((problem) => problem.grave), Date.now()];
    for (const id of this.present) this.problemsSeen.set(id, now);
    if (grave.length === 0 && this.present.length > 0) this.backend.withdraw("problem");
    this.present = grave.map(({ id }) => id);
    const fresh = grave.find(({ id }) => now - (this.problemsSeen.get(id) ?? -Infinity) > PROBLEM_GAP_MS);
    if (!fresh) return;
    const body = `${oneLine(fresh.title[language], 80)}\n${oneLine(fresh.advice[language], 240)}`;
    this.backend.notify({ topic: "problem", state, title: this.words.attention, body });
  }

  private announceApprovals(): void {
    const { approvals, words } = this;
    if (approvals.length === 0 && this.announced.size > 0) {
      this.announced.clear();
      this.backend.withdraw("approval");
    }
    const fresh = approvals.find(({ id }) => !this.announced.has(id));
    if (fresh === undefined || this.gap !== undefined) return;
    this.announced = new Set(approvals.map(({ id }) => id));
    const title = words.waiting(approvals.length);
    const body = [fresh.headline, ...fresh.lines].map((line) => oneLine(line, 160)).join("\n");
    this.backend.notify({ topic: "approval", state: "connected", title, body });
    this.gap = setTimeout(() => {
      this.gap = undefined;
      this.announceApprovals();
    }, APPROVAL_GAP_MS);
  }
}
