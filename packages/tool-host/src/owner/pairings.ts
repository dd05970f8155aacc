import { explain, type Mode, type RecordedEvent, sentences } from "@tool-host/core";
import {
  askHub,
  greetHub,
  messageOf,
  notPairedWith,
  orUndefined,
  parseHubUrl,
  pickByName,
  signRevocation,
  toFailure,
  ToolHostError,
} from "@tool-host/protocol";
import type { Job } from "@tool-host/system";
import * as events from "../audit/events.ts";
import type { HostState } from "../state/host-state.ts";
import { type Approver, foldersOf, type Pairing } from "../state/pairing.ts";
import { tellHost } from "./control.ts";
import { endJobs } from "./jobs.ts";
import { endJobsAfter } from "./running.ts";
import { dropRulesOf, endAllowances, keepRestrictionsAt } from "./rules.ts";

const DELIVERY_MS = 5_000;

const NO_LONGER_PAIRED = {
  en: "That assistant no longer has access here.",
  zh: "这个助手已经没有这台电脑的访问权限了。",
};

/** The pairing with the agent that `typed` names, or that knows this machine by that id. */
export function findPairing(pairings: readonly Pairing[], typed: string): Pairing | undefined {
  const named = pairings.map((pairing) => ({ ...pairing.agent, pairing }));
  return pairings.find(({ machineId }) => machineId === typed) ?? pickByName(named, typed)?.pairing;
}

/** The pairing that `which` names. It may be left out when there is only one. */
export function choosePairing(pairings: readonly Pairing[], which: string | undefined): Pairing {
  const names = pairings.map(({ agent }) => agent.name);
  const [first] = pairings;
  if (!first)
    throw new ToolHostError(
      "HostNotRegistered",
      "This machine is not paired. Ask for an invite, and run tool-host join.",
    ).explained(NO_LONGER_PAIRED);
  if (which === undefined && pairings.length > 1) {
    throw new ToolHostError(
      "InvalidInput",
      `This machine has several pairings. Add --pairing with one of: ${names.join(", ")}.`,
    );
  }
  const chosen = which === undefined ? first : findPairing(pairings, which);
  if (!chosen) throw notPairedWith(which ?? "", names).explained(NO_LONGER_PAIRED);
  return chosen;
}

/** Applies `change`, which says what it did. What cannot be recorded is not changed. */
export async function changePairing(
  state: HostState,
  which: string | undefined,
  change: (pairing: Pairing) => RecordedEvent,
): Promise<void> {
  await state.pairings.update(async ({ pairings }) => {
    const pairing = choosePairing(pairings, which);
    await state.audit.append({ ...change(pairing), agent: pairing.agent.name });
  });
  await tellHost(state, "reload");
}

export async function setMode(state: HostState, which: string | undefined, mode: Mode): Promise<void> {
  const before = choosePairing(state.pairings.read().pairings, which);
  await changePairing(state, which, (pairing) => events.modeSet.of({ mode: (pairing.mode = mode) }));
  if (before.mode === mode) return;
  // A line that was allowed inside the sandbox was not allowed outside it.
  await Promise.all([endJobsAfter(state, before, mode), endAllowances(state, before.pairingId)]);
}

export function setApprover(state: HostState, which: string | undefined, approver: Approver): Promise<void> {
  return changePairing(state, which, (pairing) =>
    events.approverSet.of({ approver: (pairing.approver = approver) }),
  );
}

/** Removes a pairing, its key, its jobs and its own rules. Revoked here, it leaves a signed note for the agent. */
export async function dropPairing(
  state: HostState,
  { pairingId, hub, agent }: Pairing,
  by: "owner" | "agent",
): Promise<void> {
  const isOwn = ({ holder }: Job) => holder === pairingId;
  // Beside the rest, so that neither waits for the other or fails with it.
  const ending = endJobs(state, isOwn, "revoked").catch((error: unknown) =>
    state.notify(`Its jobs could not be ended: ${messageOf(error)} See tool-host jobs list.`),
  );
  // Without its key nothing can be signed, but the pairing must end here all the same.
  const identity = by === "owner" ? await state.identityOf(pairingId).catch(() => undefined) : undefined;
  const current = orUndefined(() =>
    state.pairings.read().pairings.find((each) => each.pairingId === pairingId),
  );
  if (current) await keepRestrictionsAt(state, pairingId, foldersOf(current));
  await state.pairings
    .update((stored) => {
      stored.pairings = stored.pairings.filter((pairing) => pairing.pairingId !== pairingId);
      if (identity) stored.unsent.push({ hub, revocation: signRevocation(identity, "host", pairingId) });
    })
    .finally(() => ending);
  state.jobs.prune(isOwn);
  await state.credentials.delete(pairingId);
  await dropRulesOf(state, pairingId);
  const unrecorded = await state.audit.tryAppend({ ...events.revoked.of({ by }), agent: agent.name });
  if (unrecorded !== undefined) state.notify(`This was not recorded: ${unrecorded}`);
}

/** Hands waiting revocations to their hubs. Resolves to whether every hub has been told. */
export async function sendRevocations(state: HostState): Promise<boolean> {
  const sent = await Promise.allSettled(
    state.pairings.read().unsent.map(async ({ hub, revocation }) => {
      if (!hub) return;
      await askHub(hub, { type: "revoke", revocation }, { timeoutMs: DELIVERY_MS });
      await state.pairings.update((stored) => {
        stored.unsent = stored.unsent.filter((other) => other.revocation.pairingId !== revocation.pairingId);
      });
    }),
  );
  return sent.every(({ status }) => status === "fulfilled");
}

/**
 * Ends a pairing. The running host is told first, so access ends at once even if the credential store is slow or the
 * disk is full. `delivered` says whether the hub could be told.
 */
export async function revokePairing(state: HostState, pairing: Pairing): Promise<{ delivered: boolean }> {
  const [told, dropped] = await Promise.allSettled([
    tellHost(state, "reload", pairing.pairingId),
    dropPairing(state, pairing, "owner"),
  ]);
  if (dropped.status === "fulfilled") return { delivered: await sendRevocations(state) };
  const { code, message } = toFailure(dropped.reason);
  const isCutOff = told.status === "fulfilled" && told.value !== undefined;
  const meanwhile = isCutOff ? "The agent is cut off, but only until the host is started again. " : "";
  const forNow = {
    en: "The assistant is cut off, but only until tool-host is restarted, so revoke its access again once this is put right.",
    zh: "助手已被断开，但 tool-host 重新启动后它又能连上，所以请在解决下面的问题后再撤销一次。",
  };
  throw new ToolHostError(
    code,
    `${meanwhile}The revocation could not be stored: ${message} Then revoke again.`,
  ).explained(sentences(isCutOff && forNow, explain(dropped.reason)));
}

/**
 * Moves every pairing of the hub that answers at `typed` to that address, and gives them. A hub only claims its id.
 * That is enough, since no pairing trusts its hub.
 */
export async function readdressHub(state: HostState, typed: string): Promise<Pairing[]> {
  if (state.pairings.read().pairings.length === 0)
    throw new ToolHostError(
      "HostNotRegistered",
      "This machine has no pairing as a host. To give an agent its hub's new address, use tool-host hub use.",
    );
  const url = parseHubUrl(typed.trim(), "That");
  const id = await greetHub({ url });
  const moved = await state.pairings.update(async (stored) => {
    const own = stored.pairings.filter(({ hub }) => hub?.id === id);
    if (own.length === 0)
      throw new ToolHostError(
        "HostNotRegistered",
        `The hub at ${url} is not one that this machine is paired through. A hub that moves must keep its state folder, as with tool-host export.`,
      );
    for (const { agent, hub } of own)
      if (hub && hub.url !== url)
        await state.audit.append({ ...events.hubMoved.of({ from: hub.url, to: url }), agent: agent.name });
    for (const { hub } of [...own, ...stored.unsent]) if (hub?.id === id) hub.url = url;
    return own;
  });
  await Promise.all([tellHost(state, "reload"), sendRevocations(state)]);
  return moved;
}
