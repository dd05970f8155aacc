import { FORWARD_TOOL } from "@tool-host/capabilities/ports";
import { ToolHostError, unlessAborted } from "@tool-host/protocol";
import { type Command, InvalidArgumentError } from "commander";
import { dataCommand } from "../declare.ts";
import { withAgent } from "../roles.ts";
import { askAtTerminal, reportResult, showWaiting } from "../terminal/calls.ts";
import { interruption } from "../terminal/input.ts";
import { type JsonFlag, notice } from "../terminal/output.ts";

interface Ports {
  localPort?: number;
  remotePort: number;
}

function parsePorts(text: string): Ports {
  const [, local, remote] = /^(?:(\d+):)?(\d+)$/.exec(text.trim()) ?? [];
  const [localPort, remotePort] = [local === undefined ? undefined : Number(local), Number(remote)];
  if (remotePort >= 1 && Math.max(remotePort, localPort ?? 0) <= 65535) return { localPort, remotePort };
  throw new InvalidArgumentError(
    "Give ports up to 65535, as in 5173 or 8080:5173, and no address: both ends are on loopback.",
  );
}

function forward(target: string, ports: Ports, flags: JsonFlag): Promise<void> {
  const signal = interruption();
  return withAgent(async (agent) => {
    const options = { signal, onProgress: showWaiting, onApproval: askAtTerminal };
    const result = await agent.conversation().call(FORWARD_TOOL, { ...ports, target }, options);
    reportResult(result, flags);
    if (!result.ok) return;
    const [open] = agent.forwards;
    if (!open) throw new ToolHostError("LeaseLost", "The forward ended as soon as it began. Try again.");
    notice("Press Ctrl-C to stop.");
    open.onProgress = ({ kind, message }) => kind === "approved" || notice(`${open.place.label}: ${message}`);
    const failure = await unlessAborted(open.ended, signal).catch(() => undefined);
    open.onProgress = undefined;
    // As text even with --json, whose one document has been printed.
    if (failure) reportResult({ ok: false, target: result.target, error: failure }, {});
  });
}

export function declareForward(program: Command): void {
  dataCommand(
    program,
    "forward",
    "Reach a port of a machine's loopback from here",
    "forward workstation 5173",
  )
    .argument("<place>", "MACHINE or MACHINE/WORKSPACE")
    .argument("<ports>", "REMOTE or LOCAL:REMOTE; a LOCAL of 0 is any free port", parsePorts)
    .action(forward);
}
