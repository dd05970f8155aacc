import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { codeOf, pair } from "../../rig/pair.ts";
import { atTerminal } from "../../rig/terminal.ts";

const exec = ({ agent }, input, ...words) => agent.run(["exec", "box", "--", ...words], { input });
const refused = (code) => ({ status: 255, stdout: "", stderr: expect.stringContaining(`[${code}]`) });

test("one approval covers the command and its input, and the log holds only the command", async () => {
  const rig = await pair();
  const [ran, asked] = await Promise.all([exec(rig, "hunter2", "tr", "2'", "3 "), rig.answer(true)]);
  const command = String.raw`tr '2'\''' '3 '`;
  expect(ran).toMatchObject({ status: 0, stdout: "hunter3" });
  expect(asked).toMatchObject({ tool: "Exec", summary: expect.stringMatching(/input the caller streams/) });
  const { entries } = await rig.host.json("audit");
  expect(entries.filter(({ event }) => event === "call")).toMatchObject([
    { tool: "Exec", command, approvedBy: "owner", outcome: "ok", exitCode: 0 },
  ]);
  expect(JSON.stringify(entries) + rig.serving.stdout + rig.serving.stderr).not.toContain("hunter");

  const [declined] = await Promise.all([exec(rig, "", "touch", "made"), rig.answer(false)]);
  expect(declined).toEqual(refused("ApprovalDeclined"));
  await rig.host.ok("policy", "set", "WriteStdin", "deny");
  const [denied] = await Promise.all([exec(rig, "touch made\n", "sh"), rig.answer(true)]);
  expect(denied).toEqual(refused("PolicyDenied"));
  expect(existsSync(join(rig.dir, "made"))).toBe(false);
});

test("closing and killing ask nothing, and the log names the terminal's command", async () => {
  const { host, connect } = await pair({ approver: "agent" });
  await host.ok("policy", "command", "sleep", "allow");
  const talk = await connect();
  const { sessionId } = (await talk.call("Exec", { command: "sleep 600", runInBackground: true })).data;
  for (const action of [{ closeStdin: true }, { kill: true }])
    expect(codeOf(await talk.call("WriteStdin", { sessionId, yieldTimeMs: 0, ...action }))).toBe("ok");
  const { entries } = await host.json("audit");
  expect(entries.filter(({ event, tool }) => event === "call" && tool === "WriteStdin")).toMatchObject([
    { command: "sleep 600" },
    { command: "sleep 600" },
  ]);
});

test("nobody is asked about a command that is too long to start", async () => {
  const rig = await pair({ approver: "agent" });
  const talk = await rig.connect();
  const ofBytes = (bytes) => talk.call("Exec", { command: `: é${"x".repeat(bytes - 4)}` });
  expect(codeOf(await ofBytes(128 * 1024 - 1))).toBe("ApprovalDeclined");
  expect(codeOf(await ofBytes(128 * 1024))).toBe("LimitExceeded");
  const word = "x".repeat(70_000);
  expect(await exec(rig, "", "echo", word, word)).toEqual(refused("LimitExceeded"));
});

test("a command that a rule allows asks only when it is given input", async () => {
  const rig = await pair();
  await rig.host.ok("policy", "set", "Exec", "allow");
  expect(await exec(rig, "", "cat; echo ran")).toEqual({ status: 0, stdout: "ran\n", stderr: "" });

  const [fed, asked] = await Promise.all([exec(rig, "echo fed\n", "sh"), rig.answer(true)]);
  expect([fed.stdout, asked.summary]).toEqual(["fed\n", "Stream input into sh"]);
  // A refusal must not look like the end of the input.
  const [declined] = await Promise.all([exec(rig, "x", "cat; echo ended"), rig.answer(false)]);
  expect(declined).toEqual(refused("ApprovalDeclined"));

  const unread = exec(rig, "x", "until [ -e go ]; do sleep 0.05; done");
  await rig.waiting(1);
  await exec(rig, "", "touch", "go");
  expect((await unread).status).toBe(0);
  expect(await rig.waiting(0)).toEqual([]);
});

test("a command rule reads several arguments as words, and does not cover input", async () => {
  const rig = await pair({ approver: "agent" }); // With no terminal, each question is declined.
  for (const program of ["echo", "cat"]) await rig.host.ok("policy", "command", program, "allow");
  expect(await exec(rig, "", "echo", "it's; $(id)")).toEqual({
    status: 0,
    stdout: "it's; $(id)\n",
    stderr: "",
  });
  expect(await exec(rig, "", "echo; id")).toEqual(refused("ApprovalDeclined"));
  expect(await exec(rig, "", "cat")).toMatchObject({ status: 0 });
  expect(await exec(rig, "x", "cat")).toEqual(refused("ApprovalDeclined"));
});

test("the agent's person answers at the terminal, and no input is taken for the answer", async () => {
  const rig = await pair({ approver: "agent" });
  expect(await exec(rig, "y\n", "cat")).toEqual(refused("ApprovalDeclined"));

  const piped = atTerminal(rig.agent, `echo no | tool-host exec box -- tr a-z A-Z; echo "status $?"`);
  await piped.after("Allow once?", "y\r");
  await piped.after("NO\r\nstatus 0");

  writeFileSync(join(rig.host.env.HOME, ".bash_profile"), "PS1='ready> '");
  const shell = atTerminal(rig.agent, `tool-host shell box; echo "status $?"`);
  await shell.after("Allow once?", "y\r");
  await shell.after("ready> ", "exit 4\r");
  await shell.after("status 4");

  await rig.host.ok("policy", "set", "Exec", "allow");
  const typed = atTerminal(rig.agent, `tool-host exec box -- 'echo up; tr a-z A-Z'; echo "status $?"`);
  await typed.after("up\r\n", "one\r");
  await typed.after("Allow once?", "y\r");
  await typed.after("\n", "two\r\x04");
  await typed.after("ONE\r\nTWO\r\nstatus 0");
});
