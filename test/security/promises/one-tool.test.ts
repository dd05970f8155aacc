import { utimesSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { codeOf, pair } from "../../rig/pair.ts";
import { readTree, writeFiles } from "../../rig/scratch.ts";

describe("one tool, either place", () => {
  test("the tools and their results are the same on both machines", async () => {
    const files = { "src/a.txt": "one\ntwo\n" };
    const { library, dir, target } = await pair({ mode: "full", files });
    const agent = await library();
    writeFiles(agent.localDir, files);
    const [here, there] = [agent.conversation(), agent.conversation()];
    await there.call("RemoteToolHost_Connect", { hostId: "box" });
    expect(there.tools()).toEqual(here.tools());

    for (const [tool, input] of [
      ["ReadFile", { path: "src/a.txt", limit: "1", offset: null }],
      ["EditFile", { path: "src/a.txt", oldText: "two", newText: "2" }],
      ["WriteFile", { path: "b.txt", content: "b" }],
      ["GrepFiles", { pattern: "one" }],
      ["FindFiles", { pattern: "a.txt" }],
    ]) {
      // Listings give dates.
      for (const folder of [dir, agent.localDir]) utimesSync(join(folder, "src/a.txt"), 1e9, 1e9);
      const local = await here.call(tool, input);
      expect(local).toMatchObject({ ok: true, target: "local" });
      expect(await there.call(tool, input)).toEqual({ ...local, target });
    }
    expect(readTree(dir)).toEqual(readTree(agent.localDir));
  });

  test("target picks the place of one call, and leaves the route alone", async () => {
    const { library, target, machineId } = await pair({ mode: "full" });
    const talk = (await library()).conversation();
    const where = async (named) => {
      const result = await talk.call("ReadFile", { path: ".", target: named });
      return result.ok ? result.target : result.error.code;
    };
    expect([
      await where("remote"),
      await where("bo"),
      await where(`${machineId}/app`),
      await where(),
    ]).toEqual(["NotConnected", target, target, "local"]);
    expect([await where("nobody"), await where("box/nope"), await where("")]).toEqual([
      "HostNotRegistered",
      "WorkspaceNotFound",
      "InvalidInput",
    ]);

    const { sessionId } = (
      await talk.call("Exec", { command: "sleep 600", runInBackground: true, target: "box" })
    ).data;
    expect(await talk.call("WriteStdin", { sessionId, kill: true })).toMatchObject({
      target,
      data: { status: "killed" },
    });

    await talk.call("RemoteToolHost.Connect", { hostId: "box" });
    expect(codeOf(await talk.call("RemoteToolHost.Connect", { hostId: "nobody" }))).toBe("HostNotRegistered");
    expect([await where(), await where("remote"), await where("local")]).toEqual([target, target, "local"]);
    expect((await talk.call("RemoteToolHost.List")).data.route).toBe(target);
    await talk.call("RemoteToolHost.Disconnect");
    expect(await where()).toBe("local");
  });
});
