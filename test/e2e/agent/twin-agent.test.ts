import { processMark } from "@tool-host/platform";
import { expect, test } from "vitest";
import { pair } from "../../rig/pair.ts";
import { rawClient } from "../../rig/raw-client.ts";

test("a clone of the agent's machine is reported, and keeps its lease for as long as it answers", async () => {
  const rig = await pair();
  // A process on a clone has this machine's name, and a birthmark that no process here has.
  const [clone, process] = [await rawClient(rig), processMark().replace(/\w+$/, "0")];
  const { leaseId } = (await clone.open({ type: "lease", process }).next()).lease;

  const notices = [];
  await rig.connect({ onNotice: (notice) => notices.push(notice) });
  expect(notices).toEqual([expect.stringMatching(/another live copy of this agent is working on box/)]);
  expect((await clone.open({ type: "describe", leaseId }).next()).type).toBe("leased");

  clone.channel.close();
  await rig.connect({ onNotice: (notice) => notices.push(notice) });
  const asked = (await rawClient(rig)).open({ type: "describe", leaseId });
  expect([await asked.next(), notices.length]).toMatchObject([
    { type: "ended", message: expect.stringContaining("has died") },
    1,
  ]);
});
