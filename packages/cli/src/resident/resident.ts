// A process that runs the commands of one client after another, and keeps their links to machines open in between.
import { Console } from "node:console";
import { chmodSync, closeSync, readdirSync, readFileSync, symlinkSync, unlinkSync } from "node:fs";
import { createServer, Socket } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { KeptChannels } from "@tool-host/agent";
import {
  hasDied,
  isElsewhere,
  makePrivateFolder,
  processMark,
  resolveHome,
  socketAddress,
} from "@tool-host/platform";
import { messageOf, orUndefined, ToolHostError, within } from "@tool-host/protocol";
import { keepChannelsIn, loadConfig } from "../roles.ts";
import { explain, runCommand } from "../run.ts";
import { FIRST_CLIENT_FD } from "./client.ts";
import { buildOf } from "./kind.ts";
import { isPrivate, RosterEntry, rosterFolder, rosterOf } from "./roster.ts";
import { type ResidentWire, ServedClient } from "./served-client.ts";
import { ENDING_SIGNALS, type EndingSignal, type Invocation, Wire } from "./wire.ts";

/** Commands that run side by side have a resident each. This many stay afterwards. */
const MAX_IDLE = 4;
/** One that a large transfer has left larger than this makes way for a new one, or the next would add to that. */
const MAX_IDLE_BYTES = 160 * 2 ** 20;
const CHECK_MS = 1_000;
const LEFTOVERS_MS = 2_000;
const LAST_STEPS_MS = 100;
/** How long a command whose client is gone gets to stop its call and let go of its leases. */
const WIND_DOWN_MS = 25_000;

const O_CLOEXEC = 0o2000000;

/** Linux passes on a descriptor that a shell opened with a high number, as for `flock`. Node's own close on exec. */
function closeInherited(): void {
  for (const name of orUndefined(() => readdirSync("/proc/self/fdinfo")) ?? []) {
    const flags = orUndefined(() =>
      /^flags:\s*(\d+)/m.exec(readFileSync(`/proc/self/fdinfo/${name}`, "utf8")),
    );
    if (Number(name) > FIRST_CLIENT_FD && flags?.[1] && (parseInt(flags[1], 8) & O_CLOEXEC) === 0)
      closeSync(Number(name));
  }
}

/** Node's console would hold on to the first client's streams, and takes them for its own kind. */
function keepConsoleApart(): void {
  globalThis.console = new Console(process.stdout, process.stderr);
  if (process.listenerCount("warning") === 0) return;
  process.removeAllListeners("warning");
  process.on("warning", ({ name, message }) => process.stderr.write(`${name}: ${message}\n`));
}

/** Waits for what would keep a command's own process from exiting: a child, a thread, work on a file. False if that goes on. */
async function workEnds(): Promise<boolean> {
  const isOfLink = (name: string) => /^(TCP|Pipe|Timeout)|Write|Shutdown/.test(name);
  for (const deadline = performance.now() + LEFTOVERS_MS; performance.now() < deadline;) {
    if (process.getActiveResourcesInfo().every(isOfLink)) return true;
    await sleep(1);
  }
  return false;
}

class Resident {
  private readonly build = buildOf(process.argv[1] ?? "");
  private readonly entry: RosterEntry;
  private readonly channels = new KeptChannels((machineId) => {
    this.hasReached = true;
    this.client?.send({ type: "reached", machineId });
  });

  /** The connection that was told `ready`, until its command is over. */
  private wire: ResidentWire | undefined;
  private client: ServedClient | undefined;
  private hasReached = false;
  private isDone = false;
  private wasSignalled = false;
  /** The command has heard a signal, and is letting go of what it holds. */
  private isStopping = false;
  private idleSince = Date.now();

  constructor(
    private readonly home: string,
    kind: string,
    private readonly idleSeconds: () => number,
  ) {
    this.entry = new RosterEntry(rosterFolder(home), processMark(), kind);
  }

  start(firstClient: Socket): void {
    keepChannelsIn(this.channels);
    process.on("exit", () => this.entry.remove());
    process.on("uncaughtExceptionMonitor", (error) =>
      process.stderr.write(`${error.stack ?? error.message}\n`),
    );
    // readline raises this for a Ctrl-Z that it has read.
    process.on("SIGTSTP", () => this.client?.send({ type: "suspend" }));
    for (const signal of ENDING_SIGNALS) process.on(signal, this.onSignal);
    this.greet(firstClient);
    // Where it cannot be found, as on a disk that is full or has no sockets, it serves its first client and exits.
    if (this.idleSeconds() > 0) orUndefined(() => this.listen());
    setInterval(() => this.check(), CHECK_MS).unref();
  }

  private listen(): void {
    const { folder, mark, busyPath } = this.entry;
    if (!isPrivate(makePrivateFolder(folder))) return;
    // A container's resident is killed with it, and only its age shows that.
    const overdue = Date.now() - this.idleSeconds() * 1000;
    for (const entry of rosterOf(this.home))
      if (isElsewhere(entry.mark) ? entry.changedAt < overdue : hasDied(entry.mark)) entry.remove();
    const address = socketAddress(`${folder}/${mark}.sock`);
    // First, so that a kill leaves no socket that nothing names.
    symlinkSync(address, busyPath);
    createServer((socket) => this.greet(socket))
      .on("error", () => this.entry.remove())
      .listen(address);
    // The link to it may be gone by then.
    process.on("exit", () => orUndefined(() => unlinkSync(address)));
    chmodSync(address, 0o600);
  }

  private get mayStay(): boolean {
    const isCurrent = this.entry.address !== undefined && buildOf(process.argv[1] ?? "") === this.build;
    return isCurrent && !this.wasSignalled && Date.now() - this.idleSince < this.idleSeconds() * 1000;
  }

  /**
   * Only a command that ended in order is followed by another. After any other, the end of this process cleans up, as that
   * of the command's own would have. One that reached no machine may have worked on this one, and left its caches.
   */
  private get isClean(): boolean {
    return this.isDone && this.hasReached && this.channels.areAllBack;
  }

  /** Asked only now and then, so that the commands of `xargs -P` do not send away the residents that the next ones need. */
  private get isSpare(): boolean {
    const idle = rosterOf(this.home).flatMap(({ mark, idleSince }) => (idleSince ? { mark, idleSince } : []));
    idle.sort((a, b) => b.idleSince - a.idleSince);
    return idle.slice(MAX_IDLE).some(({ mark }) => mark === this.entry.mark);
  }

  private check(): void {
    if (this.wire) return;
    if (!this.mayStay || this.isSpare) process.exit(0);
    this.entry.free(); // A client may have been killed between claiming and connecting.
  }

  private greet(socket: Socket): void {
    if (this.wire) return void socket.destroy();
    const wire: ResidentWire = new Wire(socket, (message) => {
      if (message.type === "stop") process.exit(0);
      if (message.type === "run") void this.serve(wire, message.invocation);
    });
    socket.once("close", () => {
      if (this.wire !== wire || this.client) return;
      this.wire = undefined;
      this.check();
    });
    this.wire = wire;
    this.entry.claim(); // `check` may have freed it between the client's claim and its connection.
    wire.send({ type: "ready", mark: this.entry.mark });
  }

  /** It is the first listener. If the command has none, the signal ends the client, as it would have unhandled. */
  private readonly onSignal = (signal: EndingSignal): void => {
    this.wasSignalled = true;
    if (!this.client) process.exit(0);
    if (process.listenerCount(signal) > 1) this.isStopping = true;
    else this.client.exited.resolve(signal);
  };

  private async serve(wire: ResidentWire, invocation: Invocation): Promise<void> {
    const client = new ServedClient(wire, invocation, (signal) => process.emit(signal, signal));
    [this.client, this.hasReached, this.isDone] = [client, false, false];
    const command = this.run(invocation).then(async () => {
      this.isDone = await workEnds();
      await client.flush();
      client.exit();
    });
    const status = await client.exited.promise;
    // A command that calls `exit` is mostly about to end.
    if (!this.wasSignalled) await within(LAST_STEPS_MS, command);
    this.idleSince = Date.now();
    if (this.isClean && this.mayStay && process.memoryUsage.rss() < MAX_IDLE_BYTES) {
      this.rest(client);
      return client.dismiss(status);
    }
    this.entry.remove();
    const dismissed = client.dismiss(status);
    if (!this.isClean && !this.isStopping) process.emit("SIGHUP", "SIGHUP");
    // A command that has not begun to listen for signals has taken nothing yet, and must not go on to.
    await within(WIND_DOWN_MS, Promise.all([dismissed, this.isStopping && command]));
    process.exit(0);
  }

  private async run({ cwd }: Invocation): Promise<void> {
    try {
      process.chdir(cwd);
    } catch (error) {
      const problem = `The current folder cannot be entered (${messageOf(error)}). Change to another.`;
      return explain(new ToolHostError("FileIoError", problem));
    }
    await runCommand();
  }

  /** Before the client is dismissed, so that the next command of a script finds this resident free. */
  private rest(client: ServedClient): void {
    client.forget();
    process.chdir("/");
    for (const signal of ENDING_SIGNALS)
      for (const listener of process.listeners(signal))
        if (listener !== this.onSignal) process.off(signal, listener);
    this.wire = this.client = undefined;
    this.entry.free();
  }
}

/** The whole of a resident's process. */
export async function serveClients(kind: string): Promise<void> {
  process.title = "tool-host resident";
  closeInherited();
  keepConsoleApart();
  const config = await loadConfig();
  // Settings that cannot be read are the command's to complain of.
  const idleSeconds = () => orUndefined(() => config.get("residentIdleSeconds")) ?? 0;
  new Resident(resolveHome(), kind, idleSeconds).start(new Socket({ fd: FIRST_CLIENT_FD }));
}
