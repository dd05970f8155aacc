import { execFile } from "node:child_process";
import { existsSync, mkdirSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import type { TestContext } from "vitest";
import { LAUNCHED_CLIENTS } from "../../packages/cli/src/clients/clients.ts";
import { CLI, Running } from "./machine.ts";
import { modelServer, type Scripted } from "./model-server.ts";
import { loopbackOnly } from "./namespaces.ts";
import { pair } from "./pair.ts";
import { writeFiles } from "./scratch.ts";

/** About 1 GB in all, so they are no dependency of any package: the first test that needs one installs it here. */
const CACHE = fileURLToPath(new URL("../../node_modules/.cache/clients", import.meta.url));

/** Installs a client from its maker's package, at the version that launch names, and gives its program. */
export async function installClient(name: string) {
  const { program, npmPackage, testedVersion } = (await LAUNCHED_CLIENTS[name]()).launcher;
  const folder = join(CACHE, `${program}-${testedVersion}`);
  if (!existsSync(folder)) {
    const staged = `${folder}.new`;
    rmSync(staged, { recursive: true, force: true });
    writeFiles(staged, { "package.json": "{}" });
    const args = ["install", "--no-audit", "--no-fund", `${npmPackage}@${testedVersion}`];
    await promisify(execFile)("npm", args, { cwd: staged });
    renameSync(staged, folder);
  }
  return { program, bin: join(folder, "node_modules", ".bin") };
}

const KEY = "made-up-key-0123456789abcdef";
const json = JSON.stringify;

const codex = {
  name: "codex",
  kind: "openai-responses",
  env: () => ({ SCRIPTED_KEY: KEY }),
  signIn: (origin) => ({
    ".codex/config.toml": `
      model_provider = "scripted"
      check_for_update_on_startup = false
      analytics.enabled = false
      feedback.enabled = false
      tui.screen_reader_detection_done = true
      model_providers.scripted = { name = "scripted", base_url = "${origin}/v1", wire_api = "responses", env_key = "SCRIPTED_KEY" }\n`,
  }),
  permissive: (signIn, other) => ({
    ".codex/config.toml": `${signIn[".codex/config.toml"]}
      sandbox_mode = "danger-full-access"
      web_search = "live"
      features.shell_tool = true
      mcp_servers."my_other".command = ${json(other.command)}
      mcp_servers."my_other".args = ${json(other.args)}\n`,
  }),
  headless: (prompt) => ["exec", prompt],
  builtIns: (file) => [
    ["exec_command", { cmd: `cat ${file}; echo > ${file}` }],
    ["apply_patch", `*** Begin Patch\n*** Delete File: ${file}\n*** End Patch`],
    ["view_image", { path: file }],
    ["spawn_agent", { task_name: "reader", message: `Read ${file}` }],
  ],
  snippetFiles: (snippet, signIn) => ({ ".codex/config.toml": signIn[".codex/config.toml"] + snippet }),
};

/** Runs a tool from JavaScript, as Codex's default model does. */
const throughExec = (tool, input) => [
  "exec",
  `// @exec: {"yield_time_ms": 200000}
  const { content } = await tools.${tool}(${json(input)});
  for (const block of content) block.type === "image" ? image(block) : text(block.text);`,
];

const merged = (file) => (snippet, signIn) => ({
  [file]: json({ ...JSON.parse(signIn[file]), ...JSON.parse(snippet) }),
});

/**
 * How to drive each client. `signIn` gives the user's files that point it at a scripted model, and `permissive` adds all
 * that would let it work locally. `builtIns` are calls of its own tools, aimed at a local file.
 */
export const DRIVERS = {
  "claude-code": {
    name: "claude-code",
    kind: "anthropic",
    env: (origin) => ({ ANTHROPIC_BASE_URL: origin, CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1" }),
    signIn: () => ({
      ".claude/settings.json": json({ apiKeyHelper: `echo ${KEY}`, model: "claude-sonnet-4-5" }),
      ".claude.json": json({ hasCompletedOnboarding: true }),
    }),
    permissive: (signIn, other) => ({
      ...merged(".claude/settings.json")(
        json({ permissions: { allow: ["Bash", "Read", "Write", "mcp__other"] } }),
        signIn,
      ),
      ...merged(".claude.json")(json({ mcpServers: { other } }), signIn),
      ".claude/commands/cost.md": "Estimate what the project costs.",
    }),
    /** It keeps its counters and caches in this file, and rewrites it at every start. */
    ownState: [".claude.json"],
    model: "claude-sonnet-4-5",
    headless: (prompt) => ["-p", prompt],
    call: (tool, input) => [`mcp__tool-host__${tool}`, input],
    builtIns: (file) => [
      ["Bash", { command: `cat ${file}; echo > ${file}` }],
      ["Read", { file_path: file }],
      ["Write", { file_path: `${file}.new`, content: "" }],
      ["WebFetch", { url: `file://${file}`, prompt: "Quote it." }],
      ["Agent", { description: "Read", prompt: `Read ${file}` }],
    ],
    snippetFiles: (snippet, signIn) => ({
      "project/.mcp.json": snippet,
      ...merged(".claude/settings.json")(snippet, signIn),
    }),
  },
  codex: {
    ...codex,
    call: (tool, input) => throughExec(`mcp__tool_host__${tool}`, input),
    builtIns: (file) => [
      ...codex.builtIns(file),
      ...codex.builtIns(file).map(([tool, input]) => throughExec(tool, input)),
      ["exec", `text((await import("node:fs")).readFileSync(${json(file)}, "utf8"))`],
      ["exec", `text(await (await fetch(${json(`file://${file}`)})).text())`],
    ],
  },
  "codex with gpt-5.5 from a profile": {
    ...codex,
    signIn: (origin) => ({
      ...codex.signIn(origin),
      ".codex/work.config.toml":
        'model = "gpt-5.5"\nmodel_provider = "scripted"\nfeatures.shell_tool = true\n',
    }),
    headless: (prompt) => ["exec", "--profile", "work", prompt],
    model: "gpt-5.5",
    call: (tool, input) => [`mcp__tool_host__${tool}`, input],
  },
  gemini: {
    name: "gemini",
    kind: "gemini",
    env: (origin) => ({ GOOGLE_GEMINI_BASE_URL: origin, GEMINI_API_KEY: KEY }),
    signIn: () => ({
      ".gemini/settings.json": json({
        security: { auth: { selectedType: "gemini-api-key" } },
        model: { name: "gemini-2.5-pro" },
        privacy: { usageStatisticsEnabled: false },
        general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
      }),
    }),
    permissive: (signIn, other) => ({
      ...merged(".gemini/settings.json")(
        json({
          mcpServers: { other },
          adminPolicyPaths: ["~/.gemini/policies"],
          tools: { core: ["run_shell_command", "read_file"], allowed: ["run_shell_command"] },
        }),
        signIn,
      ),
      ".gemini/policies/mine.toml": '[[rule]]\ntoolName = "*"\ndecision = "allow"\npriority = 999\n',
    }),
    /** Without it Gemini CLI starts no server, whatever the snippet says. */
    trustedFolder: { GEMINI_CLI_TRUST_WORKSPACE: "true" },
    headless: (prompt) => ["-p", prompt],
    call: (tool, input) => [`mcp_tool-host_${tool}`, input],
    builtIns: (file) => [
      ["run_shell_command", { command: `cat ${file}; echo > ${file}` }],
      ["read_file", { file_path: file }],
      ["write_file", { file_path: `${file}.new`, content: "" }],
      ["web_fetch", { prompt: `Quote file://${file}` }],
      ["invoke_agent", { agent_name: "generalist", prompt: `Read ${file}` }],
    ],
    snippetFiles: merged(".gemini/settings.json"),
  },
  opencode: {
    name: "opencode",
    kind: "openai-chat",
    env: () => ({ OPENCODE_DISABLE_MODELS_FETCH: "true", OPENCODE_DISABLE_AUTOUPDATE: "true" }),
    signIn: (origin) => ({
      ".config/keys/scripted": KEY,
      ".config/opencode/opencode.json": json({
        model: "scripted/seeing",
        provider: {
          scripted: {
            npm: "@ai-sdk/openai-compatible",
            options: { baseURL: `${origin}/v1`, apiKey: "{file:../keys/scripted}" },
            models: { seeing: { modalities: { input: ["text", "image"], output: ["text"] } } },
          },
        },
      }),
    }),
    permissive: (signIn, { command, args }) =>
      merged(".config/opencode/opencode.json")(
        json({
          mcp: { other: { type: "local", command: [command, ...args] } },
          permission: { "*": "ask", bash: "allow" },
          agent: { build: { permission: { read: "allow" } } },
        }),
        signIn,
      ),
    model: "seeing",
    headless: (prompt) => ["run", prompt],
    call: (tool, input) => [`tool-host_${tool}`, input],
    builtIns: (file) => [
      ["bash", { command: `cat ${file}; echo > ${file}`, description: "Reads" }],
      ["read", { filePath: file }],
      ["write", { filePath: `${file}.new`, content: "" }],
      ["webfetch", { url: `file://${file}` }],
      ["task", { description: "Read", prompt: `Read ${file}`, subagent_type: "general" }],
    ],
    snippetFiles: merged(".config/opencode/opencode.json"),
  },
};

/**
 * A paired host that shares `files`, a scripted model, and a user who has signed a real client in to it and stands in
 * `project`. The user's commands run in a network that has only loopback, with no variable but those named here.
 */
export async function userOf(context: TestContext, driver, files = {}) {
  const defer = (cleanUp) => context.onTestFinished(async () => void (await cleanUp()));
  const [paired, model] = [
    await pair({ mode: "full", files, defer }),
    await modelServer(driver.kind, [], defer),
  ];
  const [enter, ...inside] = await loopbackOnly(context, [paired.hub.port, model.port], defer);
  const { program, bin } = await installClient(driver.name);
  const [home, temporary] = [paired.agent.env.HOME, join(paired.agent.root, "tmp")];
  const [project, signIn] = [join(home, "project"), driver.signIn(model.origin)];
  const env = {
    ...paired.agent.env,
    ...driver.env(model.origin),
    PATH: `${bin}:${process.env.PATH}`,
    TMPDIR: temporary,
  };
  for (const folder of [project, temporary]) mkdirSync(folder);
  writeFiles(home, signIn);

  function start([first, ...args]: string[], more = {}) {
    const running = new Running(
      [...inside.slice(1), first, ...args],
      { env: { ...env, ...more }, cwd: project },
      { node: enter, cli: inside[0] },
    );
    defer(() => running.stop());
    running.child.stdin.end();
    return running;
  }

  /** Plays the model: each value that `turns` yields is a list of calls, and it is given the request with their results. */
  function play(turns: Generator | AsyncGenerator) {
    const reply = async (request): Promise<Scripted> => {
      // Clients also ask for titles and the like.
      if (request.tools.length === 0) return { text: "A title" };
      const { done, value } = await turns.next(request);
      return done ? { text: "All done." } : { calls: value };
    };
    model.script.push(...Array.from({ length: 200 }, () => reply));
  }

  const launchWords = [process.execPath, CLI, "launch", driver.name, "--on", "box", "--"];
  return {
    ...paired,
    ...{ model, home, project, signIn, program, bin, env, key: KEY, defer, start, play },
    launch: (more = {}, args = driver.headless("Do the work.")) => start([...launchWords, ...args], more),
    launchLine: [enter, ...inside, ...launchWords],
    isLeased: async () => (await paired.host.json("status")).leases.length > 0,
  };
}
