import { DECISIONS, MODES } from "@tool-host/core";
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
import { Preferences, RULE_KINDS, type StatusModel } from "../owner/status-model.ts";
import { diffOf, previewUndo, undo } from "../owner/visits.ts";
import type { Reply, Requests } from "../view.ts";

export type Actions = { [Name in keyof Requests]: (body: unknown) => Promise<Reply<Name>> };

const text = z.string().min(1);
const mode = z.enum(MODES);
const folder = z.union([
  z.strictObject({ raw: text, vast: z.boolean().optional() }),
  z.strictObject({ create: z.string() }),
]);
const raw = z.object({ raw: text });
const undoable = {
  folder: raw,
  id: text,
  path: raw.optional(),
  unticked: z.array(text).optional(),
  picked: z.array(text).optional(),
};

function taking<Shape extends z.ZodRawShape, Result>(
  shape: Shape,
  act: (input: z.infer<z.ZodObject<Shape>>) => Result | Promise<Result>,
) {
  const schema = z.object(shape);
  return async (body: unknown): Promise<Result> => {
    const { data, error } = schema.safeParse(body);
    if (error) throw new ToolHostError("InvalidInput", z.prettifyError(error));
    return act(data);
  };
}

/** Everything that the window can ask for. */
export function actionsOf(state: HostState, model: StatusModel, controls: Controls): Actions {
  const { consent, questions, preferences } = model;
  return {
    view: taking({ after: z.int(), wait: z.boolean() }, (input) => model.since(input)),
    answer: taking({ id: text, answer: z.enum(["decline", "once", "hour"]) }, (input) =>
      questions.answer(input),
    ),

    examine: taking({ link: text }, ({ link }) => consent.examine(link)),
    allow: taking({ id: text, folder, mode }, (input) => consent.allow(input)),
    decline: taking({ id: text }, ({ id }) => consent.decline(id)),
    dismissInviteProblem: taking({}, () => void (consent.problem = undefined)),
    browse: taking({ raw: text.optional() }, ({ raw }) => browse(raw)),
    propose: taking({ name: text }, ({ name }) => propose(name)),

    share: taking({ pairing: text, folder }, ({ pairing, folder }) =>
      withFolder(folder, (path) => addWorkspace(state, pairing, path)),
    ),
    unshare: taking({ pairing: text, workspace: text }, ({ pairing, workspace }) =>
      removeWorkspace(state, pairing, workspace),
    ),
    openFolder: taking({ pairing: text, workspace: text }, (input) => openShared(state, input)),
    setMode: taking({ pairing: text, mode }, ({ pairing, mode }) => setMode(state, pairing, mode)),
    askOwner: taking({ pairing: text }, ({ pairing }) => setApprover(state, pairing, "owner")),
    revoke: taking({ pairing: text }, ({ pairing }) =>
      revokePairing(state, choosePairing(state.pairings.read().pairings, pairing)),
    ),

    addRule: taking(
      {
        kind: z.enum(RULE_KINDS.flatMap(({ kind, example }) => (example === undefined ? [] : kind))),
        match: text,
        decision: z.enum(DECISIONS),
        pairing: text.optional(),
      },
      ({ pairing, ...rule }) =>
        setRule(state, {
          ...rule,
          pairing: pairing && choosePairing(state.livePairings(), pairing).pairingId,
        }),
    ),
    removeRule: taking(
      {
        kind: text,
        raw: text,
        access: z.enum(["read", "write"]).optional(),
        pairing: text.optional(),
        expiresAt: text.optional(),
      },
      ({ raw, ...key }) => removeRule(state, { ...key, match: raw }),
    ),
    withdraw: taking({ capability: text, id: text }, ({ capability, id }) =>
      withdrawApproval(state, capability, id),
    ),
    endJob: taking({ id: text }, ({ id }) => endJob(state, id).then(() => undefined)),

    changes: taking(undoable, (input) => previewUndo(state, input)),
    diff: taking({ ...undoable, path: raw }, (input) => diffOf(state, input)),
    undo: taking({ ...undoable, plan: text }, (input) => undo(state, input)),

    prefer: taking(Preferences.shape, ({ language, theme }) =>
      preferences.update((stored) => Object.assign(stored, { language, theme })),
    ),

    pause: () => controls.pause(),
    resume: () => controls.resume(),
    disconnect: () => controls.disconnect(),
    // Not awaited, because quitting closes this very request.
    quit: taking({}, () => void controls.quit()),
  };
}
