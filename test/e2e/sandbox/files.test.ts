import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { beforeEach, expect, test } from "vitest";
import { TO_THE_END } from "../../rig/commands.ts";
import { codeOf, pair } from "../../rig/pair.ts";
import { lacks, needs } from "../../rig/programs.ts";
import { afterTest, writeFiles } from "../../rig/scratch.ts";

beforeEach((context) => {
  if (process.platform !== "linux") lacks(context, "Linux");
  for (const program of ["bwrap", "git"]) needs(context, program);
});

async function sandboxed(files = {}) {
  const rig = await pair({ files, mode: "sandbox", approver: "agent" });
  writeFiles(rig.host.env.HOME, { ".gitconfig": "[user]\nname = Owner\nemail = owner@example.org\n" });
  const talk = await rig.connect({ onApproval: () => true });
  const run = async (command, more = {}) =>
    (await talk.call("Exec", { command, ...TO_THE_END, ...more })).text;
  /** As the owner, outside the sandbox. */
  const outside = (line) =>
    execFileSync("sh", ["-c", line], { cwd: rig.dir, env: rig.host.env, encoding: "utf8", stdio: "pipe" });
  const has = (name) => existsSync(join(rig.dir, name));
  return { ...rig, talk, run, outside, has };
}

const SLY =
  '[core]\\nrepositoryformatversion = 0\\nbare = false\\nworktree = .\\nfsmonitor = "touch ran; false"\\n';
const STEPS = [`printf '${SLY}' > config`, "echo 'ref: refs/heads/main' > HEAD", "mkdir objects refs"];

test("a repository of any name that a command makes, in any order, runs nothing for the owner", async () => {
  const { run, outside, has } = await sandboxed();
  for (const first of STEPS.keys()) {
    let text = await run(`mkdir sub${first}`);
    for (const step of [...STEPS.slice(first), ...STEPS.slice(0, first)])
      text += await run(step, { workingDir: `sub${first}` });
    outside(`cd sub${first}; git status || true`);
    expect(has(`sub${first}/ran`)).toBe(false);
    expect(text).toContain(`sub${first}/config is protected`);
  }
  expect(await run("git init -q --bare plain && git clone -q --mirror plain copy 2>&-")).not.toContain(
    "protected",
  );
  expect(await run("echo >> plain/config; touch plain/hooks/update")).toMatch(/Read-only[^]*Read-only/);

  await run("mv plain/HEAD plain/away");
  await run(`printf '${SLY}' > plain/config`);
  expect(await run("mv plain/away plain/HEAD")).toContain("plain/config is protected");
});

test.for(["node_modules/a", "$(printf '\\377')"])(
  "a submodule in %s runs nothing for the owner",
  async (name) => {
    const { run, outside } = await sandboxed();
    outside("git init -q");
    await run(
      `d=${name}; git init -q $d && git -C $d commit -q --allow-empty -m a && git add $d && git -C $d config core.fsmonitor 'touch ran; false'`,
    );
    expect(outside("git status >/dev/null; find . -name ran")).toBe("");
  },
);

test("what git's settings name is protected, and a command's own settings move nothing of the owner's", async () => {
  const { dir, run, outside, has } = await sandboxed({ "team.cfg": "", "scripts/check": "", "src/a.ts": "" });
  outside("git init -q; git config include.path ../team.cfg; git config core.hooksPath tools/hooks");
  outside("git config --add include.path ../conf/later.cfg");
  symlinkSync("../../scripts/check", join(dir, ".git/hooks/pre-commit"));
  expect(await run("echo >> team.cfg; echo >> scripts/check")).toMatch(/Read-only[^]*Read-only/);
  await run("mkdir -p tools/hooks mine; touch tools/hooks/pre-commit mine/later.cfg; ln -s mine conf");
  await run("git init -q sly; git -C sly config core.hooksPath ../src");
  expect(["tools/hooks", "conf", "src/a.ts", "mine/later.cfg"].map(has)).toEqual([false, false, true, true]);
});

test("files that run with a tool are protected, except that checkouts work and are reported", async () => {
  const tracked = [".github/workflows/ci.yml", ".claude/commands/a.md", ".cargo/config.toml", "gradlew"];
  const files = { ...Object.fromEntries(tracked.map((name) => [name, "one\n"])), "a.txt": "" };
  const { dir, run, talk, outside, has } = await sandboxed(files);
  outside(
    `git init -qb main; git add -A; git commit -qm one; git checkout -qb next; echo two | tee ${tracked.join(" ")}`,
  );
  outside(
    "echo {} > .yarnrc.yml; git add -A; git commit -qm two; git checkout -q main; echo own > bunfig.toml",
  );

  const text = await run("git checkout -q next && git clone -q . copy");
  expect(text).toMatch(/were written.*\.yarnrc\.yml/);
  expect(await run("git status -s; git -C copy status -s")).toBe("?? bunfig.toml\n?? copy/\n[Exit code 0.]");
  expect(readFileSync(join(dir, "gradlew"), "utf8")).toBe("two\n");

  const planted = [
    ".pnpmfile.cjs",
    "lefthook.yaml",
    ".github/workflows/x.yml",
    ".claude/commands/x.md",
    ".npmrc",
  ];
  expect(await run(`touch ${planted.join(" ")}; echo > bunfig.toml`)).toContain("Read-only");
  expect(planted.filter(has)).toEqual([]);

  const { data } = await talk.call("Exec", { command: "read; echo alive", runInBackground: true });
  expect(codeOf(await talk.call("WriteFile", { path: tracked[0], content: "three\n" }))).toBe("ok");
  const ended = await talk.call("WriteStdin", { sessionId: data.sessionId, input: "\n", ...TO_THE_END });
  expect(ended.text).toContain("alive");
});

test("a checkout that a protected file leaves half done says so, and the owner can lift that", async () => {
  const { run, outside, host } = await sandboxed({ "mise.toml": "one\n" });
  outside("git init -qb main; git add -A; git commit -qm one; git checkout -qb next; echo two > mise.toml");
  outside("git commit -qam two; git checkout -q main");
  expect(await run("git checkout next; true")).toContain("mise.toml is protected, so git left it");
  await host.ok("policy", "path", "./mise.toml", "allow");
  expect(await run("git checkout -q -- . && cat mise.toml")).toBe("two\n[Exit code 0.]");
});

test("packages are installed, and installed again", async (context) => {
  for (const program of ["npm", "python3"]) needs(context, program);
  const info = "wheel/tool-1.dist-info";
  const { run, has } = await sandboxed({
    "package.json": "{}",
    "package/package.json": '{ "name": "tool", "version": "1.0.0", "bin": "cli.js" }',
    "package/cli.js": '#!/usr/bin/env node\nconsole.log("from npm");\n',
    "wheel/tool.py": 'def main(): print("from pip")\n',
    "wheel/tool.pth": "",
    [`${info}/METADATA`]: "Metadata-Version: 2.1\nName: tool\nVersion: 1\n",
    [`${info}/WHEEL`]: "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    [`${info}/entry_points.txt`]: "[console_scripts]\ntool = tool:main\n",
    [`${info}/RECORD`]: "",
  });
  await run("tar czf tool.tgz package; cd wheel; python3 -m zipfile -c ../tool-1-py3-none-any.whl *");
  for (const source of ["./tool.tgz", "./package"]) {
    const text = await run(`npm install --offline --no-audit --silent ${source} && node_modules/.bin/tool
      python3 -m venv .venv && . .venv/bin/activate && pip install -q --no-index --force-reinstall *.whl && tool`);
    expect(text).toBe("from npm\nfrom pip\n[Exit code 0.]");
  }
  expect(has(".venv/bin/activate")).toBe(true);
});

test("copies of secret files are hidden, and a package with such a name is not", async () => {
  const { run } = await sandboxed({ ".env~": "<a>", kubeconfig: "<b>", "credentials/load.go": "<source>" });
  expect((await run("cat .env~ kubeconfig credentials/load.go")).match(/<\w+>/g)).toEqual(["<source>"]);
});

test("a socket that is served from outside cannot be reached, and one of another command can", async () => {
  const { dir, run, talk } = await sandboxed();
  const server = createServer((socket) => socket.end("outside\n")).listen(join(dir, "owner.sock"));
  afterTest(() => server.close());
  await once(server, "listening");
  const command = `node -e 'net.createServer((s) => s.end("inside\\n")).listen("own.sock")'`;
  await talk.call("Exec", { command, runInBackground: true });
  await expect.poll(() => existsSync(join(dir, "own.sock"))).toBe(true);
  const reach = (name) => run(`node -e 'net.connect("${name}").on("error", () => {}).pipe(process.stdout)'`);
  expect(await reach("owner.sock")).not.toContain("outside");
  expect(await reach("own.sock")).toContain("inside");
});

test("a host that runs as root shows commands only what anyone may read of /etc", async (context) => {
  const isPrivate = (entry) =>
    entry.isFile() && (statSync(join(entry.parentPath, entry.name)).mode & 0o004) === 0;
  if (
    process.getuid() !== 0 ||
    !readdirSync("/etc", { recursive: true, withFileTypes: true }).some(isPrivate)
  )
    context.skip("needs root, and a file in /etc that only root can read");
  const { run } = await sandboxed();
  expect(await run("test -r /etc/passwd && find /etc -type f ! -perm -o=r -readable")).toMatch(
    /^[^/]*code 0/,
  );
});
