import { describe, expect, test } from "vitest";
import { codeOf, pair } from "../../rig/pair.ts";
import { readTree, writeFiles } from "../../rig/scratch.ts";

const FILES = {
  written: "1",
  edited: "1",
  deleted: "1",
  moved: "1",
  "in the way": "2",
  sent: "1",
  "target/built": "1",
};

/** Destroys each of `FILES`, in every way that a tool or a transfer can. */
async function destroy(talk, direction: string) {
  const calls = [
    ["WriteFile", { path: "written", content: "agent" }],
    ["EditFile", { path: "edited", oldText: "1", newText: "agent" }],
    ["DeleteFiles", { paths: ["deleted", "target"], recursive: true }],
    ["MoveFiles", { moves: [{ from: "moved", to: "in the way" }], overwrite: true }],
  ];
  const target = direction === "upload" ? "box" : "local";
  for (const [tool, input] of calls) expect(codeOf(await talk.call(tool, { ...input, target }))).toBe("ok");
  const transfer = { direction, localPath: "sent", remotePath: "sent", overwrite: true };
  expect(codeOf(await talk.call("RemoteToolHost.Transfer", transfer))).toBe("ok");
}

describe("the owner loses nothing", () => {
  test("on a host, even if that is killed and the owner works on", async () => {
    const { connect, serving, host, dir } = await pair({ files: FILES });
    const talk = await connect();
    writeFiles(talk.localDir, { sent: "agent" });
    await destroy(talk, "upload");
    await serving.stop("SIGKILL");
    writeFiles(dir, { mine: "mine" });
    await host.ok("undo", "--yes", "--all");
    expect(readTree(dir)).toEqual({ ...FILES, mine: "mine" });
  });

  test("on the agent's own machine", async () => {
    const { connect, agent } = await pair({ files: { sent: "agent" } });
    const talk = await connect();
    writeFiles(talk.localDir, FILES);
    await destroy(talk, "download");
    writeFiles(talk.localDir, { mine: "mine" });
    await agent.ok("undo", "--local", "--yes");
    expect(readTree(talk.localDir)).toEqual({ ...FILES, mine: "mine" });
  });

  test("an agent can neither reach what is kept nor have it dropped", async () => {
    const { connect, state, host, dir } = await pair({ files: { a: "1" }, mode: "full" });
    const talk = await connect();
    await talk.call("DeleteFiles", { paths: ["a"] });
    const refused = await talk.call("DeleteFiles", { paths: [state.snapshotsFolder], recursive: true });
    for (let round = 0; round < 100; round++)
      await talk.call("WriteFile", { path: "a", content: `${round}` });
    await host.ok("snapshot", "collect");
    await host.ok("undo", "--yes");
    expect([codeOf(refused), readTree(dir)]).toEqual(["PolicyDenied", { a: "1" }]);
  });
});
