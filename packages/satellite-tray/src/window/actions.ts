import {
  addWorkspace,
  choosePairing,
  endJob,
  type HostState,
  removeRule,
  removeWorkspace,
  revokePairing,
  setApprover,
  setMode,
  setRule,
  withdrawApproval,
} from "@tool-host/host";
import { ToolHostError } from "@tool-host/protocol";
import * as z from "zod";
import type { Controls } from "../controls.ts";
import { browse, openShared, propose, withFolder } from "../owner/folders.ts";
import { RULE_KINDS, type StatusModel } from "../owner/status-model.ts";
import { diffOf, previewUndo, undo } from "../owner/visits.ts";
import { type Reply, REQUESTS, type Requests } from "../view.ts";

export type Actions = {
  [Name in keyof Requests]: (request: Requests[Name]) => Reply<Name> | Promise<Reply<Name>>;
};

/** Everything that the window can ask for. */
export function actionsOf(state: HostState, model: StatusModel, controls: Controls): Actions {
  const { consent, questions, preferences } = model;
  return {
    view: (request) => model.since(request),
    answer: (request) => questions.answer(request),

    examine: ({ link }) => consent.examine(link),
    allow: (request) => consent.allow(request),
    decline: ({ id }) => consent.decline(id),
    dismissInviteProblem: () => void (consent.problem = undefined),
    browse: ({ raw }) => browse(raw),
    propose: ({ name }) => propose(name),

    share: ({ pairing, folder }) => withFolder(folder, (path) => addWorkspace(state, pairing, path)),
    unshare: ({ pairing, workspace }) => removeWorkspace(state, pairing, workspace),
    openFolder: (request) => openShared(state, request),
    setMode: ({ pairing, mode }) => setMode(state, pairing, mode),
    askOwner: ({ pairing }) => setApprover(state, pairing, "owner"),
    revoke: ({ pairing }) => revokePairing(state, choosePairing(state.pairings.read().pairings, pairing)),

    addRule({ pairing, ...rule }) {
      if (!RULE_KINDS.some(({ kind, example }) => kind === rule.kind && example !== undefined))
        throw new ToolHostError("InvalidInput", "The window adds no such rules. Use tool-host policy.");
      const pairingId = pairing && choosePairing(state.livePairings(), pairing).pairingId;
      return setRule(state, { ...rule, pairing: pairingId });
    },
    removeRule: ({ raw, ...key }) => removeRule(state, { ...key, match: raw }),
    withdraw: ({ capability, id }) => withdrawApproval(state, capability, id),
    endJob: ({ id }) => endJob(state, id).then(() => undefined),

    changes: (request) => previewUndo(state, request),
    diff: (request) => diffOf(state, request),
    undo: (request) => undo(state, request),

    prefer: ({ language, theme }) =>
      preferences.update((stored) => Object.assign(stored, { language, theme })),

    pause: () => controls.pause(),
    resume: () => controls.resume(),
    disconnect: () => controls.disconnect(),
    // Not awaited, because quitting closes this very request.
    quit: () => void controls.quit(),
  };
}

/** Checks what the page sent, and carries it out. */
export async function act<Name extends keyof Requests>(
  actions: Actions,
  name: Name,
  body: unknown,
): Promise<Reply<Name>> {
  const { data, error } = REQUESTS[name].safeParse(body);
  if (error) throw new ToolHostError("InvalidInput", z.prettifyError(error));
  return actions[name](data as Requests[Name]);
}
