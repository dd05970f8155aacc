import { spawnSync } from "node:child_process";
import { chmodSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { decide, readLine } from "@tool-host/core";
import { setRule } from "@tool-host/host";
import fc from "fast-check";
import { expect, test } from "vitest";
import { guarded } from "../rig/guarded.ts";
import { codeOf, pair } from "../rig/pair.ts";
import { needs } from "../rig/programs.ts";
import { propertyWith } from "../rig/property.ts";
import { readTree, scratch } from "../rig/scratch.ts";

/** Each line, and whether a rule that allows `git status` covers it. */
const LINES = [
  ["git status", true],
  ["git status 2>&1", true],
  ["git status -s >/dev/null; git 'status'", true],
  ["git status & rm x", false],
  ["git status $(rm x)", false],
  ["git status > x", false],
  ["./git status", false],
  ["rm x\ngit status | rm -f x", false],
];

test.for(["remote", "local"])(
  "on the %s target a line asks at most once, and is shown whole",
  async (target, context) => {
    needs(context, "git");
    const { connect, state, dir } = await pair({ approver: "agent", files: { x: "kept" } });
    await setRule(state, { kind: "command", match: "git status", decision: "allow" });
    const asked = [];
    const onApproval = (request) => (asked.push(request), false);
    const talk = await connect({ workspace: dir, allowLocalCommands: false, onApproval });
    for (const [command, covered] of LINES) {
      const code = codeOf(await talk.call("Exec", { command, target }));
      const shown = asked.splice(0).map((request) => request.arguments.command);
      // The rule is the host's, so it lifts nothing on the agent's machine.
      const expected = covered && target === "remote" ? ["ok", []] : ["ApprovalDeclined", [command]];
      expect([command, code, shown]).toEqual([command, ...expected]);
    }
    expect(readTree(dir)).toEqual({ x: "kept" });
  },
);

test("the owner sets, checks and removes command rules, and each change holds from the next call", async () => {
  const { host, connect, state, dir } = await pair({ mode: "full", approver: "agent", files: { x: "" } });
  let questions = 0;
  const talk = await connect({ onApproval: () => ++questions > 0 });
  const code = async (command) => codeOf(await talk.call("Exec", { command }));

  await host.ok("policy", "command", " rm  x", "deny");
  expect(await code("touch made; env /bin/rm x")).toBe("PolicyDenied");
  expect([await code("A=true; $A; $A b"), questions]).toEqual(["ok", 1]);
  expect(readTree(dir)).toEqual({ x: "" });

  const wide = await host.run(["policy", "command", "env", "allow", "--for", "1h", "--json"]);
  expect(wide.stderr).toContain("allows everything");
  expect(Date.parse(JSON.parse(wide.stdout).rule.expiresAt)).toBeGreaterThan(Date.now());
  const checked = await host.json("policy", "check", "Exec", '{"command": "env ls | wc; $A && rm x"}');
  expect(checked.findings.map(({ about, decision, because }) => [about, decision, because])).toEqual([
    ["run env ls", "allow", 'the rule "command env allow"'],
    ["run wc", "allow", "full mode"],
    ["run $A", "needs-approval", 'it may come under the rule "command rm x deny"'],
    ["run rm x", "deny", 'the rule "command rm x deny"'],
  ]);

  await host.ok("policy", "unset", "command", "rm x");
  expect([await code("rm x"), readTree(dir)]).toEqual(["ok", {}]);

  expect((await host.run(["policy", "command", "rm *", "deny"])).stderr).toContain("plain words");
  expect(state.rules().map((rule) => rule.match)).toEqual(["env"]);
  writeFileSync(state.policy.path, readFileSync(state.policy.path, "utf8").replace('"env"', '"env *"'));
  expect((await talk.call("Exec", { command: "true" })).error).toMatchObject({
    code: "PolicyDenied",
    message: expect.stringContaining("plain words"),
  });
});

const HARMLESS = [
  " ",
  " ",
  " a",
  " 'b c'",
  ' "d"',
  "; ok go",
  " && ok go",
  " | ok go",
  "\nok go",
  " 2>&1",
  " >/dev/null",
];
const TRICKY = [
  ..."'\"\\`$(){}[]<>&|;#*?~!=,-\n\r\t\u00a0",
  ...[
    "\\\n",
    "other",
    " other",
    "ok",
    " go",
    "$(other)",
    "$'",
    "&>/dev/null",
    ">&",
    "<<",
    "X=",
    " #",
    "2",
    "\\'",
    '$"',
  ],
];
const lines = fc
  .tuple(
    fc.constantFrom("ok go", "ok go", "ok go ", "'ok' go ", "ok ", "(ok go ", "{ ok go ", "! ok go "),
    fc.array(fc.oneof(fc.constantFrom(...HARMLESS), fc.constantFrom(...TRICKY)), {
      minLength: 2,
      maxLength: 8,
    }),
    fc.constantFrom("", "", "", " other", "; other", "\nother", ")", "; }", "'", '"'),
  )
  .map((parts) => parts.flat().join(""));

test.for(["bash", "dash"])(
  "a line that a rule allows makes %s run that program alone, and create no file",
  (name, context) => {
    const shell = needs(context, name);
    const standIn = '#!/bin/sh\necho "${0##*/} $1" >>"$LOG"\n';
    const [bin, dir] = [scratch({ ok: standIn, other: standIn }), scratch({ go: "", "-x": "" })];
    for (const program of ["ok", "other"]) chmodSync(join(bin, program), 0o755);
    const env = { PATH: bin, HOME: dir, LOG: join(bin, "log") };
    const rules = [{ kind: "command", match: "ok go", decision: "allow" }];
    const policy = {
      mode: "workspace",
      rules,
      now: 0,
      root: dir,
      stateFolder: bin,
      spillFolder: bin,
      readLine,
    };
    const subject = { name: "Exec", group: "exec", readOnly: false };
    let ran = 0;
    fc.assert(
      fc.property(lines, (line) => {
        fc.pre(decide(subject, [{ kind: "command", line, shell }], policy).decision === "allow");
        writeFileSync(env.LOG, "");
        // Background commands hold the fourth pipe open, so this waits for them too.
        const { stderr } = spawnSync(shell, ["-c", line], {
          cwd: dir,
          env,
          stdio: ["ignore", "pipe", "pipe", "pipe"],
          encoding: "utf8",
        });
        const started = readFileSync(env.LOG, "utf8").split("\n").slice(0, -1);
        ran += started.length;
        expect(started.filter((entry) => entry !== "ok go")).toEqual([]);
        expect(stderr).not.toContain("not found");
        expect(readdirSync(dir).sort()).toEqual(["-x", "go"]);
      }),
      propertyWith(250),
    );
    expect(ran).toBeGreaterThan(150);
  },
);

test("a yes to one rule's question does not answer that of a rule which was added meanwhile", async () => {
  const rules = [
    { kind: "command", match: "git", decision: "allow" },
    { kind: "group", match: "exec", decision: "needs-approval" },
  ];
  const answer = () => rules.push({ kind: "tool", match: "Exec", decision: "needs-approval" });
  const { call, questions } = guarded({}, { rules, answer });
  expect((await call("Exec", { command: "echo > a" })).ok).toBe(true);
  expect(questions.map(({ grounds }) => grounds[0].code)).toEqual(["beyond-rules", "beyond-rules"]);
});

test("a yes still holds when the first command rule was added meanwhile", async () => {
  const rules = [];
  const answer = () => rules.push({ kind: "command", match: "git", decision: "allow" });
  const { call, questions } = guarded({}, { rules, answer });
  expect([(await call("Exec", { command: "echo a" })).ok, questions.length]).toEqual([true, 1]);
});
