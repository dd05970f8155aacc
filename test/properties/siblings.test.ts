// Judging a folder's entries together must give the verdicts of judging each by itself.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { decide, locate, MODES, namesToJudge, TreeEffects } from "@tool-host/core";
import fc from "fast-check";
import { expect, test } from "vitest";
import { propertyWith } from "../rig/property.ts";
import { scratch } from "../rig/scratch.ts";

const SUBJECT = { name: "Copy", group: "transfer", readOnly: false };

const PLAIN = ["a.ts", "b.ts", "c.md", "notes", "x.log", "y.log", "名前", "two words", "data.json"];
const SPECIAL = [
  ...[".env", ".env.bak", "id_rsa", "k.pem", "K.PEM", "credentials", ".ssh", "token.txt", "hosts.yml"],
  ...["HEAD", "head", "config", "hooks", "objects", ".git", ".husky", "settings.json", ".bashrc", "activate"],
  ...["run", "included", "state", "spill", "tmp", "work", "plugin", "skill", "private", "priv\u0430te"],
  ...["\u200b", "a\uff0fHEAD", "\uff0eenv", ".e\u200bnv", "d\uff0f.env"],
];
const FOLDERS = [
  ...[
    "",
    "src",
    "private",
    "secrets",
    ".ssh",
    ".vscode",
    ".config/gh",
    ".git",
    ".git/hooks",
    "tools",
    "bare",
  ],
  ...["py/bin", "linked", "plugin", "..", "../outside", "../outside/skill", "../home", "../home/state"],
  ...["../home/state/spill", "../home/state/tmp", "../entrance"],
];
const GLOBS = [
  "*.log",
  "*.ts",
  "a.ts",
  "private",
  "src/*",
  "src/**",
  ".env",
  "**",
  "../outside/**",
  "linked/b.ts",
];

function world() {
  const top = scratch({
    "work/src/a.ts": "",
    "work/src/.env": "",
    "work/src/credentials/a.ts": "",
    "work/bare/HEAD": "",
    "work/py/pyvenv.cfg": "",
    "work/.ssh/a.ts": "",
    "outside/id_rsa": "",
  });
  const root = join(top, "work");
  const run = (...args: string[]) => execFileSync(args[0], args.slice(1), { cwd: root });
  run("git", "init", "-q");
  run("git", "config", "core.hooksPath", "tools/run");
  run("git", "config", "include.path", "../src/included");
  run("ln", "-s", ".ssh", "linked");
  run("ln", "-s", "work/src", "../entrance");
  const state = join(top, "home/state");
  const isIn = (folder: string) => (real: string) => `${real}/`.startsWith(`${join(top, folder)}/`);
  return {
    root,
    now: 1000,
    stateFolder: state,
    spillFolder: join(state, "spill"),
    temporaryFolder: join(state, "tmp"),
    isSkillFile: isIn("outside/skill"),
    isPluginFile: isIn("work/plugin"),
  };
}

const decisions = fc.constantFrom("allow", "allow", "needs-approval", "deny");
const rules = fc.oneof(
  {
    weight: 6,
    arbitrary: fc.record(
      {
        kind: fc.constant("path"),
        match: fc.constantFrom(...GLOBS),
        decision: decisions,
        access: fc.constantFrom("read", "write"),
        expiresAt: fc.constantFrom(new Date(0).toISOString(), new Date(2000).toISOString()),
      },
      { requiredKeys: ["kind", "match", "decision"] },
    ),
  },
  {
    weight: 1,
    arbitrary: fc.record({ kind: fc.constant("tool"), match: fc.constant("Copy"), decision: decisions }),
  },
);

const cases = fc.record({
  mode: fc.constantFrom(...MODES),
  rules: fc.array(rules, { maxLength: 3 }),
  kind: fc.constantFrom("read", "write"),
  folder: fc.constantFrom(...FOLDERS),
  // Few lists, so that one is often met again under other terms.
  names: fc
    .nat(SPECIAL.length)
    .map((cut) => [...SPECIAL.slice(cut, cut + 1), ...PLAIN, ...SPECIAL.filter((_, at) => at !== cut)]),
});

test("whatever is left unjudged among siblings is allowed, and the rest are judged as ever", () => {
  const surroundings = world();
  let spared = 0;
  fc.assert(
    fc.property(cases, ({ mode, rules, kind, folder, names }) => {
      const sandbox = mode === "sandbox" ? { works: true } : undefined;
      const policy = { ...surroundings, mode, rules, sandbox };
      const each = names.map((name) => ({ kind, path: locateIn(policy.root, folder, name) }));
      const tree = new TreeEffects([], [{ kind, folder: locate(policy.root, folder || "."), names }]);
      const isAllowed = (effect) => decide(SUBJECT, [effect], policy).decision === "allow";
      const objections = (effects) =>
        decide(SUBJECT, effects, policy).findings.flatMap(({ effect, decision, reason }) =>
          effect && decision !== "allow"
            ? [[effect.path.real, effect.path.spelled, decision, reason.en]]
            : [],
        );
      const unsure = [...tree.toJudge(policy, isAllowed)];
      spared += names.length - unsure.length;
      expect(objections(unsure)).toEqual(objections(each));
      expect([...tree].map(({ path }) => path.real)).toEqual(each.map(({ path }) => path.real));
    }),
    propertyWith(1000),
  );
  expect(spared).toBeGreaterThan(5000);
});

test("a name that is judged by what is on the disk is judged afresh each time", () => {
  const policy = { ...world(), mode: "workspace", rules: [] };
  const siblings = { kind: "write", folder: locate(policy.root, "lib"), names: [...PLAIN, "config"] };
  expect(namesToJudge(siblings, policy, () => true)).toEqual([]);
  execFileSync("git", ["init", "-q", "--bare", "lib"], { cwd: policy.root });
  expect(namesToJudge(siblings, { ...policy }, () => true)).toContain("config");
});

test("a rule's wildcard that is also a file's name lifts no question about the files beside it", () => {
  const rules = [{ kind: "path", match: "py/bin/*", decision: "allow" }];
  const policy = { ...world(), mode: "workspace", rules };
  const siblings = { kind: "write", folder: locate(policy.root, "py/bin"), names: ["*", "python", "pip"] };
  const isAllowed = (path) => decide(SUBJECT, [{ kind: "write", path }], policy).decision === "allow";
  expect(isAllowed(locate(policy.root, "py/bin/python"))).toBe(false);
  expect(namesToJudge(siblings, policy, isAllowed)).toContain("python");
});

test("the first effects of a tree are those that going through all would give", () => {
  const groups = fc.record({ kind: fc.constantFrom("read", "write"), names: fc.subarray(PLAIN) });
  fc.assert(
    fc.property(fc.array(groups), fc.nat(20), (below, most) => {
      const folderAt = (at) => ({ shown: `${at}`, spelled: `/${at}`, real: `/${at}` });
      const tree = new TreeEffects(
        [],
        below.map((each, at) => ({ ...each, folder: folderAt(at) })),
      );
      const { effects, more } = tree.first(most);
      const of = (all, kind) => [...all].filter((effect) => effect.kind === kind);
      for (const kind of ["read", "write"]) expect(of(effects, kind)).toEqual(of(tree, kind).slice(0, most));
      expect([...effects].length + more).toBe([...tree].length);
    }),
    propertyWith(30),
  );
});

function locateIn(root: string, folder: string, name: string) {
  const { spelled, real } = locate(root, folder || ".");
  return { shown: name, spelled: join(spelled, name), real: join(real, name) };
}
