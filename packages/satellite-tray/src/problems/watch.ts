import { type Host, type HostOverview, type HostState, preferencesOf } from "@tool-host/host";
import { orUndefined } from "@tool-host/protocol";
import type { ActionsOf } from "../view/common.ts";
import type { PROBLEM_REQUESTS, StandingProblem } from "../view/problems.ts";
import { AuditProblems } from "./audit.ts";
import { folderProblems } from "./folders.ts";
import { linkProblems, phoneProblems } from "./links.ts";
import { loginProblems } from "./logins.ts";
import { approverProblems, emptyBlockProblems, sandboxProblems, unaskedProblems } from "./policy.ts";
import type { FoundProblem } from "./problem.ts";
import { programProblems } from "./programs.ts";
import { staleWindow, stateFileProblems } from "./state-files.ts";
import { undoProblems } from "./undo.ts";

/** While no window is on screen only the tray needs the list, and the disks are left alone in between. */
const UNWATCHED_MS = 15_000;
/** Longer than a window waits for one view. */
const WATCHED_FOR_MS = 30_000;

/** What is wrong now, the grave first. */
export class ProblemWatch {
  private readonly audit: AuditProblems;
  private readonly preferences: ReturnType<typeof preferencesOf>;
  private readonly curing = new Map<string, Promise<unknown>>();
  private last: { at: number; found: FoundProblem[] } | undefined;
  private watchedUntil = 0;

  constructor(
    private readonly state: HostState,
    private readonly host: Host,
  ) {
    this.audit = new AuditProblems(state);
    this.preferences = preferencesOf(state);
  }

  readonly actions: ActionsOf<typeof PROBLEM_REQUESTS> = {
    cure: ({ id }) => this.cure(id),
    acceptProblem: ({ id }) =>
      this.preferences.update((stored) => void (stored.meant = [...(stored.meant ?? []), id])),
  };

  /** To be called when a window that is on screen asks for the view. */
  noteWatcher(): void {
    this.watchedUntil = performance.now() + WATCHED_FOR_MS;
  }

  list({ phone }: HostOverview): StandingProblem[] {
    const now = performance.now();
    if (!this.last || now < this.watchedUntil || now - this.last.at >= UNWATCHED_MS)
      this.last = { at: now, found: this.withoutMeant(this.find()) };
    const found = [...this.last.found, ...phoneProblems(phone)];
    return [...found.filter(({ grave }) => grave), ...found.filter(({ grave }) => !grave)];
  }

  /** The list for when the host's status cannot be read. It names `error` only if it has no better word for it. */
  explaining(error: unknown): StandingProblem[] {
    this.last = undefined;
    const found = stateFileProblems(this.state);
    return found.some(({ grave }) => grave) ? found : [staleWindow(error), ...found];
  }

  private find(): FoundProblem[] {
    const { state, host } = this;
    const pairings = orUndefined(() => state.livePairings()) ?? [];
    const folders = folderProblems(pairings);
    const unusable = folders.flatMap(({ subject }) => subject ?? []);
    // What throws here needs a file that cannot be read, and that is listed itself.
    return [
      () => stateFileProblems(state),
      () => this.audit.list(),
      () => linkProblems(host),
      () => folders,
      () => undoProblems(state, host, pairings, unusable),
      () => emptyBlockProblems(state, unusable),
      () => sandboxProblems(state, pairings),
      () => unaskedProblems(state, pairings),
      () => approverProblems(state, pairings),
      () => programProblems(state),
      () => loginProblems(state),
    ].flatMap((source) => orUndefined(source) ?? []);
  }

  /** The owner's word holds while the problem lasts. If it comes back, it is news again. */
  private withoutMeant(found: FoundProblem[]): FoundProblem[] {
    const meant = orUndefined(() => this.preferences.read().meant) ?? [];
    const lasting = meant.filter((id) => found.some((each) => each.id === id));
    // A grave problem can hide others.
    if (lasting.length < meant.length && !found.some(({ grave }) => grave))
      this.preferences.update((stored) => (stored.meant = lasting)).catch(() => undefined);
    return found.filter(({ id, mayBeMeant }) => !(mayBeMeant && meant.includes(id)));
  }

  /** It looks again first, so that a button on a stale page never sets aside what has been repaired since. */
  private async cure(id: string): Promise<void> {
    const running =
      this.curing.get(id) ??
      Promise.resolve()
        .then(() =>
          this.find()
            .find((each) => each.id === id)
            ?.cure?.run?.(),
        )
        .finally(() => this.curing.delete(id));
    this.curing.set(id, running);
    await running;
  }
}
