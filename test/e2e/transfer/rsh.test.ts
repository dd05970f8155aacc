import { execFile } from "node:child_process";
import { randomBytes } from "node:crypto";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { entriesOf } from "../../rig/folders.ts";
import { CLI } from "../../rig/machine.ts";
import { pair } from "../../rig/pair.ts";
import { needs } from "../../rig/programs.ts";
import { scratch, writeFiles } from "../../rig/scratch.ts";

const RSH = `${process.execPath} ${CLI} exec --rsh`;

const runOn =
  ({ env }, program: string, cwd: string) =>
  async (...args: string[]) =>
    (await promisify(execFile)(program, args, { cwd, env: { ...env, GIT_SSH_COMMAND: RSH } })).stdout;

test("rsync -a --delete works both ways", async (context) => {
  const { agent, dir } = await pair({ mode: "full", files: { "my www/stale": "" } });
  const [source, back] = [
    scratch({ a: "a", "sub dir/big": randomBytes(3e6).toString("hex") }),
    scratch({ stale: "" }),
  ];
  symlinkSync("a", join(source, "link"));
  const rsync = runOn(agent, needs(context, "rsync"), source);
  await rsync("-a", "--delete", "-e", RSH, "./", "box:my www/");
  await rsync("-a", "--delete", "-e", RSH, "box+app:my www/", back);
  expect([entriesOf(join(dir, "my www")), entriesOf(back)]).toEqual([entriesOf(source), entriesOf(source)]);
});

test("git clone and git push work, as far as the owner's command rules allow", async (context) => {
  const { agent, host, dir } = await pair();
  const [local, program] = [scratch(), needs(context, "git")];
  const [there, here, inClone] = [dir, local, join(local, "repo")].map((cwd) => runOn(agent, program, cwd));
  await there("init", "-q", "--bare", "-b", "main", "repo.git");
  await host.ok("policy", "set", "WriteStdin", "allow");
  await host.ok("policy", "command", "git-upload-pack", "allow");
  await host.ok("policy", "command", "git-receive-pack", "deny");
  await here("clone", "-q", "box:repo.git");
  writeFiles(local, { "repo/a": "a" });
  await inClone("add", "a");
  await inClone("-c", "user.name=t", "-c", "user.email=t@example.com", "commit", "-qm", "first");
  await expect(inClone("push", "origin", "HEAD:main")).rejects.toThrow(/PolicyDenied/);
  await host.ok("policy", "command", "git-receive-pack", "allow");
  await inClone("push", "origin", "HEAD:main");
  await here("-c", "ssh.variant=ssh", "clone", "-q", "box:repo.git", "again");
  expect([await there("-C", "repo.git", "show", "main:a"), entriesOf(local)["again/a"]]).toEqual(["a", "a"]);
});

test("it takes arguments as ssh does, and refuses what it cannot honour", async () => {
  const { agent } = await pair({ mode: "full" });
  const rsh = (...words) => agent.run(["exec", "--rsh", ...words]);
  expect(await rsh("-T", "box", "echo", "a  b", "--json", "--help", ";", "exit", "3")).toMatchObject({
    status: 3,
    stdout: "a b --json --help\n",
  });
  for (const words of [["-p", "22", "box", "true"], ["-l", "me", "box", "true"], ["me@box", "true"], ["box"]])
    expect(await rsh(...words)).toMatchObject({
      status: 255,
      stderr: expect.stringContaining("InvalidInput"),
    });
});
