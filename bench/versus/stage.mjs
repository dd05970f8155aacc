// Both sides, set up to reach one folder over the same kind of link.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync } from "node:fs";
import net from "node:net";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { createAgent } from "../../dist/index.js";
import { CLI, outputOf, PLACE, withPair } from "../paired.mjs";
import { startSsh } from "./ssh.mjs";

const SLOW_LINK = fileURLToPath(new URL("slow-link.mjs", import.meta.url));

process.env.TOOL_HOST_CREDENTIALS = "file";

/** The data of a call that must succeed. */
export async function dataOf(talk, tool, input, options) {
  const result = await talk.call(tool, input, options);
  if (!result.ok) throw new Error(`${tool}: ${result.error.message}`);
  return result.data;
}

export const connect = (talk) => dataOf(talk, "RemoteToolHost.Connect", { hostId: PLACE.split("/")[0] });

/** Runs `work(stage)`. With a round trip, the link that the workspace machine dials is that slow for both sides. With `farHub`, the hub is on a third machine. `via` is as for `withPair`. */
export async function withStage({ roundTripMs = 0, mbits = Infinity, farHub = false, via }, work) {
  const children = [];
  const own = (child) => (children.push({ child, ended: once(child, "exit") }), child);
  const slow = async (port) => {
    if (!roundTripMs) return port;
    const link = own(spawn(process.execPath, [SLOW_LINK, port, roundTripMs, mbits]));
    return Number(String(await once(link.stdout, "data")));
  };
  const echo = async () => {
    const server = net.createServer({ noDelay: true }, (socket) => socket.pipe(socket));
    await once(server.listen(0, "127.0.0.1").unref(), "listening");
    return net.connect({ port: await slow(server.address().port), host: "127.0.0.1", noDelay: true });
  };
  const staged = async (pair) => {
    const root = dirname(pair.dir);
    const local = join(root, "local");
    mkdirSync(local);
    const flags = await startSsh(join(root, "ssh"), own, slow);
    const env = { PATH: process.env.PATH };
    const run = (program, args) => outputOf(spawn(program, args, { env, stdio: ["ignore", "pipe", "pipe"] }));
    const newAgent = () => createAgent({ home: join(root, "agent"), workspace: local });
    const agent = await newAgent();
    try {
      const talk = agent.conversation();
      await connect(talk);
      return await work({
        ...pair,
        local,
        isNear: !roundTripMs && !farHub,
        talk,
        newAgent,
        echo,
        run,
        cli: (...args) => outputOf(pair.onAgent([CLI, ...args])),
        ssh: (...args) => run("ssh", [...flags, ...args]),
        scp: (...args) => run("scp", [...flags, ...args]),
        rsync: (...args) => run("rsync", ["-e", ["ssh", ...flags].join(" "), ...args]),
      });
    } finally {
      await agent.close();
    }
  };
  try {
    return await withPair(staged, { farHub, via: via ?? (async (port) => `127.0.0.1:${await slow(port)}`) });
  } finally {
    for (const { child, ended } of children.reverse()) {
      child.kill();
      await ended;
    }
  }
}
