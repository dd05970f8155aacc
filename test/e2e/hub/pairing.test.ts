import { existsSync, readdirSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { parseInvite } from "@tool-host/protocol";
import { describe, expect, test } from "vitest";
import { Machine } from "../../rig/machine.ts";
import { codeOf, pair } from "../../rig/pair.ts";
import { readTree, scratch, writeFiles } from "../../rig/scratch.ts";

async function invited(...flags: string[]) {
  const [agent, host, dir] = [new Machine(), new Machine(), scratch({ "a.txt": "hello" })];
  const hub = await agent.startHub();
  return { agent, host, dir, hub, ...(await agent.json("invite", ...flags)) };
}

describe("pairing from the command line", () => {
  test("invite, join and serve make a machine usable, and leave no secret lying about", async () => {
    const { agent, host, dir, url, command } = await invited();
    expect(command).toContain(url);
    await host.ok("setup", "--name", "local");
    const serving = host.start(["serve"]);
    await serving.says(/not paired/);
    const joined = await host.json("join", url, "--workspace", dir);
    await serving.says(/Online for/);

    const workspaces = [{ id: joined.workspaceId, busy: false }];
    expect(await agent.json("list")).toEqual({
      machines: [
        {
          id: joined.machineId,
          name: "local-2",
          online: true,
          version: expect.any(String),
          paused: false,
          workspaces,
          code: joined.code,
        },
      ],
    });
    expect(await agent.ok("call", "ReadFile", '{"path":"a.txt"}', "--on", "local-2")).toContain("hello");
    expect((await agent.json("test", joined.machineId.slice(0, 6))).ms).toBeGreaterThan(0);
    expect(await host.run(["serve"])).toMatchObject({
      status: 1,
      stderr: expect.stringContaining("already running"),
    });

    for (const { home } of [agent, host]) {
      expect(JSON.stringify(readTree(home))).not.toContain(parseInvite(url).secret);
      for (const name of [".", ...readdirSync(home, { recursive: true })].filter(
        (each) => !/\.(sock|lock)$/.test(each),
      )) {
        expect([name, statSync(join(home, name)).mode & 0o077]).toEqual([name, 0]);
      }
    }
  });

  test("a preview does not spend an invite, and of two joins that race exactly one does", async () => {
    const { agent, host, dir, url } = await invited();
    expect([(await fetch(url)).status, (await fetch(url, { method: "HEAD" })).status]).toEqual([200, 200]);
    const results = await Promise.all(
      [host, new Machine()].map((each) => each.json("join", url, "--workspace", dir)),
    );
    expect(results.map((result) => result.error?.code ?? "joined").sort()).toEqual([
      "InviteInvalid",
      "joined",
    ]);
    expect((await new Machine().json("join", url, "--workspace", dir)).error.message).toContain(
      "already been used",
    );
    expect((await fetch(url)).status).toBe(410);
    expect((await agent.json("list")).machines).toHaveLength(1);
  });

  test("an expired invite fails, and its secret is deleted", async () => {
    const { agent, host, dir, url } = await invited("--expires", "0.0001");
    await expect.poll(async () => (await fetch(url)).status).toBe(410);
    expect((await host.json("join", url, "--workspace", dir)).error).toMatchObject({
      code: "InviteInvalid",
      message: expect.stringContaining("expired"),
    });
    await agent.ok("list");
    expect(JSON.stringify(readTree(agent.home))).not.toContain(parseInvite(url).secret);
  });

  test("a join that cannot work here does not spend the invite", async () => {
    const { host, dir, url } = await invited();
    expect((await host.json("join", url, "--workspace", join(dir, "nope"))).error.code).toBe("FileNotFound");
    expect((await host.json("join", url, "--workspace", join(dir, "a.txt"))).error.code).toBe("InvalidInput");
    expect((await host.json("join", url.split("#")[0], "--workspace", dir)).error.message).toContain(
      "cut short",
    );
    writeFiles(host.home, { "host/policy.json": '{"version":1,"rules":[]}', "host/pairings.json": "{" });
    expect((await host.json("join", url, "--workspace", dir)).error.message).toContain("pairings.json");
    rmSync(join(host.home, "host/pairings.json"));
    const wrongSecret = url.replace(/#./, (found) => (found === "#A" ? "#B" : "#A"));
    expect((await host.json("join", wrongSecret, "--workspace", dir)).error.code).toBe("InviteInvalid");
    expect((await host.run(["join", "-", "--workspace", dir], { input: `<${url}>.\n` })).status).toBe(0);
  });

  test("joining the same agent again replaces the pairing", async () => {
    const { agent, host, dir, url } = await invited();
    await host.ok("join", url, "--workspace", dir);
    const [{ name }] = (await agent.json("list")).machines;
    const again = await host.json(
      "join",
      (await agent.json("invite")).url,
      "--workspace",
      dir,
      "--mode",
      "full",
    );
    expect((await agent.json("list")).machines).toMatchObject([{ id: again.machineId, name }]);
    expect((await host.json("status")).pairings).toMatchObject([{ mode: "full" }]);
  });

  test("a command that needs the hub starts it, and one that a person starts takes over", async () => {
    const agent = new Machine();
    const { url } = await agent.startHub();
    await agent.ok("hub", "stop");
    await expect(fetch(`${url}/healthz`)).rejects.toThrow();
    expect((await agent.run(["invite"])).stderr).toContain("Started the hub in the background");
    expect((await fetch(`${url}/healthz`)).status).toBe(200);
    expect(await agent.startHub([])).toMatchObject({ url, background: false });
    expect(await agent.run(["hub"])).toMatchObject({
      status: 1,
      stderr: expect.stringContaining("already running"),
    });
  });

  test("a state folder with a very long path works", async () => {
    const home = join(scratch(), "a folder with spaces ".repeat(6));
    const machine = new Machine(undefined, { TOOL_HOST_HOME: home });
    await machine.start(["serve"]).says(/not paired/);
    expect(await machine.json("status")).toMatchObject({ state: "offline", serving: true });
    expect(existsSync(join(home, "host"))).toBe(true);
  });
});

describe("revoking", () => {
  const secretsOf = (machine) =>
    Object.keys(JSON.parse(readTree(machine.home)["host/credentials.json"]).entries);

  test("on the agent's machine ends the leases, the host's key and serve", async () => {
    const { agent, host, serving, connect } = await pair();
    const talk = await connect();
    expect(await agent.json("revoke", "box")).toMatchObject({ name: "box", delivered: true });
    expect(await serving.exited).toBe(0);
    expect(secretsOf(host)).toEqual([]);
    expect(codeOf(await talk.call("ReadFile", { path: "." }))).toBe("HostNotRegistered");
  });

  test("reaches a host that was offline on its next dial", async () => {
    const { agent, host, serving } = await pair();
    await serving.stop();
    await agent.ok("revoke", "box");
    expect(await host.run(["serve"])).toMatchObject({
      status: 0,
      stderr: expect.stringContaining("revoked by the agent"),
    });
    expect((await host.json("status")).pairings).toEqual([]);
  });

  test("on the workspace machine works with the hub down, and reaches the agent later", async () => {
    const { agent, host, hub, serving, state } = await pair();
    await agent.ok("list");
    await hub.stop();
    expect((await host.json("revoke", state.pairings.read().pairings[0].agent.name)).delivered).toBe(false);
    expect(await serving.exited).toBe(0);
    expect(secretsOf(host)).toEqual([]);
    await agent.startHub([]);
    host.start(["serve"]);
    await expect.poll(async () => (await agent.json("list")).machines).toEqual([]);
  });
});
