import {
  type Confinement,
  type EventKind,
  type PolicyContext,
  type SandboxReport,
  shownPath,
} from "@tool-host/core";
import { deferred, messageOf, visible } from "@tool-host/protocol";
import type { Child, Launch } from "../processes/child.ts";
import { likelyCause } from "./causes.ts";
import type { Driver, Wrapped } from "./driver.ts";
import * as events from "./events.ts";
import { Guard, type Occupant } from "./guard.ts";
import type { View } from "./layers.ts";
import { watchMasks } from "./mask-watch.ts";

const LINGER_POLL_MS = 100;
const MAX_NOTES = 20;

/** The sandbox of one process: prepared, running, lingering while what it left behind runs, and over. */
export class Sandbox implements Occupant, SandboxReport {
  readonly policy: PolicyContext;
  readonly guard: Guard;
  wasEnded = false;
  private readonly finished = deferred();
  readonly over = this.finished.promise;
  private readonly began = performance.now();
  private notes: string[] = [];
  private view: View | undefined;
  private wrapped: Wrapped | undefined;
  private child: Child | undefined;
  private stopWatching: (() => void) | undefined;
  private poll: NodeJS.Timeout | undefined;
  private finishing: Promise<void> | undefined;

  constructor(
    private readonly launch: Launch,
    private readonly confinement: Confinement,
    private readonly driver: Driver,
  ) {
    this.policy = confinement.policy;
    this.guard = Guard.of(this.policy.root);
  }

  /** `begin` starts the process that it is given. */
  async run(view: View, onPty: boolean, begin: (launch: Launch) => Promise<Child>): Promise<Child> {
    this.view = view;
    const wrapped = (this.wrapped = await this.driver.wrap(this.launch, view, { onPty }));
    this.stopWatching = watchMasks(
      wrapped.masks,
      (path) => void this.end(visible(shownPath(this.policy.root, path))),
    );
    const child = (this.child = await begin(wrapped.launch));
    if (this.wasEnded) void child.end().catch(() => undefined);

    const exit = child.exit.then(async (outcome) => {
      const lingers = () => wrapped.lingers(child.pid);
      if (this.finishing ?? !lingers()) {
        await this.finish();
        return outcome;
      }
      this.poll = setInterval(() => lingers() || void this.finish(), LINGER_POLL_MS).unref();
      await this.check({ leaves: false });
      return outcome;
    });
    const end = async () => {
      const allGone = await child.end();
      await this.finish();
      return allGone;
    };
    return { ...child, exit, end, sandbox: this };
  }

  tell<Fields>(kind: EventKind<Fields>, fields: Fields): void {
    if (this.notes.push(kind.en(fields)) <= MAX_NOTES) this.confinement.record?.(kind.of(fields));
  }

  async end(replaced?: string): Promise<void> {
    if (!this.wasEnded && !this.finishing) {
      this.wasEnded = true;
      this.kill();
      this.tell(events.ended, { replaced });
    }
    await this.over;
  }

  take(failure?: string): string[] {
    const { notes, view, policy, launch } = this;
    this.notes = [];
    const told = notes.slice(0, MAX_NOTES);
    if (notes.length > MAX_NOTES) told.push(`${notes.length - MAX_NOTES} more entries were set aside.`);
    if (failure === undefined || !view || this.wasEnded) return told;
    const refused = this.driver.proxy?.refusedSince(this.began) ?? [];
    const cause = likelyCause(failure, { view, root: policy.root, folder: launch.folder, refused });
    return cause === undefined
      ? told
      : [
          ...told,
          `The sandbox may have caused this: ${cause}. To ask the owner to run it outside, use unsandboxed.`,
        ];
  }

  /** Once nothing should be running in it. The kill makes sure of that, so that the last sweep is the last word. */
  finish(): Promise<void> {
    return (this.finishing ??= (async () => {
      this.kill();
      clearInterval(this.poll);
      this.stopWatching?.();
      await this.check({ leaves: true });
      this.wrapped?.release();
    })().finally(this.finished.resolve));
  }

  private check(options: { leaves: boolean }): Promise<void> {
    return this.guard
      .check(this, options)
      .catch((error: unknown) => this.tell(events.scanFailed, { error: messageOf(error) }));
  }

  /** With no time to tidy up. On Linux the group holds the sandbox's first process, which takes all others with it. */
  private kill(): void {
    try {
      if (this.child) process.kill(-this.child.pid, "SIGKILL");
    } catch {
      // It is gone already.
    }
  }
}
