import { closeSync, openSync, readdirSync, readFileSync, readSync } from "node:fs";
import { uptime } from "node:os";
import { POWERSHELL, windowsProgram } from "@tool-host/platform";
import { orUndefined } from "@tool-host/protocol";
import { outputOf } from "./system-programs.ts";

/** A live process. */
export interface ProcessInfo {
  pid: number;
  parent: number;
  /** Its process group, or 0 where there are none. */
  group: number;
  /** Its session, or its group where sessions are not told. */
  session: number;
  /** In milliseconds, on the table's own clock. */
  born: number;
  /** Whether the environment that it started with holds this text. */
  carries(text: string): boolean;
}

/** What an operating system tells about its processes. */
interface ProcessTable {
  /** Names the clock of `born`. Times from two clocks cannot be compared. */
  clock(): string;
  /** The earliest and latest `born` of a child that was started in the last `ms`. */
  birth(pid: number, ms: number): [number, number];
  list(): Promise<ProcessInfo[]>;
  /** Whether no process at all has been started after `pid`. Only where that is quick. */
  isLatest?(pid: number): boolean;
  /** Those that were started after `pid`, which was `ms` ago, and perhaps others. Only where that is quick. */
  listAfter?(pid: number, ms: number): ProcessInfo[];
}

/** Empty if the process has gone, or is another user's. */
const readProc = (path: string) => orUndefined(() => readFileSync(`/proc/${path}`, "latin1")) ?? "";

const STAT_BYTES = Buffer.allocUnsafe(4096);

/** As `readProc`, which would take a new 64 KiB buffer for every process of the machine at each end of a lease. */
function readLine(path: string): string {
  let file: number | undefined;
  try {
    file = openSync(`/proc/${path}`, "r");
    return STAT_BYTES.toString("latin1", 0, readSync(file, STAT_BYTES));
  } catch {
    return "";
  } finally {
    if (file !== undefined) closeSync(file);
  }
}

const latestPid = () => Number(readLine("loadavg").split(" ")[4]);

const MS_PER_TICK = 10;

/** The name before these fields may itself hold spaces and brackets. */
export const fieldsOf = (stat: string) => stat.slice(stat.lastIndexOf(")") + 2).split(" ");

function readStat(pid: number): ProcessInfo & { dead: boolean } {
  const stat = readLine(`${pid}/stat`);
  const fields = fieldsOf(stat);
  return {
    pid,
    // A process whose first thread has ended shows as a zombie while its other threads run.
    dead: stat === "" || (/[ZX]/.test(fields[0] ?? "") && Number(fields[17]) <= 1),
    parent: Number(fields[1]),
    group: Number(fields[2]),
    session: Number(fields[3]),
    born: Number(fields[19]) * MS_PER_TICK,
    carries: (text) => readProc(`${pid}/environ`).includes(text),
  };
}

function recently(now: number, ms: number, precision: number): [number, number] {
  return [Math.floor(now - ms - precision), Math.ceil(now + precision)];
}

function readTable(which: (pid: number) => boolean): ProcessInfo[] {
  const pids = readdirSync("/proc").map(Number).filter(Number.isInteger);
  return pids
    .filter(which)
    .map(readStat)
    .filter((entry) => !entry.dead);
}

/** Ids are given out in a circle, which no machine goes round in this time. */
const UNDER_ONE_ROUND_MS = 500;

const linux: ProcessTable = {
  clock: () => readProc("sys/kernel/random/boot_id").trim(),
  birth(pid, ms) {
    const { born } = readStat(pid);
    // A child on a PTY is reaped by another thread, and may be gone already.
    return Number.isNaN(born) ? recently(uptime() * 1000, ms, MS_PER_TICK) : [born, born];
  },
  list: () => Promise.resolve(readTable(() => true)),
  isLatest: (pid) => latestPid() === pid,
  listAfter(first, ms) {
    const latest = latestPid();
    return readTable((pid) => pid > first || !(latest > first && ms < UNDER_ONE_ROUND_MS));
  },
};

/** Reads `ps -o pid=,ppid=,pgid=,stat=,lstart=,command=`, with times in UTC and environments shown. */
export function parsePs(listing: string): ProcessInfo[] {
  const rows = listing.matchAll(/^ *(\d+) +(\d+) +(\d+) +[^Z\s]\S* +(\w+ \w+ +\d+ [\d:]+ \d+)(.*)$/gm);
  return Array.from(rows, ([, pid, parent, group, started = "", rest = ""]) => ({
    pid: Number(pid),
    parent: Number(parent),
    group: Number(group),
    session: Number(group),
    born: Date.parse(`${started} UTC`),
    carries: (text) => rest.includes(text),
  }));
}

const WINDOWS_QUERY =
  "Get-CimInstance Win32_Process | Where-Object CreationDate | ForEach-Object { '{0} {1} {2}' -f " +
  "$_.ProcessId, $_.ParentProcessId, ([DateTimeOffset]$_.CreationDate).ToUnixTimeMilliseconds() }";

export function parseWindowsProcesses(listing: string): ProcessInfo[] {
  return Array.from(listing.matchAll(/^(\d+) (\d+) (\d+)\r?$/gm), ([, pid, parent, born]) => ({
    pid: Number(pid),
    parent: Number(parent),
    group: 0,
    session: 0,
    born: Number(born),
    carries: () => false,
  }));
}

/** Asking for a birth time would cost a process, so the time of day stands in for it. */
const byWallClock = (precision: number, list: ProcessTable["list"]): ProcessTable => ({
  clock: () => "wall",
  birth: (_, ms) => recently(Date.now(), ms, precision),
  list,
});

const bsd = byWallClock(1_000, async () => {
  const flags = process.platform === "darwin" ? "-axwwE" : "-axwwe";
  const columns = "pid=,ppid=,pgid=,stat=,lstart=,command=";
  return parsePs(await outputOf("/bin/ps", [flags, "-o", columns], { LC_ALL: "C", TZ: "UTC" }));
});

const windows = byWallClock(16, async () => {
  const args = ["-NoProfile", "-NonInteractive", "-Command", WINDOWS_QUERY];
  return parseWindowsProcesses(await outputOf(windowsProgram(POWERSHELL), args));
});

export const processTable =
  process.platform === "linux" ? linux : process.platform === "win32" ? windows : bsd;
