import { basename } from "node:path";
import { capabilities } from "@tool-host/capabilities";
import { addWorkspace } from "@tool-host/host";
import { Config } from "@tool-host/platform";
import { afterAll, describe, vi } from "vitest";
import { createAgent } from "../../dist/index.js";
import { pair, sharedByFile } from "./pair.ts";
import { afterTest, scratch } from "./scratch.ts";

export interface TargetOptions {
  files?: Record<string, string | Buffer>;
  /** The environment of the process that runs the tools. */
  env?: Record<string, string>;
  /** As typed to `tool-host config set`. */
  config?: Record<string, string>;
  /** Calls are made as the MCP server and the chat make them. */
  forModel?: boolean;
}

const handleOf = (dir: string, agent, talk) => ({
  dir,
  call: (tool: string, input: object, options?: object) => talk.call(tool, input, options),
  endLease: () => agent.close(),
});

async function openLocal({ files, env = {}, config = {}, forModel }: TargetOptions = {}) {
  const [dir, home] = [scratch(files), scratch()];
  // As on the remote target, the login shell is that of a user with an empty home folder.
  for (const [name, value] of Object.entries({ HOME: userHome(), SHELL: "/bin/bash", ...env }))
    vi.stubEnv(name, value);
  afterTest(() => vi.unstubAllEnvs());
  for (const [key, value] of Object.entries(config)) await new Config(home, capabilities).set(key, value);
  const agent = await createAgent({ home, workspace: dir, onApproval: () => true });
  afterTest(() => agent.close());
  return handleOf(dir, agent, agent.conversation({ forModel }));
}

const { defer, cleanUp } = sharedByFile();
let [usualPair, usualHome] = [];
const userHome = () => (usualHome ??= scratch({}, defer));

async function openRemote({ files, env, config, forModel }: TargetOptions = {}) {
  const paired = await (env || config
    ? pair({ mode: "full", env, config })
    : (usualPair ??= pair({ mode: "full", defer })));
  const dir = scratch(files);
  await addWorkspace(paired.state, undefined, dir);
  const agent = await createAgent({ home: paired.agent.home, workspace: scratch() });
  afterTest(() => agent.close());
  return handleOf(dir, agent, agent.conversation({ route: `box/${basename(dir)}`, forModel }));
}

/**
 * Runs one table of tests through the built library on each target: this process, and a host process behind a hub.
 * `open` gives a new workspace where nothing is refused for want of an approval.
 */
export function onBothTargets(tests: (open: typeof openLocal, target: "local" | "remote") => void) {
  afterAll(async () => {
    await cleanUp();
    usualPair = usualHome = undefined;
  });
  describe("local", () => tests(openLocal, "local"));
  describe("remote", () => tests(openRemote, "remote"));
}
