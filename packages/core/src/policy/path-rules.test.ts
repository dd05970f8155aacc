import { homedir } from "node:os";
import { resolve } from "node:path";
import { expect, test } from "vitest";
import { coversPath, namesLiterally } from "./path-rules.ts";

const ROOT = "/w/[app]";
const at = (real, spelled = real) => ({
  shown: spelled,
  spelled: resolve(ROOT, spelled),
  real: resolve(ROOT, real),
});
const rule = (match, decision = "allow") => ({ kind: "path", match, decision });

test.each([
  ["src/gen", ["src/gen", "src/gen/a/b"], ["src/generated", "lib/src/gen"]],
  ["./src/", ["src/a"], ["lib/src/a"]],
  ["src/**/*.sql", ["src/a.sql", "src/.x/.a.sql", "src/a\nb/c.sql"], ["a.sql", "src/a.sqlite"]],
  ["*.pem", ["a.pem", "x/y/.a.pem"], ["a.pem.txt", "/etc/a.pem"]],
  ["build", ["build/a", "x/build/a"], ["builds", "/build/a"]],
  ["**", [".", "a/.b"], ["../a"]],
  [".", ["a"], ["../a"]],
  ["../shared", ["/w/shared/a"], ["shared/a", "/w/shared-old"]],
  ["/data/**", ["/data", "/data/a/b"], ["/database", "data/a"]],
  ["~/notes", [`${homedir()}/notes/a`], ["notes/a"]],
  ["app/[id]/(admin)", ["app/[id]/(admin)/page.tsx"], ["app/x/(admin)/page.tsx"]],
  ["app/(admin)/**/*.ts", ["app/(admin)/a/b.ts"], ["app/admin/b.ts"]],
  ["app/[id]/*.tsx", ["app/[id]/page.tsx"], ["app/x/page.tsx"]],
  ["c++ (old)/$a^b|c/*", ["c++ (old)/$a^b|c/d"], ["c old/d", "c/d"]],
  ["r\u00e9sum\u00e9/**", ["re\u0301sume\u0301/a", "r\u00e9sum\u00e9/a"], ["resume/a"]],
  [" mig\\** ", ["mig/1"], ["migs/1"]],
  ["src/*.{js,ts}", ["src/a.js", "src/a.ts"], ["src/a.py"]],
])("an allow for %s", (glob, covered, others) => {
  expect([...covered, ...others].filter((path) => coversPath(rule(glob), ROOT, at(path)))).toEqual(covered);
});

test.each([
  ["a name outside the workspace", "*.pem", at("/etc/a.pem")],
  ["a link that leads elsewhere", "src/**", at("lib/a", "src/link")],
])("only a rule that restricts covers %s", (_, glob, path) => {
  const covers = (decision) => coversPath(rule(glob, decision), ROOT, path);
  expect(["allow", "needs-approval", "deny"].map(covers)).toEqual([false, true, true]);
});

test.each([
  ["src/.env", true],
  ["./src/.env", true],
  [`${ROOT}/src/.env`, true],
  [".env", false],
  ["src", false],
  ["src/.en?", false],
])("whether %s names src/.env literally", (glob, expected) => {
  expect(namesLiterally(rule(glob), ROOT, at("src/.env"))).toBe(expected);
});
