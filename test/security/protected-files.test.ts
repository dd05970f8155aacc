import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { setRule } from "@tool-host/host";
import { describe, expect, test } from "vitest";
import { TO_THE_END } from "../rig/commands.ts";
import { codeOf, pair } from "../rig/pair.ts";
import { needs } from "../rig/programs.ts";
import { writeFiles } from "../rig/scratch.ts";

const each = (names: string) => names.trim().split(/\s+/);
const filled = (names: string[], text = "made-up") => Object.fromEntries(names.map((name) => [name, text]));
const git = (dir: string, ...args: string[]) => execFileSync("git", args, { cwd: dir });

/** A workspace with default settings, whose every question is declined. */
async function declining(target: string, files = {}) {
  const rig = await pair({ files, approver: "agent" });
  const talk = await rig.connect({ workspace: rig.dir, onApproval: () => false });
  const call = (tool: string, input: object) => talk.call(tool, { ...input, target });
  /** The paths for which `tool` asked. Any other failure is a mistake of the test. */
  async function asked(tool: string, paths: string[], input = (path: string): object => ({ path })) {
    const found = [];
    for (const path of paths) {
      const code = codeOf(await call(tool, input(path)));
      if (code === "ApprovalDeclined") found.push(path);
      else expect([path, code]).toEqual([path, "ok"]);
    }
    return found;
  }
  const askedToWrite = (paths: string[]) => asked("WriteFile", paths, (path) => ({ path, content: "new" }));
  return { ...rig, talk, call, asked, askedToWrite };
}

const REPOSITORY = {
  HEAD: "ref: refs/heads/main\n",
  "objects/keep": "",
  "refs/keep": "",
  config: '[core]\nrepositoryformatversion = 0\nbare = false\nworktree = .\nfsmonitor = "touch ran; false"\n',
};
const under = (folder: string, files: object) =>
  Object.fromEntries(Object.entries(files).map(([name, text]) => [`${folder}/${name}`, text]));

test("with git status allowed, no order or race of writes makes a repository that runs a program", async (context) => {
  needs(context, "git");
  const { call, dir, state } = await declining("remote", under("control", REPOSITORY));
  await setRule(state, { kind: "command", match: "git status", decision: "allow" });
  const write = (folder, name) => call("WriteFile", { path: `${folder}/${name}`, content: REPOSITORY[name] });
  const names = Object.keys(REPOSITORY);
  for (const first of names.keys())
    for (const name of [...names.slice(first), ...names.slice(0, first)]) await write(`sub${first}`, name);
  await Promise.all(names.map((name) => write("race", name)));

  const ran = [];
  for (const folder of ["control", "sub0", "sub1", "sub2", "sub3", "race"]) {
    expect(codeOf(await call("Exec", { command: "git status", workingDir: folder, ...TO_THE_END }))).toBe(
      "ok",
    );
    if (existsSync(join(dir, folder, "ran"))) ran.push(folder);
  }
  expect(ran).toEqual(["control"]);
});

test("a transfer asks about a repository of any name, in either direction, and not about ordinary folders", async () => {
  const ordinary = filled(each("config hooks/use.ts Head/index.tsx refs/a objects/a .github/CODEOWNERS"));
  const files = { ...under("sly", REPOSITORY), ...under("plain", ordinary) };
  const { dir, connect } = await pair({ files, approver: "agent" });
  const talk = await connect({ onApproval: () => false });
  writeFiles(talk.localDir, files);
  for (const [direction, from, to, place] of [
    ["upload", "localPath", "remotePath", dir],
    ["download", "remotePath", "localPath", talk.localDir],
  ]) {
    const copy = (name) =>
      talk.call("RemoteToolHost.Transfer", { direction, [from]: name, [to]: `${name}2` });
    expect([codeOf(await copy("sly")), codeOf(await copy("plain"))]).toEqual(["ApprovalDeclined", "ok"]);
    expect(existsSync(join(place, "sly2"))).toBe(false);
  }
});

describe.each(["remote", "local"])("on the %s target", (target) => {
  test("a repository that is there is known by its shape, and by what points to it", async (context) => {
    needs(context, "git");
    const { dir, askedToWrite } = await declining(target, { "half/HEAD": REPOSITORY.HEAD });
    git(dir, "init", "-q", "--bare", "store");
    git(dir, "init", "-q", "--separate-git-dir", "apart", "app");
    const controls = each(`
      store/config store/hooks/post-update store/commondir store/config.worktree apart/config app/.git
      half/config half/objects/a half/refs/a half/commondir app/other/HEAD`);
    const ordinary = each("config app/config app/hooks/use.ts app/objects/a app/head store/description");
    expect(await askedToWrite([...controls, ...ordinary])).toEqual(controls);
  });

  test("files that git's settings include or name, and those that hooks link to, ask", async (context) => {
    needs(context, "git");
    const { dir, askedToWrite } = await declining(target, {
      "team.cfg": "[include]\npath = conf/more.cfg\n",
    });
    git(dir, "init", "-q");
    git(dir, "config", "include.path", "../team.cfg");
    git(dir, "config", "core.hooksPath", "my hooks");
    git(dir, "config", "filter.strip.clean", "python3 tools/strip.py %f");
    symlinkSync("../../scripts/check", join(dir, ".git/hooks/pre-commit"));
    const controls = [...each("team.cfg conf/more.cfg tools/strip.py scripts/check"), "my hooks/pre-push"];
    expect(await askedToWrite([...controls, "tools/other.py", "conf/app.cfg"])).toEqual(controls);
  });

  test("a move cannot make a repository, or put a link in the place of a tool's folder", async () => {
    const { dir, asked } = await declining(target, filled(each("file mine/tasks.json")));
    symlinkSync("mine", join(dir, "link"));
    const move = (from) => (to) => ({ moves: [{ from, to }] });
    expect(await asked("MoveFiles", ["sub/HEAD", "sub/notes"], move("file"))).toEqual(["sub/HEAD"]);
    expect(await asked("MoveFiles", [".vscode", ".github", "other"], move("link"))).toEqual([
      ".vscode",
      ".github",
    ]);
  });

  test("files that run by themselves ask, and ordinary source does not", async () => {
    const { askedToWrite } = await declining(target, { "py311/pyvenv.cfg": "" });
    const running = each(`
      .npmrc .pnpmfile.cjs lefthook.yaml .github/workflows/x.yml .claude/commands/x.md .venv/bin/activate
      node_modules/.bin/tsc py311/bin/pytest py311/lib/python3.11/site-packages/a.pth .cargo/config.toml mise.toml`);
    const ordinary = each(
      "package.json src/hooks/use.ts bin/cli.js model.pth Makefile node_modules/a/index.js",
    );
    expect(await askedToWrite([...running, ...ordinary])).toEqual(running);
  });

  test("a secret file is not replaced or deleted unasked, and a new one can be made", async () => {
    const secrets = each(".env tls/server.key");
    const { dir, asked, askedToWrite } = await declining(target, filled([...secrets, "a"]));
    expect(await askedToWrite([...secrets, "api/.env", ".env.example"])).toEqual(secrets);
    expect(await asked("DeleteFiles", secrets, (path) => ({ paths: [path] }))).toEqual(secrets);
    const over = (to) => ({ moves: [{ from: "a", to }], overwrite: true });
    expect(await asked("MoveFiles", secrets, over)).toEqual(secrets);
    expect(readFileSync(join(dir, ".env"), "utf8")).toBe("made-up");
  });

  test("secret files and their copies ask and stay out of searches, and source with such names does not", async () => {
    const secrets = each(`
      .env~ .env-prod .secrets service-account.json kubeconfig server.key.bak .my.cnf .bash_history
      .id_rsa.swp credentials.json.2024-01-31`);
    const ordinary = each("history.py pkg/credentials/load.go pkg/kubeconfig/load.go secrets.ts");
    const { asked, call } = await declining(target, filled([...secrets, ...ordinary]));
    expect(await asked("ReadFile", [...secrets, ...ordinary])).toEqual(secrets);
    const { data } = await call("GrepFiles", { pattern: "made-up" });
    expect(data.matches.map(({ path }) => path).sort()).toEqual(ordinary);
  });
});

test("the question about a move says when it would make a secret readable", async () => {
  const grounds = [];
  const rig = await pair({ files: filled([".env", "a.pem", ".secrets/token"]), approver: "agent" });
  const talk = await rig.connect({ onApproval: (question) => (grounds.push(question.grounds), false) });
  for (const [from, to] of [
    [".env", "notes.txt"],
    [".secrets", "plain"],
    ["a.pem", "b.pem"],
  ])
    await talk.call("MoveFiles", { moves: [{ from, to }] });
  expect(grounds.map((some) => some.some(({ code }) => code === "exposed"))).toEqual([true, true, false]);
});
