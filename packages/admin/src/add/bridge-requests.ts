// What a bridge does with the host's state. A link to a host that runs needs none of it.
import { dropPairing, HostState, tellHost } from "@tool-host/host";
import { connectLocal, resolveHome } from "@tool-host/platform";
import { type Revocation, revokes, ToolHostError } from "@tool-host/protocol";
import { uninstall } from "../install/installation.ts";
import { requireInstallation } from "../install/layout.ts";
import { eventually, inTurn } from "../processes.ts";
import { startHost } from "./host-process.ts";

/** Starts the host for a pairing, or resolves to the owner's revocation of that. */
export async function wake(pairingId: string): Promise<Revocation | undefined> {
  const [state, layout] = [new HostState(resolveHome()), requireInstallation()];
  const revocation = state.revocationOf(pairingId);
  if (revocation) return revocation;
  state.pairing(pairingId);
  // An upgrade may be under way, or another bridge may be starting it.
  await inTurn(layout.lock, async () => {
    if (await tellHost(state, "status")) return;
    if (state.stopMark.holds)
      throw new ToolHostError(
        "HostOffline",
        "Its owner has stopped the host. They start it with tool-host serve there, or by running tool-host add again.",
      );
    await startHost(layout, state);
  });
  await eventually(
    async () => (await connectLocal(state.bridgePath))?.destroy() !== undefined,
    "The host there takes no links through a command. Run tool-host add again.",
  );
  return undefined;
}

export async function revoke(pairingId: string, signature: string): Promise<{ left: number }> {
  const state = new HostState(resolveHome());
  const pairing = state.livePairing(pairingId);
  if (pairing && revokes({ pairingId, by: "agent", signature }, pairingId, pairing.agent.keys)) {
    await dropPairing(state, pairing, "agent");
    await tellHost(state, "reload");
  }
  return { left: state.livePairings().length };
}

export async function removeProgram(): Promise<{ removed: true }> {
  const state = new HostState(resolveHome());
  if (state.livePairings().length > 0)
    throw new ToolHostError("FileInUse", "It is still paired with an agent, so the program stays.");
  await uninstall(requireInstallation(), state, []);
  return { removed: true };
}
