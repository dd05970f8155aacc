import { spawn } from "node:child_process";
import * as fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Machine } from "../../rig/machine.ts";
import { pair } from "../../rig/pair.ts";
import { needs } from "../../rig/programs.ts";
import { afterTest, readTree, scratch } from "../../rig/scratch.ts";
import { bash, fingerprint, folderWithStore, leftAlone, snapshots, visiting } from "../../rig/snapshots.ts";

const visitingInFull = (options = {}) => visiting({ mode: "full", ...options });

const commit = (name) =>
  `echo ${name} > ${name}; git add ${name}; git -c user.name=a -c user.email=a@example.com commit -qm ${name}`;

test.for(["origin.git", "origin"])(
  "the owner's push to the bare repository %s stays whole",
  async (bare, context) => {
    needs(context, "git");
    const clone = scratch();
    const { root, visit, restore, sh } = folderWithStore(`git init -q --bare -b main ${bare}`);
    const push = (name) => `cd ${clone}; ${commit(name)}; git push -q ${root}/${bare} main`;
    sh(`git init -q -b main ${clone}; ${push("first")}`);
    const id = await visit(`touch stray; ${push("agent")}`);
    sh(push("mine"));
    await restore(id);
    expect(sh(`ls; cd ${bare}; git fsck --full; git log --format=%s main`)).toBe(
      `${bare}\nmine\nagent\nfirst\n`,
    );
  },
);

test.for([".hg", ".svn", ".jj"])(
  "a %s folder goes back whole, or stays whole once the owner has used it",
  async (name) => {
    const { root, visit, restore, sh } = folderWithStore(
      `mkdir -p ${name}/store; echo 1 > ${name}/store/log`,
    );
    const commits = `echo 2 >> ${name}/store/log; echo 2 > ${name}/store/data`;
    const was = fingerprint(root);
    await restore(await visit(commits));
    expect(fingerprint(root)).toEqual(was);
    const id = await visit(`${commits}; touch stray`);
    sh(`echo 3 >> ${name}/store/log`);
    await restore(id);
    expect(readTree(root)).toEqual({ [`${name}/store/log`]: "1\n2\n3\n", [`${name}/store/data`]: "2\n" });
  },
);

test("a database stays as it is while its write-ahead log holds the owner's later work", async () => {
  const { root, visit, restore, sh } = folderWithStore("printf 1 | tee app.db other.db");
  const id = await visit("printf 2 | tee app.db other.db other.db-wal");
  sh("printf mine > app.db-wal");
  expect(leftAlone(await restore(id))).toEqual({ "app.db": "later" });
  expect(readTree(root)).toEqual({ "app.db": "2", "app.db-wal": "mine", "other.db": "1" });
});

test.for([
  ["made anew", "rm -r top/app; mkdir top/app"],
  ["replaced with the folder above it", "mv top old; mkdir -p top/app"],
])("commands are still followed in a shared folder that the owner has %s", async ([, replace]) => {
  const around = scratch({ "top/app/a": "1" });
  const { dir, exec, undo } = await visitingInFull({ dir: join(around, "top/app") });
  await exec("true");
  bash(around, `${replace}; printf mine > top/app/thesis`);
  await exec("rm thesis; touch stray");
  await undo();
  expect(readTree(dir)).toEqual({ thesis: "mine" });
});

test("a large file that the owner wrote comes back, also beside a server or over one that was pushed", async () => {
  const { agent, dir, call, exec, undo, sh } = await visitingInFull();
  bash(agent.root, "truncate -s 65M pushed");
  await agent.ok("push", "pushed", "box:pushed");
  sh("echo mine >> pushed");
  await call("Exec", { command: "sleep 600", runInBackground: true, yieldTimeMs: 0 });
  sh("echo mine > film; truncate -s 65M film");
  const was = fingerprint(dir);
  await exec("rm film pushed");
  await undo();
  expect(fingerprint(dir)).toEqual(was);
});

test("a store survives when several tasks follow its folder at once", async () => {
  const around = scratch({ "app/a": "1" });
  const [root, moved] = [join(around, "app"), join(around, "moved")];
  const { state, visit } = folderWithStore("", { root });
  const id = await visit("printf 2 > a");
  fs.renameSync(root, moved);
  fs.mkdirSync(root);
  await snapshots.createSnapshot(state, { root: moved });
  await snapshots.folderAt(state, moved).catalog.update((draft) => (draft.identity = "1 1"));
  await Promise.all(Array.from({ length: 6 }, () => snapshots.followMoves(state)));
  await snapshots.restore(state, { root: moved, id });
  expect(readTree(moved)).toEqual({ a: "1" });
});

test(
  "undo says so when the host is suspended, and can be interrupted meanwhile",
  { timeout: 60_000 },
  async () => {
    const { exec, host, serving } = await visitingInFull();
    await exec("touch a");
    serving.child.kill("SIGSTOP");
    const [patient, hasty] = [host.start(["undo", "--yes"]), host.start(["undo", "--yes"])];
    await hasty.says(/Waiting for/);
    hasty.child.kill("SIGINT");
    await hasty.exited;
    expect(hasty.stderr).not.toMatch(/suspended/);
    await patient.says(/may be suspended/);
  },
);

test("undo --local follows a renamed folder, and says that it is missing from elsewhere", async () => {
  const { agent } = await pair({ files: { a: "remote" } });
  const around = scratch({ "app/a": "mine" });
  await agent.run(["pull", "box:a", "a", "--overwrite"], { cwd: join(around, "app") });
  fs.renameSync(join(around, "app"), join(around, "moved"));
  expect(readTree(around)).toEqual({ "moved/a": "remote" });
  const missing = await agent.run(["undo", "--local", "--yes"]);
  expect(missing).toMatchObject({ status: 1, stderr: expect.stringMatching(/app is missing/) });
  await agent.run(["undo", "--local", "--yes"], { cwd: join(around, "moved") });
  expect(readTree(around)).toEqual({ "moved/a": "mine" });
});

test("undo --yes gives up on a named file that never stops changing", async () => {
  const { dir, exec, host } = await visitingInFull({ files: { log: "1" } });
  await exec("echo 2 > log");
  const writer = spawn("bash", ["-c", "while :; do echo x >> log; sleep 0.001; done"], { cwd: dir });
  afterTest(() => void writer.kill());
  // It succeeds only if the writer happens to pause.
  const { stdout, stderr } = await host.run(["undo", "--yes", "log"]);
  expect(stdout + stderr).toMatch(/Files keep changing|Took back/);
});

test("undo says how to free the space of what it removed, and that frees it", async () => {
  const { exec, host, state } = await visitingInFull();
  await exec("truncate -s 65M fill");
  const large = () => bash(state.snapshotsFolder, "find . -type f -size +60M");
  const [, id] = /65(?:\.0)? MiB stay .* tool-host snapshot delete (\w+)/.exec(
    await host.ok("undo", "--yes"),
  );
  expect(large()).not.toBe("");
  await host.ok("snapshot", "delete", id, "--yes");
  expect(large()).toBe("");
});

test("an export holds what the latest visit destroyed", async () => {
  const { dir, call, host } = await visitingInFull({ files: { "target/only": "copy" } });
  await call("DeleteFiles", { paths: ["target"], recursive: true });
  const [file, other, env] = [
    join(scratch(), "export"),
    new Machine(),
    { TOOL_HOST_PASSPHRASE: "made up for a test" },
  ];
  await host.run(["snapshot", "export", file], { env });
  await other.run(["snapshot", "import", file, "--workspace", dir], { env });
  await other.ok("undo", "--yes");
  expect(readTree(dir)).toEqual({ "target/only": "copy" });
});

test("undo names the commits that go, so that the owner can keep one of theirs, and those that stay", async (context) => {
  needs(context, "git");
  const dir = scratch();
  bash(dir, `git init -q; ${commit("first")}`);
  const { host, exec, undo, sh } = await visitingInFull({ dir });
  await exec(commit("second"));
  expect((await host.run(["undo"])).stdout).toMatch(
    /commits go too.* --except \.git\n {2}\w{7} {2}second\n\n/,
  );
  await undo("--except", ".git");
  expect(sh("git log --format=%s; ls")).toBe("second\nfirst\nfirst\n");
  sh(commit("mine"));
  expect((await host.run(["undo"])).stdout).toMatch(/commits stay in \.git.*\n {2}\w{7} {2}second\n\n/);
});

test("a job and a rule with a full path follow a folder that is renamed and shared again", async () => {
  const above = scratch({ "old/hr/pay": "1" });
  const [old, renamed] = [join(above, "old"), join(above, "new")];
  const { host, call, undo, state, talk } = await visitingInFull({ dir: old });
  await host.ok("policy", "path", `${old}/hr/**`, "deny");
  await call("Exec", { command: "touch out; sleep 600", detach: true, yieldTimeMs: 0 });
  await expect.poll(() => fs.existsSync(join(old, "out"))).toBe(true);
  fs.renameSync(old, renamed);
  expect((await host.run(["workspace", "add", renamed])).stderr).toContain("tool-host workspace remove app");
  await expect
    .poll(async () => (await talk.call("ReadFile", { path: "hr/pay", target: "box/new" })).error?.code)
    .toBe("PolicyDenied");
  expect(await host.ok("snapshot", "diff", "--workspace", "new")).toContain("out  (unsure");
  await undo("--all", "--workspace", "new");
  expect([state.jobs.stored()[0].ending.status, readTree(above)]).toEqual(["killed", { "new/hr/pay": "1" }]);
});

test("a folder that a command has put in the workspace's place is undone there", async () => {
  const above = scratch({ "app/a": "1" });
  const { exec, undo } = await visitingInFull({ dir: join(above, "app") });
  await exec("cd ..; mv app aside; mkdir app; echo new > app/b");
  await undo();
  expect(readTree(above)).toEqual({ "app/a": "1", "aside/a": "1" });
});

test("the owner's file comes back from a folder that the agent both made and removed", async () => {
  const { dir, call, undo, sh } = await visitingInFull();
  for (const name of ["gone", "replaced"])
    await call("WriteFile", { path: `${name}/in/draft`, content: "agent" });
  sh("printf mine | tee gone/in/draft replaced/in/mine");
  await call("DeleteFiles", { paths: ["gone", "replaced"], recursive: true });
  await call("WriteFile", { path: "replaced", content: "agent" });
  await undo();
  expect(readTree(dir)).toEqual({ "gone/in/draft": "mine", "replaced/in/mine": "mine" });
});
