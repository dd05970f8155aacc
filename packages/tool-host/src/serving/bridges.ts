import type { Socket } from "node:net";
import { listenLocal, type LocalServer } from "@tool-host/platform";
import { markedFailure, markedLine } from "@tool-host/protocol";
import type { HostState } from "../state/host-state.ts";
import type { HubLink } from "./hub-link.ts";

/**
 * Takes the links that come through a command such as ssh. A bridge names a pairing in one line. The channel that follows
 * proves its key, as one from a hub does.
 */
export function acceptBridges(
  state: HostState,
  linkOf: (pairingId: string) => HubLink,
): Promise<LocalServer | undefined> {
  async function greet(socket: Socket, pairingId: string): Promise<void> {
    const revocation = state.revocationOf(pairingId);
    if (revocation) socket.end(markedLine({ revocation }));
    else await linkOf(pairingId).acceptBridge(socket);
  }
  return listenLocal(state.bridgePath, (socket) =>
    socket.once("data", (line: Buffer) => {
      greet(socket, line.toString().trim()).catch((error: unknown) => socket.end(markedFailure(error)));
    }),
  );
}
