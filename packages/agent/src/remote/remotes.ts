import { PlacedError } from "@tool-host/core";
import { isList, toFailure, ToolHostError, unlessAborted } from "@tool-host/protocol";
import type { AgentState, Machine } from "../machines/agent-state.ts";
import type { Directory } from "../machines/directory.ts";
import type { HubAccess } from "../machines/hub-access.ts";
import type { KeptChannels } from "./kept-channels.ts";
import { type IntendedCall, type LeaseTerms, RemoteLease } from "./lease.ts";
import { Link, ping, request } from "./link.ts";
import { RemotePlace } from "./remote-place.ts";

/** `MACHINE[/WORKSPACE]` in its parts. */
export function parsePlace(place: string): { machine: string; workspaceId?: string } {
  const [machine = "", ...rest] = place.split("/");
  return { machine, workspaceId: rest.join("/") || undefined };
}

/** `what` starts the error's sentence. */
export const listRefused = (what: string) =>
  new ToolHostError(
    "InvalidInput",
    `${what} takes one place. Only the target of Exec and Transfer can be a tag or a list. Name one machine at a time.`,
  );

/** An error that came of trying to reach a place, which it names. */
function unreached({ id, name, workspaces }: Machine, workspaceId: string | undefined, cause: unknown) {
  const failure = toFailure(cause);
  const target = `${id}/${workspaceId ?? (workspaces.length === 1 ? workspaces.join() : "")}`;
  return new PlacedError(target, { ...failure, message: `${name}: ${failure.message}` });
}

/** An idle link saves the next call a handshake. Beyond this many, a run over a lab would use up the hub's relays. */
const KEPT_LINKS = 128;

/** This process's links and leases. Conversations share them, and a lease ends when the last one lets go. */
export class Remotes {
  private readonly links = new Map<string, Link>();
  /** By target, and by `<machineId>/` for a machine's only workspace. */
  private readonly places = new Map<string, RemotePlace>();
  private readonly opening = new Map<string, Promise<RemotePlace>>();
  private readonly uses = new Set<{ machineId: string }>();
  private closed = false;

  constructor(
    private readonly state: AgentState,
    private readonly hub: HubAccess,
    private readonly directory: Directory,
    private readonly terms: LeaseTerms,
    private readonly kept?: KeptChannels,
  ) {}

  /** Holds a place for `holder`. `fresh` says that its lease was taken just now. */
  async hold(holder: object, typed: string, signal: AbortSignal, intended?: IntendedCall) {
    if (isList(typed)) throw listRefused("This call");
    const finding = this.directory.findPlace(parsePlace(typed), { signal });
    const { machine, workspaceId } = await unlessAborted(finding, signal);
    const key = `${machine.id}/${workspaceId ?? ""}`;
    try {
      const open = () => this.using(machine.id, () => this.open(key, machine, workspaceId, intended));
      const place = this.places.get(key) ?? (await this.whenOpen(key, open, signal));
      const fresh = place.holders.size === 0;
      place.holders.add(holder);
      return { place, fresh };
    } catch (error) {
      throw unreached(machine, workspaceId, error);
    }
  }

  async letGo(holder: object, place: RemotePlace): Promise<void> {
    place.holders.delete(holder);
    if (place.holders.size > 0) return;
    for (const [key, other] of this.places) if (other === place) this.places.delete(key);
    await this.using(place.target.split("/")[0] ?? "", () => place.release());
  }

  /** The time of one end-to-end round trip. It takes no lease. */
  async ping(machine: Machine): Promise<{ ms: number; paused: boolean }> {
    try {
      const { answer, ms } = await this.using(machine.id, () => this.linkTo(machine).reach().then(ping));
      return { ms, paused: answer.type === "pong" && answer.paused };
    } catch (error) {
      throw unreached(machine, undefined, error);
    }
  }

  /** Ends the leases that a process of this agent had on a machine when it died. */
  async releaseDead(machine: Machine, mark: string): Promise<void> {
    const channel = await this.linkTo(machine).channel({ startHub: false });
    await request(channel, { type: "release", processes: [mark] });
  }

  async close(): Promise<void> {
    this.closed = true;
    const places = new Set(this.places.values());
    this.places.clear();
    await Promise.all([...places].map((place) => place.release()));
    const isUnused = this.uses.size === 0;
    for (const link of this.links.values()) link.close({ isUnused });
  }

  private async whenOpen(key: string, open: () => Promise<RemotePlace>, signal: AbortSignal) {
    const opening = this.opening.get(key) ?? open().finally(() => this.opening.delete(key));
    this.opening.set(key, opening);
    try {
      return await unlessAborted(opening, signal);
    } catch (error) {
      // A lease that arrives after everyone has stopped waiting must not keep the workspace busy.
      opening.then((place) => setImmediate(() => void this.letGo(this, place))).catch(() => undefined);
      throw error;
    }
  }

  private async open(
    key: string,
    machine: Machine,
    workspaceId: string | undefined,
    intended: IntendedCall,
  ): Promise<RemotePlace> {
    const lease = await RemoteLease.acquire(this.linkTo(machine), workspaceId, this.terms, intended);
    const fresh = new RemotePlace(lease);
    const place = this.places.get(fresh.target) ?? fresh;
    if (place !== fresh || this.closed) void fresh.release();
    this.places.set(key, place).set(place.target, place);
    return place;
  }

  /** Keeps a machine's link open during `work`, and afterwards only if there is room or a place needs it. */
  private async using<T>(machineId: string, work: () => Promise<T>): Promise<T> {
    const use = { machineId };
    this.uses.add(use);
    try {
      return await work();
    } finally {
      this.uses.delete(use);
      this.closeIfSpare(machineId);
    }
  }

  private closeIfSpare(machineId: string): void {
    if (this.links.size <= KEPT_LINKS || [...this.uses].some((use) => use.machineId === machineId)) return;
    if ([...this.places.keys()].some((key) => key.startsWith(`${machineId}/`))) return;
    this.links.get(machineId)?.close();
    this.links.delete(machineId);
  }

  private linkTo(machine: Machine): Link {
    if (this.closed) throw new ToolHostError("NotConnected", "This agent has been closed.");
    const link =
      this.links.get(machine.id) ?? new Link(machine, this.state, this.hub, this.directory, this.kept);
    this.links.set(machine.id, link);
    return link;
  }
}
