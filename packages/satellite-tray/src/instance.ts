import { dirname, join } from "node:path";
import type { HostState } from "@tool-host/host";
import { askLocal, type LocalServer, serveLocal } from "@tool-host/platform";
import * as z from "zod";

// One satellite runs on a state folder. Later launches reach it over a socket that only this user can open.

const LaunchRequest = z.object({ link: z.string().optional(), open: z.boolean() });
export type LaunchRequest = z.infer<typeof LaunchRequest>;

/** `url` holds the lasting secret. `once` holds a ticket, and is given when no window was opened. */
const WindowUrls = z.object({ url: z.string(), once: z.string().optional() });
export type WindowUrls = z.infer<typeof WindowUrls>;

/** Longer than examining an invite through a hub that does not answer. */
const ANSWER_MS = 60_000;

export const besideHost = (state: HostState, name: string) => join(dirname(state.controlPath), name);

/** Undefined if another satellite runs. */
export function claimInstance(
  state: HostState,
  receive: (launch: LaunchRequest) => Promise<WindowUrls>,
): Promise<LocalServer | undefined> {
  return serveLocal(besideHost(state, "satellite.sock"), async (request, reply) =>
    reply(await receive(LaunchRequest.parse(request))),
  );
}

/** Undefined if no satellite runs. */
export function callSatellite(state: HostState, launch: LaunchRequest): Promise<WindowUrls | undefined> {
  return askLocal(besideHost(state, "satellite.sock"), launch, WindowUrls, ANSWER_MS);
}
