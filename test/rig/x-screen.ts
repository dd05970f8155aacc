import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { promisify } from "node:util";
import { vi } from "vitest";
import { pair } from "./pair.ts";
import { needs } from "./programs.ts";
import { afterTest, scratch } from "./scratch.ts";

/** An X server with a window manager and a session bus, and the owner's hand on it. */
export async function screen(context, size = "1400x1000") {
  const home = scratch();
  const env = { XDG_RUNTIME_DIR: home, DISPLAY: "", DBUS_SESSION_BUS_ADDRESS: "" };
  const own = () => ({ HOME: home, PATH: process.env.PATH, LANG: "C.UTF-8", GIO_USE_VFS: "local", ...env });
  /** With all that it starts, such as a bus's services. */
  function start(program, ...args) {
    const child = spawn(needs(context, program), args, {
      env: own(),
      stdio: ["ignore", "pipe", "ignore"],
      detached: true,
    });
    const exited = once(child, "exit");
    afterTest(() => (child.exitCode ?? child.signalCode ?? process.kill(-child.pid), exited));
    return child;
  }
  const firstLine = async (child) => String((await once(child.stdout, "data"))[0]).trim();
  const run = async (program, ...args) =>
    (await promisify(execFile)(needs(context, program), args.map(String), { env: own() })).stdout;
  const xdotool = (...args) => run("xdotool", ...args);

  env.DISPLAY = `:${await firstLine(start("Xvfb", "-displayfd", "1", "-screen", "0", `${size}x24`, "-nolisten", "tcp", "-noreset"))}`;
  env.DBUS_SESSION_BUS_ADDRESS = await firstLine(
    start("dbus-daemon", "--session", "--nofork", "--print-address", `--address=unix:path=${home}/bus`),
  );
  start("openbox");
  await vi.waitFor(() => xdotool("get_num_desktops"), { timeout: 30_000 });
  return { env, start, run, xdotool };
}

/** A connected pair whose owner has run `desktop on` with these flags. */
export async function desktopPair(flags, options = {}) {
  const paired = await pair({ mode: "full", ...options });
  await paired.host.ok("desktop", "on", ...flags);
  const talk = await paired.connect();
  const drive = (...actions) => talk.call("Desktop", { actions });
  async function does(...actions) {
    const result = await drive(...actions);
    if (!result.ok) throw new Error(`${result.error.code}: ${result.error.message}`);
    return result;
  }
  return { ...paired, talk, drive, does };
}

export const open = (app, ...args) => ({ action: "open", app, args });
export const typing = (text, more = {}) => ({ action: "type", text, ...more });
export const key = (key) => ({ action: "key", key });
export const waitFor = (text) => ({ action: "wait", text, seconds: 30 });

/** The marks whose lines match. */
export const marksOf = ({ text }, pattern: string) =>
  [...text.matchAll(new RegExp(`^\\[(\\d+)\\] ${pattern}`, "gm"))].map(([, mark]) => Number(mark));
