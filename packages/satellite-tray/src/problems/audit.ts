import { explain, sentences } from "@tool-host/core";
import { beginNewLog, type HostState, tamperMark, verifyAudit, whyUnwritable } from "@tool-host/host";
import { isDamaged } from "@tool-host/platform";
import type { FoundProblem } from "./problem.ts";

// To verify the log is to read all of it, so that waits for a reason: a sign that something else has touched it, or a
// day gone by. The first time is well after the start, when the computer has other things to do.
const FIRST_AFTER_MS = 5 * 60_000;
const SOONEST_MS = 5_000;
const EVERY_MS = 24 * 60 * 60_000;

const NOTHING_UNRECORDED = {
  en: "Nothing may happen unrecorded, so everything that an assistant asks for is refused.",
  zh: "任何操作都必须留下记录，因此助手的所有请求都会被拒绝。",
};

/** Whether history can be added to, and can be believed. */
export class AuditProblems {
  private damage: string | undefined;
  private dueAt = Date.now() + FIRST_AFTER_MS;
  private verifiedMark: string | undefined;
  private verifying: Promise<void> | undefined;

  constructor(private readonly state: HostState) {}

  list(): FoundProblem[] {
    const error = whyUnwritable(this.state.audit);
    if (!error) this.verifyIfDue();
    if (error && !isDamaged(error)) {
      const title = { en: "History cannot be recorded", zh: "无法写入记录" };
      return [
        { id: "audit-unwritable", title, advice: sentences(NOTHING_UNRECORDED, explain(error)), grave: true },
      ];
    }
    const report = error?.message ?? this.damage;
    return report === undefined ? [] : [this.damaged(report, error !== undefined)];
  }

  private damaged(report: string, stopsWork: boolean): FoundProblem {
    const doubt = {
      en: "Something other than tool-host has changed it, so it may not show all that happened. If you do not know why, ask someone you trust to look before you begin a new one.",
      zh: "它被 tool-host 以外的东西改动过，因此可能没有如实反映发生过的事。如果你不知道原因，请先让信得过的人看一看，再开始新的记录。",
    };
    const warning = {
      en: "The History screen starts empty. The old history is kept in a folder beside the new one.",
      zh: "“记录”页面将从空白开始。旧的记录会保留在新记录旁边的一个文件夹里。",
    };
    return {
      id: "audit-damaged",
      title: { en: "History is damaged", zh: "记录已损坏" },
      subject: this.state.audit.path,
      advice: sentences(stopsWork && NOTHING_UNRECORDED, doubt),
      grave: true,
      report,
      cure: {
        label: { en: "Begin a new history", zh: "开始新的记录" },
        warning,
        run: () => this.beginAnew(),
      },
    };
  }

  private async beginAnew(): Promise<void> {
    await this.verifying;
    await beginNewLog(this.state.audit);
    this.damage = undefined;
  }

  private verifyIfDue(): void {
    const mark = tamperMark(this.state.audit);
    const isTouched = mark !== undefined && mark !== this.verifiedMark;
    if (this.verifying || !(isTouched || Date.now() >= this.dueAt)) return;
    [this.verifiedMark, this.dueAt] = [mark, Date.now() + EVERY_MS];
    const began = Date.now();
    this.verifying = verifyAudit(this.state.audit).then(({ problem }) => {
      // A copy may be put back at any time. Looking for that takes a hundredth of the time at most.
      if (problem !== undefined) this.dueAt = Date.now() + Math.max(SOONEST_MS, 100 * (Date.now() - began));
      [this.damage, this.verifying] = [problem, undefined];
    });
  }
}
