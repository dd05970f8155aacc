import type { DesktopKind, Desktops, Logins } from "@tool-host/core";
import type { HostState } from "../state/host-state.ts";
import { tellHost } from "./control.ts";

export const browserLogins = (state: HostState) =>
  state.services.find(({ logins }) => logins)?.logins as Logins;

/** A browser that is open is closed, so that it keeps nothing of the site either. */
export async function signOutBrowser(state: HostState, pairingId: string, site: string): Promise<void> {
  await browserLogins(state).signOut(state.pairing(pairingId).pairingId, site);
  await tellHost(state, "reload");
}

export const desktopsOf = (state: HostState) =>
  state.services.find(({ desktops }) => desktops)?.desktops as Desktops;

/** A desktop of another kind that is in use is closed. */
export async function setDesktop(state: HostState, pairingId: string, kind: DesktopKind): Promise<void> {
  await desktopsOf(state).set(state.pairing(pairingId).pairingId, kind);
  await tellHost(state, "reload");
}
