import { hostname } from "node:os";
import { isDeepStrictEqual } from "node:util";
import { atHost, namesLoopback, publicAddress } from "@tool-host/platform";
import {
  admissionToken,
  checkName,
  comparisonCode,
  hasCode,
  hashToken,
  inviteLink,
  invitePageLink,
  messageOf,
  newInvite,
  notPairedWith,
  openStatus,
  pairingKey,
  pickByName,
  type Revocation,
  satelliteLink,
  signRevocation,
  suggest,
  throwIfAborted,
  toName,
  ToolHostError,
  uniqueName,
} from "@tool-host/protocol";
import pLimit from "p-limit";
import { type AgentState, type Machine, unknownMachine } from "./agent-state.ts";
import { openBridge } from "./bridge.ts";
import type { HubAccess, HubUse } from "./hub-access.ts";
import { HubNews, takenNames } from "./hub-news.ts";
import type { Reach } from "./reach.ts";

/** sshd turns logins away once ten are under way, and many machines may lie behind one jump host. */
export const BRIDGES_AT_ONCE = 8;
/** How long one machine that does not answer may hold a listing up. */
const STATUS_MS = 10_000;

export interface MachineInfo {
  id: string;
  name: string;
  online: boolean;
  paused: boolean;
  /** `busy` means that another agent holds it. */
  workspaces: { id: string; busy: boolean }[];
  /** For comparing with what the owner sees. */
  code: string;
  tags?: string[];
  /** Of tool-host there, as last seen. */
  version?: string;
  /** Two live copies of it hold the same keys. Calls go to the one that connected first. */
  twin?: true;
}

/** The machines that this agent is paired with. */
export class Directory {
  readonly news: HubNews;

  constructor(
    private readonly state: AgentState,
    private readonly hub: HubAccess,
    readonly reach: Reach,
  ) {
    this.news = new HubNews(state, hub);
  }

  /** `tags` are for the machine, once it has joined. */
  async invite({
    name,
    host,
    hours,
    tags,
  }: {
    name?: string;
    host?: string;
    hours: number;
    tags?: string[];
  }) {
    if (name !== undefined) {
      checkName(name, "A machine's name");
      await this.news.catchUp();
      if (uniqueName(name, takenNames(this.state)) !== name) {
        throw new ToolHostError(
          "InvalidInput",
          `The name ${name} is taken. Choose another, or revoke the machine that has it.`,
        );
      }
      // Not refused: a link that was lost, or had the wrong address, has to be made again.
      if (this.isInvited(name)) {
        this.state.notify(
          `Warning: an earlier invite for ${name} is still open. Both work, and a second machine to join would be called ${uniqueName(name, [...takenNames(this.state), name])}.`,
        );
      }
    }
    const { invite, hub, expiresAt } = await this.postInvite(hours * 3600, host);
    await this.state.credentials.add(invite.id, invite.secret);
    await this.state.machines.update(({ invites }) => invites.push({ id: invite.id, name, tags, hub }));
    // A web page can read its own fragment, so a hub that someone else may run gets no web link with the secret.
    const url = hub === undefined ? inviteLink(invite) : satelliteLink(invite);
    const command = `tool-host join "${url}" --workspace .`;
    return { url, command, expiresAt, ...(hub !== undefined && { page: invitePageLink(invite) }) };
  }

  /** Has the hub of new invites take one. Nothing is stored here. */
  async postInvite(seconds: number, host: string | undefined) {
    const [{ keys, name }, hub] = [await this.inviter(), this.state.hubs.read().current];
    const invite = newInvite(await this.addressFor(hub, host), keys, name);
    const { expiresAt } = await this.hub.ask(
      {
        type: "invite",
        inviteId: invite.id,
        tokenHash: hashToken(admissionToken(invite.secret)),
        name,
        seconds,
        ...(hub !== undefined && { secretApart: true }),
        ...(namesLoopback(invite.hubUrl) && { loopback: true }),
      },
      { hub },
    );
    const withdraw = () => this.hub.ask({ type: "forget", pairingIds: [], inviteIds: [invite.id] }, { hub });
    return { invite, hub, expiresAt, withdraw };
  }

  /** This agent, as it introduces itself. */
  async inviter() {
    return { keys: (await this.state.identity()).keys, name: toName(hostname(), "agent") };
  }

  async list(use?: HubUse): Promise<MachineInfo[]> {
    const stored = this.state.machines.read();
    if (stored.machines.length + stored.invites.length + stored.unsent.length === 0) return [];
    const online = new Map((await this.news.everything(use)).map((seen) => [seen.pairingId, seen]));
    await this.bindReach(use);
    const bridged = await this.askBridges(({ pairingId }) => !online.has(pairingId), use?.signal);
    const identity = await this.state.identity();
    const machines = this.state.paired.map(({ id, name, pairingId, keys, workspaces, tags, version }) => {
      const { status: sealed = bridged.get(pairingId), twin } = online.get(pairingId) ?? {};
      const status =
        sealed === undefined
          ? undefined
          : openStatus(sealed, pairingKey("status", identity, keys, pairingId));
      return {
        id,
        name,
        online: status !== undefined,
        ...(status ?? {
          paused: false,
          workspaces: workspaces.map((each) => ({ id: each, busy: false })),
          ...(version && { version }),
        }),
        code: comparisonCode(pairingId),
        ...(tags && { tags }),
        ...(twin && { twin }),
      };
    });
    await this.remember(machines);
    return this.reach.within(machines);
  }

  /** Every paired machine, also one that has only just joined. */
  async all(use?: HubUse): Promise<Machine[]> {
    await this.news.catchUp(use);
    return this.state.paired;
  }

  /** The first `count` of `stem-01`, `stem-02` and so on that no machine or open invite has. */
  async freeNames(stem: string, count: number): Promise<string[]> {
    const taken = new Set((await this.all()).map(({ name }) => name.toLowerCase()));
    const names = [];
    for (let number = 1; names.length < count; number++) {
      const name = checkName(`${stem}-${String(number).padStart(2, "0")}`, "A machine's name");
      if (!taken.has(name.toLowerCase()) && !this.isInvited(name)) names.push(name);
    }
    return names;
  }

  /** As `find`, but a hub that cannot be reached leaves the machines that are stored here to choose from. */
  async lookUp(typed: string): Promise<Machine | undefined> {
    try {
      await this.catchUpOn(typed);
    } catch (error) {
      this.state.notify(`Warning: a machine that has only just joined is not known yet. ${messageOf(error)}`);
    }
    return this.pick(typed);
  }

  /** What looks wrong with a place, going by what is stored. The hub is not asked. */
  doubtAbout({ machine: typed, workspaceId }: { machine: string; workspaceId?: string }): string | undefined {
    if (this.isInvited(typed)) return undefined;
    try {
      const { machines, invites } = this.state.machines.read();
      const machine = pickByName(machines, typed);
      const names = [...machines, ...invites].flatMap(({ name }) => name ?? []);
      if (!machine) return notPairedWith(typed, names).message;
      if (workspaceId === undefined || machine.workspaces.includes(workspaceId)) return undefined;
      return `${machine.name} did not share ${workspaceId} when last seen. ${suggest(workspaceId, machine.workspaces)}`;
    } catch (error) {
      return messageOf(error);
    }
  }

  /** The machine that an id, a name or an unambiguous prefix stands for. */
  async find(typed: string, use?: HubUse): Promise<Machine> {
    await this.catchUpOn(typed, use);
    const machine = this.pick(typed);
    if (machine) return machine;
    throw unknownMachine(typed, this.state.paired);
  }

  /** As `find`, for a place to work at, which must be within reach. */
  async findPlace(typed: { machine: string; workspaceId?: string }, use?: HubUse) {
    await this.bindReach(use);
    const machine = await this.find(typed.machine, use).catch((error: unknown) => {
      // These two name other machines.
      const isAboutName = hasCode(error, "HostNotRegistered") || hasCode(error, "InvalidInput");
      if (this.reach.terms.anyMachine || !isAboutName) throw error;
      return undefined;
    });
    return this.reach.admit(machine, typed.workspaceId, () => this.state.paired);
  }

  /** Whether a machine, paired or invited, has this very name. */
  isNamed(typed: string): boolean {
    return this.named(typed) !== undefined || this.isInvited(typed);
  }

  /** Ends a pairing at once. `delivered` says whether its hub could be told. */
  async revoke({ pairingId, hub, added }: Machine): Promise<{ delivered: boolean; revocation: Revocation }> {
    const revocation = signRevocation(await this.state.identity(), "agent", pairingId);
    await this.state.machines.update((stored) => {
      stored.machines = stored.machines.filter((machine) => machine.pairingId !== pairingId);
      if (!added?.hubless) stored.unsent.push({ ...revocation, hub });
    });
    if (added?.hubless) return { delivered: false, revocation };
    const [sent] = await Promise.allSettled([this.news.sendRevocations({ hub })]);
    return { delivered: sent.status === "fulfilled", revocation };
  }

  /** It waits for the first use, since the machine may join after this process has started. */
  private async bindReach(use?: HubUse): Promise<void> {
    const { unbound } = this.reach;
    if (unbound) this.reach.bind(await this.find(unbound.machine, use));
  }

  /** Where an invited machine is told to find the hub. */
  private async addressFor(hub: string | undefined, host: string | undefined): Promise<string> {
    if (hub === undefined) return publicAddress(await this.hub.find(), host);
    const { url } = this.hub.remote(hub);
    return host === undefined ? url : atHost(url, host);
  }

  /** A name may have passed to a machine that paired anew. An id cannot. */
  private async catchUpOn(typed: string, use?: HubUse): Promise<void> {
    if (this.state.paired.some(({ id }) => id === typed)) return;
    await this.news.catchUp(use, this.isInvited(typed) ? undefined : this.named(typed));
  }

  /** The name of an invited machine must not pass for the prefix of another's. */
  private pick(typed: string): Machine | undefined {
    return this.isInvited(typed) ? this.named(typed) : pickByName(this.state.paired, typed);
  }

  /** The sealed statuses, by pairing, of the added machines within reach that `isWanted` and that answer. */
  private async askBridges(isWanted: (machine: Machine) => boolean, signal?: AbortSignal) {
    const statuses = new Map<string, string | undefined>();
    const isReached = ({ id, workspaces }: Machine) =>
      this.reach.within([{ id, workspaces: workspaces.map((each) => ({ id: each })) }]).length > 0;
    const asked = this.state.paired.filter(
      (machine) => machine.added && isWanted(machine) && isReached(machine),
    );
    if (asked.length === 0) return statuses;
    await pLimit(BRIDGES_AT_ONCE).map(asked, async ({ added, pairingId }) => {
      const use = { signal, inBackground: true, timeoutMs: STATUS_MS };
      const { socket, reply } =
        (added && (await openBridge(added, pairingId, use).catch(() => undefined))) ?? {};
      socket?.stream.destroy();
      statuses.set(pairingId, reply?.status);
      if (reply?.revocation) await this.news.heed(reply.revocation);
    });
    throwIfAborted(signal);
    return statuses;
  }

  private async remember(seen: MachineInfo[]): Promise<void> {
    const current = new Map(
      seen.map(({ id, workspaces, version }) => [
        id,
        { workspaces: workspaces.map((each) => each.id), version },
      ]),
    );
    const isKnown = ({ id, workspaces, version }: Machine) =>
      isDeepStrictEqual(current.get(id), { workspaces, version });
    if (this.state.paired.every(isKnown)) return;
    await this.state.machines.update(({ machines }) => {
      for (const machine of machines) Object.assign(machine, current.get(machine.id));
    });
  }

  private named(typed: string): Machine | undefined {
    return this.state.paired.find(({ name }) => name.toLowerCase() === typed.toLowerCase());
  }

  private isInvited(typed: string): boolean {
    return this.state.machines.read().invites.some(({ name }) => name?.toLowerCase() === typed.toLowerCase());
  }
}
