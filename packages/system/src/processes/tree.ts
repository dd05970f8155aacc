import { hash } from "node:crypto";
import { closeSync, openSync, writeSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { makePrivateFolder, windowsProgram } from "@tool-host/platform";
import { orUndefined, systemCode } from "@tool-host/protocol";
import { type ProcessInfo, processTable } from "./process-table.ts";
import { outputOf } from "./system-programs.ts";

/** Every child gets this variable, and hands it down even to a process that leaves its session. */
export const MARK_VARIABLE = "TOOL_HOST_TREE";

/** Time to tidy up, as in removing a lock file, between being asked to end and being killed. */
const GRACE_MS = 1_000;
/** A process that is stuck in the kernel outlives any signal, and must not hold up the end of a lease. */
const PATIENCE_MS = 5_000;

/** Births are rounded down to this. */
const TICK_MS = 10;

/** "This id was ours from then until then." Ids are reused, so an id alone proves nothing. */
export interface PidClaim {
  pid: number;
  from: number;
  until: number;
}

/** What is known about the processes that came from one or more children. */
interface ProcessTree {
  claims: readonly PidClaim[];
  /** How their value of `MARK_VARIABLE` starts. */
  mark?: string;
}

/** The claim on a child that was started after `began`, a reading of `performance.now()`. */
export function claimOn(pid: number, began: number): PidClaim {
  const [from, until] = processTable.birth(pid, performance.now() - began);
  return { pid, from, until };
}

/** For a child that has just exited: whatever was born under its id so far is its own, whoever gets the id next. */
export function untilNow(claim: PidClaim, began: number): PidClaim {
  return { ...claim, until: claim.until + Math.ceil(performance.now() - began) + TICK_MS };
}

function indexBy<T>(items: readonly T[], key: (item: T) => number): (id: number) => T[] {
  const index = new Map<number, T[]>();
  for (const item of items) {
    const others = index.get(key(item));
    if (others) others.push(item);
    else index.set(key(item), [item]);
  }
  return (id) => index.get(id) ?? [];
}

/**
 * The tree's processes, oldest first: those born under a claimed id or with the mark, their descendants, and whoever
 * shares a session with one of them. Each child starts its own session, and no process can join another's.
 */
export function membersOf(
  { claims, mark }: ProcessTree,
  table: readonly ProcessInfo[],
  self: number,
): ProcessInfo[] {
  const others = table.filter((entry) => entry.pid !== self);
  const ownSession = table.find((entry) => entry.pid === self)?.session;
  const claimsOn = indexBy(claims, (claim) => claim.pid);
  const childrenOf = indexBy(others, (entry) => entry.parent);
  const inSession = indexBy(others, (entry) => entry.session);
  const earliest = claims.reduce((least, claim) => Math.min(least, claim.from), claims[0]?.from ?? 0);

  const isClaimed = ({ pid, parent, session, born }: ProcessInfo) =>
    [pid, parent, session].flatMap(claimsOn).some(({ from, until }) => from <= born && born <= until);
  const isMarked = (entry: ProcessInfo) =>
    mark !== undefined && entry.born >= earliest && entry.carries(`${MARK_VARIABLE}=${mark}`);

  const members = new Set(others.filter((entry) => isClaimed(entry) || isMarked(entry)));
  const sessions = new Set([0, ownSession]);
  for (const { pid, session, born } of members) {
    // Windows keeps a dead parent's id, so an older "child" is that of an earlier process with this id.
    for (const child of childrenOf(pid)) if (child.born >= born) members.add(child);
    if (!sessions.has(session)) for (const fellow of inSession(session)) members.add(fellow);
    sessions.add(session);
  }
  return [...members].sort((a, b) => a.born - b.born || a.pid - b.pid);
}

/** False when the target is another user's, as after `sudo`. */
function send(target: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(target, signal);
  } catch (error) {
    return systemCode(error) !== "EPERM";
  }
}

/** Whether a process is left in the group that `leader` began. */
export function groupLives(leader: number): boolean {
  return orUndefined(() => process.kill(-leader, 0)) ?? false;
}

/** Whole groups at once, parents first: a shell that saw its child die would go on to its next command. */
async function signalAll(members: ProcessInfo[], ownGroup: number | undefined, signals: NodeJS.Signals[]) {
  if (process.platform === "win32") {
    const args = ["/F", ...members.flatMap(({ pid }) => ["/PID", String(pid)])];
    // It fails for a process that has just ended. The next look at the table tells what is left.
    await outputOf(windowsProgram("taskkill.exe"), args).catch(() => undefined);
    return;
  }
  const targets = new Set(members.map(({ pid, group }) => (group > 1 && group !== ownGroup ? -group : pid)));
  for (const target of targets) for (const signal of signals) send(target, signal);
}

/** Asks every process of the tree to end, kills those that do not, and resolves to whether all are gone. */
export async function endTree(tree: ProcessTree, ask: NodeJS.Signals[] = ["SIGTERM"]): Promise<boolean> {
  const claims = [...tree.claims];
  let askedAt: number | undefined;
  for (let pause = 2; ; pause = Math.min(2 * pause, 100)) {
    const table = await processTable.list();
    const found = membersOf({ ...tree, claims }, table, process.pid);
    const members = found.filter(({ pid }) => send(pid, 0));
    if (members.length === 0) return found.length === 0;
    // Once its parent has died, nothing else may tie a process to the tree.
    for (const { pid, born } of members) claims.push({ pid, from: born, until: born });
    const ownGroup = table.find(({ pid }) => pid === process.pid)?.group;
    if (askedAt === undefined) {
      await signalAll(members, ownGroup, [...ask, "SIGCONT"]);
      askedAt = performance.now();
    } else if (performance.now() - askedAt > GRACE_MS) {
      await signalAll(members, ownGroup, ["SIGKILL"]);
      if (performance.now() - askedAt > PATIENCE_MS) return false;
    }
    await sleep(pause);
  }
}

const fileIn = (leaseFolder: string) => join(leaseFolder, "processes");

const markOf = (leaseFolder: string) => `${hash("sha256", basename(leaseFolder)).slice(0, 16)}.`;

/** Every process that one lease has started, also kept on disk for the case that this process is killed. */
export class ProcessRecords implements ProcessTree {
  readonly claims: PidClaim[] = [];
  readonly mark: string;
  private readonly clock = processTable.clock();
  private fd: number | undefined;

  constructor(private readonly leaseFolder: string) {
    this.mark = markOf(leaseFolder);
  }

  add(claim: PidClaim): void {
    try {
      this.claims.push(claim);
      this.fd ??= openSync(fileIn(makePrivateFolder(this.leaseFolder)), "a", 0o600);
      // Not flushed: what outlives a killed process is enough, since a power cut ends the children too.
      writeSync(this.fd, `${this.clock} ${claim.pid} ${claim.from} ${claim.until}\n`);
    } catch {
      // On a full disk, a command is how space gets freed.
    }
  }

  close(): void {
    if (this.fd !== undefined) closeSync(this.fd);
    this.fd = undefined;
  }
}

/** Ends the processes of a lease whose own process died without closing it. */
export async function endLeftoverProcesses(leaseFolder: string): Promise<void> {
  const text = await readFile(fileIn(leaseFolder), "utf8").catch(() => "");
  const clock = processTable.clock();
  const claims = [...text.matchAll(/^(\S*) (\d+) (\d+) (\d+)\n/gm)]
    .filter((line) => line[1] === clock)
    .map(([, , pid, from, until]) => ({ pid: Number(pid), from: Number(from), until: Number(until) }));
  if (claims.length > 0) await endTree({ claims, mark: markOf(leaseFolder) });
}
