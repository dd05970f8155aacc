import { readFileSync, renameSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { addWorkspace, blockOf, checkCall, removeWorkspace, revokePairing, setRule } from "@tool-host/host";
import { expect, test } from "vitest";
import { Machine } from "../../rig/machine.ts";
import { codeOf, pair } from "../../rig/pair.ts";
import { needs } from "../../rig/programs.ts";
import { scratch } from "../../rig/scratch.ts";

const FILES = { "work/hr/pay.csv": "salaries", "work/notes.txt": "notes" };

/** A paired machine whose host does not run, and what it would decide about reading a file. */
async function unserved(files = FILES, more = {}) {
  const rig = await pair({ files, mode: "full", host: new Machine(), ...more });
  const reads = async (path, where = {}) =>
    (await checkCall(rig.state, "ReadFile", { path }, where)).decision;
  return { ...rig, reads };
}

test("a blocked folder is that very folder, whatever its name", async () => {
  const names = ["*", "a{b,c}", "[x]", "back\\slash", " spaced ", "!no", "$HOME", "Prívate"];
  const others = ["ab", "x", "back/slash", "no", "other"];
  const files = Object.fromEntries([...names, ...others].map((name) => [`${name}/f`, ""]));
  const { state, dir, host, reads } = await unserved(files);
  for (const name of names) await setRule(state, blockOf(join(dir, name)));
  symlinkSync("other", join(dir, "link"));
  const answers = (some) => Promise.all(some.map((name) => reads(`${name}/f`)));
  expect(await answers([...names, "PRÍVATE"])).toEqual([...names, ""].map(() => "deny"));
  expect(await answers(others)).toEqual(others.map(() => "allow"));

  expect(await host.ok("policy", "block", join(dir, "link"))).toMatch(
    /It matches .*link\/\n.*commands ignore/,
  );
  expect(await answers(["link", "other"])).toEqual(["deny", "deny"]);
  await host.ok("policy", "unset", "path", join(dir, "link"));
  expect(await reads("other/f")).toBe("allow");
  expect((await host.run(["policy", "block", join(dir, "absent")])).stderr).toContain("Nothing is at");
});

test("the list says what each rule matches now, and which protects nothing", async () => {
  const { state, dir, host } = await unserved({
    "Private/a": "",
    "Old/a": "",
    "x/[id]/k.pem": "",
    "k.pem": "",
  });
  for (const match of ["private/**", "*.pem", "x/[id]/*", "absent/**"])
    await setRule(state, { kind: "path", match, decision: "deny" });
  await setRule(state, { kind: "path", match: "private/*", decision: "allow" });
  await setRule(state, blockOf(join(dir, "Old")));
  renameSync(join(dir, "Old"), join(dir, "New"));
  const { stdout, stderr } = await host.run(["policy", "list", "--json"]);
  const found = JSON.parse(stdout).rules.map(({ matches }) =>
    matches.found.map(({ path }) => path.slice(dir.length + 1)),
  );
  expect(found).toEqual([["Private"], ["k.pem", "x/[id]/k.pem"], ["x/[id]/k.pem"], [], [], []]);
  expect(stderr).toMatch(/Old deny": Nothing is there now, so it protects nothing/);
  for (const kind of ["path", "command", "site"])
    await expect(setRule(state, { kind, match: "  ", decision: "deny" })).rejects.toThrow("Say which");
});

test.for(["work/hr", "./work/hr/**", "hr", "**/work/h*"])(
  "the stored rule %s holds when a folder below is shared, and when its own no longer is",
  async (match) => {
    const { state, dir, reads } = await unserved();
    const rules = [{ kind: "path", match, decision: "deny" }];
    writeFileSync(state.policy.path, JSON.stringify({ version: 1, rules }));
    await addWorkspace(state, undefined, join(dir, "work"));
    await addWorkspace(state, undefined, join(dir, "work/hr"));
    const answers = () =>
      Promise.all([
        reads("hr/pay.csv", { workspace: "work" }),
        reads("pay.csv", { workspace: "hr" }),
        reads("notes.txt", { workspace: "work" }),
      ]);
    expect(await answers()).toEqual(["deny", "deny", "allow"]);
    await removeWorkspace(state, undefined, "app");
    expect(await answers()).toEqual(["deny", "deny", "allow"]);
    await setRule(state, rules[0]);
    expect(await answers()).toEqual(["deny", "deny", "allow"]);
  },
);

test("a block holds for a later pairing that has the folder above, and an allow does not spread", async () => {
  const top = scratch({ ...FILES, "work/.env": "" });
  const { state, host, reads } = await unserved({}, { dir: join(top, "work") });
  await setRule(state, { kind: "path", match: "hr/**", decision: "deny" });
  await setRule(state, { kind: "path", match: "./.env", decision: "allow" });
  const [first] = state.livePairings();
  const { machineId } = await pair({ host, dir: top });
  const answers = () =>
    Promise.all(["work/hr/pay.csv", "work/.env"].map((path) => reads(path, { pairing: machineId })));
  expect(await answers()).toEqual(["deny", "needs-approval"]);
  await revokePairing(state, first);
  expect(await answers()).toEqual(["deny", "needs-approval"]);
});

test("a relative rule holds in a shared folder beside, and remembers only folders that it had a say in", async () => {
  const { state, dir, reads } = await unserved({ "notes.txt": "" });
  const [beside, linking, empty] = [scratch(FILES), scratch(), scratch()];
  symlinkSync(dir, join(linking, "work"));
  await setRule(state, { kind: "path", match: "work/*", decision: "deny" });
  await addWorkspace(state, undefined, beside, "beside");
  await addWorkspace(state, undefined, empty, "empty");
  const answers = () =>
    Promise.all(
      [join(beside, "work/notes.txt"), "notes.txt"].map((path) => reads(path, { workspace: "app" })),
    );
  expect(await answers()).toEqual(["deny", "allow"]);
  for (const id of ["beside", "empty"]) await removeWorkspace(state, undefined, id);
  expect(state.rules()).toMatchObject([{ formerRoots: [beside] }]);
  await addWorkspace(state, undefined, linking);
  expect(await answers()).toEqual(["deny", "deny"]);
});

test("neither a tool nor a sandboxed command gets a blocked folder out from under its rule", async (context) => {
  needs(context, "bwrap");
  const top = scratch({ ...FILES, "work/team/[x]*/plan": "plans" });
  const { state, connect } = await pair({ dir: join(top, "work"), mode: "sandbox" });
  await addWorkspace(state, undefined, top, "top");
  await setRule(state, { kind: "path", match: "work/hr", decision: "deny" });
  await setRule(state, blockOf(join(top, "work/team/[x]*")));
  await removeWorkspace(state, undefined, "top");
  const talk = await connect();
  for (const from of ["hr", "team", "team/[x]*"])
    expect(codeOf(await talk.call("MoveFiles", { moves: [{ from, to: "open" }] }))).toBe("PolicyDenied");
  await talk.call("Exec", { command: "mv hr a; mv team b" });
  const { text } = await talk.call("Exec", { command: "grep -r . ." });
  expect(text).toContain("notes");
  expect(text).not.toMatch(/salaries|plans/);
  expect(readFileSync(join(top, "work/team/[x]*/plan"), "utf8")).toBe("plans");
});
