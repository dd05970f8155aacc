import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { readAudit } from "@tool-host/host";
import { expect, test } from "vitest";
import { Machine } from "../rig/machine.ts";
import { modelServer } from "../rig/model-server.ts";
import { pair } from "../rig/pair.ts";
import { scratch } from "../rig/scratch.ts";

const LINE = "API_TOKEN=sk-live-made-up-1 true postgres://app:made-up-2@db --password made-up-3";
const MASKED = "API_TOKEN=[hidden] true postgres://app:[hidden]@db --password [hidden]";

/** The files under `folder` that hold one of the secrets. */
const holders = (folder: string) =>
  readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name))
    .filter((path) => readFileSync(path, "latin1").includes("made-up-"));

test("the owner is asked about the whole line, and no record of the host keeps its secrets", async () => {
  const { connect, answer, host, serving, state } = await pair();
  const talk = await connect();
  for (const detach of [false, true]) {
    const running = talk.call("Exec", { command: LINE, detach, yieldTimeMs: 50_000 });
    expect((await answer(true)).summary).toContain(LINE);
    expect((await running).data.exitCode).toBe(0);
  }
  await serving.says(/exit 0/, 2);
  const shown = [serving.stderr, await host.ok("audit"), await host.ok("jobs", "list")];
  for (const text of shown) expect(text).toContain(MASKED);
  expect([holders(host.home), shown.join().includes("made-up-")]).toEqual([[], false]);
  expect((await readAudit(state.audit)).filter(({ command }) => command === MASKED)).not.toEqual([]);
  expect((await host.run(["audit", "verify"])).status).toBe(0);
});

test("the audit log hides nothing that ran", async () => {
  const { connect, state } = await pair({ mode: "full" });
  const command = "A_TOKEN=made-up-1;echo one; B_TOKEN=$(echo two|cat) C_TOKEN= echo three";
  expect((await (await connect()).call("Exec", { command })).data.output).toBe("one\nthree\n");
  expect((await readAudit(state.audit)).findLast(({ event }) => event === "call").command).toBe(
    command.replace("made-up-1", "[hidden]"),
  );
});

test("a conversation runs with its secrets, is kept without them, and can be resumed", async () => {
  const machine = new Machine();
  const server = await modelServer("openai-chat", [
    { thought: `I will run ${LINE}`, calls: [["Exec", { command: `echo '${LINE}'` }]] },
    { text: `I ran ${LINE}` },
    { text: "Again." },
  ]);
  const flags = ["--model", await server.addTo(machine.home), "--allow-local-commands"];
  const { status, stderr } = await machine.run(["run", `Run ${LINE}`, ...flags]);
  expect([status, stderr.includes("made-up-"), holders(machine.home)]).toEqual([0, false, []]);
  expect(server.requests[1].results.join()).toContain(LINE);

  await machine.ok("run", "Go on.", "--resume", "last", ...flags);
  const resumed = JSON.stringify(server.requests[2]);
  expect(resumed).toContain(`I ran ${MASKED.replaceAll("[hidden]", "[hidden-secret]")}`);
  expect(resumed).toContain("Never use it as a value");
  expect(resumed).not.toContain("I will run");
});

test("a resumed model cannot write the mark in place of a secret, and can write CSS", async () => {
  const machine = new Machine();
  const dir = scratch({ "app.ini": "password=made-up-1\n" });
  const rewrite = { path: "app.ini", content: "" };
  const server = await modelServer("openai-chat", [
    { calls: [["ReadFile", { path: "app.ini" }]] },
    { text: "Read." },
  ]);
  await machine.run(["run", "Read it.", "--model", await server.addTo(machine.home)], { cwd: dir });
  const [kept] = readdirSync(join(machine.home, "agent/history"));
  [rewrite.content] = /password=\[.*?\]/.exec(
    readFileSync(join(machine.home, "agent/history", kept), "utf8"),
  );

  const calls = [
    ["WriteFile", rewrite],
    ["Exec", { command: `echo '${rewrite.content}' > app.ini` }],
    ["WriteFile", { path: "a.css", content: "[hidden] {}" }],
  ];
  const later = await modelServer("openai-chat", [{ calls }, { text: "Done." }]);
  const flags = ["--model", await later.addTo(machine.home), "--allow-local-commands", "--resume", "last"];
  await machine.run(["run", "Go on.", ...flags], { cwd: dir });
  expect(readFileSync(join(dir, "app.ini"), "utf8")).toBe("password=made-up-1\n");
  expect(readFileSync(join(dir, "a.css"), "utf8")).toBe("[hidden] {}");
  expect(later.requests[1].results.join()).toContain("Read the file again");
});

test("what GrepFiles looks for stays out of the audit log", async () => {
  const { connect, host } = await pair();
  const talk = await connect();
  expect((await talk.call("GrepFiles", { pattern: "hunter2" })).ok).toBe(true);
  const log = readFileSync(join(host.home, "host/audit.jsonl"), "utf8");
  expect(log).toContain('"code":"grep"');
  expect(log).not.toContain("hunter2");
});
