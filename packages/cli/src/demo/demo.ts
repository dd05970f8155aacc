import { join, resolve } from "node:path";
import { AgentProcess } from "@tool-host/agent";
import { realPath } from "@tool-host/core";
import { HostState, hostStatus, readAudit, toWorkspace } from "@tool-host/host";
import { expandHome, findRunningHub } from "@tool-host/platform";
import { ToolHostError } from "@tool-host/protocol";
import { DemoMachines, type DemoProcess } from "./machines.ts";
import { check, heading, Script } from "./script.ts";
import { fixTheSample, lookAround, writeSample } from "./tours.ts";

const MACHINE = "workstation";
const SAMPLE = "shop";

/** Pairs the two machines as two people would, connects the agent, and gives the host's process. */
async function pair(script: Script, owner: HostState, folder: string, mode: string): Promise<DemoProcess> {
  await script.step(
    "Invite",
    "The agent's machine runs a hub, which only relays ciphertext, and makes a one-time link.",
  );
  await script.launch("agent", ["hub", "--listen", "127.0.0.1", "--port", "0"], () =>
    findRunningHub(script.machines.homeOf("agent")),
  );
  const linkIn = (text: string) => /http:\S+/.exec(text)?.[0] ?? "";
  const invite = await script.type("agent", ["invite", "--name", MACHINE], {
    shown: (text) => linkIn(text).replace(/#.*/, "#(secret)"),
  });

  await script.step(
    "Join",
    "The owner pastes the link and shares one folder. The host dials out, and opens no port.",
  );
  const joined = await script.type("owner", ["join", "-", "--workspace", folder, "--mode", mode], {
    input: linkIn(invite),
  });
  const pairing = async () => (await hostStatus(owner)).pairings[0];
  const host = await script.launch("owner", ["serve"], async () => (await pairing())?.online);
  const listed = await script.type("agent", ["list"]);
  const code = (await pairing())?.code;
  check(
    code !== undefined && joined.includes(code) && listed.includes(code),
    "both machines to show the same code",
  );

  await script.step(
    "Connect",
    "From here on the agent's tools run on the other machine, encrypted end to end.",
  );
  const connected = await script.call("RemoteToolHost.Connect", { hostId: MACHINE });
  check(connected.mode === mode, `${mode} mode`);
  return host;
}

async function part(script: Script, owner: HostState, host: DemoProcess): Promise<void> {
  await script.step(
    "Look back, and revoke",
    "The owner has a record of every call. Either side can end the pairing.",
  );
  const callsIn = (text: string) => text.match(/(?<=: ).*\]$/gm)?.join("\n") ?? "";
  await script.type("owner", ["audit"], { shown: callsIn });
  const recorded = (await readAudit(owner.audit)).filter(({ event }) => event === "call");
  check(recorded.length === script.calls, `${script.calls} calls on record`);
  await script.type("owner", ["audit", "verify"]);
  await script.type("agent", ["revoke", MACHINE]);
  check((await script.wait(host.ended)) === 0, "the host to stop once it was revoked");
}

async function perform(machines: DemoMachines, dir: string | undefined, signal: AbortSignal): Promise<void> {
  const owner = new HostState(machines.homeOf("owner"));
  const sample = join(machines.root, SAMPLE);
  const folder = dir === undefined ? SAMPLE : toWorkspace(owner, dir).path;
  if (dir === undefined) writeSample(sample);

  heading(
    "tool-host demo",
    "An agent on one machine works in a folder of another, whose owner stays in charge. Here both are this " +
      "machine: a real hub and a real host run as separate processes on loopback, with throwaway state. Every call " +
      "is real, but there is no model: a script plays both the agent and the owner. " +
      (dir === undefined
        ? "The folder is a small project with a failing test."
        : `${folder} is shared read-only.`),
  );
  const agent = new AgentProcess({ home: machines.homeOf("agent"), workspace: machines.root });
  try {
    const script = new Script(machines, agent.conversation(), signal);
    const host = await pair(script, owner, folder, dir === undefined ? "workspace" : "read-only");
    await (dir === undefined ? fixTheSample(script, sample) : lookAround(script));
    await part(script, owner, host);
  } finally {
    await agent.close();
  }
}

/** Runs the demo on the sample project, or read-only on `dir`. However it ends, it leaves nothing behind. */
export async function runDemo(dir: string | undefined, signal: AbortSignal): Promise<void> {
  process.env.TOOL_HOST_CREDENTIALS = "file"; // The agent runs in this process.
  const machines = new DemoMachines(dir ? realPath(resolve(expandHome(dir))) : undefined);
  try {
    await perform(machines, dir, signal);
  } catch (error) {
    throw signal.aborted
      ? new ToolHostError("Cancelled", "The demo was stopped, and has cleaned up.")
      : error;
  } finally {
    await machines.close();
  }
  heading(
    "Done",
    "The hub and the host have stopped, and their state is deleted. To pair two real machines, start with: tool-host invite",
  );
}
