import { cpSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import {
  findRunningHub,
  handoverPath,
  hubControlPath,
  hubFolder,
  makePrivateFolder,
  serveLocal,
  socketAddress,
} from "@tool-host/platform";
import { expect } from "vitest";
import { FaultyProxy } from "./faulty-proxy.ts";
import { pair, type PairOptions } from "./pair.ts";
import { afterTest, scratch } from "./scratch.ts";

/**
 * As `pair`, with a faulty proxy on each leg. An agent finds its hub through its state folder, so `connect` uses a copy
 * of the agent's, whose control socket names the proxy. That agent never starts a hub of its own.
 */
export async function faultyPair({ defer = afterTest, ...options }: PairOptions = {}) {
  const legs = { agent: new FaultyProxy(), host: new FaultyProxy() };
  const paired = await pair({ ...options, defer, via: (port) => legs.host.open(port, defer) });
  await paired.inviter.directory.find("box");

  const home = scratch({}, defer);
  cpSync(paired.inviter.state.folder, makePrivateFolder(join(home, "agent")), { recursive: true });
  if (options.config) cpSync(join(paired.agent.home, "config.json"), join(home, "config.json"));
  const url = `http://${await legs.agent.open(paired.hub.port, defer)}`;
  const about = { ...(await findRunningHub(paired.agent.home)), url };
  makePrivateFolder(hubFolder(home));
  const control = await serveLocal(hubControlPath(home), (_request, reply) => reply(about));
  defer(() => control.close());

  let { hub } = paired;
  return {
    ...paired,
    legs,
    /** How new links go. For `handedOver` the agent reaches the hub as on one machine, so only the host's leg can fail. */
    route(route: "framed" | "bare" | "handedOver") {
      legs.agent.isHidden = legs.host.isHidden = route !== "framed";
      about.url = route === "handedOver" ? paired.hub.url : url;
      rmSync(socketAddress(handoverPath(home)), { force: true });
      if (route === "handedOver")
        symlinkSync(socketAddress(handoverPath(paired.agent.home)), socketAddress(handoverPath(home)));
    },
    /** The state folder of an agent whose links take that route. */
    routedHome: home,
    /** With short heartbeats, a busy machine may lose the first link too. */
    async connect(agentOptions = {}) {
      const made = await paired.library({ home, ...agentOptions });
      const talk = made.conversation();
      await expect
        .poll(() => talk.call("RemoteToolHost.Connect", { hostId: "box" }))
        .toMatchObject({ ok: true });
      return Object.assign(talk, { localDir: made.localDir });
    },
    killHub: () => hub.stop("SIGKILL"),
    startHub: async () => void (hub = await paired.agent.startHub([])),
    runningHub: () => hub,
  };
}

/** Makes a call, and notes the kinds of its progress. `hears` waits for one. */
export function watchedCall(talk, tool: string, input: object, options = {}) {
  const kinds: string[] = [];
  const result = talk.call(tool, input, { ...options, onProgress: ({ kind }) => kinds.push(kind) });
  return { result, kinds, hears: (kind: string) => expect.poll(() => kinds).toContain(kind) };
}

/** A command that notes its start in `NAME.ran`, says nothing until the file `go` exists, and then says "done". */
export const silentCommand = (name: string) => ({
  command: `echo x >> ${name}.ran; until [ -e go ]; do sleep 0.1; done; echo done`,
  yieldTimeMs: 300_000,
});
