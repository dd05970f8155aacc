import type { RecordedEvent } from "@tool-host/core";
import {
  askHub,
  messageOf,
  notPairedWith,
  pickByName,
  signRevocation,
  toFailure,
  ToolHostError,
} from "@tool-host/protocol";
import * as events from "../audit/events.ts";
import type { HostState } from "../state/host-state.ts";
import type { Pairing } from "../state/pairing.ts";
import { tellHost } from "./control.ts";
import { endJobsOfPairing } from "./jobs.ts";
import { dropRulesOf } from "./rule-changes.ts";

const DELIVERY_MS = 5_000;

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
    );
  if (which === undefined && pairings.length > 1) {
    throw new ToolHostError(
      "InvalidInput",
      `This machine has several pairings. Add --pairing with one of: ${names.join(", ")}.`,
    );
  }
  const chosen = which === undefined ? first : findPairing(pairings, which);
  if (!chosen) throw notPairedWith(which ?? "", names);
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

/** Removes a pairing, its key, its jobs and its own rules. Revoked here, it leaves a signed note for the agent. */
export async function dropPairing(
  state: HostState,
  { pairingId, hub, agent }: Pairing,
  by: "owner" | "agent",
): Promise<void> {
  // Beside the rest, so that neither waits for the other or fails with it.
  const ending = endJobsOfPairing(state, pairingId).catch((error: unknown) =>
    state.notify(`Its jobs could not be ended: ${messageOf(error)} See tool-host jobs list.`),
  );
  // Without its key nothing can be signed, but the pairing must end here all the same.
  const identity = by === "owner" ? await state.identityOf(pairingId).catch(() => undefined) : undefined;
  await state.pairings
    .update((stored) => {
      stored.pairings = stored.pairings.filter((pairing) => pairing.pairingId !== pairingId);
      if (identity) stored.unsent.push({ hub, revocation: signRevocation(identity, "host", pairingId) });
    })
    .finally(() => ending);
  state.jobs.prune(({ holder }) => holder === pairingId);
  await state.credentials.delete(pairingId);
  await dropRulesOf(state, pairingId);
  const unrecorded = await state.audit.tryAppend({ ...events.revoked.of({ by }), agent: agent.name });
  if (unrecorded !== undefined) state.notify(`This was not recorded: ${unrecorded}`);
}

/** Hands waiting revocations to their hubs. Resolves to whether none is left. */
export async function sendRevocations(state: HostState): Promise<boolean> {
  const sent = await Promise.allSettled(
    state.pairings.read().unsent.map(async ({ hub, revocation }) => {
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
  const meanwhile =
    told.status === "fulfilled" && told.value
      ? "The agent is cut off, but only until the host is started again. "
      : "";
  throw new ToolHostError(
    code,
    `${meanwhile}The revocation could not be stored: ${message} Then revoke again.`,
  );
}
