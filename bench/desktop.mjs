// A click with its screenshot and marks, through a hub, beside xdotool, a fixed sleep and ImageMagick on the same screen.
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { createAgent } from "../dist/index.js";
import { readFlags } from "./flags.mjs";
import { CLI, outputOf, PLACE, row, withPair } from "./paired.mjs";
import { alternate, formatMs, quantile } from "./versus/measure.mjs";

const [GOAL_MS, GOAL_SHARE] = [250, 0.4];
const { size = "1280x800" } = readFlags({ more: { size: { type: "string" } } });
const FIELDS = ["Company", "Email", "Phone", "Street", "City"];

const started = [];
const screen = {};
async function start(program, args, HOME) {
  const child = spawn(program, args, {
    env: { PATH: process.env.PATH, HOME, ...screen },
    stdio: ["ignore", "pipe", "ignore"],
    detached: true,
  });
  started.push(child);
  return String((await once(child.stdout, "data"))[0]).trim();
}

async function prepareHost(HOME) {
  screen.XDG_RUNTIME_DIR = HOME;
  screen.DISPLAY = `:${await start("Xvfb", ["-displayfd", "1", "-screen", "0", `${size}x24`, "-nolisten", "tcp", "-noreset"], HOME)}`;
  screen.DBUS_SESSION_BUS_ADDRESS = await start(
    "dbus-daemon",
    ["--session", "--nofork", "--print-address", `--address=unix:path=${HOME}/bus`],
    HOME,
  );
  await start("openbox", ["--startup", "echo ready"], HOME);
  return screen;
}

async function measure({ dir, onHost }) {
  await outputOf(onHost([CLI, "desktop", "on"]));
  process.env.TOOL_HOST_CREDENTIALS = "file";
  const agent = await createAgent({ home: join(dir, "../agent"), workspace: dir });
  const talk = agent.conversation({ route: PLACE });
  async function drive(...actions) {
    const result = await talk.call("Desktop", { actions });
    if (!result.ok) throw new Error(result.error.message);
    return result;
  }
  const marksIn = ({ text }, role) =>
    [...text.matchAll(new RegExp(`^\\[(\\d+)\\] ${role}`, "gm"))].map(([, mark]) => Number(mark));
  const shell = (line) =>
    promisify(execFile)("sh", ["-c", line], {
      env: { PATH: process.env.PATH, ...screen },
      encoding: "buffer",
    });

  async function clicks(name, shown, role) {
    const [mark] = marksIn(shown, role);
    const parts = [];
    const { ours, peer } = await alternate(
      {
        ours: {
          run: () => drive({ action: "click", mark }),
          check(result) {
            if (result.images.length !== 1 || marksIn(result, role).length === 0)
              throw new Error(result.text);
            parts.push(result.data.timings);
          },
        },
        // The pointer is where the last click left it.
        peer: {
          run: () =>
            shell("xdotool mousemove_relative 0 0 click 1 && sleep 0.5 && import -window root png:-"),
          check: ({ stdout }) =>
            stdout.subarray(1, 4).toString() === "PNG" || Promise.reject(new Error("No picture.")),
        },
      },
      { rounds: 21, warmUp: 2 },
    );
    const share = ours.median / peer.median;
    row(`${name}: a click takes under ${GOAL_MS} ms`, formatMs(ours.median), ours.median < GOAL_MS);
    row(
      `${name}: at most ${GOAL_SHARE} of the peer's time`,
      `${share.toFixed(2)} (${formatMs(peer.median)})`,
      share <= GOAL_SHARE,
    );
    const medians = ["action", "settling", "capture", "tree", "network"].map(
      (part) =>
        `${part} ${formatMs(
          quantile(
            parts.map((each) => each[part]),
            0.5,
          ),
        )}`,
    );
    console.log(`      ${medians.join(", ")}`);
  }

  try {
    const line = `zenity --forms ${FIELDS.map((name) => `--add-entry=${name}`).join(" ")} > form.txt`;
    const form = await drive(
      { action: "open", app: "sh", args: ["-c", line] },
      { action: "wait", text: "OK" },
    );
    await clicks("a dialog", form, "text");
    const began = performance.now();
    await drive(...marksIn(form, "text").map((mark, at) => ({ action: "type", mark, text: FIELDS[at] })), {
      action: "click",
      name: "OK",
    });
    const ms = performance.now() - began;
    row(
      "a five-field form takes one call",
      formatMs(ms),
      readFileSync(join(dir, "form.txt"), "utf8") === `${FIELDS.join("|")}\n`,
    );
    await clicks(
      "an editor",
      await drive({ action: "open", app: "mousepad" }, { action: "wait", text: "Help" }),
      "text",
    );
  } finally {
    await agent.close();
  }
}

await withPair(measure, { prepareHost }).finally(() =>
  started.reverse().forEach(({ pid }) => process.kill(-pid)),
);
