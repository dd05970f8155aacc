import { greetHub, parseHubUrl, ToolHostError } from "@tool-host/protocol";
import * as events from "../audit/events.ts";
import type { HostState } from "../state/host-state.ts";
import type { Pairing } from "../state/pairing.ts";
import { tellHost } from "./control.ts";
import { sendRevocations } from "./pairings.ts";

/**
 * Moves every pairing of the hub that answers at `typed` to that address, and gives them. A hub only claims its id.
 * That is enough, since no pairing trusts its hub.
 */
export async function readdressHub(state: HostState, typed: string): Promise<Pairing[]> {
  if (state.pairings.read().pairings.length === 0)
    throw new ToolHostError(
      "HostNotRegistered",
      "This machine has no pairing as a host. To give an agent its hub's new address, use tool-host hub use.",
    );
  const url = parseHubUrl(typed.trim(), "That");
  const id = await greetHub({ url });
  const moved = await state.pairings.update(async (stored) => {
    const own = stored.pairings.filter(({ hub }) => hub.id === id);
    if (own.length === 0)
      throw new ToolHostError(
        "HostNotRegistered",
        `The hub at ${url} is not one that this machine is paired through. A hub that moves must keep its state folder, as with tool-host export.`,
      );
    for (const { agent, hub } of own.filter((pairing) => pairing.hub.url !== url))
      await state.audit.append({ ...events.hubMoved.of({ from: hub.url, to: url }), agent: agent.name });
    for (const { hub } of [...own, ...stored.unsent]) if (hub.id === id) hub.url = url;
    return own;
  });
  await Promise.all([tellHost(state, "reload"), sendRevocations(state)]);
  return moved;
}
