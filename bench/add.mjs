// Adding ten machines over ssh, and calls through ssh. One sshd on loopback stands for all: each has a home folder of its own.
import { equal } from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createAgent } from "../dist/index.js";
import { CLI, outputOf, row } from "./paired.mjs";
import { reading } from "./versus/calls.mjs";
import { alternate, formatMs, timeOnce } from "./versus/measure.mjs";
import { startSsh } from "./versus/ssh.mjs";
import { dataOf } from "./versus/stage.mjs";

const NAMES = Array.from({ length: 10 }, (_, at) => `lab${at}`);
/** No Node, so that all is uploaded, and no systemctl, so that this user's own systemd is left alone. */
const TOOLS = "sh cat cp env gzip head mkdir mv rm rmdir sha256sum stat tar true uname".split(" ");

const root = realpathSync(mkdtempSync(join(tmpdir(), "tool-host-bench-")));
const at = (...names) => join(root, ...names);
for (const name of ["bin", "local", "user", ...NAMES]) mkdirSync(at(name));
for (const name of TOOLS)
  symlinkSync(["/usr/bin", "/bin"].map((bin) => join(bin, name)).find(existsSync), at("bin", name));

const env = {
  PATH: process.env.PATH,
  HOME: at("user"),
  TOOL_HOST_HOME: at("agent"),
  TOOL_HOST_CREDENTIALS: "file",
};
const run = (program, ...args) =>
  outputOf(spawn(program, args, { env, cwd: at("local"), stdio: ["ignore", "pipe", "pipe"] }));
const cli = (...args) => run(process.execPath, CLI, ...args);
const children = [];
const own = (child) => (children.push({ child, ended: once(child, "exit") }), child);

async function timeCommand(...args) {
  const check = (printed) =>
    equal(JSON.parse(printed).machines.filter((each) => each.ok ?? each.online).length, NAMES.length);
  return timeOnce({ run: () => cli(...args, "--json"), check });
}

function compare(work, against, { ours, peer }, must) {
  const ratio = peer.median / ours.median;
  const figure = `${formatMs(ours.median)}; ${against} ${formatMs(peer.median)}; ratio ${ratio.toFixed(2)}`;
  if (must) row(`${work}, at least ${must} times as fast`, figure, ratio >= must);
  else console.log(`      ${work}: ${figure}`);
}

async function measure() {
  const machines = Object.fromEntries(NAMES.map((name) => [name, `HOME=${at(name)} PATH=${at("bin")}`]));
  const flags = await startSsh(at("ssh"), own, undefined, machines);
  // Nothing may be installed in this user's real home folder.
  for (const name of NAMES) equal(await run("ssh", ...flags, name, "echo $HOME"), `${at(name)}\n`);
  const add = [
    "add",
    ...NAMES,
    "--ssh-config",
    flags[1],
    "--workspace",
    "~/app",
    "--mode",
    "full",
    "--no-hub",
  ];
  const ms = await timeCommand(...add);
  row("Ten machines are added in under 30 s", formatMs(ms), ms < 30_000);
  const megabytes = parseInt(await run("du", "-s", "--apparent-size", "-BMB", at(NAMES[0])));
  row("One takes under 250 MB", `${megabytes} MB`, megabytes < 250);
  console.log(`      The same again: ${formatMs(await timeCommand(...add))}`);
  console.log(`      list: ${formatMs(await timeCommand("list"))}`);

  const agent = await createAgent({ home: at("agent"), workspace: at("local") });
  try {
    const [talk, dir] = [agent.conversation(), at(NAMES[0], "app")];
    await dataOf(talk, "RemoteToolHost.Connect", { hostId: NAMES[0] });
    const ours = reading({ dir, talk });
    const cat = (host) => ({
      run: () => run("ssh", ...flags, host, "cat", join(dir, "page.txt")),
      check: (printed) => equal(printed, ours.content),
    });
    const quick = { rounds: 30, burst: 10, warmUp: 30 };
    compare(
      "ReadFile, 4 KiB",
      "ssh cat, direct and held open",
      await alternate({ ours, peer: cat("held") }, quick),
      5,
    );

    const silent = (work) => ({ run: work, check: (printed) => equal(printed, "") });
    const whole = {
      ours: silent(() => cli("exec", NAMES[1], "--", "true")),
      peer: silent(() => run("ssh", ...flags, "direct", "true")),
    };
    compare("tool-host exec -- true", "a new ssh", await alternate(whole, { rounds: 11, warmUp: 1 }));

    writeFileSync(at("local/large"), randomBytes(256 * 2 ** 20));
    const copy = (work) => ({
      before: () => rmSync(join(dir, "large"), { force: true }),
      run: work,
      check: () => execFileSync("cmp", [at("local/large"), join(dir, "large")]),
    });
    const copies = {
      ours: copy(() =>
        dataOf(talk, "RemoteToolHost.Transfer", {
          direction: "upload",
          localPath: "large",
          remotePath: "large",
        }),
      ),
      peer: copy(() => run("scp", ...flags, "large", `direct:${dir}/large`)),
    };
    compare("256 MiB up", "scp, direct", await alternate(copies, { rounds: 3 }));
  } finally {
    await agent.close();
  }
}

// Ctrl-C reaches the children, whose failure ends the run through the clean-up.
process.on("SIGINT", () => undefined);
// Nor may a reader that leaves early, such as `head`, skip it.
process.stdout.on("error", () => undefined);
try {
  await measure();
} finally {
  await cli("resident", "stop");
  for (const name of NAMES) {
    const command = at(name, ".local/share/tool-host/tool-host");
    if (existsSync(command)) execFileSync(command, ["stop"], { env: { HOME: at(name), PATH: at("bin") } });
  }
  for (const { child, ended } of children.reverse()) await (child.kill(), ended);
  rmSync(root, { recursive: true, force: true, maxRetries: 3 });
}
