import { endJob, type HostState } from "@tool-host/host";
import { ToolHostError } from "@tool-host/protocol";
import * as z from "zod";
import type { Controls } from "../controls.ts";
import { desktopActions } from "../owner/desktops.ts";
import { loginActions } from "../owner/logins.ts";
import { phoneActions } from "../owner/phone.ts";
import { programActions } from "../owner/programs.ts";
import { ruleActions } from "../owner/rules.ts";
import { sharingActions } from "../owner/sharing.ts";
import type { StatusModel } from "../owner/status-model.ts";
import { visitActions } from "../owner/undo.ts";
import { type Reply, REQUESTS, type Requests } from "../view.ts";

export type Actions = {
  [Name in keyof Requests]: (request: Requests[Name]) => Reply<Name> | Promise<Reply<Name>>;
};

/** Everything that the window can ask for. */
export function actionsOf(state: HostState, model: StatusModel, controls: Controls): Actions {
  const { consent, questions, preferences } = model;
  return {
    ...model.problems.actions,
    ...desktopActions(state),
    ...loginActions(state),
    ...phoneActions(state),
    ...programActions(state),
    ...ruleActions(state),
    ...sharingActions(state),
    ...visitActions(state),
    history: (request) => model.history.page(request),
    view: (request) => model.since(request),
    answer: (request) => questions.answer(request),
    dismiss: (request) => questions.dismiss(request),

    examine: ({ link }) => consent.examine(link),
    allow: (request) => consent.allow(request),
    decline: ({ id }) => consent.decline(id),
    dismissInviteProblem: () => void (consent.problem = undefined),

    endJob: ({ id }) => endJob(state, id).then(() => undefined),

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
