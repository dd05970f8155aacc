import { statSync } from "node:fs";
import {
  isAmong,
  type LeaseContext,
  type ProgramFilter,
  type Resource,
  type RunningProgram,
  shownPath,
  type Witness,
} from "@tool-host/core";
import { withFileErrors } from "@tool-host/platform";
import { messageOf, systemCode, ToolHostError, visible } from "@tool-host/protocol";
import type { Sandboxes } from "../sandbox/sandboxes.ts";
import { makeTemporaryFolder } from "../sandbox/temporary-folder.ts";
import type { Child, Launch, Size, Started } from "./child.ts";
import { type PipeOptions, startPiped } from "./pipes.ts";
import { processTable } from "./process-table.ts";
import { startPty } from "./pty.ts";
import { findProgram } from "./shell.ts";
import {
  claimOn,
  endTree,
  groupLives,
  MARK_VARIABLE,
  membersOf,
  type PidClaim,
  ProcessRecords,
  untilNow,
} from "./tree.ts";
import { unlisted } from "./unlisted.ts";

/** Looking for what a command left running reads the process table, so a run of short commands shares one look. */
const FIRST_LOOK_MS = 20;
const LATER_LOOK_MS = 500;

/** Tells a witness for how long anything of one lease runs, including what its commands leave running. */
class ProcessActivity {
  private running = 0;
  private timer: NodeJS.Timeout | undefined;
  private leftover: ReturnType<Witness["enter"]> | undefined;
  private isLookDue = false;
  private isClosed = false;

  constructor(
    private readonly witness: Witness | undefined,
    private readonly anyRuns: () => Promise<boolean>,
  ) {}

  /** Comes before a process is started. Resolves to what must be called when that has ended. */
  async begin(): Promise<(mayHaveLeft: boolean) => void> {
    this.running++;
    clearTimeout(this.timer);
    const leave = await this.witness?.enter("unsure");
    return (mayHaveLeft) => {
      void leave?.();
      this.isLookDue ||= mayHaveLeft;
      if (--this.running === 0 && this.isLookDue) this.lookIn(FIRST_LOOK_MS);
    };
  }

  /** Comes after all processes have been ended. */
  close(): Promise<void> {
    this.isClosed = true;
    clearTimeout(this.timer);
    return this.release();
  }

  private lookIn(ms: number): void {
    clearTimeout(this.timer);
    if (this.witness && !this.isClosed) this.timer = setTimeout(() => void this.look(), ms).unref();
  }

  private async look(): Promise<void> {
    const anyRuns = await this.anyRuns().catch(() => false);
    if (this.running > 0 || this.isClosed) return;
    this.isLookDue = anyRuns;
    if (!anyRuns) return this.release();
    this.leftover ??= this.witness?.enter("leftover");
    this.lookIn(LATER_LOOK_MS);
  }

  private async release(): Promise<void> {
    const { leftover } = this;
    this.leftover = undefined;
    const leave = await leftover;
    await leave?.();
  }
}

function startError(error: unknown, program: string): ToolHostError {
  const code = systemCode(error);
  if (code === "E2BIG" || code === "ENAMETOOLONG") {
    return new ToolHostError(
      "LimitExceeded",
      "The command is too long for this system. Write it to a file and run that.",
    );
  }
  const exhausted = ["EAGAIN", "EMFILE", "ENFILE", "ENOMEM"].includes(code ?? "");
  return new ToolHostError(
    exhausted ? "LimitExceeded" : "FileIoError",
    `${visible(program)} could not be started (${code ?? messageOf(error)}). ` +
      (exhausted ? "End some processes and try again." : "Check that it and the working folder can be used."),
  );
}

const SIDES = ["confined", "unconfined"] as const;
type Side = (typeof SIDES)[number];

const LEFTOVERS = {
  en: "What earlier commands left running in the background",
  zh: "先前的命令留在后台运行的程序",
};

/** The processes of one lease. Each ends with the lease, together with all that it started. */
export class Processes implements Resource {
  private readonly records: ProcessRecords;
  private readonly activity: ProcessActivity;
  private readonly starting = new Set<Promise<unknown>>();
  /** Children whose output is still open. */
  private readonly open = new Set<Started>();
  /** The claims since programs were last ended, apart by whether they are confined. So are their marks. */
  private readonly claims: Record<Side, PidClaim[]> = { confined: [], unconfined: [] };
  /** The trees of the children that have not exited. */
  private readonly alive = new Set<{ claims: PidClaim[]; mark: string }>();
  private sandboxes: Promise<Sandboxes> | undefined;
  private count = 0;
  private closed = false;

  constructor(private readonly lease: LeaseContext) {
    this.records = new ProcessRecords(lease.folder);
    this.activity = new ProcessActivity(lease.witness, () => this.anyRuns());
  }

  startPiped(launch: Launch, options: PipeOptions): Promise<Child> {
    return this.start(launch, false, (ready) => startPiped(ready, options));
  }

  startPty(launch: Launch, size: Size): Promise<Child> {
    return this.start(launch, true, (ready) => startPty(ready, size));
  }

  /** What sandboxes have for /tmp, even before the first. They remove it, once no command can change it any more. */
  temporaryFolder(): string {
    void this.loadSandboxes().catch(() => undefined);
    return makeTemporaryFolder(this.lease.folder);
  }

  /** Whether anything that was started here still runs, in the background too. */
  async anyRuns(): Promise<boolean> {
    return membersOf(this.records, await processTable.list(), process.pid).length > 0;
  }

  /** Only what exited children have left behind. One that lives is named by whoever started it. */
  async programs(): Promise<RunningProgram[]> {
    const table = await processTable.list();
    const named = new Set([...this.alive].flatMap((tree) => membersOf(tree, table, process.pid)));
    return SIDES.flatMap((side) => {
      const claims = this.claims[side];
      const all = claims.length > 0 ? membersOf({ claims, mark: this.markOf(side) }, table, process.pid) : [];
      return all.every((each) => named.has(each)) ? [] : { what: LEFTOVERS, confined: side === "confined" };
    });
  }

  /** Also ends what they have left in the background. */
  async endPrograms(which: ProgramFilter): Promise<void> {
    await Promise.allSettled(this.starting);
    const sides = SIDES.filter((side) => isAmong(which, side === "confined"));
    const ends = sides.flatMap((side) => {
      const tree = { claims: this.claims[side].splice(0), mark: this.markOf(side) };
      return tree.claims.length > 0 ? endTree(tree, askingSignals([...this.open])) : [];
    });
    await Promise.all(ends);
  }

  async close(): Promise<void> {
    this.closed = true;
    await Promise.allSettled(this.starting);
    try {
      if (this.count > 0) await endTree(this.records, askingSignals([...this.open]));
    } finally {
      // A process that could not be found or ended must not keep this one alive through its pipes.
      for (const { stdout, stderr } of this.open) for (const stream of [stdout, stderr]) stream?.destroy();
      await (await this.sandboxes)?.close();
      await this.activity.close();
      this.records.close();
    }
  }

  private async start(
    launch: Launch,
    onPty: boolean,
    begin: (launch: Launch) => Promise<Started>,
  ): Promise<Child> {
    if (this.closed) throw new ToolHostError("LeaseLost", "The lease has ended. Connect again.");
    const program = this.check(launch);
    const { confinement } = launch;
    const side = confinement ? "confined" : "unconfined";
    const mark = `${this.markOf(side)}${++this.count}.`;
    const ready = unlisted({ ...launch, program, env: { ...launch.env, [MARK_VARIABLE]: mark } });
    const spawn = async (what: Launch) => {
      const done = await this.activity.begin();
      const began = performance.now();
      const started = await begin(what).catch((error: unknown) => {
        done(false);
        throw error;
      });
      return this.adopt(started, side, mark, began, what.lingers, done);
    };
    const starting = confinement
      ? this.loadSandboxes().then((sandboxes) => sandboxes.start(ready, confinement, onPty, spawn))
      : spawn(ready);
    this.starting.add(starting);
    try {
      return await starting;
    } catch (error) {
      throw error instanceof ToolHostError ? error : startError(error, launch.program);
    } finally {
      this.starting.delete(starting);
    }
  }

  private markOf(side: Side): string {
    return `${this.records.mark}${side}.`;
  }

  private loadSandboxes(): Promise<Sandboxes> {
    this.sandboxes ??= import("../sandbox/sandboxes.ts").then(({ Sandboxes }) => new Sandboxes(this.lease));
    return this.sandboxes;
  }

  /** Gives the program's path. On a PTY these faults would only show as a process that prints and exits. */
  private check({ program, args, folder, env }: Launch): string {
    if ([program, ...args].some((word) => word.includes("\0")))
      throw new ToolHostError(
        "InvalidInput",
        "A command cannot hold a NUL character. Write it as an escape.",
      );
    const shown = `The working folder ${visible(shownPath(this.lease.root, folder))}`;
    if (!withFileErrors(shown, () => statSync(folder)).isDirectory())
      throw new ToolHostError("InvalidInput", `${shown} is a file. Name a folder.`);
    const path = findProgram(program, folder, env);
    if (path !== undefined) return path;
    throw new ToolHostError(
      "FileNotFound",
      program.includes("/")
        ? `There is no program at ${visible(program)}. Check the path, and that the file is executable.`
        : `There is no program ${visible(program)} on this machine. Install it, or give its full path.`,
    );
  }

  private adopt(
    started: Started,
    side: Side,
    mark: string,
    began: number,
    lingers: Launch["lingers"],
    done: (mayHaveLeft: boolean) => void,
  ): Child {
    const claim = claimOn(started.pid, began);
    const claims = [claim];
    const tree = { claims, mark };
    this.alive.add(tree);
    this.records.add(claim);
    this.claims[side].push(claim);
    let wasAlone = false;
    const exit = started.exit.then((outcome) => {
      this.alive.delete(tree);
      wasAlone = lingers ? !lingers() : processTable.isLatest?.(started.pid) === true;
      done(!wasAlone);
      const lifelong = untilNow(claim, began);
      claims.push(lifelong);
      if (!wasAlone) this.claims[side].push(lifelong);
      if (!this.closed) this.records.add(lifelong);
      return outcome;
    });
    this.open.add(started);
    started.stdout.once("close", () => this.open.delete(started));
    const leftSomething = async () => {
      if (wasAlone) return false;
      if (lingers) return lingers();
      const recent = processTable.listAfter?.(started.pid, performance.now() - began);
      // Elsewhere a listing costs a process, which is too much for every command of a lease.
      if (!recent && !this.lease.oneCall) return groupLives(started.pid);
      const table = recent ?? (await processTable.list().catch(() => []));
      return membersOf(tree, table, process.pid).length > 0;
    };
    return {
      ...started,
      exit,
      leftSomething,
      end: () => endTree(tree, askingSignals([started])),
    };
  }
}

/** A shell on a terminal ignores SIGTERM, and ends when its terminal hangs up. */
function askingSignals(children: Started[]): NodeJS.Signals[] {
  return children.some((child) => "resize" in child) ? ["SIGTERM", "SIGHUP"] : ["SIGTERM"];
}
