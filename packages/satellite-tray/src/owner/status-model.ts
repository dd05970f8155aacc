import {
  type Host,
  type HostState,
  hostStatus,
  lastingApprovals,
  preferencesOf,
  systemLanguage,
} from "@tool-host/host";
import type { StateFile } from "@tool-host/platform";
import { Changes, orUndefined, randomId, within } from "@tool-host/protocol";
import type { TrayStatus } from "../controls.ts";
import { ProblemWatch } from "../problems/watch.ts";
import type { Preferences, Reply, Requests, View } from "../view.ts";
import { Consent } from "./consent.ts";
import { History } from "./history.ts";
import { listDesktops } from "./desktops.ts";
import { listLogins } from "./logins.ts";
import { listPrograms } from "./programs.ts";
import { noticeOf, Questions } from "./questions.ts";
import { listRules, RULE_KINDS } from "./rules.ts";
import { visitsStamp } from "./visits.ts";

/** Most changes announce themselves. This catches commands that end, rules that expire and files edited by hand. */
const LOOK_AGAIN_MS = 1_000;
const LONGEST_WAIT_MS = 25_000;

/** How things stand, kept up to date for the window and the tray. */
export class StatusModel {
  readonly consent: Consent;
  readonly questions: Questions;
  readonly history: History;
  readonly problems: ProblemWatch;
  readonly preferences: StateFile<Preferences>;

  private view: View = {
    state: "offline",
    paused: false,
    recommendedMode: "workspace",
    preferences: {},
    problems: [],
    visitors: [],
    questions: [],
    unanswered: [],
    jobs: [],
    pairings: [],
    programs: [],
    logins: [],
    desktops: {},
    rules: [],
    ruleKinds: RULE_KINDS,
    approved: [],
    history: [],
    historyVersion: "",
    visitsStamp: "",
  };
  private readonly launch = randomId();
  private version = 0;
  private readonly changes = new Changes();
  private readonly listeners = new Set<() => void>();
  private readonly stopped = new AbortController();
  private readonly timer = setInterval(() => {
    void this.consent.dropDead();
    void this.refresh();
  }, LOOK_AGAIN_MS);
  private looking = Promise.resolve();
  private isQueued = false;

  constructor(
    private readonly state: HostState,
    private readonly host: Host,
    isSeen: () => boolean,
  ) {
    this.consent = new Consent(state);
    this.questions = new Questions(state, host.queue);
    this.problems = new ProblemWatch(state, host);
    this.preferences = preferencesOf(state);
    const refresh = () => void this.refresh();
    host.queue.watch(refresh, isSeen);
    this.history = new History(state, this.stopped.signal, refresh);
  }

  trayStatus(): TrayStatus {
    const { state, paused, visitors, pairings, questions, problems, preferences } = this.view;
    const language = preferences.language ?? systemLanguage();
    const approvals = questions.map((question) => noticeOf(question, language));
    return { state, paused, visitors, pairings, approvals, problems, language };
  }

  onChange(listener: () => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  async since({ after, wait }: Requests["view"]): Promise<Reply<"view">> {
    this.history.watch();
    if (wait || after < 0) this.problems.noteWatcher();
    if (wait && after === this.version && !this.stopped.signal.aborted)
      await within(LONGEST_WAIT_MS, this.changes.next());
    return {
      launch: this.launch,
      version: this.version,
      view: after === this.version ? undefined : this.view,
    };
  }

  /** Resolves when the view is at least as new as this call. Calls that come together share one look. */
  refresh(): Promise<void> {
    if (this.isQueued || this.stopped.signal.aborted) return this.looking;
    this.isQueued = true;
    return (this.looking = this.looking.then(async () => {
      this.isQueued = false;
      const view = await this.look().catch((error: unknown) => this.lastSeen(error));
      if (this.stopped.signal.aborted || JSON.stringify(view) === JSON.stringify(this.view)) return;
      this.view = view;
      this.version++;
      this.changes.notify();
      for (const listener of this.listeners) queueMicrotask(listener);
    }));
  }

  close(): void {
    clearInterval(this.timer);
    this.stopped.abort();
    this.changes.notify();
  }

  /** For when the host's status cannot be read. Questions must still reach the owner. */
  private async lastSeen(error: unknown): Promise<View> {
    const questions = await this.questions.list().catch(() => []);
    const preferences = orUndefined(() => this.preferences.read()) ?? {};
    return { ...this.view, questions, preferences, problems: this.problems.explaining(error) };
  }

  /** One damaged file must not blank the whole window, so a part that cannot be read is left empty. */
  private async look(): Promise<View> {
    const [status, questions] = await Promise.all([hostStatus(this.state), this.questions.list()]);
    const noSandbox = this.state.sandboxProblem();
    return {
      state: status.state,
      paused: status.paused,
      problems: this.problems.list(status),
      sandboxProblem: noSandbox && { en: noSandbox.plain ?? noSandbox.en, zh: noSandbox.zh },
      recommendedMode: this.state.recommendedMode(),
      preferences: orUndefined(() => this.preferences.read()) ?? {},
      visitors: this.host.visitors(),
      questions,
      unanswered: this.questions.unanswered(),
      jobs: this.state.jobs
        .stored(({ ending }) => !ending)
        .map(({ id, agent, workspace, command, confined, startedAt }) => ({
          id,
          agent,
          workspace,
          command,
          confined,
          startedAt,
        })),
      invitation: this.consent.current(),
      endedInvite: this.consent.ended,
      inviteProblem: this.consent.problem,
      pairings: status.pairings,
      programs: orUndefined(() => listPrograms(this.state)) ?? [],
      logins: orUndefined(() => listLogins(this.state)) ?? [],
      desktops: orUndefined(() => listDesktops(this.state)) ?? {},
      phone: status.phone,
      rules: orUndefined(() => listRules(this.state)) ?? [],
      ruleKinds: RULE_KINDS,
      approved: orUndefined(() => lastingApprovals(this.state)) ?? [],
      history: this.history.recent(),
      historyVersion: this.history.version,
      visitsStamp: orUndefined(() => visitsStamp(this.state)) ?? "",
    };
  }
}
