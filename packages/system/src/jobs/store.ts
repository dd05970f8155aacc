import { readdirSync, rmSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import type { LeaseContext, LeaseHolder } from "@tool-host/core";
import { askLocal, isElsewhere, isOnNetworkDisk, type StateFile } from "@tool-host/platform";
import {
  hasCode,
  type JobEnding,
  messageOf,
  orUndefined,
  randomId,
  systemCode,
  throwIfAborted,
  ToolHostError,
} from "@tool-host/protocol";
import * as z from "zod";
import { endLeftoverProcesses } from "../processes/tree.ts";
import { sweepLeases } from "../sweep.ts";
import {
  type Job,
  JOB_ID,
  JobQuestions,
  type JobRecord,
  recordIn,
  socketIn,
  type SupervisorInput,
  type SupervisorRequest,
} from "./record.ts";
import { type StopCode, stoppedFor } from "./stop-reasons.ts";

/** Both are for one holder. */
const MAX_RUNNING_JOBS = 32;
export const KEPT_JOBS = 32;

const PROBE_MS = 1_000;
const ENDING_MS = 12_000;
/** A folder that has no record after this long was left by a start that was cut short. */
const ABANDONED_MS = 600_000;

type JobRequest = Omit<SupervisorInput, "home" | "folder" | "leasesFolder">;

/** Its supervisor cannot be asked from here, and only the machine that it runs on may say that it has ended. */
const runsElsewhere = ({ folder, scopeFolder }: Job) =>
  isOnNetworkDisk(folder) && isElsewhere(basename(scopeFolder));

/**
 * The jobs of one side of a machine, a folder each. Any process may use it, whether or not a host runs. A job counts as
 * running while its supervisor answers on its socket: no process id is stored for that, so none can be mistaken.
 */
export class JobStore {
  private readonly folder: string;
  private readonly leasesFolder: string;
  private readonly files = new Map<string, StateFile<JobRecord>>();
  private readonly told = new Set<string>();
  private readonly starting = new Map<string, string>();
  private readonly starts = new Set<Promise<Job>>();

  /** `side` is the folder of the host or of the agent, in the state folder `home`. */
  constructor(
    private readonly home: string,
    side: string,
    private readonly notify: (notice: string) => void,
  ) {
    this.folder = join(side, "jobs");
    this.leasesFolder = join(side, "leases");
  }

  /** As they are stored, oldest first. One whose supervisor has died shows as running until `refresh` has seen it. */
  stored(which: (job: Job) => boolean = () => true): Job[] {
    const ids = this.ids();
    for (const id of this.files.keys()) if (!ids.includes(id)) this.files.delete(id);
    const jobs = ids.flatMap((id) => this.read(id) ?? []);
    return jobs.filter(which).sort((a, b) => a.startedAt.localeCompare(b.startedAt));
  }

  async list(which?: (job: Job) => boolean): Promise<Job[]> {
    await this.repair();
    return Promise.all(this.stored(which).map((job) => this.refresh(job)));
  }

  /** The job that `typed` names, with or without its `j-`. */
  async find(typed: string, which: (job: Job) => boolean = () => true): Promise<Job> {
    const id = typed.trim().replace(/^(j-)?/, "j-");
    if (JOB_ID.test(id) && !this.read(id)) await this.repair();
    const job = JOB_ID.test(id) ? this.read(id) : undefined;
    if (job && which(job)) return this.refresh(job);
    throw new ToolHostError(
      "JobNotFound",
      `There is no job ${typed}. List the jobs to see their ids: only the last ${KEPT_JOBS} that ended are kept.`,
    ).explained({ en: "That background job has already ended.", zh: "这个后台任务已经结束了。" });
  }

  /** The job as it is now. If its supervisor has died, what it left running is ended. */
  async refresh(job: Job): Promise<Job> {
    if (job.ending || runsElsewhere(job)) return job;
    const request: SupervisorRequest = { questions: true };
    // As in `lives`, only a socket that nobody serves means death.
    const asking = askLocal(socketIn(job.folder), request, JobQuestions.catch([]), PROBE_MS);
    const questions = await asking.catch(() => []);
    if (questions) return { ...(this.read(job.id) ?? job), questions };
    return this.recordEnding(job, { status: "lost", ...stoppedFor("lost") });
  }

  /** Whether within `ms` its supervisor is done, or cannot be asked. Only `refresh` tells whether the job has ended. */
  async supervisorDone({ folder }: Job, ms: number, signal: AbortSignal): Promise<boolean> {
    const request: SupervisorRequest = { wait: true };
    try {
      await askLocal(socketIn(folder), request, z.unknown(), Math.ceil(ms), signal);
      return true;
    } catch (error) {
      throwIfAborted(signal);
      return !hasCode(error, "Timeout");
    }
  }

  start(request: JobRequest): Promise<Job> {
    const start = this.begin(request).finally(() => this.starts.delete(start));
    this.starts.add(start);
    return start;
  }

  private async begin(request: JobRequest): Promise<Job> {
    const { holder } = request.about;
    const [id, { startSupervisor }] = [`j-${randomId(4)}`, await import("./start.ts")];
    await this.list((job) => job.holder === holder);
    const running = this.stored((job) => job.holder === holder && !job.ending).map((job) => job.id);
    const starting = [...this.starting].flatMap(([other, its]) => (its === holder ? [other] : []));
    if (new Set([...running, ...starting]).size >= MAX_RUNNING_JOBS) {
      throw new ToolHostError(
        "LimitExceeded",
        `${MAX_RUNNING_JOBS} jobs are running already. Wait for one to end, or kill one.`,
      );
    }
    const folder = join(this.folder, id);
    this.starting.set(id, holder);
    try {
      await startSupervisor({ ...request, home: this.home, folder, leasesFolder: this.leasesFolder });
    } finally {
      this.starting.delete(id);
    }
    this.prune();
    return this.find(id);
  }

  /** Resolves when all its processes are gone. */
  async end(job: Job, why: StopCode): Promise<Job> {
    if (job.ending) return job;
    if (runsElsewhere(job))
      throw new ToolHostError(
        "FileInUse",
        `${job.id} runs on another machine that shares this state folder. End it there.`,
      ).explained({
        en: "That background job runs on another computer that shares this home folder. End it there.",
        zh: "这个后台任务运行在共用此主文件夹的另一台电脑上，请到那台电脑上结束它。",
      });
    await this.askToEnd(job.folder, why).catch(() => undefined);
    return this.recordEnding(job, { status: "killed", ...stoppedFor(why) });
  }

  /** A job that this process is starting has no record yet, so it is waited for. */
  async endAll(which: (job: Job) => boolean, why: StopCode): Promise<void> {
    await Promise.allSettled(this.starts);
    await this.verify();
    const running = await this.list((job) => !job.ending && which(job) && !runsElsewhere(job));
    await Promise.all(running.map((job) => this.end(job, why)));
  }

  /** Has the sandboxes of running jobs cover new entries. One that does not answer is ended. False if one refuses. */
  async admit(which: (job: Job) => boolean, admit: SupervisorRequest["admit"]): Promise<boolean> {
    await this.repair();
    const running = this.stored((job) => !job.ending && which(job) && !runsElsewhere(job));
    const answers = running.map(async (job) => {
      const asking = askLocal(
        socketIn(job.folder),
        { admit },
        z.object({ admitted: z.boolean() }),
        ENDING_MS,
      );
      const answer = await asking.catch(() => undefined);
      if (!answer) await this.end(await this.refresh(job), "unprotected");
      return answer?.admitted ?? true;
    });
    return (await Promise.all(answers)).every(Boolean);
  }

  /**
   * Has every supervisor repair its record, also one that only reads as if it were whole. A job whose record stays unreadable
   * is ended, since nobody could see it, and no revocation could tell that it is meant.
   */
  async verify(): Promise<void> {
    const checks = this.ids().map(async (id) => {
      const folder = join(this.folder, id);
      const lives = await this.lives(folder);
      if (this.read(id)) return;
      if (lives) await this.askToEnd(folder, "record-damaged");
      await sweepLeases(this.leasesFolder);
    });
    await Promise.allSettled(checks);
  }

  /** Sets a flag of a job that has ended, after `work` if that is given. Of several processes, only one does. */
  async flag(job: Job, name: "seen" | "recorded", work?: () => Promise<unknown>): Promise<void> {
    if (!job.ending || job[name]) return;
    await recordIn(job.folder)
      .update(async (record) => {
        if (!record[name]) await work?.();
        record[name] = true;
      })
      .catch(() => undefined); // It stays unset, and is tried again.
  }

  /** Forgets each holder's earliest endings beyond the number that is kept, and every ended job that `isStale`. */
  prune(isStale: (job: Job) => boolean = () => false): void {
    const endOf = (job: Job) => job.ending?.endedAt ?? "";
    const ended = this.stored((job) => !!job.ending).sort((a, b) => endOf(b).localeCompare(endOf(a)));
    const counts = new Map<string, number>();
    const surplus = ended.filter((job) => {
      const count = (counts.get(job.holder) ?? 0) + 1;
      counts.set(job.holder, count);
      return count > KEPT_JOBS || isStale(job);
    });
    const stat = (path: string) => statSync(path, { throwIfNoEntry: false });
    const abandoned = this.ids()
      .map((id) => join(this.folder, id))
      .filter((folder) => !stat(recordIn(folder).path))
      .filter((folder) => Date.now() - (stat(folder)?.mtimeMs ?? Infinity) > ABANDONED_MS);
    // Windows keeps a file that is being read. The next time will do.
    for (const folder of [...surplus.map((job) => job.folder), ...abandoned])
      orUndefined(() => rmSync(folder, { recursive: true, force: true }));
  }

  private ask(folder: string, request: SupervisorRequest, timeoutMs: number) {
    return askLocal(socketIn(folder), request, z.boolean(), timeoutMs);
  }

  private askToEnd(folder: string, why: StopCode) {
    const { reason: end, reasonCode } = stoppedFor(why);
    return this.ask(folder, { end, reasonCode }, ENDING_MS);
  }

  /** A supervisor that is slow or suspended still lives. One that is asked anything first repairs its record. */
  private lives(folder: string): Promise<boolean | undefined> {
    return this.ask(folder, {}, PROBE_MS).catch(() => true);
  }

  /** For a job whose supervisor has had its say. If that left no ending, this one holds. */
  private async recordEnding(job: Job, how: Omit<JobEnding, "endedAt">): Promise<Job> {
    const latest = this.read(job.id);
    if (latest?.ending) return latest;
    await endLeftoverProcesses(job.scopeFolder);
    const ending = { ...how, endedAt: new Date().toISOString() };
    const storing = latest && recordIn(job.folder).update((record) => (record.ending ??= ending));
    return { ...job, ending: (await storing?.catch(() => undefined)) ?? ending };
  }

  private onDamage(error: unknown): void {
    const message = messageOf(error);
    if (!this.told.has(message)) this.notify(`A job cannot be read: ${message}`);
    this.told.add(message);
  }

  private async repair(): Promise<void> {
    const unreadable = this.ids().filter((id) => !this.read(id));
    await Promise.all(unreadable.map((id) => this.lives(join(this.folder, id))));
  }

  private ids(): string[] {
    try {
      if (!statSync(this.folder, { throwIfNoEntry: false })) return [];
      return readdirSync(this.folder).filter((name) => JOB_ID.test(name));
    } catch (error) {
      if (systemCode(error) !== "ENOENT") this.onDamage(error);
      return [];
    }
  }

  /** One damaged record must not hide the others. */
  private read(id: string): Job | undefined {
    const folder = join(this.folder, id);
    const file = this.files.get(id) ?? recordIn(folder);
    this.files.set(id, file);
    try {
      const record = file.readStored();
      return record && { ...record, id, folder };
    } catch (error) {
      if (!hasCode(error, "FileNotFound")) this.onDamage(error);
      return undefined;
    }
  }
}

/** The jobs that one lease can start and reach. */
export interface JobAccess extends LeaseHolder {
  store: JobStore;
}

export function jobAccessOf(lease: LeaseContext): JobAccess {
  const store = lease.service(JobStore);
  if (store && lease.holder) return { store, ...lease.holder };
  throw new ToolHostError("InvalidInput", "No jobs are kept here. Run it on a paired machine.");
}

/** An API key reaches the jobs that it started, and the holder's other callers reach all of the holder's. */
export const reaches = ({ holder, keyId }: LeaseHolder, job: Partial<LeaseHolder>) =>
  job.holder === holder && (keyId === undefined || job.keyId === keyId);
