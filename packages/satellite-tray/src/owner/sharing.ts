import {
  addWorkspace,
  choosePairing,
  endedByMode,
  endedByUnsharing,
  type HostState,
  removeWorkspace,
  revokePairing,
  setApprover,
  setMode,
} from "@tool-host/host";
import type { ActionsOf } from "../view/common.ts";
import type { SHARING_REQUESTS, SharingReplies } from "../view/sharing.ts";
import { browse, openShared, propose, withFolder } from "./folders.ts";

export const sharingActions = (state: HostState): ActionsOf<typeof SHARING_REQUESTS, SharingReplies> => ({
  browse: ({ raw }) => browse(raw),
  propose: ({ name }) => propose(name),
  share: ({ pairing, folder }) => withFolder(folder, (path) => addWorkspace(state, pairing, path)),
  unshare: ({ pairing, workspace }) => removeWorkspace(state, pairing, workspace),
  openFolder: (request) => openShared(state, request),
  setMode: ({ pairing, mode }) => setMode(state, pairing, mode),
  endedByMode: ({ pairing, mode }) => endedByMode(state, choosePairing(state.livePairings(), pairing), mode),
  endedByUnsharing({ pairing: which, workspace }) {
    const pairing = choosePairing(state.livePairings(), which);
    return endedByUnsharing(state, pairing, pairing.workspaces.find(({ id }) => id === workspace)?.path);
  },
  askOwner: ({ pairing }) => setApprover(state, pairing, "owner"),
  revoke: ({ pairing }) => revokePairing(state, choosePairing(state.pairings.read().pairings, pairing)),
});
