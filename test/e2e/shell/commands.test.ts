import { existsSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import iconv from "iconv-lite";
import { describe, expect, test } from "vitest";
import { isRunning, readUntil, TO_THE_END, writtenPids } from "../../rig/commands.ts";
import { needs } from "../../rig/programs.ts";
import { scratch } from "../../rig/scratch.ts";
import { onBothTargets } from "../../rig/targets.ts";

const numbers = (count) => Array.from({ length: count }, (_, at) => `${at + 1}\n`).join("");
const KINDS = [
  { on: "a pipe", interactive: false },
  { on: "a PTY", interactive: true },
];

onBothTargets((open) => {
  describe("running", () => {
    test("gives the exit code, and stdout and stderr in their order", async () => {
      const { call } = await open();
      const result = await call("Exec", {
        command: "echo a; echo b >&2; echo c > /dev/stderr; echo d; exit 3",
      });
      expect(result).toMatchObject({
        ok: true,
        text: "a\nb\nc\nd\n[Exit code 3.]",
        data: { status: "exited", exitCode: 3, output: "a\nb\nc\nd\n" },
      });
    });

    test("Ctrl-C without a PTY points to kill", async () => {
      const { call } = await open();
      const { sessionId } = (await call("Exec", { command: "cat", runInBackground: true })).data;
      expect((await call("WriteStdin", { sessionId, input: "\x03", yieldTimeMs: 0 })).text).toContain(
        "use `kill`",
      );
    });

    test.for(KINDS)("a signal shows as a shell would show it, on $on", async ({ interactive }) => {
      const { call } = await open();
      const { data } = await call("Exec", { command: "kill -KILL $$", interactive, ...TO_THE_END });
      expect(data).toMatchObject({ status: "exited", exitCode: 137, signal: "SIGKILL" });
    });

    test("runs in the workspace or in workingDir, with bash or the chosen shell", async () => {
      const { call, dir } = await open({ files: { "a b/x": "" } });
      const outputOf = async (input) => (await call("Exec", input)).data.output;
      expect(await outputOf({ command: "[[ a ]] && pwd" })).toBe(`${dir}\n`);
      expect(await outputOf({ command: "pwd", workingDir: "a b" })).toBe(`${dir}/a b\n`);
      expect(await outputOf({ command: "echo $0", shell: "sh" })).toMatch(/\/sh\n$/);
    });

    test.for([
      [{ command: " " }, "InvalidInput", "empty"],
      [{ command: "echo \0" }, "InvalidInput", "NUL"],
      [{ command: "true", timeoutMs: 2 ** 31 }, "InvalidInput", "timeoutMs"],
      [{ command: "true", workingDir: "nowhere" }, "FileNotFound", "nowhere"],
      [{ command: "true", workingDir: "file" }, "InvalidInput", "is a file"],
      [{ command: "true", shell: "no-such-shell", interactive: true }, "FileNotFound", "no-such-shell"],
    ])("%j gives %s", async ([input, code, cause]) => {
      const { call } = await open({ files: { file: "" } });
      expect((await call("Exec", input)).error).toMatchObject({
        code,
        message: expect.stringContaining(cause),
      });
    });

    test("a command too long for the system says what to do", async () => {
      const { call } = await open();
      const { error } = await call("Exec", { command: `: ${"x".repeat(3_000_000)}` });
      expect(error).toMatchObject({ code: "LimitExceeded", message: expect.stringContaining("file") });
    });

    test("nothing waits for an editor, a pager or stdin", async (context) => {
      needs(context, "git");
      const { call } = await open();
      const git =
        "git -c user.name=a -c user.email=a@example.com -c core.editor='sleep 99' -c core.pager='sleep 99'";
      const command = `git init -q; cat; ${git} commit --allow-empty; echo refused $?
        ${git} commit -q --allow-empty -m first; ${git} --paginate log --format=%s`;
      const { data } = await call("Exec", { command });
      expect(data).toMatchObject({ exitCode: 0, output: expect.stringMatching(/refused 1\nfirst\n$/) });
    });

    test("tells that it is still running", async () => {
      const { call } = await open();
      const cancel = new AbortController();
      const updates = [];
      const onProgress = (update) => updates.push(update) && cancel.abort();
      await call("Exec", { command: "sleep 90" }, { signal: cancel.signal, onProgress });
      expect(updates[0]).toMatchObject({ kind: "running" });
    });
  });

  describe("output", () => {
    test.for(KINDS)("is what the screen would show, on $on", async ({ interactive }) => {
      const { call } = await open();
      const command = String.raw`printf '10%%\r60%%\r\033[32m100%%\033[0m\n'`;
      expect((await call("Exec", { command, interactive, ...TO_THE_END })).data.output).toBe("100%\n");
    });

    test.for(KINDS)(
      "is never lost by programs that print and exit at once, on $on",
      async ({ interactive }) => {
        const { call } = await open();
        const run = () => call("Exec", { command: "seq 3000", interactive, ...TO_THE_END });
        const results = await Promise.all(Array.from({ length: 16 }, run));
        for (const { data } of results) expect(data.output).toBe(numbers(3000));
      },
    );

    test.for(KINDS)("is whole when a child in the background holds $on open", async ({ interactive }) => {
      const { call } = await open();
      const command = "trap '' HUP; sleep 90 & seq 30000";
      const { data } = await call("Exec", { command, interactive, maxOutputChars: 200_000, ...TO_THE_END });
      expect(data).toMatchObject({ status: "exited", output: numbers(30_000) });
    });

    test("a child in the background that never stops printing does not hold up the answer", async () => {
      const { call } = await open();
      const { data } = await call("Exec", { command: "yes some words on a line & exit 4" });
      expect(data).toMatchObject({ status: "exited", exitCode: 4 });
    });

    test("too much gives head, tail, the amount left out and a private file with all of it", async () => {
      const { call } = await open();
      const { data } = await call("Exec", { command: "seq 3000000", ...TO_THE_END });
      const [head, note, tail] = data.output.split(/^\[(.*)\]\n/m);
      const all = numbers(3_000_000);
      expect(all.startsWith(head) && all.endsWith(`\n${tail}`)).toBe(true);
      expect(head.length + tail.length).toBeGreaterThan(29_000);
      expect(head.length + tail.length).toBeLessThanOrEqual(30_000);
      expect(note).toContain(`${all.length - head.length - tail.length} characters left out`);
      expect(readFileSync(data.outputPath, "utf8") === all).toBe(true);
      expect(statSync(data.outputPath).mode & 0o777).toBe(0o600);
    });

    test("ReadFile pages the rest from the line that the note names, until the lease ends", async () => {
      const { call, endLease } = await open();
      const { data } = await call("Exec", { command: "seq 1000", maxOutputChars: 20 });
      expect(data.output).toMatch(/^1\n2\n3\n4\n5\n\[.* from line 6 /);
      const page = await call("ReadFile", { path: data.outputPath, offset: 6, limit: 2 });
      expect(page.data.content).toMatch(/^6\n7\n?$/);
      await endLease();
      await expect.poll(() => existsSync(data.outputPath)).toBe(false);
    });

    test.for(KINDS)(
      "non-ASCII text is whole, also in a legacy code page, on $on",
      async ({ interactive }) => {
        const [modern, legacy] = ["价格😀é".repeat(20_000), "错误：找不到文件\n"];
        const { call } = await open({
          files: { modern: `${modern}\n`, legacy: iconv.encode(legacy, "gbk") },
        });
        const input = { command: "cat modern legacy", interactive, ...TO_THE_END };
        expect((await call("Exec", { ...input, maxOutputChars: 200_000 })).data.output).toBe(
          `${modern}\n${legacy}`,
        );
        expect((await call("Exec", { ...input, maxOutputChars: 1_006 })).data.output).not.toMatch(
          /\p{Cs}|\uFFFD/u,
        );
      },
    );
  });

  describe("ending", () => {
    test("children left in the background end with the lease, however they hide", async (context) => {
      needs(context, "setsid");
      const { call, dir, endLease } = await open();
      const child = "sh -c 'echo $$ >> pids; exec sleep 90'";
      const command = `${child} & env -i ${child} & setsid ${child} & (trap '' TERM; ${child}) & echo up`;
      expect((await call("Exec", { command })).data).toMatchObject({ status: "exited", output: "up\n" });
      await call("Exec", { command: `set -m; nohup ${child} & ${child}`, interactive: true, yieldTimeMs: 0 });
      const pids = await writtenPids(dir, 6);
      expect(pids.filter(isRunning)).toEqual(pids);
      await endLease();
      await expect.poll(() => pids.filter(isRunning)).toEqual([]);
    });

    test.for(KINDS)("a time-out ends the whole tree before it can go on, on $on", async ({ interactive }) => {
      const { call, dir } = await open();
      const command = "(sleep 90; touch late) & echo $!; wait";
      const { data } = await call("Exec", { command, interactive, timeoutMs: 1_000, ...TO_THE_END });
      expect(data.status).toBe("timedOut");
      expect(data.output.match(/^\d+$/gm)?.map(Number).filter(isRunning) ?? []).toEqual([]);
      expect(existsSync(join(dir, "late"))).toBe(false);
    });

    test("cancelling Exec ends the tree", async () => {
      const { call, dir } = await open();
      const cancel = new AbortController();
      const result = call("Exec", { command: "sleep 90 & echo $! >> pids; wait" }, { signal: cancel.signal });
      const pids = await writtenPids(dir, 1);
      cancel.abort();
      expect((await result).error.code).toBe("Cancelled");
      await expect.poll(() => pids.filter(isRunning)).toEqual([]);
    });

    test("kill ends one terminal, also what an exited one left, and no other", async () => {
      const { call, dir } = await open();
      const exited = await call("Exec", { command: "sleep 90 & echo $! >> pids" });
      const running = await call("Exec", { command: "echo $$ >> pids; sleep 90", runInBackground: true });
      const pids = await writtenPids(dir, 2);
      const kill = async ({ data }) =>
        (await call("WriteStdin", { sessionId: data.sessionId, kill: true })).data;
      expect(await kill(exited)).toMatchObject({ status: "exited", exitCode: 0 });
      expect(pids.map(isRunning)).toEqual([false, true]);
      expect(await kill(running)).toMatchObject({ status: "killed" });
      expect(pids.map(isRunning)).toEqual([false, false]);
    });
  });

  describe("WriteStdin", () => {
    test("drives a Python REPL", async (context) => {
      const python = needs(context, "python3");
      const { call } = await open();
      const started = await call("Exec", { command: `${python} -q`, interactive: true });
      const { sessionId } = started.data;
      const type = async (input, until) =>
        readUntil(call, await call("WriteStdin", { sessionId, input }), until);
      await readUntil(call, started, />>> $/);
      expect(await type("print('é' * 2, 6 * 7)\n", /42\n>>> $/)).toContain("\néé 42\n");
      await type("import time; print(1 + 1); time.sleep(90)\n", /^2$/m);
      await type("\x03", /KeyboardInterrupt\n>>> $/);
      await type("time.gmtime(0).tm_year\n", /1970\n>>> $/);
      const { data } = await call("WriteStdin", { sessionId, closeStdin: true, ...TO_THE_END });
      expect(data).toMatchObject({ status: "exited", exitCode: 0 });
    });

    test.for(KINDS)("types and closes stdin, on $on", async ({ interactive }) => {
      const { call, dir } = await open();
      const { data } = await call("Exec", { command: "cat > got", runInBackground: true, interactive });
      const input = { sessionId: data.sessionId, input: "é\nhalf" };
      expect((await call("WriteStdin", { ...input, closeStdin: true, ...TO_THE_END })).data.exitCode).toBe(0);
      expect(readFileSync(join(dir, "got"), "utf8")).toBe("é\nhalf");
      expect((await call("WriteStdin", input)).error.code).toBe("InvalidInput");
    });

    test("follows a command that yielded, and a cancelled read takes nothing", async () => {
      const { call, dir } = await open();
      const command =
        "until [ -e go ]; do sleep 0.05; done; echo a; echo $$ >> pids; until [ -e end ]; do sleep 0.05; done; echo b";
      const { data } = await call("Exec", { command, yieldTimeMs: 0 });
      const poll = { sessionId: data.sessionId, ...TO_THE_END };
      expect(data).toMatchObject({ status: "running", output: "" });
      expect((await call("WriteStdin", { ...poll, input: "x" })).error.message).toContain("runInBackground");
      await call("Exec", { command: "touch go" });
      await writtenPids(dir, 1);
      const cancel = new AbortController();
      const cancelled = await call("WriteStdin", poll, {
        signal: cancel.signal,
        onProgress: () => cancel.abort(),
      });
      expect(cancelled.error.code).toBe("Cancelled");
      await call("Exec", { command: "touch end" });
      expect((await call("WriteStdin", poll)).data).toMatchObject({ exitCode: 0, output: "a\nb\n" });
      expect((await call("WriteStdin", poll)).data).toMatchObject({ exitCode: 0, output: "" });
    });

    test("input that a terminal does not read holds up nothing else", async () => {
      const { call } = await open();
      const started = await call("Exec", {
        command: "stty raw -echo; echo ready; sleep 90",
        interactive: true,
      });
      await readUntil(call, started, /ready/);
      const typing = { sessionId: started.data.sessionId, input: "x".repeat(1_000_000), yieldTimeMs: 0 };
      expect((await call("WriteStdin", typing)).data.status).toBe("running");
      expect((await call("Exec", { command: "echo alive" })).data.output).toBe("alive\n");
    });

    test("a program that asks where the cursor is gets its answer", async () => {
      const { call } = await open();
      const command = String.raw`stty -echo; read -d R -p $'ab\e[6n' at; echo " $at" | tr -d '\033'`;
      expect((await call("Exec", { command, interactive: true, ...TO_THE_END })).data.output).toBe(
        "ab [1;3\n",
      );
    });

    test.for(KINDS)("a command on $on inherits no other terminal", async ({ interactive }) => {
      const { call } = await open();
      await call("Exec", { command: "sleep 90", interactive: true, yieldTimeMs: 0 });
      const { data } = await call("Exec", { command: "ls -l /dev/fd/", interactive, ...TO_THE_END });
      expect(data.exitCode).toBe(0);
      expect(data.output).not.toContain("ptmx");
    });

    test("an id from another lease names no terminal", async () => {
      const start = { command: "sleep 90", yieldTimeMs: 0 };
      const before = await open();
      const { sessionId } = (await before.call("Exec", start)).data;
      await before.endLease();
      const { call } = await open();
      await call("Exec", start);
      expect((await call("WriteStdin", { sessionId, kill: true })).error.code).toBe("TerminalNotFound");
    });

    test("32 commands run at once, and ending one makes room", async () => {
      const { call } = await open();
      const start = () => call("Exec", { command: "sleep 90", yieldTimeMs: 0 });
      const results = await Promise.all(Array.from({ length: 33 }, start));
      expect(results.flatMap(({ error }) => error?.code ?? [])).toEqual(["LimitExceeded"]);
      await call("WriteStdin", { sessionId: results.find(({ ok }) => ok).data.sessionId, kill: true });
      expect((await start()).ok).toBe(true);
    });
  });

  test("the environment is the login shell's allowed part and the owner's settings, not the host's", async () => {
    const home = scratch({
      ".bash_profile": `echo Welcome; printf no-line-break; . ~/.bashrc
        export PATH=~/.local/bin:$PATH LOGIN_SECRET=hidden-1 WANTED='two\nlines' GOPATH=/go$HOST_SECRET`,
      ".bashrc": "case $- in *i*) export CONDA_PREFIX=/conda;; esac",
      ".local/bin/mine": "#!/bin/sh\necho found",
    });
    const { call } = await open({
      env: {
        HOME: home,
        SHELL: "/bin/bash",
        PATH: "/usr/bin:/bin",
        HOST_SECRET: "hidden-2",
        JAVA_HOME: "hidden-3",
        NAMED: "n",
      },
      config: { "env.pass": "WANTED,NAMED", "env.set.PAGER": "mine" },
    });
    const { data } = await call("Exec", { command: "chmod +x ~/.local/bin/mine; mine; env" });
    expect(data.output).toMatch(/^found\n/);
    expect(data.output).not.toMatch(/hidden-\d|Welcome/);
    for (const line of ["CONDA_PREFIX=/conda", "GOPATH=/go", "WANTED=two\nlines", "NAMED=n", "PAGER=mine"])
      expect(data.output).toContain(`\n${line}\n`);
  });
});
