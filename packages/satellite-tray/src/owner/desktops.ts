import { choosePairing, desktopsOf, type HostState, setDesktop } from "@tool-host/host";
import type { ActionsOf } from "../view/common.ts";
import type { DESKTOP_REQUESTS, DesktopReplies, DesktopView } from "../view/desktops.ts";

/** By the id that the page knows a pairing by. */
export function listDesktops(state: HostState): Record<string, DesktopView> {
  const desktops = desktopsOf(state);
  return Object.fromEntries(
    state
      .livePairings()
      .map(({ pairingId, agent }) => [
        agent.id,
        { kind: desktops.kindOf(pairingId), isRunning: desktops.isRunning(pairingId) },
      ]),
  );
}

export function desktopActions(state: HostState): ActionsOf<typeof DESKTOP_REQUESTS, DesktopReplies> {
  const idOf = (pairing: string) => choosePairing(state.livePairings(), pairing).pairingId;
  return {
    setDesktop: ({ pairing, kind }) => setDesktop(state, idOf(pairing), kind),
    watchDesktop: async ({ pairing }) => ({ url: await desktopsOf(state).watch(idOf(pairing)) }),
  };
}
