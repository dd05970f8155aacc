import { browserLogins, type HostState, signOutBrowser } from "@tool-host/host";
import { orUndefined } from "@tool-host/protocol";
import type { ActionsOf } from "../view/common.ts";
import type { LOGIN_REQUESTS, LoginView } from "../view/logins.ts";

export const listLogins = (state: HostState): LoginView[] =>
  state.livePairings().flatMap(({ pairingId: pairing, agent }) => {
    const sites = orUndefined(() => browserLogins(state).summary(pairing).sites) ?? [];
    return sites.map((site) => ({ pairing, agent: agent.name, ...site }));
  });

export const loginActions = (state: HostState): ActionsOf<typeof LOGIN_REQUESTS> => ({
  signOut: ({ pairing, site }) => signOutBrowser(state, pairing, site),
});
