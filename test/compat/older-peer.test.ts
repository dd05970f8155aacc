// A machine that has not been upgraded. samples.test.ts shows that its pairing outlasts the upgrade.
import { contractOf } from "@tool-host/core";
import { halfOf } from "@tool-host/capabilities/transfer";
import { expect, test } from "vitest";
import { mismatchOf } from "../../packages/agent/src/remote/remote-place.ts";
import { pair } from "../rig/pair.ts";
import { rawClient } from "../rig/raw-client.ts";
import { readTree } from "../rig/scratch.ts";

const HALVES = ["upload", "download"].map((direction) =>
  halfOf("host", { direction, localPath: "a", remotePath: "a" }),
);

test("a released agent has its calls served, and is told to upgrade before it copies files", async () => {
  const paired = await pair({ files: { a: "one" } });
  const client = await rawClient(paired);
  const leaseId = await client.lease();
  let seq = 0;
  const call = (tool, input, piped) => client.open({ type: "call", leaseId, seq: ++seq, tool, input, piped });

  const reading = call("ReadFile", { path: "a" }, false);
  expect((await reading.next("outcome")).outcome).toMatchObject({ ok: true, data: { content: "one" } });
  expect(await reading.next()).toBeUndefined();

  for (const { tool } of HALVES) {
    const { outcome } = await call(tool.name, { path: "a" }, true).next("outcome");
    expect(outcome.error.message).toContain("Upgrade tool-host on the agent's machine");
  }
  expect(readTree(paired.dir)).toEqual({ a: "one" });
});

test("no files are copied with a released host, which is named as the one to upgrade", () => {
  for (const { tool, input } of HALVES) {
    const contract = { ...contractOf(tool) };
    for (const added of ["version", "checksum", "peer"]) delete contract[added];
    expect(mismatchOf({ tools: [{ name: tool.name, contract }] }, tool, Object.keys(input))).toContain(
      "Upgrade tool-host on the workspace machine",
    );
  }
});
