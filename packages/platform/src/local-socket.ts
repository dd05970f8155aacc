import { createHash } from "node:crypto";
import { once } from "node:events";
import { lstatSync, mkdirSync, realpathSync, rmSync } from "node:fs";
import net from "node:net";
import { basename, dirname, join } from "node:path";
import { createInterface } from "node:readline";
import {
  deferred,
  onAbort,
  ownerWordsOf,
  parseJson,
  randomId,
  systemCode,
  throwIfAborted,
  toFailure,
  ToolHostError,
  WireFailure,
} from "@tool-host/protocol";
import * as z from "zod";
import { isOnNetworkDisk } from "./disks.ts";
import { fileError } from "./file-errors.ts";
import { withLock } from "./lock.ts";
import { hasDied, processMark } from "./process-identity.ts";
import { StateFile, writeState } from "./state-file.ts";

// On Windows any user can list the pipes, and take any name that is free. So each server has a new, random name, which
// it notes in the private folder only once it holds it. A note counts only while its server lives.

const FORMAT = {
  version: 1,
  schema: z.object({ name: z.string().regex(/^[0-9a-f]{32}$/), server: z.string() }),
};

const noteOf = (path: string) => `${path}.json`;
const pipeAddress = (name: string) => `\\\\.\\pipe\\tool-host-${name}`;

/** The pipe that stands for the socket at `path`, if one is served. */
export function findPipe(path: string): string | undefined {
  const note = new StateFile(noteOf(path), FORMAT, () => ({ name: "", server: "" })).readStored();
  return note && !hasDied(note.server) ? pipeAddress(note.name) : undefined;
}

async function listenOnPipe(server: net.Server, path: string): Promise<void> {
  const name = randomId(16);
  try {
    await once(server.listen(pipeAddress(name)), "listening");
    writeState(noteOf(path), { name, server: processMark() }, FORMAT);
  } catch (error) {
    server.close();
    throw error;
  }
}

/** `sun_path` holds 104 bytes on macOS and 108 on Linux. */
const MAX_SOCKET_PATH_BYTES = 100;

/** An answer comes from the same user, and may gather what many peers sent within their own limits. */
const UNLIMITED = { depth: Infinity, values: Infinity };

const Line = z.object({
  value: z.unknown().optional(),
  error: WireFailure.optional(),
  explained: z.object({ en: z.string(), zh: z.string() }).optional(),
});

/**
 * Where the socket that `path` names really is. A long path needs a short stand-in. So does one on a network disk, where
 * another machine would take a live socket for a dead one, and replace it.
 */
export function socketAddress(path: string): string {
  const isShared = isOnNetworkDisk(dirname(path));
  if (!isShared && Buffer.byteLength(path) <= MAX_SOCKET_PATH_BYTES) return path;
  // A home folder on a network disk is often reached through a link, and each spelling must find the same socket.
  const real = isShared ? join(realpathSync(dirname(path)), basename(path)) : path;
  const name = createHash("sha256").update(real).digest("hex").slice(0, 32);
  // Not TMPDIR, which differs between a service and a terminal.
  const folder = `/tmp/tool-host-${process.getuid?.() ?? 0}`;
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const found = lstatSync(folder);
  if (found.isDirectory() && found.uid === process.getuid?.() && (found.mode & 0o077) === 0)
    return join(folder, name);
  throw new ToolHostError(
    "FileIoError",
    `${folder} is not private to this user. Remove it, or use a shorter TOOL_HOST_HOME.`,
  ).explained({
    en: `tool-host needs the folder “${folder}” to itself, and other users can get into it. Delete that folder, or restart the computer.`,
    zh: `tool-host 需要独占文件夹“${folder}”，但其他用户也能进入它。请删除这个文件夹，或重启电脑。`,
  });
}

/** Undefined if nothing serves the socket. */
export async function connectLocal(path: string): Promise<net.Socket | undefined> {
  const address = process.platform === "win32" ? findPipe(path) : socketAddress(path);
  if (address === undefined) return undefined;
  const socket = net.connect(address);
  try {
    await once(socket, "connect");
    return socket.on("error", () => undefined);
  } catch (error) {
    if (["ENOENT", "ECONNREFUSED", "ECONNRESET"].includes(systemCode(error) ?? "")) return undefined;
    throw fileError(error, path);
  }
}

/**
 * Answers one request, with any number of values. `sent` is called when the system has taken that one. `signal` aborts
 * when the asker leaves.
 */
export type LocalHandler = (
  request: unknown,
  reply: (value: unknown, sent?: () => void) => void,
  signal: AbortSignal,
) => Promise<void> | void;

export interface LocalServer {
  close(): Promise<void>;
}

/**
 * Serves a socket that only this user can reach. Resolves to undefined if a live process already does, which makes
 * the socket a lock that a killed process cannot leave behind.
 */
export async function listenLocal(
  path: string,
  accept: (socket: net.Socket) => void,
): Promise<LocalServer | undefined> {
  const sockets = new Set<net.Socket>();
  const server = net.createServer((socket) => {
    sockets.add(socket.on("close", () => sockets.delete(socket)));
    accept(socket.on("error", () => undefined));
  });
  const listening = await withLock(path, async () => {
    if ((await connectLocal(path))?.destroy()) return false;
    if (process.platform === "win32") await listenOnPipe(server, path);
    else {
      rmSync(socketAddress(path), { force: true });
      await once(server.listen(socketAddress(path)), "listening");
    }
    return true;
  });
  if (!listening) return undefined;
  return {
    async close() {
      // The note goes before the name is free for anyone to take.
      if (process.platform === "win32" && server.listening) rmSync(noteOf(path), { force: true });
      const closed = once(server.close(), "close");
      for (const socket of sockets) socket.destroySoon();
      await closed;
    },
  };
}

/** As `listenLocal`, for requests and answers in lines of JSON. */
export const serveLocal = (path: string, handle: LocalHandler) =>
  listenLocal(path, (socket) => answer(socket, handle));

function answer(socket: net.Socket, handle: LocalHandler): void {
  const left = new AbortController();
  const write = (line: z.infer<typeof Line>, sent?: () => void) =>
    socket.writable && socket.write(`${JSON.stringify(line)}\n`, sent);
  socket.on("close", () => left.abort());
  const run = async (line: string) => {
    try {
      await handle(parseJson(line), (value, sent) => write({ value }, sent), left.signal);
    } catch (error) {
      write({ error: toFailure(error), explained: ownerWordsOf(error) });
    }
    socket.end();
  };
  createInterface({ input: socket })
    .on("error", () => undefined)
    .once("line", (line) => void run(line));
}

/** Sends a request and passes on each value until the server is done. False if nothing serves the socket. */
export async function followLocal<T>(
  path: string,
  request: object,
  schema: z.ZodType<T>,
  onValue: (value: T) => void,
  signal?: AbortSignal,
): Promise<boolean> {
  const socket = await connectLocal(path);
  if (!socket) return false;
  const done = deferred<boolean>();
  const forget = onAbort(signal, () => socket.destroy());
  socket.on("close", () => done.resolve(true)).write(`${JSON.stringify(request)}\n`);
  createInterface({ input: socket })
    .on("error", () => undefined)
    .on("line", (text) => {
      try {
        const { value, error, explained } = Line.parse(parseJson(text, UNLIMITED));
        if (error) throw ToolHostError.from(error).explained(explained);
        onValue(schema.parse(value));
      } catch (error) {
        done.reject(error);
        socket.destroy();
      }
    });
  return done.promise.finally(forget);
}

const ANSWER_MS = 20_000;

/** The answer to a request, or undefined if nothing serves the socket. */
export async function askLocal<T>(
  path: string,
  request: object,
  schema: z.ZodType<T>,
  timeoutMs = ANSWER_MS,
  signal?: AbortSignal,
): Promise<T | undefined> {
  let last: T | undefined;
  const deadline = AbortSignal.timeout(timeoutMs);
  const stop = signal ? AbortSignal.any([deadline, signal]) : deadline;
  await followLocal(path, request, schema, (value) => (last = value), stop);
  throwIfAborted(signal);
  if (deadline.aborted)
    throw new ToolHostError(
      "Timeout",
      `The process behind ${path} does not answer. It may be suspended: resume or end it.`,
    ).explained({
      en: "tool-host is running, but does not answer. Quit it and start it again, or restart the computer.",
      zh: "tool-host 正在运行，但没有响应。请退出后重新启动它，或重启电脑。",
    });
  return last;
}
