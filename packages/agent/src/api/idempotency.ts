import { readdirSync, readFileSync, rmSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { makePrivateFolder } from "@tool-host/platform";
import { digest } from "@tool-host/protocol";
import { HttpError, tooMany } from "./requests.ts";

const KEPT_MS = 60 * 60 * 1000;
/** An hour of calls at well over a key's usual rate. */
const MAX_RECORDS = 50_000;

const usedBefore = () =>
  new HttpError(422, "InvalidInput", "This Idempotency-Key was used for another call. Send a new one.");

interface Made {
  request: string;
  taskId: string;
  expires: number;
}

/** Which call each of one key's idempotency keys began. When it is full it refuses, since to forget is to run twice. */
export class Idempotency {
  /** Those that have ended are in the order in which they expire. */
  private readonly records = new Map<string, Made>();

  constructor(
    private readonly limit = MAX_RECORDS,
    private readonly now = () => performance.now(),
  ) {}

  /** The id of the task that `name` began: earlier, or now with `begin`. `request` is a digest of what is asked. */
  once(name: string, request: string, begin: () => { id: string; ended: Promise<unknown> }): string {
    this.expire();
    const earlier = this.records.get(name);
    if (earlier?.request === request) return earlier.taskId;
    if (earlier) throw usedBefore();
    if (this.records.size >= this.limit)
      throw tooMany(`This key has sent ${this.limit} Idempotency-Keys within an hour. Try again later.`, 60);
    const { id: taskId, ended } = begin();
    this.records.set(name, { request, taskId, expires: Infinity });
    void ended.then(() => {
      this.records.delete(name);
      this.records.set(name, { request, taskId, expires: this.now() + KEPT_MS });
    });
    return taskId;
  }

  private expire(): void {
    for (const [name, { expires }] of this.records) {
      if (expires <= this.now()) this.records.delete(name);
      else if (expires !== Infinity) return;
    }
  }
}

/** For a call whose server was killed, since nobody knows when that call ended. */
const UNFINISHED_MS = 24 * KEPT_MS;

const expire = (path: string, inMs: number) => utimesSync(path, new Date(), new Date(Date.now() + inMs));
const isLive = (path: string) => (statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0) > Date.now();

export const notKept = () =>
  new HttpError(
    410,
    "RemoteOutcomeUnknown",
    "This call was made before, and is not made again. Its result is no longer kept.",
  );

/**
 * A file for each Idempotency-Key, since a client repeats a call just when the server has gone away. It holds a digest
 * of the request, and its mtime is when it expires.
 */
export class IdempotencyFiles {
  private sweepAt = 0;

  constructor(private readonly folder: string) {}

  /** Runs `begin`, unless an earlier server has done so for this key and `name`. */
  once<T extends { ended: Promise<unknown> }>(
    keyId: string,
    name: string,
    request: string,
    begin: () => T,
  ): T {
    this.sweepIfDue();
    // An export leaves logs behind.
    const file = `${digest("call mark", keyId, name).toString("hex")}.log`;
    const path = join(makePrivateFolder(this.folder), file);
    if (isLive(path)) throw readFileSync(path, "utf8") === request ? notKept() : usedBefore();
    writeFileSync(path, request, { mode: 0o600 });
    expire(path, UNFINISHED_MS);
    try {
      const call = begin();
      // If this fails, the mark only lasts longer.
      call.ended.then(() => expire(path, KEPT_MS)).catch(() => undefined);
      return call;
    } catch (error) {
      rmSync(path);
      throw error;
    }
  }

  private sweepIfDue(): void {
    if (Date.now() < this.sweepAt) return;
    this.sweepAt = Date.now() + KEPT_MS;
    for (const name of readdirSync(makePrivateFolder(this.folder)))
      if (!isLive(join(this.folder, name))) rmSync(join(this.folder, name), { force: true });
  }
}
