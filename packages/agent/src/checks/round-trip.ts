import { posixLine } from "@tool-host/core";
import { type CheckResult, type DoctorRun, fault, fine, note } from "@tool-host/platform";
import {
  AgentChannel,
  hasCode,
  type Identity,
  messageOf,
  onAbort,
  pairingKey,
  PROTOCOL_VERSION,
  type Revocation,
  revokes,
} from "@tool-host/protocol";
import type { Machine } from "../machines/agent-state.ts";
import type { HubAccess } from "../machines/hub-access.ts";
import { ping } from "../remote/link.ts";

export type Paired = Pick<Machine, "name" | "pairingId" | "keys" | "hub" | "added">;

export const ON_THAT_MACHINE = "Wake that machine, and run tool-host doctor there.";

function revokedResult({ pairingId, keys }: Paired, revocation: Revocation): CheckResult {
  return revocation.by === "host" && revokes(revocation, pairingId, keys)
    ? note("Its owner has revoked the pairing.", "To forget it: tool-host list")
    : fault(
        "The hub reports a revocation that the host did not sign.",
        "Run tool-host doctor on the hub's machine.",
      );
}

async function pingResults(channel: AgentChannel): Promise<CheckResult[]> {
  const { answer, ms } = await ping(channel);
  if (answer.type !== "pong") throw new Error("It did not answer a ping as a host does.");
  const { protocol, paused } = answer;
  const version =
    protocol === PROTOCOL_VERSION
      ? fine(`It speaks protocol ${protocol}.`)
      : fault(
          `It speaks protocol ${protocol}, and this machine ${PROTOCOL_VERSION}.`,
          `Upgrade tool-host on ${protocol < PROTOCOL_VERSION ? "that" : "this"} machine, and restart it.`,
        );
  const answered = `It answered in ${ms.toFixed(1)} ms, end to end.`;
  return [
    paused
      ? note(`${answered} Its owner has paused it.`, "On that machine: tool-host resume")
      : fine(answered),
    { ...version, id: "protocol" },
  ];
}

/** As `tool-host test`, but it neither waits for a host to come back nor stores what it learns. */
export async function roundTrip(
  { config }: DoctorRun,
  { access, identity }: { access: HubAccess; identity: Identity },
  machine: Paired,
  signal: AbortSignal,
): Promise<CheckResult | CheckResult[]> {
  const { name, pairingId, keys, added } = machine;
  const revoke = posixLine(["tool-host", "revoke", name]);
  try {
    const { socket, reply } = await access.dial(machine, { signal, startHub: false });
    onAbort(signal, () => socket.stream.destroy());
    if (reply.revocation) return (socket.stream.destroy(), revokedResult(machine, reply.revocation));
    const key = pairingKey("channel", identity, keys, pairingId);
    const channel = await AgentChannel.connect(socket, {
      key,
      heartbeatSeconds: config.get("heartbeatSeconds"),
    });
    return await pingResults(channel).finally(() => channel.close());
  } catch (error) {
    if (added && !signal.aborted)
      return fault(messageOf(error), "Mend that. If it still fails, run tool-host add for it again.");
    if (hasCode(error, "HostNotRegistered"))
      return fault(
        "The hub does not know this pairing.",
        `Restore hub/pairings on the hub's machine, and restart the hub. Only if no copy exists: ${revoke} && ${posixLine(["tool-host", "invite", "--name", name])}`,
      );
    if (!hasCode(error, "HostOffline")) throw error;
    return error.detail?.dueInMs === undefined
      ? fault(
          "It is offline.",
          `${ON_THAT_MACHINE} If the hub has moved, run there: tool-host hub address URL. If it is gone for good: ${revoke}`,
        )
      : fault("It has not come back since the hub started.", `Give it 30 s. Otherwise: ${ON_THAT_MACHINE}`);
  }
}
