import { execFileSync, spawn } from "node:child_process";
import { createHash, randomBytes } from "node:crypto";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { INPUT_PACKETS, Lane, STREAM_TOOL } from "@tool-host/capabilities/shell";
import { PipeEnd } from "@tool-host/protocol";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { isRunning, writtenPids } from "../../rig/commands.ts";
import { CLI } from "../../rig/machine.ts";
import { codeOf, pair, sharedByFile } from "../../rig/pair.ts";
import { afterTest, scratch } from "../../rig/scratch.ts";

const { defer, cleanUp } = sharedByFile();
let rig;
beforeAll(async () => void (rig = await pair({ mode: "full", defer })));
afterAll(cleanUp);

const sha256 = (bytes) => createHash("sha256").update(bytes).digest("hex");

/** As `Machine.start`, but the output stays bytes and waits until it is read. */
function startRaw({ agent }, ...words) {
  const child = spawn(process.execPath, [CLI, "exec", "box", "--", ...words], {
    env: agent.env,
    cwd: agent.root,
  });
  afterTest(() => child.kill("SIGKILL"));
  child.stdin.on("error", () => {});
  return Object.assign(child, { status: once(child, "exit").then(([status]) => status) });
}

describe.each(["box", "local"])("exec on %s", (place) => {
  const exec = (words, input?) => rig.agent.run(["exec", place, "--", ...words], { input });

  test("several arguments reach the program exactly", async () => {
    const words = ["a b", "", "$HOME", "*", "it's", "x;y", "--help", "--", "价\n格", "\\"];
    const { stdout } = await exec(["printf", "[%s]", ...words]);
    expect(stdout).toBe(words.map((word) => `[${word}]`).join(""));
  });

  test("one argument is a shell line, whose streams stay apart and unchanged", async () => {
    const line = String.raw`cat; printf '10%%\r\033[31m100%%\n' >&2; exit 7`;
    expect(await exec([line], "in\r\0")).toEqual({
      status: 7,
      stdout: "in\r\0",
      stderr: "10%\r\x1b[31m100%\n",
    });
  });

  test("Ctrl-C ends the whole tree", async () => {
    const dir = scratch();
    const line = `cd ${dir}; sleep 90 & echo $! > pids; echo $$ >> pids; wait`;
    const running = rig.agent.start(["exec", place, "--", line]);
    const pids = await writtenPids(dir, 2);
    expect([await running.stop("SIGINT"), running.stderr]).toEqual([130, ""]);
    expect(pids.filter(isRunning)).toEqual([]);
  });
});

test.for([
  [["box", "--", "kill -KILL $$"], 137, /^$/],
  [["box", "--", "no-such-program", "x"], 255, /no program no-such-program.*FileNotFound/],
  [["box", "--", "./no-such.sh", "x"], 255, /no program at \.\/no-such.sh.*executable/],
  [["box", "--", " "], 255, /it is empty.*InvalidInput/],
  [["nowhere", "--", "true"], 255, /nowhere.*HostNotRegistered/],
  [["box"], 2, /missing required argument/],
])("exec %j ends with %d", async ([args, status, message]) => {
  expect(await rig.agent.run(["exec", ...args])).toEqual({
    status,
    stdout: "",
    stderr: expect.stringMatching(message),
  });
});

test("tar is byte-exact, with more than a pipe holds", async () => {
  const files = { "big.bin": randomBytes(20 << 20), "sub/é.bin": randomBytes(999) };
  const input = execFileSync("tar", ["c", "."], { cwd: scratch(files), maxBuffer: Infinity });
  expect(await rig.agent.run(["exec", "box", "--", "tar", "x"], { input })).toMatchObject({ status: 0 });
  for (const [name, bytes] of Object.entries(files))
    expect(sha256(readFileSync(join(rig.dir, name)))).toBe(sha256(bytes));
});

test("it ends with the command, though stdin is open and a child holds the output", async () => {
  const running = rig.agent.start(["exec", "box", "--", "sleep 90 & echo $!"]);
  expect([await running.exited, running.stdout]).toEqual([0, expect.stringMatching(/^\d+\n$/)]);
  expect(isRunning(Number(running.stdout))).toBe(false);
});

test("a reader that leaves ends the command, without a message", async () => {
  const dir = scratch();
  const child = startRaw(rig, `echo $$ > ${dir}/pids; exec yes`);
  await once(child.stdout, "data");
  child.stdout.destroy();
  expect([String(await buffer(child.stderr)), await child.status]).toEqual(["", 141]);
  expect((await writtenPids(dir, 1)).filter(isRunning)).toEqual([]);
});

test("both directions wait for their reader, and are complete after the hub is killed", async () => {
  const own = await pair({ mode: "full" });
  const bytes = randomBytes(40 << 20);
  const child = startRaw(own, "cat; touch finished");
  child.stdin.end(bytes);
  await once(child.stdout, "readable");
  await own.hub.stop("SIGKILL");
  await own.agent.startHub([]);
  expect(existsSync(join(own.dir, "finished"))).toBe(false);
  const [printed, complaint] = await Promise.all([buffer(child.stdout), buffer(child.stderr)]);
  expect([sha256(printed), await child.status], String(complaint)).toEqual([sha256(bytes), 0]);
});

describe("the lanes", () => {
  const terminal = { term: "xterm", columns: 80, rows: 24 };
  const sleep = { argv: ["sleep", "90"] };
  const tooMany = Array(2 * INPUT_PACKETS).fill([Lane.stdin, Buffer.alloc(1 << 16)]);

  test.for([
    ["an unknown lane", sleep, [[77, []]]],
    [
      "input after its end",
      sleep,
      [
        [Lane.endOfInput, []],
        [Lane.stdin, [1]],
      ],
    ],
    ["input without credit", sleep, tooMany],
    ["a resize without a terminal", sleep, [[Lane.resize, [0, 9, 0, 9]]]],
    ["a size that is cut short", { terminal }, [[Lane.resize, [0, 9]]]],
    ["a size of nothing", { terminal }, [[Lane.resize, [0, 0, 0, 9]]]],
  ])("refuse %s", async ([, input, packets]) => {
    const pipe = new PipeEnd();
    const result = rig.inviter.conversation({ route: "box" }).stream(STREAM_TOOL, input, pipe);
    for (const [lane, bytes] of packets) await pipe.send(lane, Buffer.from(bytes)).catch(() => {});
    expect(codeOf(await result)).toBe("ProtocolMismatch");
  });
});
