import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { promisify } from "node:util";
import { vi } from "vitest";
import { needs } from "./programs.ts";
import { afterTest, scratch } from "./scratch.ts";

/** An X server with a window manager, and the owner's hand on it. */
export async function screen(context, size = "1400x1000") {
  const own = { HOME: scratch(), PATH: process.env.PATH, LANG: "C.UTF-8", DISPLAY: "" };
  function start(program, ...args) {
    const child = spawn(needs(context, program), args, { env: own, stdio: ["ignore", "pipe", "ignore"] });
    const exited = once(child, "exit");
    afterTest(() => (child.kill(), exited));
    return child;
  }
  const server = start(
    "Xvfb",
    "-displayfd",
    "1",
    "-screen",
    "0",
    `${size}x24`,
    "-nolisten",
    "tcp",
    "-noreset",
  );
  own.DISPLAY = `:${String((await once(server.stdout, "data"))[0]).trim()}`;
  const xdotool = async (...args) =>
    (await promisify(execFile)(needs(context, "xdotool"), args.map(String), { env: own })).stdout;
  start("openbox");
  await vi.waitFor(() => xdotool("get_num_desktops"), { timeout: 30_000 });
  return { env: { DISPLAY: own.DISPLAY }, xdotool };
}
