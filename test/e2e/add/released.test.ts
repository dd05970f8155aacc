import { exec, spawnSync } from "node:child_process";
import * as fs from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { agentWithHub, expectWork, farMachine, upgradeAgent } from "../../rig/far-machine.ts";
import { Machine } from "../../rig/machine.ts";
import { readTree, scratch, writeFiles } from "../../rig/scratch.ts";

const [RELEASED] = fs.readdirSync("test/compat/samples");

test.runIf(process.platform === "linux")(
  "a released host that was paired by hand is upgraded by add, with its pairing, rules, snapshots and job",
  { timeout: 400_000 },
  async (context) => {
    if (spawnSync("git", ["cat-file", "-e", RELEASED]).status !== 0)
      context.skip("needs the repository's history");
    const checkout = scratch();
    await promisify(exec)(
      `git archive ${RELEASED} | tar -xC ${checkout} && node ${checkout}/scripts/build.mjs`,
    );
    const [agent, far] = [await agentWithHub(), farMachine()];
    const old = new Machine(undefined, { ...far.env, TOOL_HOST_HOME: undefined });
    old.account = { node: process.execPath, cli: join(checkout, "dist/cli.js") };
    writeFiles(far.home, { "project/notes": "the owner's", "project/private/a": "" });
    const { url } = await agent.json("invite", "--name", "box");
    await old.ok("join", url, "--workspace", join(far.home, "project"), "--mode", "full");
    await old.ok("policy", "path", "private/**", "deny");
    await old.serve();
    const call = (tool, input) => agent.json("call", tool, JSON.stringify(input), "--on", "box");
    await call("DeleteFiles", { paths: ["notes"] });
    await expect.poll(async () => (await old.json("snapshot", "list")).snapshots).toHaveLength(2);
    const [{ id: snapshot }] = (await old.json("snapshot", "list")).snapshots.toSorted((a, b) =>
      String(a.id).localeCompare(String(b.id)),
    );
    const { jobId } = (
      await call("Exec", { command: "until test -e done; do sleep 0.1; done; echo kept", detach: true })
    ).data;
    const [before] = (await agent.json("list")).machines;
    expect((await agent.json("upgrade", "box")).machines[0].error.message).toContain("Run tool-host add");

    const add = () => agent.json("add", "--via", far.via, "--name", "box", "--workspace", "~/project");
    upgradeAgent(agent, 'if (process.argv[2] === "serve") process.exit(1);');
    expect((await add()).machines[0].error.message).toContain("as it was");
    expect(fs.readFileSync(`/proc/${await far.pid()}/cmdline`, "utf8")).toContain(checkout);
    expect(fs.existsSync(far.root)).toBe(false);

    agent.account = undefined;
    expect(await add()).toMatchObject({ machines: [{ id: before.id, ok: true }] });
    expect((await agent.json("list")).machines).toEqual([{ ...before, version: expect.any(String) }]);
    expect((await call("ReadFile", { path: "private/a" })).error.code).toBe("PolicyDenied");
    writeFiles(far.home, { "project/done": "" });
    expect(await agent.ok("jobs", "logs", jobId, "--follow")).toBe("kept\n");
    expect(await far.owner("snapshot", "restore", String(snapshot), "notes", "--yes")).not.toHaveProperty(
      "error",
    );
    expect(readTree(join(far.home, "project")).notes).toBe("the owner's");
    await expectWork(agent, "upgraded");
  },
);
