import * as fs from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { agentWithHub, expectWork, farMachine, filesIn, upgradeAgent } from "../../rig/far-machine.ts";
import { Machine } from "../../rig/machine.ts";
import { readTree, writeFiles } from "../../rig/scratch.ts";
import { atTerminal } from "../../rig/terminal.ts";

const words = ({ via }, name = "box") => ["add", "--via", via, "--name", name, "--workspace", "~/project"];
const errorOf = ({ machines }) => machines[0].error;

async function added(...flags) {
  const [agent, far] = [new Machine(), farMachine()];
  await agent.ok(...words(far), "--no-hub", "--mode", "full", ...flags);
  return { agent, far };
}

describe.runIf(process.platform === "linux")("a machine that a command reaches", { timeout: 120_000 }, () => {
  test("it needs no hub, comes back after a kill, and stays down or paused as its owner leaves it", async () => {
    const { agent, far } = await added("--tag", "lab");
    const { version } = JSON.parse(fs.readFileSync("package.json", "utf8"));
    expect((await agent.json("list")).machines).toMatchObject([
      { name: "box", online: true, version, tags: ["lab"] },
    ]);
    await far.kill();
    await expectWork(agent, "again");
    expect(agent.residents()).not.toEqual([]);
    expect(await far.owner("status")).toMatchObject({ state: "standby", pairings: [{ hub: null }] });
    for (const { findings } of [await agent.json("doctor"), await far.owner("doctor")])
      expect(findings.filter(({ level }) => level === "problem")).toEqual([]);
    expect(fs.existsSync(join(agent.home, "hub"))).toBe(false);

    const refusal = async () => (await agent.run(["exec", "box", "--", "true"])).stderr;
    await far.owner("pause");
    await far.kill();
    expect(await refusal()).toContain("HostPaused");
    await far.owner("resume");
    await far.kill("SIGTERM");
    expect([await refusal(), await far.pid()]).toEqual([
      expect.stringContaining("Its owner has stopped"),
      undefined,
    ]);
    // A shutdown sends the same signal.
    writeFiles(far.state, { "host/stopped.json": '{"version": 1, "boot": "an earlier one"}' });
    expect(await refusal()).toBe("");
    await far.owner("stop");
    upgradeAgent(agent);
    expect(await agent.ok("upgrade", "box")).toContain("Its owner has stopped it");
    expect((await agent.json("list")).machines).toMatchObject([{ online: false, version }]);
    await agent.ok("add", "--via", far.via, "--name", "box");
    expect(await refusal()).toBe("");
  });

  test("one that can dial the hub does, and is still started by the next call", async () => {
    const [agent, far] = [await agentWithHub(), farMachine()];
    const { stdout, stderr } = await agent.run(words(far));
    expect([stdout, stderr]).toEqual([
      expect.stringMatching(/workspace mode[^]*dials the hub[^]*approvals watch/),
      expect.stringContaining("does not bind"),
    ]);
    await expect
      .poll(() => far.owner("status"))
      .toMatchObject({ pairings: [{ hub: agent.hub.url, online: true, approver: "owner" }] });
    for (const path of ["tool-host", "current/dist/cli.js"])
      expect(
        JSON.stringify(
          await far.owner(
            "policy",
            "check",
            "WriteFile",
            JSON.stringify({ path: join(far.root, path), content: "" }),
          ),
        ),
      ).toContain("runs by itself");
    writeFiles(far.home, { "project/a": "A" });
    await far.kill();
    expect((await agent.json("call", "ReadFile", '{"path": "a"}', "--on", "box")).data.content).toBe("A");
  });

  test("running it again uploads nothing, and changes only what is named", async () => {
    const { agent, far } = await added("--tag", "a");
    const [pid, [before]] = [await far.pid(), (await agent.json("list")).machines];
    const { stderr } = await agent.run([...words(far), "--tag", "b", "--approver", "agent"]);
    expect([stderr.includes("Uploading"), await far.pid()]).toEqual([false, pid]);
    expect((await agent.json("list")).machines).toEqual([{ ...before, tags: ["a", "b"] }]);
    expect((await far.owner("status")).pairings).toMatchObject([{ mode: "full", approver: "agent" }]);
    expect(errorOf(await agent.json(...words({ via: `true; ${far.via}` }, "twin"))).message).toContain(
      "This is box, or a copy",
    );
    expect(errorOf(await agent.json(...words(farMachine()))).message).toContain("The name box is taken");

    await far.kill();
    fs.rmSync(far.state, { recursive: true });
    await agent.ok(...words(far), "--no-hub");
    const [rebuilt, ...others] = (await agent.json("list")).machines;
    expect([rebuilt.id === before.id, rebuilt.name, rebuilt.tags, others]).toEqual([
      false,
      "box",
      ["a", "b"],
      [],
    ]);
  });

  test("an upgrade keeps a job, and one that does not come online is taken back with what it did to the state", async () => {
    const { agent, far } = await added("--tag", "lab");
    const job = (
      await agent.ok(
        "exec",
        "box",
        "--detach",
        "--",
        "sh",
        "-c",
        "until test -e done; do sleep 0.1; done; echo kept",
      )
    ).trim();
    const stateOf = () => [
      fs.readlinkSync(join(far.root, "current")),
      fs.readdirSync(join(far.root, "versions")),
      readTree(far.state)["host/pairings.json"],
    ];
    const before = stateOf();
    upgradeAgent(
      agent,
      `if (process.argv[2] === "serve") {
        process.getBuiltinModule("fs").writeFileSync(process.env.TOOL_HOST_HOME + "/host/pairings.json", '{"version": 2}');
        console.error("A made-up fault.");
        process.exit(1);
      }`,
    );
    expect(errorOf(await agent.json("upgrade", "box")).message).toMatch(/A made-up fault.*as it was/);
    expect([stateOf(), await far.pid()]).toEqual([before, expect.any(Number)]);

    upgradeAgent(agent, 'if (process.argv[2] === "--as-bridge") process.exit(1);');
    expect(errorOf(await agent.json("upgrade", "box")).message).toMatch(/did not come online.*as it was/);
    expect(stateOf()).toEqual(before);

    upgradeAgent(agent);
    expect((await agent.json("upgrade", "@lab")).machines).toMatchObject([{ name: "box", ok: true }]);
    expect(fs.realpathSync(`/proc/${await far.pid()}/exe`)).toBe(
      fs.realpathSync(join(far.root, "current/node")),
    );
    expect(stateOf()[0]).not.toBe(before[0]);
    writeFiles(far.home, { "project/done": "" });
    expect(await agent.ok("jobs", "logs", job, "--follow")).toBe("kept\n");
  });

  test("a rollback leaves what the owner decided meanwhile, and takes back what add had loosened", async () => {
    const { agent, far } = await added("--mode", "read-only");
    const fault = join(far.home, "fault");
    const bridgeDoes = (code) =>
      upgradeAgent(
        agent,
        `if (process.argv[2] === "--as-bridge" && process.getBuiltinModule("fs").existsSync("${fault}")) { ${code}; process.exit(1); }`,
      );
    bridgeDoes(
      `for (const words of ["pause", "policy path private deny"]) process.getBuiltinModule("child_process").execSync("${far.root}/tool-host " + words)`,
    );
    writeFiles(far.home, { fault: "" });
    expect(errorOf(await agent.json("upgrade", "box")).message).toContain("did not come online");
    expect([(await far.owner("status")).paused, readTree(far.state)["host/policy.json"]]).toEqual([
      true,
      expect.stringContaining("private"),
    ]);

    bridgeDoes("");
    fs.rmSync(fault);
    await agent.ok("upgrade", "box");
    writeFiles(far.home, { fault: "" });
    expect(
      errorOf(await agent.json(...words(far), "--mode", "full", "--workspace", "other")).message,
    ).toContain("as it was");
    expect((await far.owner("status")).pairings).toMatchObject([
      { mode: "read-only", workspaces: [{ id: "project" }] },
    ]);
  });

  test("a command that has come to lead elsewhere takes no other machine's place or tags", async () => {
    const [agent, first, second] = [new Machine(), farMachine(), farMachine()];
    const add = (far, ...args) =>
      agent.run([...words({ via: 'eval "$WAY"' }), "--no-hub", ...args], { env: { WAY: far.via } });
    await add(first, "--tag", "prod");
    expect((await add(second, "--name", "test")).status).toBe(0);
    expect((await agent.json("list")).machines.map(({ name, tags }) => [name, tags])).toEqual([
      ["box", ["prod"]],
      ["test", undefined],
    ]);
    expect((await second.owner("status")).pairings).toHaveLength(1);
    expect((await agent.run(["exec", "local,remote", "--", "true"])).stderr).toContain(
      "remote cannot stand in a list",
    );
  });

  test("revoking the last pairing offers to remove the program, and the snapshots stay", async () => {
    const { agent, far } = await added();
    await agent.ok("call", "WriteFile", '{"path": "a", "content": "A"}', "--on", "box");
    const terminal = atTerminal(agent, "tool-host revoke box");
    await terminal.after("Remove tool-host from box?", "y\r");
    await terminal.after("is removed from box");
    expect([await far.pid(), filesIn(far.home).filter((name) => !name.startsWith(".tool-host/"))]).toEqual([
      undefined,
      ["project/a"],
    ]);
    expect(filesIn(join(far.state, "host/snapshots"))).not.toEqual([]);
  });

  test("the agent learns of the owner's revocation", async () => {
    const { agent, far } = await added();
    await far.owner("revoke", (await far.owner("status")).pairings[0].id);
    expect((await agent.json("list")).machines).toEqual([]);
  });

  test.for([
    ["FreeBSD amd64, is not supported", { uname: "echo FreeBSD amd64" }],
    ["with musl, is not supported", { ldd: "echo musl libc >&2" }],
    ["lacks these programs: tar", { tar: null }],
    ["arrived changed", { head: '/usr/bin/head "$@"; echo' }],
    ["failed: made-up", { head: "echo made-up >&2; exit 1" }],
  ])("a failure that says %s leaves nothing", async ([message, scripts]) => {
    const [agent, far] = [new Machine(), farMachine(scripts)];
    expect(errorOf(await agent.json(...words(far))).message).toContain(message);
    expect([filesIn(far.home), fs.existsSync(far.root)]).toEqual([[], false]);
  });

  test.for(["fails", "is interrupted"])(
    "when it %s after pairing, no program, pairing or invite is left",
    async (how) => {
      const [agent, far] = [await agentWithHub(), farMachine()];
      const fault =
        how === "fails"
          ? "process.exit(1)"
          : `process.kill(Number(process.getBuiltinModule("fs").readFileSync("${agent.root}/pid")), "SIGINT")`;
      upgradeAgent(agent, `if (process.argv[2] === "serve") ${fault};`);
      const running = agent.start(words(far));
      writeFiles(agent.root, { pid: String(running.child.pid) });
      expect(await running.exited).toBe(1);
      expect([
        filesIn(far.home),
        fs.existsSync(join(far.home, "project")),
        filesIn(join(agent.home, "hub/pairings")),
      ]).toEqual([[], false, []]);
      expect((await agent.json("list")).machines).toEqual([]);
    },
  );

  test("on a terminal it asks for the mode and the approver, and a ~ means the home folder there", async () => {
    const [agent, far] = [new Machine(), farMachine()];
    agent.env.VIA = far.via;
    const terminal = atTerminal(
      agent,
      'tool-host add --via "$VIA" --name box --no-hub --workspace ~/"my project"',
    );
    await terminal.after("What may an agent do", "workspace\r");
    await terminal.after("Who approves", "agent\r");
    await terminal.after("does not bind");
    expect((await far.owner("status")).pairings).toMatchObject([
      { mode: "workspace", approver: "agent", workspaces: [{ path: join(far.home, "my project") }] },
    ]);
  });
});

test.for([
  [["--workspace", "p"], "as you would to ssh"],
  [["--workspace", "p", "--", "-oProxyCommand=x"], "as you would to ssh"],
  [["box:22", "--workspace", "p"], "ssh://USER@HOST:PORT"],
  [["a", "b", "--name", "c", "--workspace", "p"], "is for one machine"],
  [["--via", "sh", "--workspace", "p"], "--name NAME"],
  [["a", "--workspace", "."], "on the other machine"],
])("add %j is refused before anything is run", async ([args, message]) => {
  expect(await new Machine(undefined, { PATH: "" }).run(["add", ...args])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining(message),
  });
});
