// The owner's own screen: Xvfb with real GTK programs, through a hub.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { Machine } from "../../rig/machine.ts";
import { codeOf, pair } from "../../rig/pair.ts";
import { needs } from "../../rig/programs.ts";
import { scratch } from "../../rig/scratch.ts";
import { textOf } from "../../rig/web.ts";
import { desktopPair, key, marksOf, open, screen, typing, waitFor } from "../../rig/x-screen.ts";

const x11 = createRequire(join(import.meta.dirname, "../../../packages/capabilities/"))("x11");

const LOOK = { action: "screenshot" };
const FIELDS = ["Name", "Street", "City", "Phone"];
const form = (file) =>
  open(
    "sh",
    "-c",
    `zenity --forms ${FIELDS.map((name) => `--add-entry=${name}`).join(" ")} --add-password=Secret > ${file}`,
  );
const driverOf = ({ child }) =>
  Number(execFileSync("pgrep", ["-P", String(child.pid), "-f", "desktop-driver"], { encoding: "utf8" }));

async function connectTo({ DISPLAY }) {
  const { client, screen } = await new Promise((resolve) =>
    x11.createClient({ display: DISPLAY }, (_, display) => resolve(display)),
  );
  onTestFinished(() => client.terminate());
  const ask = (request, ...args) =>
    new Promise((resolve) => client[request](...args, (_, reply) => resolve(reply)));
  return { client, root: screen[0].root, ask };
}

test("one batch opens an editor, types Chinese and saves it, whatever the keyboard's state; and the engine sends nothing", async (context) => {
  const { env, run, xdotool } = await screen(context);
  await run("setxkbmap", "de,ru");
  await xdotool("key", "Caps_Lock");
  const { does, dir, serving, host } = await desktopPair([], { env });
  const log = join(scratch(), "calls");
  const tracer = spawn(needs(context, "strace"), [
    "-f",
    "--trace=socket,connect,execve",
    "-o",
    log,
    "-p",
    String(serving.child.pid),
  ]);
  await once(tracer.stderr, "data");
  await does(LOOK, { action: "click", x: 700, y: 500 }, { action: "windows" });
  tracer.kill();
  await once(tracer, "exit");
  const calls = readFileSync(log, "utf8");
  expect(calls).toMatch(/X11-unix/);
  // Nor does it capture with ImageMagick.
  expect(calls).not.toMatch(/AF_INET|\/import".* = 0/);

  const text = "你好，世界。第二行：Ünï @{}[]\\|~ 😀 Жж\n\tDone";
  const result = await does(
    open(needs(context, "mousepad")),
    typing(text),
    key("Control+s"),
    waitFor("Save As"),
    key("Control+a"),
    typing(`${dir}/笔记.txt`),
    { action: "click", name: "Save" },
    waitFor("笔记.txt - "),
  );
  expect(readFileSync(join(dir, "笔记.txt"), "utf8")).toBe(text);
  const times = Object.fromEntries(
    ["action", "settling", "capture", "tree", "network"].map((part) => [part, expect.any(Number)]),
  );
  expect(result.data).toMatchObject({
    done: 8,
    width: 1269,
    height: 906,
    timings: { ...times, steps: { length: 8 } },
  });
  expect(result.data.timings.network).toBeGreaterThan(0);
  expect(await run("xdotool", "getactivewindow", "getwindowname")).toContain("笔记");
  const { root, ask } = await connectTo(env);
  expect((await ask("QueryPointer", root)).keyMask & 2, "Caps Lock is on again").toBe(2);
  expect((await does(key("Shift"))).text).toContain("Nothing on the screen changed");

  await host.ok("undo", "--yes");
  expect(existsSync(join(dir, "笔记.txt"))).toBe(false);
});

test.for([
  ["1280x800", "1"],
  ["3840x2160", "2"],
])(
  "on a screen of %s at density %s, a five-field form takes one call, by marks",
  async ([size, GDK_SCALE], context) => {
    needs(context, "zenity");
    const { env } = await screen(context, size);
    const { does, drive, dir, host } = await desktopPair([], { env: { ...env, GDK_SCALE } });
    const shown = await does(form("out.txt"), waitFor("OK"));
    const [fields, [ok]] = [marksOf(shown, "(?:password )?text"), marksOf(shown, 'push button "OK"')];
    // The engine would give each field the label of the one below it.
    expect(shown.text).not.toMatch(/\] text "/);
    expect(shown.text).toMatch(/^It says: .*"Street"/m);
    const values = ["张三", "Main 1", "Köln", "555", "hunter2"];
    // Backwards, so that no field has the focus by chance.
    await does(...fields.map((mark, at) => typing(values[at], { mark })).reverse(), {
      action: "click",
      mark: ok,
    });
    await expect.poll(() => readFileSync(join(dir, "out.txt"), "utf8")).toBe(`${values.join("|")}\n`);
    expect(codeOf(await drive({ action: "click", mark: ok }))).toBe("ElementNotFound");
    const log = readFileSync(join(host.home, "host/audit.jsonl"), "utf8");
    expect([log.includes('push button \\"OK\\"'), log.includes("hunter2")]).toEqual([true, false]);

    // In the middle of the screen, a question's right button lies to the right of and below the centre.
    const { width, height } = (
      await does(
        open("sh", "-c", "zenity --question --width=400 --height=400; echo $? > answer.txt"),
        waitFor("Yes"),
      )
    ).data;
    const scale = (GDK_SCALE * width) / parseInt(size);
    const zoomed = await does({ action: "zoom", x: width / 2, y: height / 2, width: 100, height: 100 });
    expect(zoomed.text).toContain("A close view");
    await does({ action: "click", x: width / 2 + 190 * scale, y: height / 2 + 185 * scale });
    await expect.poll(() => readFileSync(join(dir, "answer.txt"), "utf8")).toBe("0\n");
  },
);

test("it is off until the owner turns it on, asked about once a lease, and the sign's Stop turns it off", async (context) => {
  const { env, xdotool } = await screen(context);
  const { connect, host, readAndAllow } = await pair({ env });
  const talk = await connect();
  const look = (...actions) => talk.call("Desktop", { actions: [...actions, LOOK] });
  expect(textOf(await look())).toContain("The desktop is off");
  await host.ok("desktop", "on");
  const [, card] = await Promise.all([look(), readAndAllow()]);
  expect(card).toMatch(/do whatever you can.*outside the shared folder.*beyond undo/);
  expect(codeOf(await look())).toBe("ok");
  await host.ok("policy", "command", "xterm", "deny");
  expect([codeOf(await look(open("xterm"))), textOf(await look({ action: "click", x: 630, y: 10 }))]).toEqual(
    ["PolicyDenied", expect.stringContaining("The sign")],
  );

  await xdotool("mousemove", 700, 15, "click", 1);
  await expect.poll(async () => (await host.json("desktop", "status")).desktops[0].desktop).toBe("off");
  expect(codeOf(await look())).toBe("PolicyDenied");
});

test("the owner's pointer stops a batch, and nothing stays held after a cancel or a kill", async (context) => {
  const { env, xdotool } = await screen(context);
  const { does, drive, talk, serving } = await desktopPair([], { env });
  await does(open(needs(context, "mousepad")));
  const stopped = drive(typing("x".repeat(3000)), typing("never"));
  await expect.poll(() => xdotool("getactivewindow", "getwindowname")).toMatch(/^\*/);
  await xdotool("mousemove", 900, 700);
  const { error } = await stopped;
  expect(error).toMatchObject({
    code: "Cancelled",
    message: expect.stringMatching(/taken over.* \d+ of 3000 characters/),
    detail: { done: 0 },
  });

  const { root, ask } = await connectTo(env);
  const isDragging = async () => ((await ask("QueryPointer", root)).keyMask & 0x100) !== 0;
  const drags = Array.from({ length: 40 }, () => ({ action: "drag", x: 800, y: 600, toX: 900, toY: 700 }));
  const cancel = new AbortController();
  for (const end of [
    () => cancel.abort(),
    (pid) => process.kill(pid, "SIGKILL"),
    () => serving.stop("SIGKILL"),
  ]) {
    await does(LOOK);
    const pid = driverOf(serving);
    void talk.call(
      "Desktop",
      { actions: drags },
      { signal: cancel.signal.aborted ? undefined : cancel.signal },
    );
    await expect.poll(isDragging, { interval: 5 }).toBe(true);
    await end(pid);
    await expect.poll(isDragging).toBe(false);
  }
});

test("a click aimed at an open question answers nothing, and tool-host's window gets no input", async (context) => {
  const { env } = await screen(context);
  const { does, drive, talk, waiting, answer, dir, host } = await desktopPair([], { env });
  await host.ok("policy", "set", "Exec", "needs-approval");
  const question = (title) =>
    open("sh", "-c", `zenity --question --title '${title}' --ok-label Allow && touch allowed`);
  const [allow] = marksOf(await does(question("A terminal"), waitFor("Allow")), 'push button "Allow"');

  const typed = drive(waitFor("never"), { action: "click", mark: allow });
  const asking = talk.call("Exec", { command: "true" });
  await waiting();
  const refused = [
    await typed,
    await drive({ action: "click", mark: allow }),
    await drive(key("Enter")),
    await drive(LOOK),
  ];
  expect(refused.map(textOf)).toEqual(
    Array(4).fill(expect.stringContaining("A question of tool-host is open")),
  );
  await answer(false);
  await asking;

  await does(key("Escape"), question("Sharing · tool-host and 2 more pages - Edge"), waitFor("Allow"));
  for (const action of [{ action: "click", name: "Allow" }, key("Enter"), typing(" ")])
    expect(textOf(await drive(action))).toContain("The window of tool-host");
  expect(existsSync(join(dir, "allowed"))).toBe(false);
});

test("only the person ends a handover, and a new computer's screen starts off", async (context) => {
  const { env } = await screen(context);
  const { talk, connect, waiting, answer, host } = await desktopPair([], { env });
  const cancel = new AbortController();
  const actions = [{ action: "handover", reason: "Please sign in" }];
  const handing = talk.call("Desktop", { actions }, { signal: cancel.signal });
  await waiting();
  cancel.abort();
  await handing;
  await expect.poll(async () => (await host.json("approvals", "list")).approvals).toEqual([]);
  const other = await connect();
  const look = async (isDone) =>
    (
      await Promise.all([other.call("Desktop", { actions: [LOOK] }), waiting().then(() => answer(isDone))])
    )[0];
  expect(await look(false)).toMatchObject({ ok: false });
  expect((await look(true)).text).toContain("handed the desktop back");

  const [archive, moved] = [join(scratch(), "state"), new Machine()];
  const sealed = { env: { TOOL_HOST_PASSPHRASE: "a long enough passphrase" } };
  await host.run(["export", archive], sealed);
  expect(await moved.run(["import", archive], sealed)).toMatchObject({ status: 0 });
  expect((await moved.json("desktop", "status")).desktops[0].desktop).toBe("off");
});

test("a locked screen, a Wayland session and no screen give clear errors, and doctor names the cure", async (context) => {
  const { env, start } = await screen(context);
  const { drive, host, serving, connect, dir } = await desktopPair([], { env });
  const doctor = async (more) =>
    JSON.parse((await host.run(["doctor", "--json"], { env: more })).stdout).findings.find(
      ({ id }) => id === "desktop",
    );
  expect(await doctor()).toMatchObject({ level: "ok" });
  expect(await doctor({ DISPLAY: undefined })).toMatchObject({ level: "note" });
  expect(await doctor({ WAYLAND_DISPLAY: "wayland-0" })).toMatchObject({
    level: "problem",
    message: expect.stringContaining("Wayland"),
    fix: expect.stringContaining("Xorg"),
  });

  const { client, root, ask } = await connectTo(env);
  const cut = drive(open("sh", "-c", "touch begun; zenity --entry"), waitFor("Unlock"), {
    action: "windows",
  });
  await expect.poll(() => existsSync(join(dir, "begun"))).toBe(true);
  const cover = client.AllocID();
  client.CreateWindow(cover, root, 0, 0, 1400, 1000, 0, 0, 0, 0, { overrideRedirect: 1 });
  client.MapWindow(cover);
  await ask("GetInputFocus");
  await start("zenity", "--info", "--title=Unlock");
  expect(textOf(await cut)).toMatch(/failed.*: The screen is locked[^"]*$/);
  expect(textOf(await drive(LOOK))).toContain("The screen is locked");

  await serving.stop();
  await host.serve(1, { env: { DISPLAY: undefined } });
  expect(textOf(await (await connect()).call("Desktop", { actions: [LOOK] }))).toMatch(
    /without a screen.*--private/,
  );
});
