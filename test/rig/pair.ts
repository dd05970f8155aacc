import { AgentProcess } from "@tool-host/agent";
import { Plugins } from "@tool-host/capabilities/plugins";
import { answerApproval, watchApprovals } from "@tool-host/core";
import { acceptInvite, examineInvite, HostState, toWorkspace } from "@tool-host/host";
import { createAgent } from "../../dist/index.js";
import { Machine } from "./machine.ts";
import { afterTest, type Defer, scratch } from "./scratch.ts";

// What this process stores for a throwaway machine must not reach the developer's credential store.
process.env.TOOL_HOST_CREDENTIALS = "file";

export interface PairOptions {
  files?: Record<string, string | Buffer>;
  mode?: "read-only" | "workspace" | "sandbox" | "full";
  approver?: "owner" | "agent";
  /** As typed to `tool-host config set`, on both machines. */
  config?: Record<string, string>;
  /** The host process's environment. */
  env?: Record<string, string | undefined>;
  /** Gives the address that the host dials in place of the hub's, such as a proxy's. */
  via?: (hubPort: number) => Promise<string> | string;
  /** Has the hub serve its metrics. */
  metrics?: boolean;
  /** Shares this folder of an existing host with one more agent. The caller starts that host. */
  host?: Machine;
  dir?: string;
  defer?: Defer;
}

/**
 * A hub process, and a host process that is paired as `box` and shares `dir` as `app`.
 * To save time the pairing is made in this process, by the code that `invite` and `join` run.
 */
export async function pair({ defer = afterTest, ...options }: PairOptions = {}) {
  const dir = options.dir ?? scratch(options.files, defer);
  const [agent, host] = [new Machine(defer), options.host ?? new Machine(defer, options.env)];
  const hub = await agent.startHub(
    options.metrics ? ["--listen", "127.0.0.1", "--port", "0", "--metrics", "0"] : undefined,
  );
  const [inviter, state] = [
    new AgentProcess({ home: agent.home, workspace: agent.root }),
    new HostState(host.home),
  ];
  defer(() => inviter.close());
  for (const [key, value] of Object.entries(options.config ?? {})) {
    for (const { config } of [inviter.state, state]) await config.set(key, value);
  }
  const { url } = await inviter.directory.invite({
    name: "box",
    hours: 1,
    host: await options.via?.(hub.port),
  });
  const terms = {
    workspace: toWorkspace(state, dir, "app"),
    mode: options.mode ?? "workspace",
    approver: options.approver ?? "owner",
  };
  const { machineId } = await acceptInvite(state, await examineInvite(url), terms);
  const serving = options.host ? undefined : await host.serve();

  /** The built library, in this process, with a local workspace of its own. */
  async function library(agentOptions = {}) {
    const local = scratch({}, defer);
    const made = await createAgent({
      home: agent.home,
      workspace: local,
      onNotice: () => {},
      ...agentOptions,
    });
    defer(() => made.close());
    return Object.assign(made, { localDir: local });
  }

  /** A conversation of a new library agent, connected to the host. */
  async function connect(agentOptions = {}, conversationOptions = {}) {
    const made = await library(agentOptions);
    const talk = made.conversation(conversationOptions);
    const connected = await talk.call("RemoteToolHost.Connect", { hostId: "box", workspaceId: "app" });
    if (!connected.ok) throw new Error(connected.error.message);
    return Object.assign(talk, { agent: made, localDir: made.localDir });
  }

  /** Waits until that many approvals wait on the host, and gives them. */
  function waiting(count = 1, options?) {
    const done = new AbortController();
    return new Promise((resolve) => {
      void watchApprovals(
        state.controlPath,
        (list) => list.length === count && (resolve(list), done.abort()),
        done.signal,
        options,
      );
    });
  }

  /** Answers the next approval as the owner, and gives what was asked. */
  async function answer(approved: boolean, more = {}) {
    const [asked] = await waiting();
    await answerApproval(state.controlPath, asked.id, { approved, ...more });
    return asked;
  }

  return {
    agent,
    host,
    hub,
    serving,
    dir,
    machineId,
    target: `${machineId}/app`,
    state,
    inviter: Object.assign(inviter, { plugins: inviter.use(Plugins) }),
    library,
    connect,
    waiting,
    answer,
    /** Reads the next question's card in English, and allows it. */
    async readAndAllow() {
      const [{ text }] = await waiting(1, { language: "en" });
      await answer(true);
      return JSON.stringify(text);
    },
  };
}

/** A `Defer` for things that a whole test file shares. Pass `cleanUp` to `afterAll`. */
export function sharedByFile() {
  const steps = [];
  const defer: Defer = (step) => void steps.push(step);
  const cleanUp = async () => {
    for (const step of steps.splice(0).reverse()) await step();
  };
  return { defer, cleanUp };
}

/** `ok`, or the code of a failed result. */
export const codeOf = (result) => (result.ok ? "ok" : result.error.code);
