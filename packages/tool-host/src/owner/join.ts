import type { Mode, RecordedEvent, Rule } from "@tool-host/core";
import {
  admissionToken,
  askHub,
  checkName,
  comparisonCode,
  fingerprintOf,
  hasCode,
  Identity,
  idOf,
  type Invite,
  type Inviter,
  openHub,
  pairingIdOf,
  parseInvite,
  sealClaim,
  toName,
  ToolHostError,
} from "@tool-host/protocol";
import type * as z from "zod";
import * as events from "../audit/events.ts";
import type { HostState } from "../state/host-state.ts";
import { type Approver, foldersOf, type Pairing, type Workspace } from "../state/pairing.ts";
import { tellHost } from "./control.ts";
import { dropPairing, sendRevocations } from "./pairings.ts";
import { adoptRules, inheritRestrictions, keepRestrictionsAt } from "./rules.ts";

/** An invite whose maker is known for sure. Getting one stores nothing and does not spend the invite. */
export interface Offer {
  invite: Invite;
  agent: Pairing["agent"];
  hub: NonNullable<Pairing["hub"]>;
  expiresAt: string;
  /** The keys that this machine would have in the pairing. They are only in memory until it is accepted. */
  secret: string;
  /** The comparison code that the pairing would have. */
  code: string;
}

interface PairingTerms {
  workspace: Workspace;
  mode: Mode;
  approver: Approver;
  /** Checked rules, which are in force before the pairing is. */
  rules?: Rule[];
}

/** Makes this machine's files, and names it. Nothing that exists is lost. */
export async function setUp(state: HostState, name?: string): Promise<string> {
  if (name !== undefined) checkName(name, "A machine's name");
  if (!state.policy.readStored())
    await state.policy.update(() => state.audit.append(events.policyBegan.of()));
  return state.machine.update((machine) => (machine.name = name ?? machine.name));
}

export const agentOf = ({ keys, name }: z.infer<typeof Inviter>): Pairing["agent"] => ({
  id: idOf(keys),
  name: toName(name, "agent"),
  keys,
});

export async function examineInvite(link: string, timeoutMs?: number): Promise<Offer> {
  const invite = parseInvite(link);
  const url = invite.hubUrl;
  const { socket, hubId, reply } = await openHub(
    { url },
    { type: "peek", inviteId: invite.id },
    { timeoutMs },
  );
  socket.close();
  const { keys, name } = reply.inviter;
  if (fingerprintOf(keys, name) !== invite.fingerprint) {
    throw new ToolHostError(
      "InviteInvalid",
      "The hub shows keys that do not match the link. Either the link is mistyped, or someone is in between. Ask for a new one.",
    ).explained({
      en: "This invite does not match the computer that answers for it. The link was changed on its way, or someone is in between. Ask for a new one.",
      zh: "这个邀请与应答的电脑对不上：链接可能在途中被改动了，或者有人在中间冒充。请索要新的邀请。",
    });
  }
  const agent = agentOf(reply.inviter);
  const secret = Identity.newSecret();
  const code = comparisonCode(pairingIdOf(invite.secret, keys, new Identity(secret).keys));
  return { invite, agent, hub: { url, id: hubId }, expiresAt: reply.expiresAt, secret, code };
}

/**
 * Everything that can fail here is tried before the invite is spent. An earlier pairing with the agent is `replaced`.
 * With no hub, the caller takes the `claim` to the agent.
 */
export async function acceptInvite(
  state: HostState,
  {
    invite,
    agent,
    hub,
    secret,
  }: Pick<Offer, "agent" | "secret"> & { invite: Pick<Invite, "id" | "secret">; hub?: Offer["hub"] },
  { workspace, mode, approver, rules = [] }: PairingTerms,
) {
  state.rules();
  await state.pairings.update(() => undefined);
  const name = await setUp(state);
  const identity = new Identity(secret);
  const claim = await sealClaim(identity, agent.keys, invite.secret, { name, workspaces: [workspace.id] });
  const { pairingId } = claim;
  const record = (event: RecordedEvent) => state.audit.append({ ...event, agent: agent.name });
  await state.credentials.add(pairingId, secret);
  try {
    if (hub) {
      await record(events.inviteAccepted.of({ hub: hub.url }));
      const send = () =>
        askHub(hub, { type: "claim", inviteId: invite.id, token: admissionToken(invite.secret), claim });
      // The hub may have taken a claim whose answer was lost, and it accepts the same one again.
      await send().catch((error: unknown) =>
        hasCode(error, "HubUnavailable") ? send() : Promise.reject(error as Error),
      );
    }
  } catch (error) {
    await state.credentials.delete(pairingId);
    throw error;
  }

  const isEarlier = (other: Pairing) => other.agent.id === agent.id;
  const before = state.pairings.read().pairings;
  for (const earlier of before.filter(isEarlier)) {
    await keepRestrictionsAt(state, earlier.pairingId, foldersOf(earlier));
    await inheritRestrictions(state, earlier.pairingId, pairingId);
  }
  if (rules.length > 0) await adoptRules(state, rules, pairingId, !before.every(isEarlier));
  const [machineId, pairedAt] = [identity.id, new Date().toISOString()];
  const pairing = { pairingId, machineId, agent, hub, mode, approver, workspaces: [workspace], pairedAt };
  const replaced = await state.pairings.update(async ({ pairings }) => {
    const earlier = pairings.find(isEarlier);
    pairings.push(pairing);
    await record(events.paired.of({ path: workspace.path, mode, approver }));
    return earlier;
  });
  if (replaced) await dropPairing(state, replaced, "owner");
  await Promise.all([sendRevocations(state), tellHost(state, "reload")]);
  return { machineId, workspaceId: workspace.id, code: comparisonCode(pairingId), replaced, claim };
}
