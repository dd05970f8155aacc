import { readFileSync, watch, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { Machine } from "../../rig/machine.ts";
import { pair } from "../../rig/pair.ts";
import { afterTest, readTree } from "../../rig/scratch.ts";

/** Resolves at the first change in `dir` to a name that matches. */
function firstChange(dir: string, name = /./) {
  return new Promise<void>((resolve) => {
    const watcher = watch(dir, (_event, changed) => name.test(changed ?? "") && resolve());
    afterTest(() => watcher.close());
  });
}

describe("a file is whole or untouched", () => {
  test("when the host is killed in the middle of a write", async () => {
    const [before, after] = ["old\n", "new\n".repeat(6_000_000)];
    const { connect, serving, host, dir } = await pair({ files: { "big.txt": before } });
    const talk = await connect();
    const writing = firstChange(dir);
    const call = talk.call("WriteFile", { path: "big.txt", content: after });
    await writing;
    await serving.stop("SIGKILL");
    await host.serve();
    await call;
    const tree = readTree(dir);
    expect(Object.keys(tree)).toEqual(["big.txt"]);
    expect(tree["big.txt"] === before || tree["big.txt"] === after).toBe(true);
    expect((await host.json("audit", "verify")).ok).toBe(true);
  });

  test("when a command is killed while it stores a setting", async () => {
    const machine = new Machine();
    await machine.ok("config", "set", "heartbeatSeconds", "7");
    const storing = firstChange(machine.home, /\.new$/);
    const running = machine.start(["config", "set", "heartbeatSeconds", "9"]);
    await storing;
    await running.stop("SIGKILL");
    expect([7, 9]).toContain((await machine.json("config", "get", "heartbeatSeconds")).value);
    expect((await machine.json("config", "set", "heartbeatSeconds", "11")).value).toBe(11);
  });

  test("when many commands change one state file at once", async () => {
    const machine = new Machine();
    const globs = ["a", "b", "c", "d", "e", "f"];
    await Promise.all(globs.map((glob) => machine.ok("policy", "path", glob, "deny")));
    expect((await machine.json("policy", "list")).rules.map(({ match }) => match).sort()).toEqual(globs);
    expect(await machine.json("audit", "verify")).toEqual({ ok: true, entries: globs.length });
  });

  test.each([
    ['{"version": 1, "heartbeatSe', /config\.json is damaged \(line 1/],
    ['{"version": 2}', /newer tool-host/],
    ['{"version": 1, "heartbeatSecond": 3}', /Did you mean heartbeatSeconds/],
  ])("a state file holding %s is reported and not overwritten", async (content, message) => {
    const machine = new Machine();
    await machine.ok("setup");
    writeFileSync(join(machine.home, "config.json"), content);
    expect(await machine.run(["config", "set", "heartbeatSeconds", "9"])).toMatchObject({
      status: 1,
      stderr: expect.stringMatching(message),
    });
    expect(readFileSync(join(machine.home, "config.json"), "utf8")).toBe(content);
  });
});
