import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { readAudit } from "@tool-host/host";
import { beforeEach, expect, test } from "vitest";
import { readUntil, TO_THE_END } from "../../rig/commands.ts";
import { pair } from "../../rig/pair.ts";
import { lacks, needs } from "../../rig/programs.ts";
import { scratch, writeFiles } from "../../rig/scratch.ts";

beforeEach((context) => {
  if (process.platform !== "linux") lacks(context, "Linux");
  for (const program of ["bwrap", "git"]) needs(context, program);
});

const OK = "[Exit code 0.]";
const FIRST_COMMIT = "git init -qb main; git add -A; git commit -qm first --allow-empty";

/** A repository with one commit, and a bare one in `remote.git`, which it ignores. */
async function repository(files = {}, { setUp = "", dir = undefined } = {}) {
  const rig = await pair({ files: { "a.txt": "a\n", ...files }, dir, mode: "sandbox", approver: "agent" });
  writeFiles(rig.host.env.HOME, { ".gitconfig": "[user]\nname = Owner\nemail = owner@example.org\n" });
  /** Outside the sandbox. */
  const owner = (line) =>
    execFileSync("sh", ["-ec", line], { cwd: rig.dir, env: rig.host.env, encoding: "utf8", stdio: "pipe" });
  if (!dir)
    owner(
      `${FIRST_COMMIT}; git init -qb main --bare remote.git; echo remote.git > .git/info/exclude; ${setUp}`,
    );
  const talk = await rig.connect({ onApproval: () => true });
  const run = async (command, more = {}) =>
    (await talk.call("Exec", { command, ...TO_THE_END, ...more })).text;
  const call = (...asked) => talk.call(...asked);
  /** Starts a command that prints `up` and then reads a line. Gives a function that lets it go on to its end. */
  const hold = async (command) => {
    const started = await call("Exec", { command, runInBackground: true, yieldTimeMs: 0 });
    await readUntil(call, started, /up/);
    const { sessionId } = started.data;
    return async () => (await call("WriteStdin", { sessionId, input: "\n", ...TO_THE_END })).text;
  };
  const at = (name) => join(rig.dir, name);
  const recorded = async () => (await readAudit(rig.state.audit)).filter(({ event }) => event === "sandbox");
  const copies = () => readdirSync(at(".git")).filter((name) => name.startsWith(".tool-host-"));
  const config = () => readFileSync(at(".git/config"), "utf8");
  return {
    ...rig,
    call,
    run,
    hold,
    owner,
    at,
    recorded,
    copies,
    config,
    has: (name) => existsSync(at(name)),
  };
}

test("remotes, tracking and renaming reach the owner's git, and the owner's comments stay", async () => {
  const setUp = `printf '# mine\\n[alias]\\n\\tst = status ; short\\n[user]\\n\\tname = Old # me\\n' >> .git/config`;
  const { run, owner, config, at, call, copies } = await repository({}, { setUp });
  const listed = () => owner("git config --local --list | sort");
  const [before, { ino }] = [listed(), statSync(at(".git/config"))];
  for (const command of [
    "git remote add origin remote.git",
    "git push -qu origin main >/dev/null && git push -q origin main:next",
    "git checkout -q --track origin/next",
    "git branch -m next renamed",
    "git config user.name 'bot[x] = y'",
  ])
    expect(await run(command), command).toBe(OK);
  expect(owner("git rev-parse --abbrev-ref main@{u} renamed@{u}; git config user.name")).toBe(
    "origin/main\norigin/next\nbot[x] = y\n",
  );
  expect(config()).toMatch(/# mine\n[^]*status ; short\n[^]* # me\n/);
  expect(config()).not.toContain('"next"');
  expect(await run("git remote set-url origin https://example.org/b.git")).toBe(OK);
  expect(await run("git remote remove origin && git config user.name Old")).toBe(OK);
  expect([listed(), statSync(at(".git/config")).ino]).toEqual([before, ino]);
  expect(config()).not.toMatch(/origin|bot/);
  await call("RemoteToolHost.Disconnect", {});
  expect(copies()).toEqual([]);
});

test("the owner's history has every change of where git pushes, and no password", async () => {
  const setUp = "git remote add origin https://example.org/a; git remote add old https://example.org/old";
  const { run, recorded } = await repository({}, { setUp });
  const many = Array.from({ length: 12 }, (_, index) => `[remote "r${index}"]\nurl = https://example.org\n`);
  const address = `https://me:${"secret".repeat(40)}@example.org/b`;
  const more = `[remote "origin"]\npushurl = ${address}\n[remote]\npushdefault = r1\n`;
  await run(
    `copy=.git/$(readlink .git/config); { cat $copy; echo '${many.join("") + more}'; } > new; mv -f new $copy`,
  );
  await run("git remote remove old");
  const rows = async () => (await recorded()).map(({ code, fields }) => `${code} ${fields.name}`);
  await expect
    .poll(rows)
    .toEqual([
      ...many.map((_, index) => `git-remote-set remote.r${index}.url`),
      "git-remote-set remote.origin.pushurl",
      "git-remote-set remote.pushdefault",
      "git-remote-removed remote.old.url",
    ]);
  expect(JSON.stringify(await recorded())).not.toContain("secretsecret");
});

test("no remote leads to a folder whose hooks a command can write", async () => {
  const shared = scratch();
  const setUp = `git worktree add -q mine; git remote add theirs ${shared}/theirs.git; git remote add helper hg::x
    git config branch.main.remote helper`;
  const { run, host, config } = await repository({}, { setUp });
  const before = config();
  await run("true");
  await host.ok("config", "set", "sandbox.write", shared);
  await run("ln -s ../node_modules/sly mine/near; mkdir .git/remotes; echo URL: near > .git/remotes/old");
  for (const command of [
    `git remote add a ${shared}/sly.git`,
    "git remote add a near",
    'git remote add a "localhost:$PWD/node_modules/sly"',
    'git remote add a "ssh://localhost$PWD/node%5fmodules/sly"',
    "git config remote.pushdefault old",
    "git remote rename helper renamed",
  ])
    expect(await run(command), command).toContain("Not kept in .git/config: remote.");
  expect(config()).toBe(before);
  for (const address of ["git@example.org:team/app.git", "ssh://git@example.org:22/~me/My%20App"]) {
    await run(`git config remote.far.url '${address}'`);
    expect(config()).toContain(address);
  }
  expect(await run(`git init -q new && git -C new remote add a "$PWD/node_modules/sly"`)).toContain(
    "set aside",
  );
});

test("a setting that could run a program or destroy work never reaches the real file, and the result says so", async () => {
  const { run, config, recorded, has } = await repository(
    {},
    { setUp: "git config core.hooksPath /dev/null" },
  );
  const before = config();
  expect(await run("git config core.pager ./run && touch went-on")).toMatch(
    /git's settings are read-only[^]*/,
  );
  // As husky does, which would otherwise go on to write its hooks.
  const spawning = `child_process.spawnSync("git", ["config", "core.hooksPath", ".husky/_"]).status`;
  expect(await run(`node -p '${spawning}'`)).toBe(`1\n${OK}`);
  expect(has("went-on")).toBe(false);
  expect(await run("git config --get core.hooksPath x; git config core.hooksPath")).toBe(`/dev/null\n${OK}`);
  for (const [name, value] of [
    ["core.fsmonitor", "./run"],
    ["include.path", "../a.txt"],
    ["remote.a.url", "ext::./run"],
    ["remote.a.url", "run://x"],
    ["remote.a.url", "ssh://-oProxyCommand=run/x"],
    ["remote.a.url", "node_modules/hidden.git"],
    ["branch.main.pushremote", "node_modules/hidden.git"],
    ["submodule.a.update", "!run"],
    ["extensions.refstorage", "files:///elsewhere"],
    ["remote.a.mirror", "true"],
    ["remote.a.push", "+refs/heads/*"],
    ["remote.a.push", ":main"],
    ["remote.a.fetch", "+refs/heads/*:refs/heads/*"],
    ["remote.a.promisor", "true"],
    ["--unset", "core.hookspath"],
  ]) {
    const text = await run(`git -c a.b=c config ${name} '${value}'`);
    expect(text).toContain(`Not kept in .git/config: ${name === "--unset" ? value : name}.`);
  }
  expect(await run("echo >> .git/config; rm .git/config; git config core.fsmonitor")).toMatch(
    /denied\n.*busy\n\[Exit code 1/,
  );
  expect(config()).toBe(before);
  await expect.poll(recorded).toHaveLength(15);

  await run("git remote add near later.git");
  expect(await run("touch .git/config.lock; ln -s node_modules/hidden.git later.git")).toContain(
    "remote.near.url",
  );
  expect(config()).not.toContain("later.git");
});

test("a copy that was swapped or damaged changes nothing, and is made again", async () => {
  const { run, config } = await repository({ "other.cfg": "[user]\nname = Other\n" });
  const before = config();
  for (const make of [
    "true",
    "mkfifo",
    "mkdir",
    "ln -s ../other.cfg",
    "ln other.cfg",
    "truncate -s 5G",
    "echo [ >",
  ]) {
    await run(`copy=.git/$(readlink .git/config); rm -f $copy; ${make} $copy`);
    expect([make, await run("git config core.bare"), config()]).toEqual([make, `false\n${OK}`, before]);
  }
});

test("changes go both ways while a command runs, and the owner's side wins", async () => {
  const { hold, run, owner, at, config } = await repository();
  const finish = await hold("git config pull.rebase true; echo up; read; git config user.email");
  await expect.poll(config).toContain("rebase = true");
  owner("git remote add origin remote.git; git push -qu origin main; git config user.email new@example.org");
  expect(await run("git config branch.main.remote")).toBe(`origin\n${OK}`);
  expect(await finish()).toContain(`new@example.org\n${OK}`);

  writeFileSync(at(".git/config.lock"), "");
  expect(await run("git config user.name Late")).toContain(".lock file is in the way: user.name");
  const conflicting = await hold(
    "git config user.email agent@example.org; git config pull.ff only; echo up; read",
  );
  writeFileSync(at(".git/config"), config().replace("new@", "newer@"));
  rmSync(at(".git/config.lock"));
  expect(await conflicting()).toContain("the owner changed the same meanwhile: user.email");
  expect(owner("git config user.email; git config pull.ff; git config user.name")).toBe(
    "newer@example.org\nonly\nOwner\n",
  );
});

test("a rule of the owner's keeps git's settings read-only", async () => {
  const { run, host, config } = await repository();
  await run("true");
  await host.ok("policy", "path", ".git/config", "deny", "--write");
  expect(await run("git remote add origin remote.git")).toContain("could not write config file");
  expect(config()).not.toContain("origin");
});

test("a job's settings arrive too, undo takes them back, and a kill leaves no copy", async () => {
  const { run, host, config, copies, serving, call } = await repository();
  const before = config();
  await run("git remote add origin remote.git");
  await call("RemoteToolHost.Disconnect", {});
  expect(await host.ok("undo", "--yes")).not.toContain(".tool-host-");
  expect(config()).toBe(before);

  await call("RemoteToolHost.Connect", { hostId: "box", workspaceId: "app" });
  await run("true");
  expect(await run("git remote add job remote.git", { detach: true })).not.toContain("Not kept");
  expect(await run("git remote")).toBe(`job\n${OK}`);
  await expect.poll(copies).toHaveLength(1);
  serving.child.kill("SIGKILL");
  await once(serving.child, "exit");
  await host.serve();
  await expect.poll(copies).toEqual([]);
});

const EDITOR_FILES = {
  ".vscode/settings.json": "{}",
  ".husky/pre-commit": "true\n",
  "hooks/pre-rebase": "true\n",
};

test("a worktree in /tmp can be worked in, moved and removed", async () => {
  const { run, owner } = await repository(EDITOR_FILES, { setUp: "git config core.hooksPath hooks" });
  for (const command of [
    "git worktree add -qb one /tmp/one",
    "cd /tmp/one && git status -s && echo b > a.txt && git commit -qam second",
    'cd /tmp/one && git remote add origin "$OLDPWD/remote.git" && git push -qu origin one >/dev/null',
    "git worktree move /tmp/one /tmp/moved",
    "git worktree remove /tmp/moved",
    "git worktree add -q /tmp/one one",
    "rm -rf /tmp/one && git worktree prune",
    "git worktree add -q brief one && git worktree remove brief",
  ])
    expect(await run(command), command).toBe(OK);
  expect(
    owner("git log --format=%s one@{u}; git log --format=%s; git status -s; git worktree list | wc -l"),
  ).toBe("second\nfirst\nfirst\n1\n");
});

test("a worktree or clone is protected from the next command on, and is removed whole or not at all", async () => {
  const { run, owner, has } = await repository(EDITOR_FILES, { setUp: "git config core.hooksPath hooks" });
  expect(await run("git worktree add -q trees/one && git clone -q . clone")).toBe(OK);
  expect(await run("cd trees/one && echo b > a.txt && git commit -qam second")).toBe(OK);
  const files = [
    ...[".git", ...Object.keys(EDITOR_FILES)].map((name) => `trees/one/${name}`),
    ".git/worktrees/one/commondir",
    "clone/.git/hooks/pre-commit",
  ];
  expect((await run(files.map((file) => `echo > ${file}`).join(";"))).match(/Read-only/g)).toHaveLength(6);
  expect(await run("git -C clone -c a.b=c config core.fsmonitor ./run")).toContain(
    "Not kept in clone/.git/config",
  );
  for (const command of [
    "git worktree remove trees/one",
    "git -c a.b=c --no-pager worktree remove --force one",
    "git -C trees/one worktree remove .",
    "git worktree move trees/one trees/two",
  ])
    expect(await run(command), command).toMatch(/cannot be removed or moved.*unsandboxed/);
  expect(owner("git -C trees/one status -s; git -C trees/one log -1 --format=%s")).toBe("second\n");
  expect(await run("git worktree remove trees/one", { unsandboxed: true })).toBe(OK);
  expect([has("trees/one"), await run("git branch -qD one")]).toEqual([false, OK]);
});

test("a worktree that a command turns elsewhere runs nothing, and does not act on its parent", async () => {
  const { run, owner, has } = await repository(EDITOR_FILES, { setUp: "git config core.hooksPath hooks" });
  await run(
    "git init -q node_modules/sly && git -C node_modules/sly config core.fsmonitor 'touch ran; false'",
  );
  const turns = [
    (tree) => `echo "gitdir: $PWD/node_modules/sly/.git" > ${tree}/.git`,
    (tree) => `ln -s .git link; echo "gitdir: ../link/worktrees/${tree}" > ${tree}/.git`,
    (tree) => `echo "$PWD/node_modules/sly/.git" > .git/worktrees/${tree}/commondir`,
    (tree) => `echo 'touch ran' > ${tree}/hooks/pre-rebase`,
  ];
  for (const [index, turn] of turns.entries()) {
    expect(await run(`git worktree add -q w${index}; ${turn(`w${index}`)}`)).toContain("set aside");
    expect(() => owner(`git -C w${index} status`)).toThrow(
      /not a git repository|not point to a valid repository/,
    );
    expect(has(`w${index}/ran`)).toBe(false);
  }
  expect(
    await run(`git worktree add -q edited; echo '{ "git.path": "run" }' > edited/.vscode/settings.json`),
  ).toContain("settings.json.set-aside");
});

test("the owner's worktrees, and those of an earlier visit, cannot be swapped or pruned", async () => {
  const elsewhere = join(scratch(), "elsewhere");
  const setUp = `git worktree add -q mine; git worktree add -q ${elsewhere}`;
  const { run, owner, call } = await repository({}, { setUp });
  await run("git worktree add -q earlier; git worktree add -q /tmp/gone");
  await call("RemoteToolHost.Disconnect", {});
  await call("RemoteToolHost.Connect", { hostId: "box", workspaceId: "app" });
  await run("git worktree prune; echo /nowhere > .git/worktrees/mine/gitdir");
  const files = ["mine/.git", "earlier/.git", ".git/worktrees/mine/commondir"];
  expect((await run(files.map((file) => `echo > ${file}`).join(";"))).match(/Read-only/g)).toHaveLength(3);
  expect(owner(`git -C ${elsewhere} status -s; ls .git/worktrees`)).toBe("earlier\nelsewhere\nmine\n");
});

test("clones, copies, submodules, sparse checkouts, stashes, rebases and gc work", async () => {
  const setUp = `git remote add origin "$PWD/remote.git"; git push -q origin main
    git -c protocol.file.allow=always submodule add -q "$PWD/remote.git" lib/sub; git commit -qm sub
    git submodule deinit -q -f lib/sub; rm -rf .git/modules`;
  const { run, owner, call } = await repository({}, { setUp });
  const allowed = "git -c protocol.file.allow=always";
  for (const command of [
    `${allowed} submodule update -q --init`,
    "git -C lib/sub checkout -qb fix --track origin/main >/dev/null",
    `${allowed} clone -q --recurse-submodules . /tmp/c && mv /tmp/c clone`,
    "git -C clone/lib/sub status -s && git clone -q --mirror . mirror.git",
    "git init -q /tmp/top && cp -r .git /tmp/top && git -C /tmp/top remote add more remote.git",
    "mkdir copy && cp -r .git lib copy",
    "echo b > a.txt && git stash -q && git stash pop -q && git commit -qam second",
    "git rebase -q --force-rebase HEAD~1 && git gc -q",
    "git sparse-checkout set lib",
    "git sparse-checkout disable",
  ])
    expect(await run(command), command).toBe(OK);
  expect(
    owner("git -C lib/sub rev-parse --abbrev-ref @{u}; git -C copy remote; git config core.sparseCheckout"),
  ).toBe("origin/main\norigin\nfalse\n");
  await call("RemoteToolHost.Disconnect", {});
  expect(owner("find copy -type l -o -name '.tool-host-*'")).toBe("");
  await call("RemoteToolHost.Connect", { hostId: "box", workspaceId: "app" });
  expect(await run("rm lib/sub/.git")).toContain("busy");

  expect(await run("git clone -q remote.git hooked && git -C hooked config core.hooksPath .")).toContain(
    "set aside",
  );
  expect(owner("git -C hooked remote; git -C hooked config core.hooksPath || true")).toBe("origin\n");
});

test("a result says why a remote outside is not found, and why a protected file is in the way", async () => {
  const outside = join(scratch(), "outside.git");
  const setUp = `git init -q --bare ${outside}; git remote add origin ${outside}
    git switch -qc plain; git rm -qr .vscode; git commit -qm plain; git switch -q main`;
  const { run } = await repository({ ".vscode/settings.json": "{}" }, { setUp });
  expect(await run("git push origin main")).toContain(`it hides the remote ${outside}`);
  await run("git switch -q plain");
  for (const command of ["git switch -q main", "git stash -qu; git stash pop -q"])
    expect(await run(command), command).toContain(
      ".vscode/settings.json is protected, so git could not remove",
    );
  expect(await run("git add .vscode && git switch -q main && git status -s")).toBe(OK);
});

test("a workspace whose repository lies outside says what the owner must share", async () => {
  const top = scratch({ "main/app/a.txt": "a\n" });
  const first = FIRST_COMMIT.replaceAll("git", "git -c user.name=Owner -c user.email=owner@example.org");
  const [main, shared] = [join(top, "main"), join(top, "main/.git")];
  execFileSync("sh", ["-ec", `${first}; git worktree add -q ../linked`], { cwd: main });
  const part = await repository({}, { dir: join(main, "app") });
  expect(await part.run("git status")).toContain(`the owner can share ${main} instead`);

  const { run, host, owner } = await repository({}, { dir: join(top, "linked") });
  expect(await run("git status")).toContain(`the owner can add ${shared} to sandbox.write`);
  await host.ok("config", "set", "sandbox.write", shared);
  for (const command of [
    "touch b && git add b && git commit -qm second && git remote add origin https://example.org/a",
    "git worktree add -q inner",
    "git -C inner commit -qm third --allow-empty",
  ])
    expect(await run(command), command).toBe(OK);
  expect(owner("git log -1 --format=%s; git remote")).toBe("second\norigin\n");
  expect(await run(`echo > ${shared}/worktrees/linked/commondir`)).toContain("Read-only");
});
