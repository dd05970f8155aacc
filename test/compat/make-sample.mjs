// Writes the samples of a release: the state that its program leaves after each story below. On Linux:
//   node test/compat/make-sample.mjs CHECKOUT [STORY...]
// CHECKOUT is a built checkout of the released commit. A sample stands for the state of people who still have it, so none
// is ever replaced. samples.test.ts asserts what each story leaves: keep their steps, and give a new format a new story.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { dirname, join, resolve as resolvePath } from "node:path";
import { create } from "tar";

const [checkout, ...named] = process.argv.slice(2);
if (checkout === undefined) throw new Error("Name a built checkout of the released commit.");
const CLI = resolvePath(checkout, "dist/cli.js");
/** State holds absolute paths, so it is made at one that says nothing of this machine. */
const ROOT = "/tmp/tool-host-sample";
const at = (path) => join(ROOT, path);

const FILES = {
  "rename.cjs": 'require("node:os").hostname = () => process.env.SAMPLE_NAME;',
  "app/notes.txt": "first\n",
  "app/src/main.py": "print('价格')\n",
  "local/readme.txt": "local\n",
  "laptop/agent/skills/tidy/SKILL.md": "---\nname: tidy\ndescription: Tidies a folder\n---\nBe tidy.\n",
  "plugin/plugin.json": JSON.stringify({
    name: "greeter",
    version: "1.0.0",
    tools: [{ name: "Greet", description: "Greets", remote: true, readOnly: true }],
  }),
  "plugin/index.mjs":
    "export const tools = { Greet: (_, { settings }) => `${settings.greeting} ${settings.token.length}` };\n",
};

const running = new Set();

function start(machine, args, input) {
  const env = {
    PATH: "/usr/bin:/bin",
    HOME: at("user"),
    SHELL: "/bin/sh",
    NODE_OPTIONS: `--require ${at("rename.cjs")}`,
    SAMPLE_NAME: machine,
    TOOL_HOST_HOME: at(machine),
    TOOL_HOST_CREDENTIALS: "file",
    TOOL_HOST_PASSPHRASE: "the sample's passphrase",
  };
  const child = spawn(process.execPath, [CLI, ...args], { env, cwd: at("local"), timeout: 180_000 });
  const said = { stdout: "", stderr: "" };
  for (const name in said) child[name].on("data", (text) => (said[name] += text));
  child.stdin.end(input);
  const ended = once(child, "close").then(([status]) => (running.delete(started), status));
  const stop = () => (child.kill(), ended);
  const started = { said, ended, stop };
  running.add(started);
  return started;
}

async function until(look) {
  for (let tries = 0; tries < 600; tries++) {
    const found = await look();
    if (found) return found;
    await new Promise((resolve) => setTimeout(resolve, 100));
  }
  throw new Error(`This never came true: ${look}`);
}

const says = ({ said }, pattern) => until(() => pattern.exec(said.stdout + said.stderr));

async function run(machine, args, input) {
  const { said, ended } = start(machine, args, input);
  if ((await ended) !== 0) throw new Error(`tool-host ${args.join(" ")}: ${said.stdout}${said.stderr}`);
  return args.includes("--json") ? JSON.parse(said.stdout) : said.stdout;
}

const [agent, host, server] = ["laptop", "workstation", "server"].map(
  (machine) =>
    (line, ...more) =>
      run(machine, [...line.split(" "), ...more]),
);

async function approved(asking) {
  const waiting = until(async () => (await host("approvals list --json")).approvals[0]?.id);
  return (await Promise.all([asking, waiting.then((id) => host("approvals allow", id))]))[0];
}

/** One turn with a model on loopback, which reads a file and then answers. */
async function converse() {
  const read = { name: "ReadFile", arguments: '{"path": "readme.txt"}' };
  const choices = [
    { delta: { tool_calls: [{ index: 0, id: "call_1", function: read }] }, finish_reason: "tool_calls" },
    { delta: { content: "Hello." }, finish_reason: "stop" },
  ];
  const model = createServer((_, response) =>
    response
      .writeHead(200, { "content-type": "text/event-stream" })
      .end(`data: ${JSON.stringify({ choices: [choices.shift()] })}\n\ndata: [DONE]\n\n`),
  ).unref();
  await once(model.listen(0, "127.0.0.1"), "listening");
  await agent(`provider add own --kind openai-chat --base-url http://127.0.0.1:${model.address().port}/v1`);
  await agent("run --model own/scripted", "Say hello");
}

const startHub = (machine) =>
  says(start(machine, ["hub", "--listen", "127.0.0.1", "--port", "0"]), /The hub listens/);
const pair = async () =>
  host("join", (await agent("invite --name box --json")).url, "--workspace", at("app"));

async function everyday() {
  await startHub("laptop");
  await pair();
  await host("policy set Exec allow");
  await host("policy path secrets/** deny --read");
  await host("policy command rm needs-approval");
  await host("policy set group:ports deny --for 1w");
  await host("config set env.set.GREETING hello");
  await agent("config set modelRetries 3");

  const tray = start("workstation", ["tray", "--no-open", "--json"]);
  const [, origin, secret] = await says(tray, /"url": "(http:\/\/[^/]+).*=(.*)"/);
  const headers = { origin, authorization: `Bearer ${secret}`, "content-type": "application/json" };
  await fetch(`${origin}/api/prefer`, { method: "POST", headers, body: '{"theme": "dark"}' });
  await until(async () => (await agent("list --json")).machines[0]?.online);

  await agent("tag box gpu");
  await agent("call WriteFile --on box", JSON.stringify({ path: "notes.txt", content: "second\n" }));
  const { jobId } = await approved(agent("exec box --detach --json --", "echo from box"));
  await agent(`jobs logs box ${jobId} --follow`);
  const local = await agent("exec local --detach --json --", "echo from local");
  await agent(`jobs logs ${local.jobId} --follow`);
  await agent("plugin add", at("plugin"));
  await agent("plugin set greeter greeting Hello");
  await run("laptop", ["plugin", "set", "greeter", "token", "-"], "throwaway");
  await approved(agent("call Greet --on box"));
  await agent("mcp-server add notes --env TOKEN=throwaway -- notes-server --stdio");
  writeFileSync(at("api-key.txt"), (await agent("api key create ci --group read --json")).key);
  await converse();
  await host("snapshot export", at("snapshots.sealed"));
  await host("export --snapshots", at("workstation.sealed"));
  await agent("export", at("laptop.sealed"));
}

async function sharedHub() {
  await startHub("server");
  await agent("hub use", (await server("hub enroll --name laptop --json")).url);
  // The agent has not heard of this yet, so it still holds the invite's secret.
  await pair();
}

/** One visit that was undone, and then one that is left open. */
async function openVisit() {
  await startHub("laptop");
  await pair();
  await host("policy mode full");
  await says(start("workstation", ["serve"]), /Online for/);
  await agent("exec box --", "echo undone > undone.txt");
  await host("undo --yes");
  await agent("call WriteFile --on box", JSON.stringify({ path: "notes.txt", content: "second\n" }));
  await agent("exec box --", "rm -r src; echo made > made.txt");
}

async function longAudit() {
  await host("setup");
  await host("config set auditMaxBytes 1MiB");
  for (const letter of "abcdefghijklmnop") {
    await host("policy command", `echo ${letter.repeat(5000)}`, "deny");
    await host("policy unset command", `echo ${letter.repeat(5000)}`);
  }
}

async function makeSample(story, file) {
  // It fails if the folder is there, which may then be another's.
  mkdirSync(ROOT, { mode: 0o700 });
  try {
    mkdirSync(at("user"));
    for (const [path, text] of Object.entries(FILES)) {
      mkdirSync(dirname(at(path)), { recursive: true, mode: 0o700 });
      writeFileSync(at(path), text);
    }
    await story();
    for (const each of [...running].reverse()) await each.stop();
    const kept = readdirSync(ROOT).filter((name) => !["user", "rename.cjs"].includes(name));
    mkdirSync(dirname(file), { recursive: true });
    await create({ file, cwd: ROOT, gzip: true, portable: true }, kept);
  } finally {
    for (const each of running) await each.stop();
    rmSync(ROOT, { recursive: true, force: true });
  }
}

const STORIES = { everyday, "shared-hub": sharedHub, "open-visit": openVisit, "long-audit": longAudit };
const commit = execFileSync("git", ["rev-parse", "HEAD"], { cwd: checkout, encoding: "utf8" }).slice(0, 7);
for (const name of named.length > 0 ? named : Object.keys(STORIES)) {
  if (!Object.hasOwn(STORIES, name)) throw new Error(`The stories are ${Object.keys(STORIES).join(", ")}.`);
  const file = join(import.meta.dirname, "samples", commit, `${name}.tar.gz`);
  if (existsSync(file)) throw new Error(`${file} is there already.`);
  await makeSample(STORIES[name], file);
  console.log(file);
}
