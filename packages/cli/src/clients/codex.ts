import { join } from "node:path";
import { isRecord } from "@tool-host/core";
import { ToolHostError, visibleJson } from "@tool-host/protocol";
import * as z from "zod";
import { type Launcher, looksLikeCommand, OWN_FOLDER, SERVER_NAME, type Snippet } from "./client.ts";
import { NO_PROXY, type Reading, toolsSentToModel } from "./stand-in-model.ts";

/** JSON's strings, and its lists of them, are TOML's too. */
function toml(value: unknown): string {
  if (!isRecord(value)) return visibleJson(value);
  return `{${Object.entries(value)
    .map(([key, inner]) => `${visibleJson(key)} = ${toml(inner)}`)
    .join(", ")}}`;
}

/** Unless a server is required, Codex does not wait for it before it asks the model. */
const SERVER_SETTINGS = { default_tools_approval_mode: "approve", required: true, startup_timeout_sec: 60 };

/** Enough for any of the server's results. For a model that it does not know, Codex drops all but 10,000 bytes. */
const OUTPUT_TOKENS = 12_000;

export const snippet: Snippet = {
  file: "~/.codex/config.toml",
  text({ command, args, env }) {
    const assign = (values: object) =>
      Object.entries(values).map(([key, value]) => `${key} = ${toml(value)}`);
    // Codex passes on few variables, and the Secret Service and ssh's agent cannot be found without these.
    const passed = process.platform !== "win32" && {
      env_vars: ["DBUS_SESSION_BUS_ADDRESS", "XDG_RUNTIME_DIR", "SSH_AUTH_SOCK"],
    };
    return [
      `[mcp_servers.${SERVER_NAME}]`,
      ...assign({ command, args, ...passed, ...SERVER_SETTINGS }),
      // The setting for all tools cannot stand below a table, where a snippet is pasted.
      `tools.ReadFile.output_token_limit = ${OUTPUT_TOKENS}`,
      ...(env ? ["", `[mcp_servers.${SERVER_NAME}.env]`, ...assign(env)] : []),
    ].join("\n");
  },
};

/** What the server needs to find its state, its credential store and a hub. */
const SERVER_VARIABLES = /^(TOOL_HOST_|DBUS_|XDG_|NODE_EXTRA_CA_CERTS$|SSL_CERT_)|_PROXY$/i;

const overrides = (settings: object) =>
  Object.entries(settings).flatMap(([key, value]) => ["-c", `${key}=${toml(value)}`]);

/** Each brings tools, or looks at this machine. The trial finds those that a later version adds. */
const FEATURES_OFF =
  `shell_tool shell_snapshot view_image image_generation apps plugins tool_suggest browser_use
  computer_use multi_agent multi_agent_v2 goals memories skill_mcp_dependency_install daemon_auto_start`.split(
    /\s+/,
  );

const SETTINGS = {
  ...Object.fromEntries(FEATURES_OFF.map((feature) => [`features.${feature}`, false])),
  "agents.enabled": false,
  web_search: "disabled",
  tool_output_token_limit: OUTPUT_TOKENS,
  sandbox_mode: "read-only",
  // A question of the server's is for the person, and not for a reviewing model.
  approvals_reviewer: "user",
  // These describe this machine.
  include_environment_context: false,
  include_permissions_instructions: false,
  "skills.include_instructions": false,
  // No folder above is taken for the project, and a resumed session does not go back to its own.
  project_root_markers: [],
  "tui.resume_cwd": "current",
  project_doc_max_bytes: 1024 * 1024,
};

/** Some tools come with the model, and only its entry in the catalog takes them away. */
const MODEL_WITHOUT_TOOLS = {
  apply_patch_tool_type: null,
  shell_type: "disabled",
  multi_agent_version: null,
  node_repl_disabled: true,
  experimental_supported_tools: [],
  // A tool that must be searched for would be hidden from the trial.
  supports_search_tool: false,
  // Codex notes in config.toml that it has shown these.
  availability_nux: null,
  upgrade: null,
};

const SKIP_GIT_CHECK = "--skip-git-repo-check";

const CATALOG_FILE = `${OWN_FOLDER}/models.json`;

/** The keys that `-c` may set: the model, its provider, and what Codex sends home. */
const ALLOWED_KEY =
  /^(model(?!_catalog)\w*|openai_base_url|service_tier|personality|approval_policy|developer_instructions|\w+_agent_reasoning|analytics|feedback|otel|history|check_for_update_on_startup)\s*[.=]/;

const catalogReport = z.looseObject({ models: z.array(z.looseObject({})) });
const serversReport = z.array(z.object({ name: z.string() }));

const offeredTool = z.object({
  type: z.string(),
  name: z.string().optional(),
  tools: z.array(z.object({ name: z.string() })).optional(),
});
const modelRequest = z.object({
  tools: z.array(offeredTool).default([]),
  input: z.array(
    z.object({
      tools: z.array(offeredTool).default([]),
      output: z.union([z.string(), z.array(z.object({ text: z.string() }))]).optional(),
    }),
  ),
});

/** Most models get one tool, `exec`: JavaScript with no files and no network, which calls the others. So it is asked for them. */
function readRequest(body: unknown): Reading {
  const { tools, input } = modelRequest.parse(body);
  const direct = [...tools, ...input.flatMap((item) => item.tools)].flatMap(
    ({ type, name = type, tools: members }) =>
      members?.map((member) => (name === "functions" ? member.name : `${name}__${member.name}`)) ?? name,
  );
  if (!direct.includes("exec")) return { tools: direct };
  const output = input.at(-1)?.output;
  if (output !== undefined) {
    const listed = /<names>(.*)<\/names>/.exec(JSON.stringify(output))?.[1];
    return { tools: [...direct, ...(listed?.split(" ") ?? [])] };
  }
  const script = 'text(`<names>${ALL_TOOLS.map(({ name }) => name).join(" ")}</names>`)';
  const item = { type: "custom_tool_call", call_id: "trial", name: "exec", input: script };
  const events = [
    { type: "response.output_item.done", item },
    { type: "response.completed", response: { id: "trial" } },
  ];
  return { events };
}

export const launcher: Launcher = {
  title: "Codex",
  program: "codex",
  npmPackage: "@openai/codex",
  testedVersion: "0.177.4",
  resume: "resume --last",
  allowed: {
    commands: "exec e resume fork",
    switches: "--json --ephemeral --skip-git-repo-check --last --oss --no-alt-screen -h --help -V --version",
    values: "--color --local-provider -a --ask-for-approval",
    paths: "-i --image -o --output-last-message --output-schema",
    settings: "-c --config -m --model -p --profile",
    takesWord: (word, earlier) =>
      word !== "review" &&
      (!looksLikeCommand(word) || earlier.some((each) => /^(exec|e|resume|fork)$/.test(each))),
  },
  // The session's folder is no repository, whatever the remote one is.
  complete(rest) {
    const after = rest.findIndex((word) => word === "exec" || word === "e") + 1;
    return after === 0 || rest.includes(SKIP_GIT_CHECK) ? rest : rest.toSpliced(after, 0, SKIP_GIT_CHECK);
  },
  writes: ["AGENTS.md"],
  async prepare(run, settings) {
    const refused = settings.find(
      ([flag, value]) => /^(-c|--config)$/.test(flag) && !ALLOWED_KEY.test(value),
    );
    if (refused)
      throw new ToolHostError(
        "InvalidInput",
        `The setting ${refused[1].replace(/=.*/s, "")} could bring Codex's local tools back, so launch does not pass it on. Leave it out: -c may choose the model and its provider.`,
      );
    const base = [...settings.flat(), ...overrides(SETTINGS)];
    // `debug models` refuses a profile.
    const unprofiled = [
      ...settings.filter(([flag]) => !/^(-p|--profile)$/.test(flag)).flat(),
      ...overrides(SETTINGS),
    ];
    const [catalog, servers] = await Promise.all([
      run([...unprofiled, "debug", "models"]).then((printed) => catalogReport.parse(JSON.parse(printed))),
      run([...base, "mcp", "list", "--json"]).then((printed) => serversReport.parse(JSON.parse(printed))),
    ]);
    const models = catalog.models.map((model) => ({ ...model, ...MODEL_WITHOUT_TOOLS }));
    const env_vars = Object.keys(process.env).filter((name) => SERVER_VARIABLES.test(name));
    return ({ folder, server, briefing }) => ({
      args: [
        ...base,
        ...overrides({
          model_catalog_json: join(folder, CATALOG_FILE),
          // Otherwise Codex asks, and writes the answer to config.toml.
          projects: { [folder]: { trust_level: "trusted" } },
          mcp_servers: {
            ...Object.fromEntries(servers.map(({ name }) => [name, { enabled: false }])),
            [SERVER_NAME]: { ...server, env_vars, ...SERVER_SETTINGS, enabled: true },
          },
        }),
        // A daemon that is already running has settings of its own, and would keep the lease.
        "--no-daemon",
      ],
      env: { CODEX_EXEC_SERVER_URL: undefined },
      files: { [CATALOG_FILE]: JSON.stringify({ ...catalog, models }), "AGENTS.md": briefing },
    });
  },
  offeredTools: ({ setup, run }) =>
    toolsSentToModel((base_url, signal) => {
      const standIn = overrides({
        model_provider: "tool-host-trial",
        "model_providers.tool-host-trial": { name: "trial", base_url, wire_api: "responses" },
        "features.hooks": false,
        notify: [],
      });
      return run([...setup.args, ...standIn, "exec", SKIP_GIT_CHECK, "--ephemeral", "Hello."], {
        env: NO_PROXY,
        signal,
      });
    }, readRequest),
  toolPrefix: `mcp__${SERVER_NAME.replace("-", "_")}__`,
  harmlessTools:
    `exec wait update_plan request_user_input message_user__request_user_input clock__sleep clock__curr_time
    list_mcp_resources list_mcp_resource_templates read_mcp_resource`.split(/\s+/),
};
