import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { isRunning, writtenPids } from "../../rig/commands.ts";
import { pair, sharedByFile } from "../../rig/pair.ts";
import { needs } from "../../rig/programs.ts";
import { afterTest } from "../../rig/scratch.ts";
import { atTerminal } from "../../rig/terminal.ts";

const { defer, cleanUp } = sharedByFile();
let rig;
beforeAll(async () => {
  rig = await pair({ mode: "full", defer });
  writeFileSync(join(rig.host.env.HOME, ".bash_profile"), "PS1='ready> '");
});
afterAll(cleanUp);

/** Opens a shell. Its end shows its status, and whether the terminal's settings are as before. */
const openShell = (launch = "tool-host shell box") =>
  atTerminal(
    rig.agent,
    `was=$(stty -g); ${launch}; echo "status $? $([ $was = $(stty -g) ] && echo restored)"`,
  );

test("it is a login shell with this terminal's kind and size, and raw bytes both ways", async () => {
  const shell = openShell();
  await shell.after("ready> ", "echo $TERM $(stty size)\r");
  await shell.after("xterm 30 100");
  await shell.after(
    "ready> ",
    String.raw`stty raw; printf 'a\nb'; head -c 5 | od -An -tx1; stty sane` + "\r",
  );
  await shell.after("a\nb", "\x03\r~~\x13\x1a");
  await shell.after("03 0d 7e 13 1a");
  await shell.after("ready> ", "exit 3\r");
  await shell.after("status 3 restored");
});

test("a resize overtakes input that the program does not read", async () => {
  const shell = openShell();
  const waiting = `until [ "$(stty size)" = "50 132" ]; do sleep 0.05; done`;
  await shell.after("ready> ", `stty raw -echo; echo $((6*7))up; ${waiting}; exit 5\r`);
  await shell.after("42up", "x".repeat(100_000));
  shell.pty.resize(132, 50);
  await shell.after("status 5 restored");
});

test("a full-screen editor saves a file", async (context) => {
  const editor = needs(context, "vim.tiny");
  const shell = openShell();
  await shell.after("ready> ", `${editor} -u NONE -N note.txt\r`);
  await shell.after("[New", "ifirst\rsecond é\x1b:wq\r");
  await shell.after("ready> ", "exit\r");
  await shell.after("status 0 restored");
  expect(readFileSync(join(rig.dir, "note.txt"), "utf8")).toBe("first\nsecond é\n");
});

test("a signal restores the terminal and ends the remote shell", async () => {
  const shell = openShell(`(echo $BASHPID > pids; exec "$0" "$CLI" shell box)`);
  await shell.after("ready> ", "echo $$ > pids\r");
  const [[remote], [local]] = [await writtenPids(rig.dir, 1), await writtenPids(rig.agent.root, 1)];
  process.kill(local, "SIGTERM");
  await shell.after("status 143 restored");
  expect(isRunning(remote)).toBe(false);
});

test("~. leaves a link that has gone silent", async () => {
  const shell = openShell();
  await shell.after("ready> ");
  rig.hub.child.kill("SIGSTOP");
  afterTest(() => rig.hub.child.kill("SIGCONT"));
  shell.pty.write("\r~.");
  await shell.after("Left the shell on box");
  await shell.after("status 255 restored");
});

test.for([
  ["h", true],
  ["h\\033[?1049l", false],
])("~. puts the cursor back only from the other screen (%s)", async ([ending, restores]) => {
  const shell = openShell();
  await shell.after("ready> ", `printf '\\033[?1049${ending}drawn%s' 42; cat\r`);
  await shell.after("drawn42", "\r~.");
  await shell.after("status 255 restored");
  expect(shell.shown().split("drawn42")[1].includes("\x1b[?1049l")).toBe(restores);
});

test("--workspace is refused for a machine", async () => {
  const ran = await rig.agent.run(["exec", "box", "--workspace", "ts", "--", "true"]);
  expect(ran).toMatchObject({ status: 255, stderr: expect.stringContaining("only for the place local") });
});

test("without a terminal it runs nothing, and points to exec", async () => {
  const ran = await rig.agent.run(["shell", "box"], { input: "touch made\n" });
  expect(ran).toMatchObject({ status: 255, stderr: expect.stringContaining("tool-host exec") });
  expect(existsSync(join(rig.dir, "made"))).toBe(false);
});
