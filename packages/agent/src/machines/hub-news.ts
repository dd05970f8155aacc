import {
  type Claim,
  type HubReply,
  idOf,
  type Introduction,
  messageOf,
  openClaim,
  type Revocation,
  revokes,
  throwIfAborted,
  toName,
  uniqueName,
} from "@tool-host/protocol";
import { type AgentState, type Machine, onHubs } from "./agent-state.ts";
import type { HubAccess, HubUse } from "./hub-access.ts";

type Online = HubReply<"sync">["online"];

/** These are targets, so no machine may be called so. */
const RESERVED_NAMES = ["local", "remote"];

export function takenNames(state: AgentState): string[] {
  return [...RESERVED_NAMES, ...state.paired.flatMap(({ id, name }) => [id, name])];
}

const hubsOf = (...lists: { hub?: string }[][]) => [...new Set(lists.flat().map(({ hub }) => hub))];

/** Brings the stored machines up to date from their hubs. It believes a hub only where a key or a secret backs its word. */
export class HubNews {
  constructor(
    private readonly state: AgentState,
    private readonly hub: HubAccess,
  ) {}

  /** Asks every hub that holds something of this agent's, and gives who is online. */
  everything(use?: HubUse): Promise<Online> {
    const { machines, invites, unsent } = this.state.machines.read();
    return this.ask(hubsOf(onHubs(machines), invites, unsent), use);
  }

  /** Asks the hubs that have an open invite or are owed a revocation; with `only`, just that machine's. */
  async catchUp(use?: HubUse, only?: Machine): Promise<void> {
    const { invites, unsent } = this.state.machines.read();
    const hubs = hubsOf(invites, unsent).filter((hub) => !only || hub === only.hub);
    await this.ask(hubs, use);
  }

  /** Drops the machine that signed `revocation`. False if it is forged, or about no machine here. */
  async heed(revocation: Revocation): Promise<boolean> {
    const ended = ({ pairingId, keys }: Machine) =>
      revocation.by === "host" && revokes(revocation, pairingId, keys);
    if (!this.state.paired.some(ended)) return false;
    await this.state.machines.update(
      (stored) => (stored.machines = stored.machines.filter((machine) => !ended(machine))),
    );
    return true;
  }

  async sendRevocations(use: HubUse): Promise<void> {
    for (const { hub, ...revocation } of this.state.machines.read().unsent) {
      if (hub !== use.hub) continue;
      await this.hub.ask({ type: "revoke", revocation }, use);
      await this.state.machines.update(
        (stored) =>
          (stored.unsent = stored.unsent.filter(({ pairingId }) => pairingId !== revocation.pairingId)),
      );
    }
  }

  /** One hub that cannot be reached does not hide the machines of another. */
  private async ask(hubs: (string | undefined)[], use?: HubUse): Promise<Online> {
    const asked = await Promise.allSettled(hubs.map((hub) => this.sync({ ...use, hub })));
    const failures = asked.flatMap((each): unknown[] => (each.status === "rejected" ? [each.reason] : []));
    const inUse = () => hubsOf(onHubs(this.state.paired), [{ hub: this.state.hubs.read().current }]);
    const needsHubs = this.state.paired.every(({ added }) => !added);
    if (needsHubs && failures.length > 0 && failures.length === new Set([...hubs, ...inUse()]).size)
      throw failures[0];
    throwIfAborted(use?.signal);
    for (const failure of failures) this.state.notify(`Warning: ${messageOf(failure)}`);
    return asked.flatMap((each) => (each.status === "fulfilled" ? each.value : []));
  }

  private async sync(use: HubUse): Promise<Online> {
    await this.sendRevocations(use);
    const { invites } = this.state.machines.read();
    const inviteIds = invites.flatMap(({ id, hub }) => (hub === use.hub ? [id] : []));
    const { claims, lapsed, revocations, online } = await this.hub.news(inviteIds, use);
    // First, to free the name of a machine that paired anew; and again, for one that joined and has left already.
    for (const revocation of revocations) await this.heed(revocation);
    await this.closeInvites([...claims, ...lapsed.map((inviteId) => ({ inviteId }))], inviteIds);
    for (const revocation of revocations) await this.heed(revocation);
    const ended = revocations.map(({ pairingId }) => pairingId);
    await this.hub.forget(ended, use);
    return online;
  }

  /** An invite is closed by the first claim that is shown for it, good or bad, so it can never pair two machines. */
  private async closeInvites(shown: { inviteId: string; claim?: Claim }[], asked: string[]): Promise<void> {
    const open = new Set(asked);
    const closing = shown.filter(({ inviteId }) => open.delete(inviteId));
    if (closing.length === 0) return;
    const identity = await this.state.identity();
    const introductions = new Map<string, Introduction | undefined>();
    for (const { inviteId, claim } of closing) {
      const secret = claim && (await this.state.credentials.get(inviteId));
      if (claim && secret !== undefined)
        introductions.set(inviteId, await openClaim(identity, secret, claim));
    }
    // One write for all: a lab's worth may have joined since the last command.
    await this.state.machines.update((stored) => {
      const taken = takenNames(this.state);
      const invites = new Map(stored.invites.map((invite) => [invite.id, invite]));
      for (const { inviteId, claim } of closing) {
        const [invite, about] = [invites.get(inviteId), introductions.get(inviteId)];
        invites.delete(inviteId);
        if (!invite || !claim || !about) continue;
        const { pairingId, keys } = claim;
        const id = idOf(keys);
        if (stored.machines.some((machine) => machine.id === id)) continue;
        const name = uniqueName(invite.name ?? toName(about.name, "machine"), taken);
        taken.push(id, name);
        const [{ workspaces }, { tags, hub }, pairedAt] = [about, invite, new Date().toISOString()];
        stored.machines.push({ id, name, pairingId, keys, workspaces, tags, pairedAt, hub });
      }
      stored.invites = [...invites.values()];
    });
    await this.state.credentials.delete(...closing.map(({ inviteId }) => inviteId));
  }
}
