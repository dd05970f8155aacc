// Reaching into the network of a lease's sandboxes, from the process that made it or from another, such as a host from
// a job's supervisor. Only connections go in: nothing in there gains a way out.
import { type ChildProcess, spawn } from "node:child_process";
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { Socket } from "node:net";
import { basename, dirname, join } from "node:path";
import { entriesIn, type LeaseContext } from "@tool-host/core";
import { hasDied, isElsewhere, makePrivateFolder } from "@tool-host/platform";
import { deferred, orUndefined, parseJson } from "@tool-host/protocol";
import * as z from "zod";
import type { Job } from "../jobs/record.ts";
import { JobStore, reaches } from "../jobs/store.ts";
import { coverForMasters } from "../processes/pty-masters.ts";

/** What a lease's folder says of its network. It names descriptors, and is removed before they are closed. */
const Note = z.object({
  /** The words that run a program inside. */
  through: z.tuple([z.string()], z.string()),
  /** Its tables of TCP sockets. */
  tables: z.array(z.string()),
  /** What listens there is this program's own. */
  proxyPort: z.int(),
  madeAt: z.number(),
  root: z.string(),
  /** A job's record has these instead. */
  holder: z.string().optional(),
  keyId: z.string().optional(),
});
type Note = z.infer<typeof Note>;

const noteIn = (leaseFolder: string) => join(leaseFolder, "network.json");
/** In a process's folder of /proc. */
export const TCP_TABLES = ["net/tcp", "net/tcp6"];

/** A row of such a table, for a socket that listens. It captures the address and the port. */
const LISTENER = /^ *\d+: ([\dA-F]+):([\dA-F]{4}) \S+ 0A /gm;
/** Every address, ::1 and 127.0.0.1, as a table spells them. */
const LOCALHOST = /^0+(?:|1000000|100007F|FFFF00000100007F)$/;

/** `address`: an IPv4 address that counts besides those, such as 127.0.0.2. */
async function isListed(tables: readonly string[], port: number, address?: string): Promise<boolean> {
  const spelled =
    address && Buffer.from(address.split(".").map(Number)).reverse().toString("hex").toUpperCase();
  const texts = await Promise.all(tables.map((table) => readFile(table, "latin1").catch(() => "")));
  return [...texts.join("\n").matchAll(LISTENER)].some(
    ([, at = "", hex = ""]) => parseInt(hex, 16) === port && (at === spelled || LOCALHOST.test(at)),
  );
}

/** Whether a server has this port of the machine's own loopback. Undefined where only connecting to it would tell. */
export async function listensOutside(port: number, address?: string): Promise<boolean | undefined> {
  const tables = TCP_TABLES.map((name) => `/proc/self/${name}`).filter((table) => existsSync(table));
  return tables.length > 0 ? isListed(tables, port, address) : undefined;
}

/** Runs inside, connects as it is asked to, and hands each socket out. It reads nothing, or that would be lost. */
const DIALER = `const dial = (id, port, [host, ...others]) => {
  const socket = require("node:net").connect({ host, port }, () => process.send(id, socket)).pause();
  socket.on("error", () => (others.length > 0 ? dial(id, port, others) : process.send(id)));
};
process.on("message", ({ id, port, hosts }) => dial(id, port, hosts)).on("disconnect", () => process.exit());`;

/** The loopback that one lease's sandboxes share. */
export class Loopback {
  private dialer: ChildProcess | undefined;
  private readonly dialing = new Map<unknown, (socket?: unknown) => void>();
  private count = 0;

  private constructor(
    readonly leaseFolder: string,
    private readonly note: Note,
  ) {}

  /** Makes a network known as the lease's. Call `withdraw` before `through` stops working. */
  static publish(lease: LeaseContext, network: { through: string[]; tables: string[]; proxyPort: number }) {
    const note = Note.parse({ ...network, ...lease.holder, root: lease.root, madeAt: Date.now() });
    const path = noteIn(makePrivateFolder(lease.folder));
    // On a full disk commands still run, and only cannot be reached.
    orUndefined(() => writeFileSync(path, JSON.stringify(note), { mode: 0o600 }));
    const loopback = new Loopback(lease.folder, note);
    const withdraw = () => {
      rmSync(path, { force: true });
      loopback.close();
    };
    return { loopback, withdraw };
  }

  /**
   * Where a sandboxed server has this port: among the lease's own commands, or else among the leases and jobs that its
   * holder has in the same workspace, the newest first. An API key finds only what it started, as with jobs.
   */
  static async find(lease: LeaseContext, port: number): Promise<Loopback | undefined> {
    const { folder, root, holder } = lease;
    const isRelated = (leaseFolder: string, note: Note) => {
      if (!holder || note.root !== root) return false;
      const isItsJob = (job: Job) => job.scopeFolder === leaseFolder;
      const [owner = note] =
        note.holder === undefined ? (lease.service(JobStore)?.stored(isItsJob) ?? []) : [];
      return reaches(holder, owner);
    };
    const candidates = entriesIn(dirname(folder)).flatMap(({ name }) => {
      const each = join(dirname(folder), name);
      const note = orUndefined(() => Note.parse(parseJson(readFileSync(noteIn(each), "utf8"))));
      return note && (each === folder || isRelated(each, note)) ? [new Loopback(each, note)] : [];
    });
    const rank = (each: Loopback) => (each.leaseFolder === folder ? Infinity : each.note.madeAt);
    for (const each of candidates.sort((a, b) => rank(b) - rank(a)))
      if (await each.listens(port)) return each;
    return undefined;
  }

  /** Whether a sandboxed server has this port. The server notices nothing. */
  async listens(port: number, address?: string): Promise<boolean> {
    const { tables, proxyPort } = this.note;
    return port !== proxyPort && this.exists() && (await isListed(tables, port, address)) && this.exists();
  }

  /** Tries any `address`, 127.0.0.1, then ::1. The first call starts a process inside, which stays until `close`. */
  async connect(port: number, address?: string): Promise<Socket> {
    const hosts = [...new Set([address ?? "127.0.0.1", "127.0.0.1", "::1"])];
    const [id, answer] = [++this.count, deferred<unknown>()];
    this.dialing.set(id, answer.resolve);
    (this.dialer ??= this.startDialer()).send(
      { id, port, hosts },
      (error) => error && answer.resolve(undefined),
    );
    const socket = await answer.promise.finally(() => this.dialing.delete(id));
    if (socket instanceof Socket) {
      socket.allowHalfOpen = true;
      if (this.exists()) return socket;
      socket.destroy();
    }
    throw new Error(`Nothing answers on port ${port} in the sandbox.`);
  }

  /** Connections that were made stay open. */
  close(): void {
    if (this.dialer?.connected) this.dialer.disconnect();
  }

  /** Asked after each use of the note, since the descriptors of a network that has ended may by now be another's. */
  private exists(): boolean {
    const mark = basename(this.leaseFolder);
    return existsSync(noteIn(this.leaseFolder)) && !isElsewhere(mark) && !hasDied(mark);
  }

  private startDialer(): ChildProcess {
    const [program, ...args] = this.note.through;
    const dialer = spawn(program, [...args, process.execPath, "-e", DIALER], {
      cwd: "/",
      env: {},
      detached: true,
      stdio: ["ignore", "ignore", "ignore", ...coverForMasters(), "ipc"],
    });
    const onGone = () => {
      if (this.dialer !== dialer) return;
      this.dialer = undefined;
      for (const answer of this.dialing.values()) answer();
    };
    return dialer
      .on("message", (id, socket) => this.dialing.get(id)?.(socket))
      .on("error", onGone)
      .on("disconnect", onGone);
  }
}
