// The owner goes on working while a command runs. The command goes on too, and gains nothing by it.
import { execFileSync } from "node:child_process";
import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { beforeEach, expect, test } from "vitest";
import { readUntil, TO_THE_END } from "../../rig/commands.ts";
import { Machine } from "../../rig/machine.ts";
import { asOrdinaryUser } from "../../rig/ordinary-user.ts";
import { pair } from "../../rig/pair.ts";
import { lacks, needs } from "../../rig/programs.ts";
import { scratch } from "../../rig/scratch.ts";

beforeEach((context) => {
  if (process.platform !== "linux") lacks(context, "Linux");
  for (const program of ["bwrap", "git"]) needs(context, program);
});

const FILES = {
  ".env": "TOKEN=old\n",
  "the api/.env": "TOKEN=old\n",
  "接口/.env": "TOKEN=old\n",
  ".vscode/tasks.json": "{}\n",
};
const SAVE = "echo TOKEN=new > ../saving && mv ../saving";

async function project() {
  const top = scratch(Object.fromEntries(Object.entries(FILES).map(([name, text]) => [`app/${name}`, text])));
  const [dir, host] = [join(top, "app"), new Machine()];
  execFileSync("git", ["init", "-q", dir]);
  const handOver = asOrdinaryUser(host, [top]);
  const rig = await pair({ host, dir, mode: "sandbox" });
  handOver();
  const serving = await host.serve();
  const talk = await rig.connect();
  const call = (...asked) => talk.call(...asked);
  const { id } = host.account;
  const owner = (line) =>
    execFileSync("sh", ["-ec", line], { cwd: dir, env: host.env, uid: id, gid: id, encoding: "utf8" });

  /** A command that runs each line that it is sent. */
  async function start(first = ":") {
    const command = `${first}; echo up; while read -r line; do eval "$line" 2>&1; echo "<$?>"; done`;
    const started = await call("Exec", { command, runInBackground: true, yieldTimeMs: 0 });
    await readUntil(call, started, /up/);
    const { sessionId } = started.data;
    const send = (line, more) => call("WriteStdin", { sessionId, input: `${line}\n`, ...more });
    return {
      run: async (line) => readUntil(call, await send(line, { yieldTimeMs: 0 }), /<\d+>/),
      ending: () => call("WriteStdin", { sessionId, ...TO_THE_END }),
    };
  }
  /** The host has seen all that happened before a call once it has answered that. */
  const settled = () => call("Exec", { command: "true", ...TO_THE_END });
  return { ...rig, serving, call, owner, start, settled };
}

test("a command goes on when the owner replaces a protected file, which is protected again", async () => {
  const { dir, owner, start, settled, call } = await project();
  const job = await start();
  const cases = [
    [`${SAVE} .env`, "cat .env", /Permission denied/],
    ["mv .env ../old; echo TOKEN=new > .env; rm ../old", "cat .env", /Permission denied/],
    [`for n in 1 2 3 4 5; do ${SAVE} .env; done`, "cat .env", /Permission denied/],
    ["sed -i s/{}/[]/ .vscode/tasks.json", "echo x >> .vscode/tasks.json", /Read-only/],
    ["git config a.b c; git config a.d e", "echo x >> .git/config", /Read-only|Permission denied/],
    ["git config a.f g", "mv .git/config moved", /busy/],
    ["rm -r .git/hooks; mkdir .git/hooks", "touch .git/hooks/pre-commit", /Read-only/],
    [`rm -r 'the api'; mkdir 'the api'; ${SAVE} 'the api/.env'`, "cat 'the api/.env'", /Permission denied/],
    [":", "mv 'the api' other", /busy/],
  ];
  for (const [change, attempt, refusal] of cases) {
    owner(change);
    await settled();
    expect([change, await job.run(attempt)]).toEqual([change, expect.stringMatching(refusal)]);
    expect((await call("Exec", { command: attempt, ...TO_THE_END })).text).toMatch(refusal);
  }
  expect(await job.run(`touch 'the api/a' && node -e 'fs.renameSync("the api/a", "a")'`)).toContain("<0>");
  expect(
    await job.run("git config a.f; grep -rsl TOKEN= /proc/[0-9]*/cwd/ . ; ls /proc/1/root/proc/1"),
  ).toMatch(/^g\n[^/]*<0>/);
  expect(readFileSync(join(dir, ".vscode/tasks.json"), "utf8")).toBe("[]\n");
});

test("a command that holds the new file, may have read it or cannot be kept from it is ended", async () => {
  const { dir, owner, start, serving, settled } = await project();

  owner("echo TOKEN=new > draft");
  const [holder, bystander] = [await start("exec 5<draft"), await start()];
  owner("mv draft .env");
  expect((await holder.ending()).text).toMatch(/A sandbox was ended: \.env was replaced.* had it open/);
  expect(await bystander.run("cat .env")).toMatch(/Permission denied/);

  owner("echo [] > draft");
  const writer = await start("exec 5<draft");
  owner("mv draft .vscode/tasks.json");
  expect((await writer.ending()).text).toMatch(/A sandbox was ended: \.vscode\/tasks\.json was replaced/);

  await settled();
  const late = await start();
  serving.child.kill("SIGSTOP");
  try {
    owner(`${SAVE} .env`);
    const file = join(dir, ".env");
    // The disk's clock has to tick between the save and the read.
    await expect.poll(() => (readFileSync(file), statSync(file).atimeMs > statSync(file).ctimeMs)).toBe(true);
  } finally {
    serving.child.kill("SIGCONT");
  }
  expect((await late.ending()).text).toMatch(
    /A sandbox was ended: \.env was replaced, and something read it/,
  );

  const bare = await start();
  owner("ln -s elsewhere ../link; mv ../link .env");
  expect((await bare.ending()).text).toMatch(/A sandbox was ended: \.env .* could not be protected/);
});

test("a job in an interactive shell keeps its terminal, and one that was stopped stays so", async () => {
  const { owner, call, settled } = await project();
  const shell = await call("Exec", { command: "bash --norc -i", interactive: true, yieldTimeMs: 0 });
  const type = async (input, pattern) =>
    readUntil(
      call,
      await call("WriteStdin", { sessionId: shell.data.sessionId, input, yieldTimeMs: 0 }),
      pattern,
    );
  await type("sleep 600 & kill -STOP $!; wait $!; sh -c 'echo up$((1+1)); exec tr a-z A-Z'\n", /up2/);
  for (let save = 0; save < 5; save++) {
    owner(`${SAVE} .env`);
    await settled();
  }
  expect(await type("still mine\n", /STILL MINE|not found/)).toContain("STILL MINE");
  expect(await type("\x04ps -o stat= -p $!; echo end$((1+1))\n", /end2/)).toMatch(/^T\s*$/m);
});

test("a watcher of a hidden file hears nothing of other commands", async () => {
  const { call } = await project();
  const script = `fs.watch(".env", () => console.log("heard")); fs.watch("last", () => process.exit());
    fs.writeFileSync("/dev/null", "x"); fs.writeFileSync("last", "x")`;
  const { data } = await call("Exec", { command: `touch last; node -e '${script}'`, ...TO_THE_END });
  expect(data).toMatchObject({ exitCode: 0, output: "" });
});
