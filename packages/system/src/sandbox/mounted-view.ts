import { basename, dirname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { look } from "@tool-host/core";
import { deferred, orUndefined, visible } from "@tool-host/protocol";
import { bytesOf } from "../disk/pinned-folder.ts";
import { watchFolder } from "../disk/watcher.ts";
import type { Exposure } from "./driver.ts";
import type { Layer } from "./layers.ts";
import { type Gap, Masks } from "./masks.ts";
import { type MountNamespace, unavailable } from "./mount-namespace.ts";
import { freeze, type Frozen, groupOf, holds, resumeGroup } from "./process-control.ts";
import { Tripwire } from "./tripwire.ts";

/** Watchers miss events, as when a folder further up is moved. */
const POLL_MS = 500;
/** Its mounts keep disks from being ejected. */
const IDLE_MS = 30_000;
/** git replaces its settings once for each that it sets, so a cover can be lost again at once. */
const MAX_ROUNDS = 20;
/** How long a process may take to close a read-only file that it opened while that was bare. */
const [LOOKS_AT_HANDLES, LOOK_AGAIN_MS] = [10, 20];

/** A sandbox that runs in a view. */
export interface Occupant {
  /** The id of its first process, once it has one. */
  first(): number | undefined;
  /** Kills it, since `path` cannot be kept from it. */
  end(path: string, cause: Exposure): void;
}

/** Whether anyone read a secret file after it took its place and `until` a time of day. The kernel notes the first read. */
function wasRead({ path, access }: Gap, until: number): boolean {
  const stats = access === "hidden" ? look(path) : undefined;
  return stats?.isFile() === true && stats.atimeMs > stats.ctimeMs && stats.atimeMs <= until;
}

/**
 * A view that commands can start in, and that stays whole while they run. A mount belongs to a file, not to its name:
 * when a program outside renames another file over it, as an editor's save does, the new file is bare. The sandboxes are
 * then stopped until it is covered again, and ended only if that fails or comes too late.
 */
export class MountedView {
  /** With when each came. */
  private readonly occupants = new Map<Occupant, number>();
  private tripwire: Tripwire | undefined;
  private watchers: (() => void)[] = [];
  private readonly poll = setInterval(() => this.onPoll(), POLL_MS).unref();
  private asBuilt: string | undefined;
  private lastUsed = performance.now();
  private repairing: Promise<Gap[]> | undefined;
  private readonly closing = deferred();
  readonly closed = this.closing.promise;
  isClosed = false;

  private constructor(
    readonly space: MountNamespace,
    private readonly masks: Masks,
  ) {}

  static async in(space: MountNamespace, layers: Layer[]): Promise<MountedView> {
    const view = new MountedView(space, new Masks(space, layers));
    try {
      const left = (await view.cover()).find(({ volatile }) => !volatile);
      if (left) throw unavailable(`${visible(left.path)} could not be protected`);
      view.asBuilt = space.table();
      return view;
    } catch (error) {
      view.close();
      throw error;
    }
  }

  /** Whether it still shows what a new one would. */
  isAsBuilt(): boolean {
    return !this.isClosed && !this.repairing && this.asBuilt === this.space.table();
  }

  /** Gives a function for when nothing of `occupant` runs any more. */
  enter(occupant: Occupant): () => void {
    this.occupants.set(occupant, performance.now());
    return () => {
      this.occupants.delete(occupant);
      this.lastUsed = performance.now();
      if (this.tripwire) this.armTripwire();
    };
  }

  /** Adds masks, for all that run in it. */
  async protect(masks: readonly Layer[]): Promise<void> {
    while (this.repairing) await this.repairing;
    this.masks.add(masks);
    await this.repair({ wasProtected: false });
  }

  close(): void {
    if (this.isClosed) return;
    this.isClosed = true;
    this.closing.resolve();
    clearInterval(this.poll);
    this.tripwire?.close();
    for (const stop of this.watchers) stop();
    // A `mount` that is about to start names the namespace by its descriptor.
    void Promise.resolve(this.repairing).finally(() => this.space.close());
  }

  private onPoll(): void {
    if (this.asBuilt === undefined) return;
    this.armTripwire();
    if (this.occupants.size > 0) this.onChange();
    else if (performance.now() - this.lastUsed > IDLE_MS || !this.isAsBuilt()) this.close();
  }

  private onChange(): void {
    if (this.asBuilt === undefined || this.repairing) return;
    if (this.occupants.size > 0) void this.repair({ wasProtected: true });
    else if (!this.isClosed && this.masks.gaps().length > 0) this.close();
  }

  private async repair({ wasProtected }: { wasProtected: boolean }): Promise<void> {
    if (this.isClosed) return;
    const found = this.masks.gaps();
    if (found.length === 0) return wasProtected ? undefined : this.watch();
    const isOneStarting = [...this.occupants.keys()].some((each) => each.first() === undefined);
    const { wasOneGroup, resume } = this.freezeAll();
    const stoppedAt = (wasOneGroup ? this.tripwire?.trippedAt : undefined) ?? Date.now();
    const bare = new Set(found);
    const readBy = (time: number) =>
      wasProtected ? found.find((gap) => !gap.volatile && wasRead(gap, time + 1)) : undefined;
    let read = readBy(stoppedAt);
    this.repairing = this.cover((gap) => bare.add(gap)).catch(() => found);
    const uncovered = (await this.repairing).find(({ volatile }) => !volatile);
    this.repairing = undefined;
    // A sandbox that had no process yet was not stopped.
    if (isOneStarting) read ??= readBy(Date.now());
    const lost = read ?? uncovered;
    if (lost) for (const each of this.occupants.keys()) each.end(lost.path, read ? "read" : "uncovered");
    const masks = [...bare].filter((gap): gap is Layer => gap.access !== "pin" && !gap.volatile);
    await this.endHolders(masks, resume);
  }

  private freezeAll(): Frozen {
    const all = [...this.occupants.keys()].map((occupant) => freeze(occupant.first()));
    return {
      wasOneGroup: all.every((each) => each.wasOneGroup),
      resume: () => {
        this.tripwire?.reset();
        for (const each of all) each.resume();
      },
    };
  }

  /** Only for sandboxes that stay a while, as servers do. */
  private armTripwire(): void {
    const hasLasting = [...this.occupants.values()].some((since) => performance.now() - since > POLL_MS / 2);
    if (!this.tripwire && !this.isClosed && hasLasting && this.masks.secrets().length > 0) {
      this.tripwire = new Tripwire((groups) => void this.onTripped(groups));
      this.tripwire.watch(this.masks.secrets());
    }
    this.tripwire?.setGroups([...this.occupants.keys()].flatMap((each) => groupOf(each.first()) ?? []));
  }

  private async onTripped(groups: number[]): Promise<void> {
    this.onChange();
    while (this.repairing) await this.repairing;
    this.tripwire?.reset();
    groups.forEach(resumeGroup);
  }

  /** A mount does not reach what was opened before it. The sandboxes are stopped on entry, and go on at the end. */
  private async endHolders(masks: Layer[], resume: () => void): Promise<void> {
    for (let looks = 1; ; looks++) {
      let isHeld = false;
      for (const occupant of this.occupants.keys()) {
        const held = holds(occupant.first(), masks);
        const fatal = held.find(({ access }) => access === "hidden" || looks === LOOKS_AT_HANDLES);
        if (fatal) occupant.end(fatal.path, "held");
        else isHeld ||= held.length > 0;
      }
      resume();
      if (!isHeld) return;
      await sleep(LOOK_AGAIN_MS);
      ({ resume } = this.freezeAll());
    }
  }

  /** Mounts whatever is missing, and gives what still is. */
  private async cover(onGap?: (gap: Gap) => void): Promise<Gap[]> {
    for (let round = 0; ; round++) {
      this.watch();
      const gaps = this.masks.gaps();
      if (gaps.length === 0 || round === MAX_ROUNDS || this.isClosed) return gaps;
      gaps.forEach((gap) => onGap?.(gap));
      await this.masks.mount(gaps);
    }
  }

  /** Anew each time, since a watcher too belongs to a folder and not to its name. */
  private watch(): void {
    const [earlier, names] = [this.watchers, new Map<string, Set<string>>()];
    for (const path of this.isClosed ? [] : this.masks.wanted().map((gap) => bytesOf(gap.path)))
      names.set(dirname(path), (names.get(dirname(path)) ?? new Set<string>()).add(basename(path)));
    this.watchers = [...names].flatMap(([folder, own]) => {
      const onEvent = (name: string | null) => (name === null || own.has(name)) && this.onChange();
      return orUndefined(() => watchFolder(folder, onEvent)) ?? [];
    });
    for (const stop of earlier) stop();
    this.tripwire?.watch(this.masks.secrets());
  }
}
