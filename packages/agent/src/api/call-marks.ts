import { readdirSync, readFileSync, rmSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { makePrivateFolder } from "@tool-host/platform";
import { digest } from "@tool-host/protocol";
import { KEPT_MS, usedBefore } from "./idempotency.ts";
import { HttpError } from "./refusal.ts";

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
    const path = join(
      makePrivateFolder(this.folder),
      `${digest("call mark", keyId, name).toString("hex")}.log`,
    );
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
