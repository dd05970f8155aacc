import type { Logins } from "@tool-host/core";
import type { HostState } from "../state/host-state.ts";
import { tellHost } from "./control.ts";

export const browserLogins = (state: HostState) =>
  state.services.find(({ logins }) => logins)?.logins as Logins;

/** A browser that is open is closed, so that it keeps nothing of the site either. */
export async function signOutBrowser(state: HostState, pairingId: string, site: string): Promise<void> {
  await browserLogins(state).signOut(state.pairing(pairingId).pairingId, site);
  await tellHost(state, "reload");
}
