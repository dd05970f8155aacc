import { effectKinds } from "@tool-host/capabilities";
import { decide, locateEntry, MODES, readLine } from "@tool-host/core";
import { describe, expect, test } from "vitest";

const [ALLOW, ASK, DENY] = ["allow", "needs-approval", "deny"];
const at = (path) => locateEntry("/w", path.startsWith("/") ? path : `/w/${path}`);
const read = (path) => ({ kind: "read", path: at(path) });
const write = (path) => ({ kind: "write", path: at(path) });
const link = (spelled, real) => ({ kind: "read", path: { ...at(spelled), real: at(real).real } });
const run = (line) => ({ kind: "command", line, shell: "/bin/bash" });
const shell = { kind: "shell", program: "zsh" };
const typing = { kind: "typing", terminal: "t1", command: "python3" };
const server = (granted) => ({ kind: "language-server", command: "gopls", granted });

const ruleOf = (kind) => (match, decision, more) => ({ kind, match, decision, ...more });
const [path, command] = [ruleOf("path"), ruleOf("command")];
const tool = (decision, more) => ruleOf("tool")("T", decision, more);
const group = (decision) => ruleOf("group")("g", decision);

function verdict(effects, rules = [], more = {}) {
  const folders = { root: "/w", stateFolder: "/state", spillFolder: "/state/leases/1" };
  const policy = { mode: "workspace", rules, now: 1000, ...folders, readLine, effectKinds, ...more };
  return decide({ name: "T", group: "g", readOnly: false }, [effects].flat(), policy);
}
const inEachMode = (effect, rules) =>
  ["read-only", "workspace", "full"].map((mode) => verdict(effect, rules, { mode }).decision);

test.each([
  ["read in the workspace", read("a"), ALLOW, ALLOW, ALLOW],
  ["write in the workspace", write("a"), DENY, ALLOW, ALLOW],
  ["read a secret file", read(".env"), DENY, ASK, ALLOW],
  ["read a secret through a link", link("a", ".env"), DENY, ASK, ALLOW],
  ["read a link that is named as a secret", link(".env", "a"), DENY, ASK, ALLOW],
  ["read a file that runs by itself", read(".git/config"), ALLOW, ALLOW, ALLOW],
  ["write a file that runs by itself", write(".git/hooks/pre-commit"), DENY, ASK, ALLOW],
  ["read outside", read("/w-old/a"), DENY, ASK, ALLOW],
  ["read outside through a link", link("a", "/etc/a"), DENY, ASK, ALLOW],
  ["write outside", write("/etc/a"), DENY, ASK, ALLOW],
  ["run a command", run("ls"), DENY, ASK, ALLOW],
  ["choose a shell", shell, DENY, ASK, ALLOW],
  ["type into a terminal", typing, DENY, ASK, ALLOW],
  ["start a language server", server(false), DENY, ASK, ALLOW],
  ["start one that this lease may run", server(true), DENY, ALLOW, ALLOW],
  ["read the state folder", read("/state/host/policy.json"), DENY, DENY, DENY],
  ["read the lease's spill file", read("/state/leases/1/out"), ALLOW, ALLOW, ALLOW],
  ["write the lease's spill file", write("/state/leases/1/out"), DENY, DENY, DENY],
  ["read another lease's spill file", read("/state/leases/12/out"), DENY, DENY, DENY],
])("the modes: %s", (_, effect, ...expected) => {
  expect(inEachMode(effect)).toEqual(expected);
});

describe.each([
  [
    "the strictest answer is the call's",
    [
      [[read("a"), read(".env")], [], ASK],
      [[read(".env"), write("b"), read("a")], [path("b", DENY)], DENY],
      [[run("ls"), shell], [command("ls", ALLOW)], ASK],
      [[run("ls"), read("/etc")], [command("ls", ALLOW)], ASK],
    ],
  ],
  [
    "any matching deny wins",
    [
      [read("a"), [path("a", ALLOW), tool(DENY)], DENY],
      [read("a"), [path("a", ALLOW), tool(ALLOW), group(DENY)], DENY],
      [read("s/a"), [path("s/a", ALLOW), path("s", DENY)], DENY],
      [run("git log"), [command("git log", ALLOW), command("git", DENY)], DENY],
      [run("$X"), [command("rm", ASK), tool(DENY)], DENY],
      [run("ls"), [command("ls", ALLOW), group(DENY)], DENY],
      [shell, [command("zsh", DENY), tool(ALLOW)], DENY],
      [[], [tool(DENY)], DENY],
    ],
  ],
  [
    "a path or command rule beats a tool rule",
    [
      [read("a"), [path("a", ALLOW), tool(ASK)], ALLOW],
      [read("a"), [path("a", ASK), tool(ALLOW)], ASK],
      [run("ls"), [command("ls", ALLOW), tool(ASK)], ALLOW],
      [run("ls"), [command("ls", ASK), tool(ALLOW)], ASK],
      [run("ls >x"), [command("ls", ALLOW), tool(ALLOW)], ALLOW],
    ],
  ],
  [
    "a tool rule beats a group rule, which beats the mode",
    [
      [run("ls"), [tool(ALLOW), group(ASK)], ALLOW],
      [read("a"), [tool(ASK), group(ALLOW)], ASK],
      [run("ls"), [group(ALLOW)], ALLOW],
      [read("a"), [group(ASK)], ASK],
      [read("a"), [ruleOf("tool")("g", DENY), ruleOf("group")("T", DENY)], ALLOW],
    ],
  ],
  [
    "of two rules of one kind the stricter wins",
    [
      [read("s/a"), [path("s/a", ALLOW), path("s", ASK)], ASK],
      [run("git log"), [command("git log", ALLOW), command("git", ASK)], ASK],
    ],
  ],
  [
    "only a path rule lifts the outside question",
    [
      [read("/data/a"), [tool(ALLOW), group(ALLOW)], ASK],
      [read("/data/a"), [path("/data/**", ALLOW)], ALLOW],
      [write("/data/a"), [path("/data/**", ALLOW, { access: "read" })], ASK],
    ],
  ],
  [
    "only a rule that names the file lifts the secret or runs-by-itself question",
    [
      [read("src/.env"), [tool(ALLOW), path("src/**", ALLOW), path("src", ALLOW), path(".env", ALLOW)], ASK],
      [read("src/.env"), [path("src/.env", ALLOW)], ALLOW],
      [read("/data/.env"), [path("/data", ALLOW)], ASK],
      [write(".git/config"), [path(".git/*", ALLOW)], ASK],
      [write(".git/config"), [path(".git/config", ALLOW)], ALLOW],
    ],
  ],
  [
    "a rule ends when it expires",
    [
      [run("ls"), [command("ls", ALLOW, { expiresAt: new Date(1001).toISOString() })], ALLOW],
      [run("ls"), [command("ls", ALLOW, { expiresAt: new Date(1000).toISOString() })], ASK],
      [read("a"), [tool(DENY, { expiresAt: new Date(999).toISOString() })], ALLOW],
    ],
  ],
])("%s", (_, rows) => {
  test.each(rows)("case %#", (effects, rules, expected) => {
    expect(verdict(effects, rules).decision).toBe(expected);
    expect(verdict(effects, rules.toReversed()).decision).toBe(expected);
  });
});

test.each([write("a"), read(".env"), read("/etc/a"), run("ls"), shell, typing])(
  "no rule lifts read-only mode: %#",
  (effect) => {
    const rules = [tool(ALLOW), group(ALLOW), path("/**", ALLOW), path(".env", ALLOW), command("ls", ALLOW)];
    expect(verdict(effect, rules, { mode: "read-only", granted: new Set(["typing t1"]) }).decision).toBe(
      DENY,
    );
  },
);

test.each(MODES)("no rule opens the state folder in %s mode", (mode) => {
  expect(verdict(read("/state/key"), [path("/state/key", ALLOW), tool(ALLOW)], { mode }).decision).toBe(DENY);
});

test("an answer for a terminal holds for that one, and not against a deny", () => {
  const opened = (id, rules) => verdict(typing, rules, { granted: new Set([`typing ${id}`]) }).decision;
  expect([opened("t1"), opened("t2"), opened("t1", [tool(DENY)])]).toEqual([ALLOW, ASK, DENY]);
});

test("without a parser, command rules allow nothing and a deny asks", () => {
  const unparsed = (rules, mode) => verdict(run("ls"), rules, { mode, readLine: undefined }).decision;
  expect(unparsed([command("ls", ALLOW)], "workspace")).toBe(ASK);
  expect(unparsed([command("rm", DENY)], "full")).toBe(ASK);
});

describe("sandbox mode", () => {
  const leave = { kind: "unsandboxed" };
  const lifted = [tool(ALLOW), group(ALLOW), command("ls", ALLOW), command("zsh", ALLOW)];
  const decided = (effects, rules, works, more) =>
    verdict(effects, rules, { mode: "sandbox", sandbox: { works, because: "it is missing" }, ...more })
      .decision;

  test.each([
    ["write in the workspace", write("a"), [], ALLOW, ALLOW],
    ["read a secret file", read(".env"), [], ASK, ASK],
    ["write a file that runs by itself", write(".mcp.json"), [], ASK, ASK],
    ["read outside", read("/etc/a"), [], ASK, ASK],
    ["run a command", run("ls > a"), [], ALLOW, ASK],
    ["run one that a rule allows", run("ls"), lifted, ALLOW, ASK],
    ["run one that a rule asks about", run("ls"), [command("ls", ASK)], ASK, ASK],
    ["run one that a rule denies", [run("ls"), leave], [command("ls", DENY)], DENY, DENY],
    ["choose a shell", shell, lifted, ALLOW, ASK],
    ["leave the sandbox", [run("ls"), leave], lifted, ASK, ASK],
    ["type into a confined terminal", { ...typing, confined: true }, [], ALLOW, ALLOW],
    ["type into any other", typing, lifted, ASK, ASK],
    ["start a language server", server(false), lifted, ALLOW, ASK],
    ["start one that this lease may run outside", server(true), [], ALLOW, ALLOW],
  ])("with and without a working sandbox: %s", (_, effects, rules, ...expected) => {
    expect([true, false].map((works) => decided(effects, rules, works))).toEqual(expected);
  });

  test("an approved plugin runs unasked only in the sandbox", () => {
    const plugin = {
      kind: "plugin",
      bundle: { fingerprint: "f", manifest: { name: "p", version: "1", tools: [] } },
    };
    const decisions = (approved) =>
      [true, false].map((works) => decided(plugin, [], works, { admits: () => approved }));
    expect([decisions(true), decisions(false)]).toEqual([
      [ALLOW, ASK],
      [ASK, ASK],
    ]);
  });

  test("a side that knows of no sandbox asks", () => {
    expect(decided(run("ls"), lifted, true, { sandbox: undefined })).toBe(ASK);
  });

  test("in other modes, unsandboxed and confined change nothing", () => {
    expect(inEachMode([run("ls"), leave])).toEqual([DENY, ASK, ALLOW]);
    expect(inEachMode([run("ls"), leave], [command("ls", ALLOW)])).toEqual([DENY, ALLOW, ALLOW]);
    expect(inEachMode({ ...typing, confined: true })).toEqual([DENY, ASK, ALLOW]);
  });
});
