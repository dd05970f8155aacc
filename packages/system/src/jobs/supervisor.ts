// The program of a supervisor: the process that runs one job, stores its output and ending, and answers on the job's
// socket for as long as it lives. It is bundled as one file, so an upgrade can replace the program under it.
import { existsSync, renameSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { json } from "node:stream/consumers";
import { finished } from "node:stream/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { LeaseContext } from "@tool-host/core";
import { askLocal, Config, serveLocal, type StateFile, writeState } from "@tool-host/platform";
import { deferred, type JobEnding, orUndefined, toFailure, unlessAborted, within } from "@tool-host/protocol";
import * as z from "zod";
import type { Child } from "../processes/child.ts";
import { Processes } from "../processes/processes.ts";
import { EXAMINED_CHARS } from "../sandbox/causes.ts";
import { Guard } from "../sandbox/guard.ts";
import { SetAsideList } from "../sandbox/set-aside.ts";
import { OutputWriter } from "./output.ts";
import {
  JobQuestions,
  JobRecord,
  RECORD_FORMAT,
  recordIn,
  socketIn,
  type SupervisorInput,
  type SupervisorRequest,
} from "./record.ts";
import { jobSites } from "./sites.ts";
import { stoppedFor } from "./stop-reasons.ts";

const LOOK_AGAIN_MS = 1_000;
/** For the last output, should a process that could not be ended hold the pipe. */
const DRAIN_MS = 2_000;

type Stop = Pick<JobEnding, "status" | "reason" | "reasonCode">;

/** Damage can also leave a record that is well formed, but is another holder's or says that the job has ended. */
function isIntact(file: StateFile<JobRecord>, own: JobRecord, hasEnded: boolean): boolean {
  const stored = orUndefined(() => file.readStored());
  return (
    stored !== undefined && (hasEnded || JSON.stringify(stored) === JSON.stringify(JobRecord.parse(own)))
  );
}

class Supervisor {
  private readonly lease: LeaseContext;
  private readonly output: OutputWriter;
  private readonly stopped = deferred<Stop>();
  private readonly over = deferred();
  private record: JobRecord | undefined;
  private child: Child | undefined;
  private hasEnded = false;

  constructor(private readonly input: SupervisorInput) {
    const { home, folder, leasesFolder, about } = input;
    const config = new Config(home);
    this.lease = new LeaseContext({ workspace: about.root, leasesFolder, config, oneCall: true });
    this.output = new OutputWriter(folder, config.get("maxJobOutputBytes"));
  }

  /** The socket is served from before the record exists until its ending is stored, so silence means death. */
  async run(onStarted: () => void): Promise<void> {
    const { folder } = this.input;
    for (const name of ["SIGTERM", "SIGINT", "SIGHUP"])
      process.on(name, () =>
        this.kill({ reasonCode: "signal", reason: `its supervisor got ${name}, as at shutdown or logout` }),
      );
    const server = await serveLocal(socketIn(folder), async (request, reply, left) => {
      const { end, reasonCode, admit, questions, wait } = request as SupervisorRequest;
      this.repairRecord();
      if (admit) return reply({ admitted: await Guard.admit(admit) });
      if (questions) return reply(JobQuestions.parse(this.child?.sandbox?.questions() ?? []));
      if (end !== undefined) this.kill({ reason: end, reasonCode });
      if (end !== undefined || wait) await unlessAborted(this.over.promise, left);
      reply(true);
    });
    try {
      const child = (this.child = await this.start());
      onStarted();
      await this.store(await this.follow(child));
    } catch (error) {
      await this.lease.close();
      throw error;
    } finally {
      this.over.resolve();
      await within(DRAIN_MS, Promise.resolve(server?.close()));
    }
  }

  private kill(why: Omit<Stop, "status">): void {
    this.stopped.resolve({ status: "killed", ...why });
  }

  /** The record comes first: nothing runs that the owner could not see and end. */
  private async start(): Promise<Child> {
    const { folder, about, launch, policy } = this.input;
    this.record = {
      ...about,
      confined: policy !== undefined,
      startedAt: new Date().toISOString(),
      scopeFolder: this.lease.folder,
    };
    writeState(recordIn(folder).path, this.record, RECORD_FORMAT);
    // A host that is not running finds the list when it starts.
    const host = join(dirname(this.input.leasesFolder), "control.sock");
    SetAsideList.listeners.add(
      () => void askLocal(host, { type: "reload" }, z.unknown()).catch(() => undefined),
    );
    try {
      const confinement = policy && { policy, sites: jobSites(this.input, policy) };
      return await this.lease
        .use(Processes)
        .startPiped({ ...launch, confinement }, { stdin: false, merge: true });
    } catch (error) {
      rmSync(folder, { recursive: true, force: true });
      throw error;
    }
  }

  /** Without its record the job would be hidden from whoever may end it. A damaged one is set aside, and not lost. */
  private repairRecord(): void {
    const file = recordIn(this.input.folder);
    try {
      if (!this.record || !existsSync(this.input.folder) || isIntact(file, this.record, this.hasEnded))
        return;
      if (existsSync(file.path)) renameSync(file.path, `${file.path}.damaged`);
      writeState(file.path, this.record, RECORD_FORMAT);
    } catch {
      // As on a full disk. The next request tries again.
    }
  }

  private async follow(child: Child): Promise<JobEnding> {
    const { folder, timeoutMs } = this.input;
    const streams = [child.stdout, child.stderr].filter((stream) => stream !== undefined);
    let lastOutput = "";
    const keep = (bytes: Buffer) => {
      this.output.write(bytes);
      if (child.sandbox)
        lastOutput = (lastOutput + bytes.subarray(-EXAMINED_CHARS).toString()).slice(-EXAMINED_CHARS);
    };
    for (const stream of streams) stream.on("data", keep);
    const drained = Promise.allSettled(streams.map((stream) => finished(stream, { writable: false })));
    if (timeoutMs !== undefined) setTimeout(() => this.stopped.resolve({ status: "timedOut" }), timeoutMs);
    // With the state folder deleted, nobody could end the job any more.
    setInterval(() => existsSync(folder) || this.kill(stoppedFor("record-deleted")), LOOK_AGAIN_MS);

    const stop = await Promise.race([this.stopped.promise, this.lastExit(child)]);
    const allGone = await child.end().catch(() => false);
    const exit = await within(DRAIN_MS, child.exit);
    await within(DRAIN_MS, drained);
    await this.lease.close().catch(() => undefined);
    this.output.close();
    const how: Stop = child.sandbox?.wasEnded ? { status: "killed", ...stoppedFor("sandbox-ended") } : stop;
    const failure = stop.status === "exited" && exit?.code !== 0 ? lastOutput : undefined;
    const notes = child.sandbox?.take(failure) ?? [];
    if (!allGone) notes.unshift("Some of its processes could not be ended.");
    return {
      ...how,
      ...(how.status === "exited" && { exitCode: exit?.code, signal: exit?.signal }),
      ...(notes.length > 0 && { notes }),
      endedAt: new Date().toISOString(),
    };
  }

  /** What the command left in the background, as with `nohup train &`, is part of the job. */
  private async lastExit(child: Child): Promise<Stop> {
    await child.exit;
    const isBusy = async () => this.lease.use(Processes).anyRuns();
    for (let pause = 20; await isBusy().catch(() => false); pause = Math.min(2 * pause, 5 * LOOK_AGAIN_MS))
      await sleep(pause);
    return { status: "exited" };
  }

  /** On a full disk it holds the ending until there is room, or until it is told to end. */
  private async store(ending: JobEnding): Promise<void> {
    const { folder } = this.input;
    this.repairRecord();
    // From here on, others may add to the record.
    this.hasEnded = true;
    const update = () => recordIn(folder).update((record) => void (record.ending ??= ending));
    while (existsSync(folder)) {
      try {
        return await update();
      } catch {
        if (await within(LOOK_AGAIN_MS, this.stopped.promise)) return;
        this.repairRecord();
      }
    }
  }
}

async function main(): Promise<void> {
  // The host that reads the answer may be gone already.
  process.stdout.on("error", () => undefined);
  const answer = (value: object) =>
    new Promise((done) => process.stdout.write(`${JSON.stringify(value)}\n`, done));
  try {
    await new Supervisor((await json(process.stdin)) as SupervisorInput).run(() => void answer({}));
  } catch (error) {
    await answer({ error: toFailure(error) });
  }
  process.exit();
}

void main();
