import { spawn } from "node:child_process";
import { once } from "node:events";
import {
  existsSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { expect, onTestFinished, test } from "vitest";
import { FrequentLock, withLock } from "./lock.ts";

async function asOn(value: string, work: () => Promise<unknown>) {
  const { platform } = process;
  Object.defineProperty(process, "platform", { value });
  await work().finally(() => Object.defineProperty(process, "platform", { value: platform }));
}

test("a lock waits for its holder, outlasts one that was killed, and is given back after a failure", async () => {
  const folder = mkdtempSync(join(tmpdir(), "th-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const path = join(folder, "not yet made", "log");
  const lock = `${path}.lock`;
  await expect(withLock(path, () => JSON.parse(""))).rejects.toThrow(SyntaxError);
  expect(existsSync(lock)).toBe(false);

  for (const letGo of [() => rmSync(lock), () => utimesSync(lock, 0, 0)]) {
    writeFileSync(lock, "");
    let ran = false;
    const waiting = withLock(path, () => (ran = true));
    expect(ran).toBe(false);
    letGo();
    expect(await waiting).toBe(true);
  }
});

test("a holder that stalls keeps a lock, and loses it by dying", async () => {
  const folder = mkdtempSync(join(tmpdir(), "th-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const [path, lock] = [join(folder, "log"), join(folder, "log.lock")];
  const contents = `import { readSync, writeSync } from "node:fs";
    import { withLock } from "./lock.ts";
    withLock(process.argv[2], () => (writeSync(1, "held"), readSync(0, Buffer.alloc(1))));`;
  const [outfile, resolveDir] = [join(folder, "holder.cjs"), fileURLToPath(new URL(".", import.meta.url))];
  await build({
    stdin: { contents, resolveDir },
    outfile,
    bundle: true,
    platform: "node",
    logLevel: "error",
  });
  const holder = spawn(process.execPath, [outfile, path]);
  onTestFinished(() => void holder.kill("SIGKILL"));
  await once(holder.stdout, "data");
  const stalledSince = new Date(Date.now() - (process.platform === "linux" ? 120 : 10) * 1000);
  utimesSync(lock, stalledSince, stalledSince);

  let ran = false;
  const waiting = withLock(path, () => (ran = true));
  await sleep(100); // Several tries.
  expect(ran).toBe(false);
  const mark = readFileSync(lock);
  await asOn("darwin", () => {
    // There the living process may only have been given the id of a holder that was killed.
    utimesSync(lock, new Date(Date.now() - 61_000), new Date(Date.now() - 61_000));
    return waiting;
  });

  writeFileSync(lock, mark);
  const next = withLock(path, () => true);
  holder.kill("SIGKILL");
  expect(await next).toBe(true);
});

test("a frequent lock is the same lock, also once the file that it links is gone", async () => {
  const folder = mkdtempSync(join(tmpdir(), "th-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const path = join(folder, "log");
  const [frequent, holder] = [new FrequentLock(path), () => readFileSync(`${path}.lock`, "utf8")];
  const mark = await withLock(path, holder);
  for (const left of [["log.holder.lock"], []]) {
    const order: string[] = [];
    await Promise.all([
      withLock(path, () => sleep(1).then(() => order.push("plain"))),
      frequent.hold(() => order.push(holder())),
    ]);
    expect([order, readdirSync(folder)]).toEqual([["plain", mark], left]);
    frequent.close();
  }
});
