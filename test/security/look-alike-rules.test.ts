import { symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Machine } from "../rig/machine.ts";
import { codeOf, pair } from "../rig/pair.ts";
import { needs } from "../rig/programs.ts";
import { scratch, writeFiles } from "../rig/scratch.ts";

const files = {
  "tax papers/a": "made up",
  "private/a": "made up",
  "re\u0301sume\u0301/a": "made up",
  "Shot 9.41\u202fAM.png": "made up",
  "it\u2019s - mine/a": "made up",
  "notes /a": "made up",
  "open/a": "open",
};

/** As if the owner had edited the file. */
const storeRules = (host, ...rules) =>
  writeFileSync(join(host.home, "host/policy.json"), JSON.stringify({ version: 1, rules }));
const path = (match, decision = "deny") => ({ kind: "path", match, decision });

test("a path rule that restricts covers what it looks like", async () => {
  const { host, dir, connect } = await pair({ files });
  writeFiles(host.env.HOME, { "my keys/a": "made up" });
  symlinkSync("private", join(dir, "a link"));
  const talk = await connect({ onNotice: () => {} });
  const read = async (file) => codeOf(await talk.call("ReadFile", { path: file }));
  const decided = async (file) =>
    (await host.json("policy", "check", "ReadFile", JSON.stringify({ path: file }))).decision;

  const { stderr } = await host.run(["policy", "path", "tax\u00a0papers/**", "deny"]);
  expect([await read("tax papers/a"), stderr]).toEqual(["PolicyDenied", ""]);
  expect((await talk.call("GrepFiles", { pattern: "made" })).text).not.toContain("tax papers");
  await host.ok("policy", "unset", "path", "tax papers/**");

  for (const [match, file] of [
    ["tax\u2009papers", "tax papers/a"],
    ["tax\u2800papers", "tax papers/a"],
    ["tax  papers/*", "tax papers/a"],
    [`\u202a${dir}/tax\u3000papers\u202c`, "tax papers/a"],
    ["pri\u200bvate/**", "private/a"],
    ["pri\u00advate", "private/a"],
    ["private/**\u200e", "private/a"],
    ["private /a", "private/a"],
    ["\u201cprivate/**\u201d", "private/a"],
    ["'private'", "private/a"],
    ["private\uff0f\uff0a\uff0a", "private/a"],
    ["/tax papers/**", "tax papers/a"],
    ["a\u00a0link", "private/a"],
    ["r\u00e9sum\u00e9\u2060", "re\u0301sume\u0301/a"],
    ["Shot * AM.png", "Shot 9.41 x\u202fAM.png"],
    ["Shot 9.41 AM.png", "Shot 9.41\u202fAM.png"],
    ["it's \u2013 mine", "it\u2019s - mine/a"],
    ["notes ", "notes /a"],
    ["Private/**", "private/a"],
    [`${dir}/PRIVATE`, "private/a"],
    ["*.PNG", "Shot 9.41\u202fAM.png"],
    ["priv\u0430te", "private/a"],
    ["PRIV\u0391\u03a4E/*", "private/a"],
    ["private", "\u0440rivate/a"],
    ["[\u0430-\u044f]*", "\u0441\u0447\u0435\u0442/a"],
    ["tax\u00a0papers", "tax papers/\u2025/not yet there"],
  ]) {
    storeRules(host, path(match));
    expect
      .soft([await read(file), await read("open/a")], JSON.stringify(match))
      .toEqual(["PolicyDenied", "ok"]);
  }
  for (const match of ["\u201c~/my\u00a0keys\u201d", "$HOME/my keys"]) {
    storeRules(host, path(match));
    expect.soft(await decided("~/my keys/a"), match).toBe("deny");
  }
}, 120_000);

test("the sandbox hides it too, also where it does not search", async (context) => {
  needs(context, "bwrap");
  const hidden = { "node_modules/my keys/a": "made up" };
  const { host, connect } = await pair({ files: { ...files, ...hidden }, mode: "sandbox" });
  storeRules(host, path("tax\u00a0papers"), path("Priv\u0430te"), path("node_modules/My\u00a0k\u0435ys"));
  const { text } = await (
    await connect()
  ).call("Exec", { command: "cat open/a private/a tax*/a node_modules/*/a" });
  expect(text).toContain("open");
  expect(text).not.toContain("made up");
});

test("a rule that allows covers only the name that it has", async () => {
  const { host } = await pair({ host: new Machine() });
  const outside = scratch({
    "a b/x": "",
    "pub/x": "",
    "caf\u00e9/x": "",
    "cafe\u0301/x": "",
    "the\u0301/x": "",
  });
  const decided = async (file) =>
    (await host.json("policy", "check", "ReadFile", JSON.stringify({ path: join(outside, file) }))).decision;
  const allow = (name) => host.run(["policy", "path", `${outside}/${name}`, "allow"]);

  expect((await allow("a\u00a0b")).stderr).toContain("only looks like");
  expect((await allow("pub\u00a0")).stderr).toContain("U+00A0");
  for (const name of ["p\u200bub", "PUB", "\u0440ub", "caf\u00e9", "th\u00e9"]) await allow(name);
  for (const file of ["a b/x", "pub/x"]) expect(await decided(file), file).toBe("needs-approval");
  for (const file of ["caf\u00e9/x", "the\u0301/x"]) expect(await decided(file), file).toBe("allow");
  // Elsewhere the two spellings are one folder.
  if (process.platform === "linux") expect(await decided("cafe\u0301/x")).toBe("needs-approval");
}, 120_000);

test("a rule for a command, tool or group matches what it looks like, or is refused", async () => {
  const { host } = await pair({ host: new Machine(), mode: "full" });
  const decided = async (command) =>
    (await host.json("policy", "check", "Exec", JSON.stringify({ command }))).decision;
  for (const prefix of ["git pu\u3164sh", "\uff52\uff4d -rf", "cat caf\u00e9", "npm \u0440ublish"])
    await host.ok("policy", "command", prefix, "deny");
  for (const command of ["git push", "rm -rf x", "cat cafe\u0301", "npm publish"])
    expect.soft(await decided(command), command).toBe("deny");
  for (const command of ["rm -fr x", "rm -f x -r"])
    expect.soft(await decided(command), command).toBe("needs-approval");
  expect(await decided("rm -f x")).toBe("allow");

  for (const [args, named] of [
    [["command", "git\u00a0push"], "U+00A0"],
    [["set", "Exec\u200b"], "U+200B"],
    [["set", "group:wri\u00adte"], "U+00AD"],
    [["path", "\u202eetavirp"], "U+202E"],
    [["path", "\u200b"], "which path"],
  ])
    expect.soft((await host.json("policy", ...args, "deny")).error?.message).toContain(named);
  expect((await host.run(["policy", "path", "priv\u0430te", "deny"])).stderr).toContain("Cyrillic");
}, 120_000);
