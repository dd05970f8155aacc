import { askLocal } from "@tool-host/platform";
import { comparisonCode, messageOf, orUndefined } from "@tool-host/protocol";
import * as z from "zod";
import * as events from "../audit/events.ts";
import type { HostState } from "../state/host-state.ts";
import type { Pairing } from "../state/pairing.ts";
import { PhoneLinkStatus, phoneStatus } from "../state/phone.ts";

// What the owner's commands say to a running host, over its local socket.

export const ProgramsRequest = z.object({ type: z.literal("programs") });

/** A `RunningProgram` of some lease. */
const LeaseProgram = z.object({
  pairingId: z.string(),
  root: z.string(),
  what: z.object({ en: z.string(), zh: z.string() }).optional(),
  name: z.string().optional(),
  confined: z.boolean(),
});
export type LeaseProgram = z.infer<typeof LeaseProgram>;

export const ControlRequest = z.object({
  type: z.enum(["status", "reload", "pause", "resume", "disconnect"]),
  /** With `reload`: a pairing that is over, even if the state still holds it. */
  revoked: z.string().optional(),
});
export type ControlRequest = z.infer<typeof ControlRequest>;

const LinkStatus = z.object({
  pairingId: z.string(),
  online: z.boolean(),
  problem: z.string().optional(),
  /** For the problems that have a fix of their own: a second copy, an agent that the hub removed, a pairing that it lacks. */
  cause: z.enum(["twin", "removed", "forgotten"]).optional(),
});
export type LinkStatus = z.infer<typeof LinkStatus>;

/** What only the running host knows. Every request is answered with it. */
export const LiveStatus = z.object({
  pid: z.int(),
  paused: z.boolean(),
  links: z.array(LinkStatus),
  leases: z.array(
    z.object({
      agent: z.string(),
      workspace: z.string(),
      connected: z.boolean(),
      since: z.string(),
      calls: z.int(),
    }),
  ),
  approvals: z.int(),
  phone: PhoneLinkStatus.optional(),
  /** Set when a pairing is in sandbox mode. A service may be denied what the owner's terminal is allowed. */
  sandbox: z.object({ problem: z.string().optional() }).optional(),
});
export type LiveStatus = z.infer<typeof LiveStatus>;

/** Undefined when no host is running. */
export function tellHost(state: HostState, type: ControlRequest["type"], revoked?: string) {
  return askLocal(state.controlPath, { type, revoked }, LiveStatus);
}

/** Undefined when no host is running. */
export const askPrograms = (state: HostState, timeoutMs: number) =>
  askLocal(state.controlPath, { type: "programs" }, z.array(LeaseProgram), timeoutMs);

function stateOf(live: LiveStatus | undefined): "offline" | "paused" | "connected" | "standby" {
  if (!live?.links.some((link) => link.online)) return "offline";
  if (live.paused) return "paused";
  return live.leases.some((lease) => lease.connected) ? "connected" : "standby";
}

function policyProblem(state: HostState): string | undefined {
  try {
    state.rules();
    return undefined;
  } catch (error) {
    return messageOf(error);
  }
}

/** Undefined unless some pairing is in sandbox mode, since finding out starts a process. */
export function sandboxStatus(state: HostState): LiveStatus["sandbox"] {
  const isWanted = () => state.livePairings().some(({ mode }) => mode === "sandbox");
  // Pausing is answered with a status too, and must work whatever is damaged.
  return orUndefined(() => (isWanted() ? { problem: state.sandboxProblem()?.en } : undefined));
}

function pairingStatus(pairing: Pairing, live: LiveStatus | undefined) {
  const { pairingId, agent, machineId, hub, mode, approver, workspaces } = pairing;
  const { online = false, problem } = live?.links.find((link) => link.pairingId === pairingId) ?? {};
  const [{ id, name }, code] = [agent, comparisonCode(pairingId)];
  return { id, name, machineId, code, hub: hub?.url ?? null, online, problem, mode, approver, workspaces };
}

export async function hostStatus(state: HostState) {
  const live = await tellHost(state, "status");
  const { name, paused } = state.machine.read();
  const sandbox = live?.sandbox ?? sandboxStatus(state);
  return {
    state: stateOf(live),
    name,
    serving: live !== undefined,
    pid: live?.pid,
    paused: live?.paused ?? paused,
    problem: [policyProblem(state), state.config.problem()].filter(Boolean).join(" ") || undefined,
    sandbox: sandbox && { works: sandbox.problem === undefined, ...sandbox },
    credentials: state.credentials.store,
    pairings: state.pairings.read().pairings.map((pairing) => pairingStatus(pairing, live)),
    leases: live?.leases ?? [],
    approvals: live?.approvals ?? 0,
    phone: phoneStatus(state.phone, live?.phone),
    jobs: (await state.jobs.list(({ ending }) => !ending)).filter(({ ending }) => !ending).length,
  };
}
export type HostOverview = Awaited<ReturnType<typeof hostStatus>>;

/** Pausing takes hold in the running host first, so it works even when nothing can be written. */
export async function pause(state: HostState): Promise<void> {
  const [told] = await Promise.allSettled([tellHost(state, "pause")]);
  try {
    await state.machine.update((machine) => (machine.paused = true));
  } catch (error) {
    if (told.status === "rejected" || !told.value) throw error;
    state.notify(`The pause lasts only until the host restarts: ${messageOf(error)}`);
  }
  const unrecorded = await state.audit.tryAppend(events.paused.of());
  if (unrecorded !== undefined) state.notify(`This was not recorded: ${unrecorded}`);
}

export async function resume(state: HostState): Promise<void> {
  await state.machine.update((machine) => (machine.paused = false));
  await state.audit.tryAppend(events.resumed.of());
  await tellHost(state, "resume");
}

/** Ends every lease, with its commands. Resolves to how many there were. */
export async function disconnect(state: HostState): Promise<number> {
  return (await tellHost(state, "disconnect"))?.leases.length ?? 0;
}

/** What the owner has approved from now on, by capability. */
export const lastingApprovals = (state: HostState) =>
  [...state.approvals].map(([capability, kept]) => ({
    capability,
    title: kept.title,
    approvals: kept.list(),
  }));

/** The running host ends whatever ran under that approval. */
export async function withdrawApproval(state: HostState, capability: string, id: string): Promise<void> {
  await state.approvals.get(capability)?.withdraw(id);
  await tellHost(state, "reload");
}
