// The owner's history with a million entries, through the built satellite and real Chromium.
import { createHash } from "node:crypto";
import { once } from "node:events";
import {
  appendFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";

import { createAgent } from "../dist/index.js";
import { readFlags } from "./flags.mjs";
import { CLI, outputOf, PLACE, residentMiB, row, says, withPair } from "./paired.mjs";

const { chromium } = createRequire(new URL("../test/package.json", import.meta.url))("playwright-core");

const { only, scale } = readFlags({ parts: ["mixed", "reads"], maxScale: 4 });
const ENTRIES = Math.round(1_000_000 * scale);
const GOAL_MS = 1000;
/** An eighth of the default `auditMaxBytes`. */
const SEGMENT_BYTES = 256 * 1024 * 1024;
const SHELL = "/usr/bin/chromium-headless-shell";
const DAY_MS = 24 * 60 * 60 * 1000;

/** What an assistant does, and how often in a hundred calls. NAME is another word in each copy. */
const FILE = "src/components/NAME.tsx";
const CALLS = [
  [4, "WriteFile", { path: FILE, content: "one\n" }],
  [52, "ReadFile", { path: FILE }],
  [2, "ReadFile", { path: "src/NAME.md" }],
  [12, "GrepFiles", { pattern: "NAME", path: "src" }],
  [5, "FindFiles", { pattern: "**/NAME*" }],
  [10, "EditFile", { path: FILE, oldText: "one", newText: "two" }],
  [10, "Exec", { command: "echo npm test -- NAME" }],
  [2, "Exec", { command: "test -e NAME" }],
  [1, "MoveFiles", { moves: [{ from: FILE, to: "src/NAME.tsx" }] }],
  [2, "DeleteFiles", { paths: ["src/NAME.tsx"] }],
];
/** It is refused, and nothing else is. */
const OLDEST = ["ReadFile", { path: "private/Wedding-speech.txt" }];

const hostFolder = (dir) => join(dirname(dir), "host", "host");
const stored = (dir) =>
  readFileSync(join(hostFolder(dir), "audit.jsonl"), "utf8")
    .trim()
    .split("\n");

/** Makes each call for real, and gives the entries that it left, without their numbers, times and hashes. */
async function recordSamples({ dir, onHost }, talk) {
  mkdirSync(join(dir, "src"));
  await outputOf(onHost([CLI, "policy", "path", "private/**", "deny"]));
  const entriesOf = async (tool, input) => {
    const before = stored(dir).length;
    await talk.call(tool, input);
    const bodies = stored(dir)
      .slice(before)
      .map((line) => line.slice(line.indexOf('"event"'), line.lastIndexOf(',"hash"')));
    if (!bodies.at(-1)?.includes(tool)) throw new Error(`${tool} left no entry.`);
    return bodies.filter((body) => body.includes('"callId"'));
  };
  const mix = [];
  for (const [share, ...call] of CALLS) mix.push(...Array(share).fill(await entriesOf(...call)));
  return { mix, read: mix[CALLS[0][0]], oldest: await entriesOf(...OLDEST) };
}

/** Replaces the log with a chain of `ENTRIES` over `spanMs`, in files as rotation leaves them. */
function writeLog(folder, oldest, calls, spanMs) {
  for (const name of readdirSync(folder)) if (name.startsWith("audit")) rmSync(join(folder, name));
  const [path, began] = [join(folder, "audit.jsonl"), Date.now() - spanMs];
  let [seq, hash, bytes, total, waiting] = [0, "0".repeat(64), 0, 0, ""];
  for (let call = 0; seq < ENTRIES; call++) {
    const random = parseInt(hash.slice(0, 10), 16);
    for (const sample of call === 0 ? oldest : calls[random % calls.length]) {
      const time = new Date(began + (spanMs * seq) / ENTRIES).toISOString();
      const rest = sample
        .replaceAll("NAME", `Order${random % 9973}Form`)
        .replace(/:\d+","tool"/, `:${call}","tool"`);
      const body = `{"version":1,"seq":${++seq},"time":"${time}",${rest}`;
      hash = createHash("sha256")
        .update(hash + body)
        .digest("hex");
      waiting += `${body},"hash":"${hash}"}\n`;
    }
    if (waiting.length < 1 << 20 && seq < ENTRIES) continue;
    appendFileSync(path, waiting);
    [bytes, total, waiting] = [bytes + waiting.length, total + waiting.length, ""];
    if (bytes < SEGMENT_BYTES) continue;
    renameSync(path, join(folder, `audit-${String(seq).padStart(12, "0")}.jsonl`));
    bytes = 0;
  }
  writeFileSync(join(folder, "audit-head.json"), JSON.stringify({ version: 1, seq, hash, bytes }));
  console.log(`${seq.toLocaleString("en")} entries, ${Math.round(total / 2 ** 20)} MiB`);
}

function processorMs({ pid }) {
  const [user, system] = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ")[1].split(" ").slice(11, 13);
  return 10 * (Number(user) + Number(system));
}

async function stop(child) {
  child.kill();
  await once(child, "exit");
}

/** Each step gets a satellite that has just been started, and has read nothing of the log. */
async function measure({ onHost }, browser, name, { act, shows }) {
  const satellite = onHost([CLI, "tray", "--no-open", "--json"]);
  let printed = "";
  satellite.stdout.on("data", (chunk) => (printed += chunk));
  await says(satellite, "#secret=");
  const page = await browser.newPage({ locale: "en-US" });
  const url = /http:[^"]+/.exec(printed)[0];
  await page.addInitScript((secret) => sessionStorage.setItem("secret", secret), url.split("=")[1]);
  const open = () => page.goto(`${new URL(url).origin}/#/history`);
  const settled = (text) =>
    page.waitForFunction(
      (wanted) => document.querySelector(".history[aria-busy=false]")?.textContent.includes(wanted),
      text,
    );
  if (act) await open().then(() => settled(""));
  const [began, processor] = [performance.now(), processorMs(satellite)];
  await (act ? act(page) : open());
  await settled(shows);
  const ms = Math.round(performance.now() - began);
  const cost = `${processorMs(satellite) - processor} ms of the satellite's processor time, ${residentMiB(satellite)} MiB`;
  row(name, `${ms} ms (${cost})`, ms < GOAL_MS);
  await page.close();
  await stop(satellite);
}

const search = (words) => (page) => page.getByRole("searchbox").fill(words);
const filter = (name) => (page) => page.getByRole("radio", { name }).check();

const STEPS = {
  mixed: {
    open: { shows: "Show older" },
    "filter: changes": { act: filter("Changes"), shows: "Show older" },
    "filter whose only match is the oldest entry": { act: filter("Refused"), shows: "Wedding-speech" },
    "search for a common word": { act: search("delete"), shows: "Show older" },
    "search whose only match is the oldest entry": { act: search("wedding"), shows: "Wedding-speech" },
    "search for the words of its outcome": { act: search("blocked by your rule"), shows: "Wedding-speech" },
    "search with no match": { act: search("nowhere"), shows: "Nothing matches" },
    "search for a word that every stored line has": { act: search("hash"), shows: "Nothing matches" },
  },
  reads: { "open, with every read folded": { shows: "Wedding-speech" } },
};

await withPair(async (pair) => {
  const { dir, host } = pair;
  process.env.TOOL_HOST_CREDENTIALS = "file";
  const agent = await createAgent({ home: join(dirname(dir), "agent"), workspace: dirname(dir) });
  const { mix, read, oldest } = await recordSamples(pair, agent.conversation({ route: PLACE })).finally(() =>
    agent.close(),
  );
  await stop(host);
  const browser = await chromium.launch({ executablePath: existsSync(SHELL) ? SHELL : "/usr/bin/chromium" });
  try {
    for (const part of only) {
      writeLog(hostFolder(dir), oldest, ...(part === "mixed" ? [mix, 90 * DAY_MS] : [[read], DAY_MS / 24]));
      for (const [name, step] of Object.entries(STEPS[part])) await measure(pair, browser, name, step);
    }
  } finally {
    await browser.close();
  }
});
