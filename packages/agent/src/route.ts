import type { Caller, Place } from "@tool-host/core";
import { ToolHostError } from "@tool-host/protocol";
import type { IntendedCall } from "./remote/lease.ts";
import { RemotePlace } from "./remote/remote-place.ts";
import type { Remotes } from "./remote/remotes.ts";

/** Where one conversation's calls go, and the places that it holds. Only Connect and Disconnect change it. */
export class Route {
  /** `"local"`, a place that has not been reached yet, one that has, or null for nowhere. */
  private current: string | RemotePlace | null;
  /** Places that calls have named. They are held until Disconnect, wherever the route goes. */
  private readonly named = new Set<RemotePlace>();
  /** The change under way. It resolves to whether it worked. */
  private changing: Promise<boolean> | undefined;

  constructor(
    private readonly local: Place,
    private readonly remotes: Remotes,
    start: string | null,
  ) {
    this.current = start;
  }

  get target(): string | null {
    return this.current instanceof RemotePlace ? this.current.target : this.current;
  }

  /** `target` once the change under way is over, or null if that fails. */
  async settledTarget(): Promise<string | null> {
    return ((await this.changing) ?? true) ? this.target : null;
  }

  /** The other machines that have been reached. */
  get held(): RemotePlace[] {
    return [...new Set([this.current, ...this.named])].filter((place) => place instanceof RemotePlace);
  }

  /** The place that a call's `target` argument stands for. It never falls back to this machine. */
  async resolve(target: string | undefined, signal: AbortSignal, intended?: IntendedCall): Promise<Place> {
    if (target === "local") return this.local;
    // Models make calls side by side. One made after a Connect is meant for where that leads.
    const changed = (await this.changing) ?? true;
    if (target !== undefined && target !== "remote") {
      const { place } = await this.remotes.hold(this, target, signal, intended);
      this.named.add(place);
      return place;
    }
    if (!changed)
      throw new ToolHostError(
        "NotConnected",
        "The Connect or Disconnect before this call failed, so the call did not run.",
      );
    const { current } = this;
    if (current === null) {
      throw new ToolHostError(
        "NotConnected",
        "No machine is chosen. Call RemoteToolHost_Connect to work on a paired machine, or RemoteToolHost_Disconnect to work on this one.",
      );
    }
    if (current instanceof RemotePlace) return current;
    if (current !== "local") return this.reach(current, signal, intended);
    if (target === undefined) return this.local;
    throw new ToolHostError(
      "NotConnected",
      "No remote machine is connected. Call RemoteToolHost_Connect first.",
    );
  }

  /** Takes the new place before it lets go of the old, so a failure leaves the route as it was. */
  connect(
    typed: string,
    caller: Caller & { admit: (place: Place) => Promise<void> },
    check: (place: RemotePlace) => Promise<void>,
  ): Promise<RemotePlace> {
    return this.change(async () => {
      const { place, fresh } = await this.remotes.hold(this, typed, caller.signal);
      try {
        await caller.admit(place);
        if (!fresh) await place.confirm(caller);
        await check(place);
      } catch (error) {
        await this.dropIfUnused(place);
        throw error;
      }
      const old = this.current;
      this.current = place;
      await this.dropIfUnused(old);
      return place;
    });
  }

  /** Lets go of every place, and sends calls to `then`, unless `admit` rejects. */
  disconnect(then: string | null, admit: () => Promise<void>): Promise<void> {
    return this.change(async () => {
      await admit();
      const { held } = this;
      this.current = then;
      this.named.clear();
      await Promise.all(held.map((place) => this.dropIfUnused(place)));
    });
  }

  /** Lets go of every lease, but not of where calls go or of the places that their owners have disconnected. */
  async rest(): Promise<void> {
    const leased = this.held.filter((place) => !place.isDismissed);
    for (const place of leased) {
      this.named.delete(place);
      if (this.current === place) this.current = place.target;
    }
    await Promise.allSettled(leased.map((place) => this.dropIfUnused(place)));
  }

  private async reach(typed: string, signal: AbortSignal, intended: IntendedCall): Promise<RemotePlace> {
    const { place } = await this.remotes.hold(this, typed, signal, intended);
    if (this.current === typed) this.current = place;
    else if (this.current !== place) this.named.add(place);
    return place;
  }

  private async dropIfUnused(place: string | RemotePlace | null): Promise<void> {
    if (place instanceof RemotePlace && place !== this.current && !this.named.has(place))
      await this.remotes.letGo(this, place);
  }

  private change<T>(work: () => Promise<T>): Promise<T> {
    const result = Promise.resolve(this.changing).then(work);
    const settle = (worked: boolean) => () => {
      if (this.changing === changing) this.changing = undefined;
      return worked;
    };
    const changing: Promise<boolean> = result.then(settle(true), settle(false));
    this.changing = changing;
    return result;
  }
}
