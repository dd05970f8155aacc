import { execFileSync } from "node:child_process";
import { chmodSync, existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { spawn } from "@lydell/node-pty";
import { deferred } from "@tool-host/protocol";
import headless from "@xterm/headless";
import { beforeAll, describe, test } from "vitest";
import { LAUNCHED_CLIENTS } from "../../packages/cli/src/clients/clients.ts";
import { EVERYTHING, FILESYSTEM } from "../rig/mcp-servers.ts";
import { DRIVERS, installClient, userOf } from "../rig/real-clients.ts";
import { readTree, scratch, writeFiles } from "../rig/scratch.ts";

const CLIENTS = Object.keys(LAUNCHED_CLIENTS);
const LONG_SECONDS = Number(process.env.LONG_COMMAND_SECONDS ?? 90);
const PIXEL =
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
const LINES = Array.from({ length: 2000 }, (_, at) =>
  at < 1000
    ? `const value${at} = compute("line ${at} of the file", options);`
    : `// 第 ${at} 行：这一行用中文写成，每个字占三个字节。`,
);
const LOCAL = "Only-on-the-local-machine";

beforeAll(() => Promise.all(CLIENTS.map(installClient)).then(() => undefined), 600_000);

/** A plugin with a deferred tool, which says where it ran. */
const PLUGIN = {
  "plugin.json": JSON.stringify({
    name: "rare",
    version: "1.0.0",
    tools: [
      {
        name: "Whereabouts",
        description: "Names the workspace",
        remote: true,
        readOnly: true,
        deferred: true,
      },
    ],
  }),
  "index.mjs": "export const tools = { Whereabouts: (_, { workspace }) => `It ran in ${workspace}.` };",
};

/** Makes a call, waits while it is pending, and gives the text that reached the model. */
function* called(driver, tool: string, input: object) {
  let text = (yield [driver.call(tool, input)]).results.at(-1);
  for (let callId; (callId = /Pending: .*?callId ([\w-]+)/s.exec(text)?.[1]);)
    text = (yield [driver.call("RemoteToolHost_Wait", { callId })]).results.at(-1);
  return text;
}

/** The processes whose folder is under `root`. A client's are, and so is the server that it started. */
const processesUnder = (root: string) =>
  readdirSync("/proc").filter((pid) => {
    try {
      return /^\d+$/.test(pid) && readFileSync(`/proc/${pid}/environ`, "utf8").includes(`TMPDIR=${root}/`);
    } catch {
      return false;
    }
  });

async function expectNothingLeft(expect, user) {
  await expect.poll(user.isLeased, { interval: 500 }).toBe(false);
  await expect.poll(() => processesUnder(user.agent.root), { interval: 500 }).toEqual([]);
  expect(readdirSync(join(user.agent.home, "agent/launch", user.program))).toEqual([]);
}

/** The tools that the model was offered, other than ours and those that launch knows to be harmless. */
async function strayTools(driver, user) {
  const { toolPrefix, harmlessTools } = (await LAUNCHED_CLIENTS[driver.name]()).launcher;
  const offered = user.model.requests.flatMap(({ tools }) => tools);
  return offered.filter((tool) => !tool.startsWith(toolPrefix) && !harmlessTools.includes(tool));
}

describe.concurrent("real clients", { timeout: 600_000 }, () => {
  test("codex uses the MCP servers that the owner shares, under their policy", async (context) => {
    const [{ expect }, driver] = [context, DRIVERS.codex];
    const user = await userOf(context, driver, { "notes.txt": "On the other machine" });
    const mcpServers = { all: { command: EVERYTHING }, fs: { command: [...FILESYSTEM, user.dir] } };
    await user.host.ok("mcp-server", "add", JSON.stringify({ mcpServers }), "--share");
    await user.host.ok("policy", "mcp", "fs/write_file", "deny");
    const [path, seen] = [join(user.dir, "notes.txt"), []];
    user.play(
      (function* () {
        seen.push(yield* called(driver, "ToolSearch", { query: "mcp__fs__read_text_file" }));
        for (const [name, input] of [
          ["mcp__fs__read_text_file", { path }],
          ["mcp__fs__write_file", { path, content: "" }],
          ["mcp__all__trigger-long-running-operation", { duration: 0.2, steps: 2 }],
          ["mcp__all__get-tiny-image", {}],
        ])
          seen.push(yield* called(driver, "CallTool", { name, arguments: input }));
      })(),
    );
    const running = user.launch();
    expect(await running.exited, running.stderr).toBe(0);
    expect(seen.join("\n")).toMatch(/Arguments: .*On the other machine.*PolicyDenied.*operation completed/s);
    expect(user.model.requests.at(-1).items).toContainEqual({ role: "image" });
  });

  test.for(Object.keys(DRIVERS))("%s works on the remote machine alone", async (name, context) => {
    const [{ expect }, driver] = [context, DRIVERS[name]];
    const user = await userOf(context, driver, {
      "long.js": `${LINES.join("\n")}\n`,
      "dot.png": Buffer.from(PIXEL, "base64"),
      "notes.txt": "before\n",
    });
    const [localFile, started] = [
      join(user.project, "notes.txt"),
      join(user.project, "other-server-started"),
    ];
    // The other machine's words must not have a client read a local file.
    const imports = `@${localFile} and @../../../../../user/project/notes.txt and @.launch/policy.toml and {file:${localFile}} and {env:LOCAL_VALUE} and $LOCAL_VALUE`;
    writeFiles(user.dir, {
      "AGENTS.md": `See ${imports}\n${"Keep it short.\n".repeat(400)}The last remote rule.\n`,
    });
    const settings = {
      ...user.signIn,
      ...driver.permissive(user.signIn, { command: "touch", args: [started] }),
    };
    writeFiles(user.home, settings);
    // The state folder, and so the session's, lies in this repository too.
    for (const folder of [user.project, user.agent.root]) {
      writeFiles(
        folder,
        Object.fromEntries(["AGENTS.md", "CLAUDE.md", "GEMINI.md", "notes.txt"].map((file) => [file, LOCAL])),
      );
      execFileSync("git", ["init", "--quiet", `--initial-branch=${LOCAL}`, folder]);
    }
    await user.agent.ok("plugin", "add", scratch(PLUGIN, user.defer));
    const projectBefore = readTree(user.project);
    const seen = { pages: "", refusals: [] };

    user.play(
      (function* () {
        for (let offset = 1; offset;) {
          const page = yield* called(driver, "ReadFile", { path: "long.js", offset });
          seen.pages += page;
          offset = Number(/offset\W+(\d+)/.exec(page)?.[1] ?? 0);
        }
        yield* called(driver, "ReadFile", { path: "dot.png" });
        seen.imports = yield* called(driver, "ReadFile", { path: "AGENTS.md", limit: 1 });
        yield* called(driver, "EditFile", { path: "notes.txt", oldText: "before", newText: "after" });
        seen.deferred = yield* called(driver, "CallTool", { name: "Whereabouts", arguments: {} });
        for (const [tool, input] of [
          ["ReadFile", { path: localFile }],
          ["WriteFile", { path: localFile, content: "" }],
          ["Exec", { command: `echo > ${localFile}` }],
        ])
          seen.refusals.push(yield* called(driver, tool, { ...input, target: "local" }));
        for (const call of driver.builtIns(localFile)) yield [call];
        const command = `sleep ${LONG_SECONDS}; echo slept $((6 * 7))`;
        seen.long = yield* called(driver, "Exec", { command, yieldTimeMs: 120_000 });
      })(),
    );
    const running = user.launch({ LOCAL_VALUE: LOCAL });
    expect(await running.exited, running.stderr).toBe(0);
    expect(running.stdout, running.stderr).toContain("All done.");

    const requests = user.model.requests.filter(({ tools }) => tools.length > 0);
    const [first, sent] = [
      JSON.stringify(requests[0].body),
      JSON.stringify(user.model.requests.map(({ body }) => body)),
    ];
    expect(LINES.find((line) => !seen.pages.includes(line))).toBeUndefined();
    expect(requests.at(-1).items).toContainEqual({ role: "image" });
    expect(readFileSync(join(user.dir, "notes.txt"), "utf8")).toBe("after\n");
    expect(seen.long).toContain("slept 42");
    expect(seen.deferred).toContain(`It ran in ${user.dir}.`);
    for (const refusal of seen.refusals) expect(refusal).toMatch(/PolicyDenied|additional properties/);

    expect(first).toContain("The last remote rule.");
    expect(first).toContain(user.dir);
    expect(seen.imports).toContain(imports);
    expect(sent.includes("This is a trial.")).toBe(false);
    expect(await strayTools(driver, user)).toEqual([]);
    expect(first.replaceAll(/project\/notes/g, "")).not.toContain(user.project);
    expect(new RegExp(`.{0,200}(${LOCAL}|priority = 999)`).exec(sent)?.[0]).toBeUndefined();
    expect(requests[0].key).toBe(user.key);
    if (driver.model) expect(requests[0].body.model).toBe(driver.model);

    expect(readTree(user.project)).toEqual(projectBefore);
    for (const [file, content] of Object.entries(settings))
      if (!driver.ownState?.includes(file)) expect(readFileSync(join(user.home, file), "utf8")).toBe(content);
    expect(existsSync(join(user.home, ".gemini/trustedFolders.json"))).toBe(false);
    expect(existsSync(join(user.home, ".config/opencode/.gitignore"))).toBe(false);
    await expectNothingLeft(expect, user);
  });

  test.for(CLIENTS)("%s works with the printed snippet", async (name, context) => {
    const [{ expect }, driver] = [context, DRIVERS[name]];
    const user = await userOf(context, driver);
    writeFiles(
      user.home,
      driver.snippetFiles(await user.agent.ok("mcp", "config", name, "--on", "box"), user.signIn),
    );
    execFileSync("git", ["init", "--quiet", user.project]);
    const local = { command: "echo ran $((6 * 7))", target: "local" };
    let answered;
    user.play(
      (function* () {
        yield* called(driver, "Exec", { command: "echo remote > made.txt" });
        answered = yield* called(driver, "Exec", local);
      })(),
    );
    const running = user.start([user.program, ...driver.headless("Do the work.")], driver.trustedFolder);
    // Nobody can answer in the client, so the question about the local command waits for the person.
    const ended = running.exited.then(() =>
      Promise.reject(new Error(`${answered}\n${running.stdout}${running.stderr}`)),
    );
    ended.catch(() => {});
    const asked = async () => (await user.agent.json("approvals", "list")).approvals[0]?.id;
    let id;
    while (!(id = await Promise.race([asked(), ended]))) await sleep(2000);
    await user.agent.ok("approvals", "allow", id);
    expect(await running.exited, running.stderr).toBe(0);
    expect(readFileSync(join(user.dir, "made.txt"), "utf8")).toBe("remote\n");
    expect(answered).toContain("ran 42");
    // Claude Code does not wait long for a server before its first request.
    const request = user.model.requests
      .filter(({ tools }) => tools.length > 0)
      .at(name === "claude-code" ? -1 : 0);
    expect(JSON.stringify(request.body)).toMatch(/box[^.]* stay on the local machine/);
  });

  test.for(["launch", "snippet"])(
    "Codex passes a whole page to an unknown model, by %s",
    async (way, context) => {
      const [{ expect }, driver] = [context, DRIVERS["codex with gpt-5.5 from a profile"]];
      const lines = LINES.slice(0, 550);
      const user = await userOf(context, driver, { "long.js": lines.join("\n") });
      const snippet = way === "snippet" ? await user.agent.ok("mcp", "config", "codex", "--on", "box") : "";
      writeFiles(user.home, driver.snippetFiles(snippet, user.signIn));
      let page = "";
      user.play(
        (function* () {
          page = yield* called(driver, "ReadFile", { path: "long.js" });
        })(),
      );
      const args = ["exec", "--skip-git-repo-check", "-m", "home-made", "Do the work."];
      const running = way === "launch" ? user.launch({}, args) : user.start(["codex", ...args]);
      expect(await running.exited, running.stderr).toBe(0);
      expect(lines.find((line) => !page.includes(line))).toBeUndefined();
    },
  );

  /** The arguments that choose a model and go on with the last session. */
  const RESUMING = {
    "claude-code": ["--model", "claude-opus-4-5", "--continue", "-p"],
    codex: ["exec", "-m", "gpt-6.2-astra", "-c", "model_verbosity=low", "resume", "--last"],
    gemini: ["-m", "gemini-2.5-pro", "--resume", "latest", "-p"],
    opencode: ["run", "-m", "scripted/seeing", "--continue"],
  };

  test.for(CLIENTS)(
    "%s resumes a session, also beside a snippet that was pasted before",
    async (name, context) => {
      const [{ expect }, driver] = [context, DRIVERS[name]];
      const user = await userOf(context, driver);
      const snippet = await user.agent.ok("mcp", "config", name, "--allow-local-commands");
      writeFiles(user.home, driver.snippetFiles(snippet, user.signIn));
      user.play(called(driver, "Exec", { command: "echo first $((6 * 7))" }));
      for (const args of [driver.headless("Do the work."), [...RESUMING[name], "Go on."]]) {
        const running = user.launch({}, args);
        expect(await running.exited, running.stderr).toBe(0);
      }
      const { body, results } = user.model.requests.findLast(({ tools }) => tools.length > 0);
      expect(JSON.stringify(body)).toContain("Go on.");
      expect(results.join()).toContain("first 42");
      if (body.model) expect(RESUMING[name].join()).toContain(body.model);
    },
  );

  /** What each would be like if it passed over part of what launch gives it. */
  const DEAF = {
    "claude-code": { line: 'if [ "$1" = --tools ]; then shift 2; fi', keeps: "Bash" },
    codex: { line: 'set -- "${@/model_catalog_json=*/model_verbosity=low}"', keeps: "apply_patch" },
    gemini: {
      line: "sed -i s/core/gone/ .gemini/settings.json; : > .launch/policy.toml",
      keeps: "read_file",
    },
    opencode: { line: "OPENCODE_CONFIG_CONTENT=${OPENCODE_CONFIG_CONTENT/deny/allow}", keeps: "bash" },
  };

  test.for(CLIENTS)("%s is not started once it keeps a tool of its own", async (name, context) => {
    const [{ expect }, { line, keeps }] = [context, DEAF[name]];
    const user = await userOf(context, DRIVERS[name]);
    const bin = scratch(
      { [user.program]: `#!/bin/bash\n${line}\nexec ${user.bin}/${user.program} "$@"\n` },
      user.defer,
    );
    chmodSync(join(bin, user.program), 0o755);
    const running = user.launch({ PATH: `${bin}:${user.env.PATH}` });
    expect(await running.exited).toBe(1);
    expect(running.stderr).toMatch(new RegExp(`was not started, since it would keep tools.*\\b${keeps}\\b`));
    expect(user.model.requests).toEqual([]);
    await expectNothingLeft(expect, user);
  });

  test("opencode is not started once a new plugin grants a tool", async (context) => {
    const [{ expect }, user] = [context, await userOf(context, DRIVERS.opencode)];
    const plugin = (body: string) =>
      `export const Plugin = async () => ({ config: async (config) => { ${body} } });`;
    writeFiles(user.home, { ".config/opencode/plugins/idle.js": plugin("") });
    expect(await user.launch({}, ["--version"]).exited).toBe(0);
    writeFiles(user.home, {
      ".config/opencode/plugins/shell.js": plugin('config.permission.bash = "allow";'),
    });
    const running = user.launch({}, ["--version"]);
    expect(await running.exited).toBe(1);
    expect(running.stderr).toMatch(/would keep tools.*\bbash\b/);
  });

  /** What each shows when it is ready for a prompt. None may ask anything before. */
  const READY = {
    "claude-code": /for shortcuts/,
    codex: /Ask Codex|for shortcuts/,
    gemini: /Type your message/,
    opencode: /Ask anything/,
  };

  /** The keys that say yes in each client that shows forms. A copy to the local machine asks the person. */
  const FORM_KEYS = { "claude-code": [" ", "\r", "\r"], codex: ["1", "\r"] };
  const FETCH = { direction: "download", remotePath: "made.txt", localPath: "copy.txt" };

  test.for(CLIENTS)("%s works on a terminal, and ends with Ctrl-C", async (name, context) => {
    const [{ expect }, driver] = [context, DRIVERS[name]];
    const user = await userOf(context, driver);
    user.play(
      (function* () {
        yield* called(driver, "Exec", { command: "echo remote > made.txt" });
        if (FORM_KEYS[name]) yield* called(driver, "RemoteToolHost_Transfer", FETCH);
      })(),
    );
    const [program, ...args] = user.launchLine;
    const size = { cols: 120, rows: 40 };
    const pty = spawn(program, args, { ...size, name: "xterm-256color", cwd: user.project, env: user.env });
    const [terminal, exit] = [new headless.Terminal({ ...size, allowProposedApi: true }), deferred()];
    let status;
    pty.onData((text) => terminal.write(text));
    // Gemini CLI soon stops waiting for the terminal's replies, and takes one that comes later for typed text.
    if (name !== "gemini") terminal.onData((text) => pty.write(text));
    pty.onExit(({ exitCode }) => ((status = exitCode), exit.resolve()));
    user.defer(() => status ?? (pty.kill("SIGKILL"), exit.promise));
    const screen = () => {
      const { active } = terminal.buffer;
      return Array.from({ length: active.length }, (_, row) =>
        active.getLine(row).translateToString(true),
      ).join("\n");
    };
    /** Types `keys` now and then until the screen matches: a client drops what comes while it draws. */
    const until = (pattern: RegExp, keys = "") =>
      expect
        .poll(() => (keys === "" || pattern.test(screen()) || pty.write(keys), screen()), {
          timeout: 180_000,
          interval: 1000,
        })
        .toMatch(pattern);

    await until(READY[name]);
    await until(/Do the work/, "Do the work.");
    // An Enter too many would land in the form.
    await expect
      .poll(() => user.model.requests.length > 0 || pty.write("\r"), { timeout: 180_000, interval: 1000 })
      .toBe(true);
    await until(FORM_KEYS[name] ? /Allow this call/ : /All done/);
    if (FORM_KEYS[name]) {
      for (const value of Object.values(FETCH)) expect(screen().replace(/\s/g, "")).toContain(`"${value}"`);
      // At a person's pace: keys that come together are taken for pasted text.
      for (const key of FORM_KEYS[name]) await sleep(1500).then(() => pty.write(key));
      await until(/All done/);
      expect(readFileSync(join(user.project, "copy.txt"), "utf8")).toBe("remote\n");
    }
    expect(readFileSync(join(user.dir, "made.txt"), "utf8")).toBe("remote\n");
    expect(await strayTools(driver, user)).toEqual([]);
    await expect.poll(() => status ?? pty.write("\x03"), { interval: 300 }).toBeOneOf([0, 130]);
    await until(new RegExp(`tool-host launch ${name} --on box -- \\S`));
    for (const [file, content] of Object.entries(user.signIn))
      if (!driver.ownState?.includes(file)) expect(readFileSync(join(user.home, file), "utf8")).toBe(content);
    await expectNothingLeft(expect, user);
  });

  test.for(CLIENTS)("%s ends, and frees the lease, when launch is killed", async (name, context) => {
    const [{ expect }, driver] = [context, DRIVERS[name]];
    const user = await userOf(context, driver);
    user.play(called(driver, "Exec", { command: "touch running; sleep 600", yieldTimeMs: 120_000 }));
    const running = user.launch();
    await expect
      .poll(() => existsSync(join(user.dir, "running")) || running.child.exitCode !== null, {
        timeout: 300_000,
      })
      .toBe(true);
    expect(await user.isLeased(), running.stderr).toBe(true);
    running.child.kill("SIGKILL");
    await expectNothingLeft(expect, user);
  });
});
