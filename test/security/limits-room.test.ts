import { execSync } from "node:child_process";
import { appendFileSync, existsSync, renameSync } from "node:fs";
import { builtinTools } from "@tool-host/capabilities";
import { sendHalf } from "@tool-host/capabilities/transfer";
import { LeaseContext } from "@tool-host/core";
import { HostState, verifyAudit } from "@tool-host/host";
import { Config } from "@tool-host/platform";
import { Allowance, PipeEnd } from "@tool-host/protocol";
import { expect, test } from "vitest";
import { writeLine } from "../../packages/tool-host/src/audit/entry.ts";
import { segmentPath } from "../../packages/tool-host/src/audit/segments.ts";
import { times } from "../rig/greedy-client.ts";
import { Machine } from "../rig/machine.ts";
import { afterTest, scratch } from "../rig/scratch.ts";

// Limits that would take gigabytes to reach on a host, with allowances and heaps that are small.

const context = { signal: new AbortController().signal, progress() {}, recheck() {}, confinement() {} };

function openLease(files = {}, allowances?: object) {
  const [workspace, home] = [scratch(files), scratch()];
  const lease = new LeaseContext({ workspace, leasesFolder: home, config: new Config(home), allowances });
  afterTest(() => lease.close());
  return lease;
}

test("the listing of a download counts as memory", async () => {
  const lease = openLease(Object.fromEntries(times(20, (n) => [`tree/${n}`, ""])));
  const memory = new Allowance(8000, "No memory is left.");
  const pipe = new PipeEnd(memory);
  const plan = await sendHalf("host").plan({ path: "tree", version: 3, exclude: [] }, lease, {
    ...context,
    pipe,
  });
  pipe.close();
  await expect(plan.run(context)).rejects.toThrow("No memory is left.");
  expect(memory.used).toBeGreaterThan(7000);
});

test("a pipe whose reader keeps up is not ended because other calls have filled the memory", () => {
  const pipe = new PipeEnd(new Allowance(0, "No memory is left."));
  const deliver = () => pipe.deliver({ lane: 0, bytes: Buffer.of(1) });
  times(256, deliver);
  expect(deliver).toThrow("No memory is left.");
});

test("output files that were read make room for new ones, and a lease gives everything back", async () => {
  const [terminals, memory, spill] = [128, 2 ** 20, 21_000].map((most) => new Allowance(most));
  const lease = openLease({ long: "line\n".repeat(2000) }, { terminals, memory, spill });
  const exec = builtinTools.find(({ name }) => name === "Exec");
  const paths = [];
  for (let count = 0; count < 4; count++) {
    const { data } = await exec.plan({ command: "cat long", maxOutputChars: 1000 }, lease).run(context);
    paths.push(data.outputPath);
  }
  expect(paths.map(existsSync)).toEqual([false, false, true, true]);
  await lease.close();
  expect([terminals.used, memory.used, spill.used]).toEqual([0, 0, 0]);
});

test("audit prints a log that is larger than its heap", async () => {
  const machine = new Machine(afterTest);
  const { audit } = new HostState(machine.home);
  await audit.append({ event: "policy", change: "first" });
  const entry = { time: new Date().toISOString(), event: "call", tool: "Exec", command: "x".repeat(60_000) };
  const lines = times(800, () => writeLine({ seq: 0, hash: "" }, entry).line); // Only `verify` follows the chain.
  appendFileSync(audit.path, lines.join(""));
  renameSync(audit.path, segmentPath(audit.folder, 801));
  await audit.append({ event: "policy", change: "last" });
  machine.env.NODE_OPTIONS = "--max-old-space-size=32 --max-semi-space-size=1";
  expect((await machine.run(["audit"])).stdout).toMatch(/^.*first\n(.*Exec x.*\n){800}.*last\n$/);
});

test.skipIf(process.platform === "win32")(
  "doctor's fix for a damaged log moves all of its files",
  async () => {
    const machine = new Machine(afterTest);
    await machine.ok("setup");
    const { audit } = new HostState(machine.home);
    const append = () => audit.append({ event: "policy", change: "a change" });
    await append();
    renameSync(audit.path, segmentPath(audit.folder, 1));
    await append();
    appendFileSync(audit.path, "damage\n");
    const { fix } = (await machine.json("doctor")).findings.find(({ id }) => id === "audit");
    execSync(fix.slice(fix.indexOf("mv ")));
    await append();
    expect(await verifyAudit(audit)).toEqual({ ok: true, entries: 1 });
  },
);
