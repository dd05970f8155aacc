import { chmodSync, existsSync, readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { AgentProcess } from "@tool-host/agent";
import {
  acceptInvite,
  examineInvite,
  HostState,
  hostStatus,
  revokePairing,
  setRule,
  toWorkspace,
} from "@tool-host/host";
import { afterAll, beforeAll, expect, test } from "vitest";
import { Machine } from "../../rig/machine.ts";
import { sharedByFile } from "../../rig/pair.ts";
import { blockOf, recipeOf } from "../../rig/recipe.ts";
import { readTree, scratch, writeFiles } from "../../rig/scratch.ts";
import { atTerminal } from "../../rig/terminal.ts";

// The tests follow the recipe of docs/machines.md in order, on one lab of 20 host processes.

const [INVITE, JOIN, TAG, PUSH, EXEC, PULL] = recipeOf("machines.md#set-up-a-lab");
const { defer, cleanUp } = sharedByFile();
const agent = new Machine(defer);
let invites, hosts, troubled;

/** All but the three that are made to fail. */
const sound = () => hosts.toSpliced(1, 3).map(({ name }) => name);

beforeAll(async () => {
  const { port } = await agent.startHub();
  ({ invites } = await agent.json(...INVITE, "--host", `127.0.0.1:${port}`));
  // The system's own service manager is kept out of it, so join starts the host itself.
  const bin = scratch({ systemctl: "#!/bin/sh\nexit 1\n" }, defer);
  chmodSync(join(bin, "systemctl"), 0o755);
  hosts = invites.map(({ name, url }) => {
    const machine = new Machine(defer, { PATH: bin + delimiter + process.env.PATH });
    const dir = scratch({ name }, defer);
    return { name, url, machine, dir, state: new HostState(machine.home) };
  });
  // The first joins by the recipe. To save time the others pair in this process, and run only serve.
  const serving = [];
  for (const host of hosts.slice(1)) {
    const terms = { workspace: toWorkspace(host.state, host.dir, "work"), mode: "full", approver: "owner" };
    await acceptInvite(host.state, await examineInvite(host.url), terms);
    serving.push(host.machine.serve().then((running) => (host.serving = running)));
  }
  defer(() => Promise.all(hosts.map((host) => host.serving?.stop("SIGKILL"))));
  await Promise.all(serving);
}, 180_000);
afterAll(cleanUp);

test("a slip in the policy file leaves the invite unspent, and then one line sets the machine up", async () => {
  const [{ machine, state, url, dir }] = hosts;
  const words = JOIN.map((word) => ({ "THE LINK": url, "~/work": dir })[word] ?? word);
  const policy = blockOf("machines.md#set-up-a-lab", "json");
  writeFiles(machine.root, { "lab.json": policy.replace("DeleteFiles", "DeleteFile") });
  expect(await machine.run(words)).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("Did you mean DeleteFiles?"),
  });
  expect(existsSync(state.pairings.path)).toBe(false);

  writeFiles(machine.root, {
    "lab.json": Buffer.from(`\ufeff${policy.replaceAll("\n", "\r\n")}`, "utf16le"),
  });
  defer(async () => {
    // A host ends with its last pairing.
    for (const pairing of state.livePairings()) await revokePairing(state, pairing);
    while ((await hostStatus(state).catch(() => ({ serving: false }))).serving)
      await new Promise((wake) => setTimeout(wake, 25));
  });
  const { autostart } = await machine.json(...words);
  expect(readFileSync(autostart[0].path, "utf8")).toContain("serve");
  expect(state.rules()).toEqual(JSON.parse(policy).rules);
  expect(state.livePairings()).toMatchObject([{ mode: "workspace", approver: "agent" }]);

  const looking = new AgentProcess({ home: agent.home, workspace: agent.root });
  defer(() => looking.close());
  const online = async () =>
    (await looking.directory.list())
      .filter((each) => each.online)
      .map(({ name }) => name)
      .sort();
  await expect
    .poll(online)
    .toEqual(Array.from({ length: 20 }, (_, at) => `lab-${String(at + 1).padStart(2, "0")}`));
});

test("the recipe tags, pushes, runs, and pulls into a folder for each machine", async () => {
  expect((await agent.run(["tag", "lab-01", "lab-02", "gpu"])).stderr).toContain("as in lab-01,lab-02.");
  expect((await agent.json(...TAG)).machines.map(({ tags }) => tags)).toEqual([
    ["gpu", "lab"],
    ["gpu", "lab"],
  ]);
  writeFiles(agent.root, { "check.sh": "mkdir -p out; cp name out/report.txt; printf 'I am '; cat name" });
  await agent.ok(...PUSH);
  const lines = (await agent.ok(...EXEC)).trimEnd().split("\n").sort();
  expect(lines).toEqual(hosts.map(({ name }) => `${name} | I am ${name}`));
  await agent.ok(...PULL);
  expect(readTree(join(agent.root, "results"))).toEqual({
    "lab-01/out/report.txt": "lab-01",
    "lab-02/out/report.txt": "lab-02",
  });
});

test("of 20 hosts one is offline, one denies and one hangs, and the other 17 are not held up", async () => {
  const [offline, denying, hanging] = hosts.slice(1);
  await offline.serving.stop();
  await setRule(denying.state, { kind: "tool", match: "Exec", decision: "deny" });
  writeFiles(hanging.dir, { "check.sh": "echo $$ > pid; printf stuck; exec sleep 600" });

  // The last test sees this run to its end. Those between use the time that it waits.
  troubled = agent.start(["exec", "@lab", "--timeout", "5", "--", "sh", "check.sh"]);
  await troubled.says(/I am lab-\d+\n/, 17);
  expect(troubled.stdout.split("\n").slice(0, 17).sort()).toEqual(
    sound().map((name) => `${name} | I am ${name}`),
  );
});

test("--parallel takes turns, each place runs once with all of the input, and one failure fails the whole", async () => {
  const lock = join(scratch(), "lock");
  const script = `mkdir ${lock} && cat && echo oh >&2 && rmdir ${lock} && [ $(cat name) != lab-08 ]`;
  const { status, stdout } = await agent.run(
    ["exec", "lab-07,lab-08,LAB-07/work,lab-09", "--parallel", "1", "--json", "--", script],
    { input: "价格\n" },
  );
  const output = { stdout: "价格\n", stderr: "oh\n" };
  expect([status, JSON.parse(stdout)]).toMatchObject([
    1,
    {
      ok: false,
      results: [
        { place: "lab-07", status: "ok", ...output },
        { place: "lab-08", status: "failed", data: { exitCode: 1 }, ...output },
        { place: "lab-09", status: "ok", ...output },
      ],
    },
  ]);
});

test("--detach starts a job on each place", async () => {
  const started = await agent.ok("exec", "lab-05,lab-06", "--detach", "--", "cat", "name");
  const jobs = Object.fromEntries(
    started
      .trimEnd()
      .split("\n")
      .map((line) => line.split(" | ")),
  );
  expect(Object.keys(jobs).sort()).toEqual(["lab-05", "lab-06"]);
  const listed = await agent.json("jobs", "list", "@gpu,lab-06");
  expect(listed).toMatchObject({
    jobs: [{ jobId: jobs["lab-06"] }],
    problems: [expect.stringContaining("lab-02")],
  });
  for (const [name, id] of Object.entries(jobs))
    expect(await agent.ok("jobs", "logs", "--follow", name, id)).toBe(name);
});

test("a slip, or --all without a yes, runs nothing anywhere", async () => {
  const terminal = atTerminal(agent, "tool-host exec --all -- touch ran");
  const slips = [
    [["lab-03,@lob"], 255, "Did you mean @lab?"],
    [["--all"], 255, "add --yes"],
    [["--all", "--yes", "lab-03"], 2, "takes no place"],
  ];
  for (const [words, status, said] of slips)
    expect(await agent.run(["exec", ...words, "--", "touch", "ran"])).toMatchObject({
      status,
      stderr: expect.stringContaining(said),
    });
  await terminal.after("lab-20");
  await terminal.after("[y/N]", "n\r");
  await terminal.after("Nothing was done");
  expect(hosts.filter(({ dir }) => existsSync(join(dir, "ran")))).toEqual([]);
});

test("--all includes a machine that is offline, and --timeout also holds for one place", async () => {
  const [pulled, alone] = await Promise.all([
    agent.json("pull", "--all", "--yes", ":name", "names"),
    agent.run(["exec", "lab-20", "--timeout", "0.2", "--", "sleep", "600"]),
  ]);
  expect(
    pulled.results.map(({ status }) => status),
    JSON.stringify(pulled),
  ).toEqual(["ok", "offline", ...Array(18).fill("ok")]);
  expect(readTree(join(agent.root, "names"))["lab-20/name"]).toBe("lab-20");
  expect(alone).toMatchObject({ status: 255, stderr: expect.stringContaining("[Timeout]") });
});

test("the run on 20 hosts ends the one that hung, and reports each", async () => {
  expect(await troubled.exited).toBe(1);
  // A line with no end is printed when its command is over, so all the others were over before the one that hung.
  expect(troubled.stdout.trimEnd().split("\n").slice(17)).toEqual(["lab-04 | stuck"]);
  const summary = [...troubled.stderr.matchAll(/^(lab-\d+) +(\w+)/gm)].map(
    ([, place, status]) => `${place} ${status}`,
  );
  expect(summary).toEqual([
    ...sound().map((name) => `${name} ok`),
    "lab-02 offline",
    "lab-03 denied",
    "lab-04 timeout",
  ]);
  expect(troubled.stderr).toContain("17 of 20 succeeded.");
  const pid = readFileSync(join(hosts[3].dir, "pid"), "utf8").trim();
  await expect.poll(() => existsSync(`/proc/${pid}`)).toBe(false);
});
