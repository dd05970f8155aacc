import { type HostState, serverSharing, sharedServers } from "@tool-host/host";
import type { ActionsOf } from "../view/common.ts";
import type { PROGRAM_REQUESTS, ProgramReplies, ProgramView } from "../view/programs.ts";

export const listPrograms = (state: HostState): ProgramView[] =>
  sharedServers(state).map(({ name, server, tools, withheld }) => ({
    name,
    server,
    offered: tools.length,
    withheld: withheld.length,
  }));

export const programActions = (state: HostState): ActionsOf<typeof PROGRAM_REQUESTS, ProgramReplies> => ({
  findPrograms: async () => (await serverSharing(state)).find(),
  shareProgram: async (request) => (await serverSharing(state)).share(request),
  programTools: (request) =>
    sharedServers(state)
      .flatMap(({ name, tools }) => (name === request.name ? tools : []))
      .map(({ name, description, readOnly }) => ({ name, text: description, readOnly })),
  checkProgram: async ({ name }) => (await serverSharing(state)).check(name),
  reviewProgram: async ({ name }) => (await serverSharing(state)).review(name),
  acceptProgram: async ({ name, fingerprint }) => (await serverSharing(state)).accept(name, fingerprint),
  unshareProgram: async ({ name }) => (await serverSharing(state)).remove(name),
});
