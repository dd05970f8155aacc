import { homedir } from "node:os";
import {
  type CallContext,
  confineAlike,
  type Confinement,
  decide,
  isAmong,
  type LeaseContext,
  type LivePolicy,
  type ProgramFilter,
  type Resource,
  type RunningProgram,
} from "@tool-host/core";
import { messageOf, orUndefined, type Output, throwIfAborted, ToolHostError } from "@tool-host/protocol";
import pLimit from "p-limit";
import { type Batch, runBatch } from "./batch.ts";
import { DriverProcess } from "./driver-process.ts";
import { desktopEffect, type OpenKind, sharingChanged } from "./effects.ts";
import { Home } from "./home.ts";
import { LiveView, liveViews } from "./live-view.ts";
import { requirePrivateDesktop } from "./needs.ts";
import { Sharing } from "./sharing.ts";

const DESKTOP = { name: "Desktop", group: "desktop", readOnly: false };

/** The owner has one screen, whoever asks. A private desktop is its holder's. */
const turns = new Map<string, ReturnType<typeof pLimit>>();
const users = new Map<string, LeaseDesktop>();
/** The reasons of handovers that ended before the person handed back. The screen's outlasts a lease. */
const unreturned = new Map<string, string>();

interface OpenDesktop {
  kind: OpenKind;
  driver: DriverProcess;
  ended: AbortController;
  confinement?: Confinement;
  closing?: Promise<void>;
}

/** A lease's desktop. It starts with the first call, and ends with the lease or the owner's word. */
export class LeaseDesktop implements Resource {
  private readonly holder: string;
  private readonly sharing: Sharing;
  private open: OpenDesktop | undefined;
  private starting: Promise<unknown> | undefined;
  private isClosed = false;
  private wasStopped = false;

  constructor(private readonly lease: LeaseContext) {
    this.holder = lease.holder?.holder ?? "";
    this.sharing = new Sharing(lease.sideFolder);
  }

  run(batch: Batch, call: CallContext): Promise<Output> {
    const key = this.keyOf(batch.desktop);
    if (!turns.has(key)) turns.set(key, pLimit(1));
    return (turns.get(key) as ReturnType<typeof pLimit>)(async () => {
      throwIfAborted(call.signal);
      const notes: string[] = [];
      const { driver, ended } = await (this.starting = this.ready(batch.desktop, call, notes));
      const requireOn = () => {
        throwIfAborted(ended.signal);
        this.requireShared(batch.desktop);
      };
      const agent = this.lease.holder?.agent ?? "";
      return runBatch(batch, {
        driver,
        call,
        ended: ended.signal,
        requireOn,
        agent,
        notes,
        unreturned: unreturned.get(key),
        onHandover: (reason) => (reason === undefined ? unreturned.delete(key) : unreturned.set(key, reason)),
        liveView: batch.desktop === "private" ? liveViews.get(this.holder) : undefined,
      });
    });
  }

  async policyChanged(now: LivePolicy): Promise<void> {
    const { open } = this;
    if (!open) return;
    const policy = orUndefined(() => now.policy());
    if (orUndefined(() => this.sharing.kindOf(this.holder)) !== open.kind) return this.stop(turnedOff());
    if (!policy || decide(DESKTOP, [desktopEffect.of({ desktop: open.kind })], policy).decision === "deny")
      return this.stop(ended("policy no longer allows it"));
    if (open.confinement && !confineAlike(open.confinement, { policy }))
      await this.stop(ended("the owner changed the rules for files"));
  }

  programs(): RunningProgram[] {
    return this.open?.kind === "private"
      ? [{ what: { en: "The assistant's desktop", zh: "助手的桌面" }, confined: true }]
      : [];
  }

  async endPrograms(which: ProgramFilter, why: string): Promise<void> {
    if (isAmong(which, this.open?.kind === "private")) await this.stop(ended(why));
  }

  windDown(): Promise<void> {
    return this.close();
  }

  async close(): Promise<void> {
    this.isClosed = true;
    await this.starting?.catch(() => undefined);
    await this.stop(ended("the lease ended"));
  }

  private keyOf(kind: OpenKind): string {
    return kind === "screen" ? "" : this.holder;
  }

  private requireShared(kind: OpenKind): void {
    if (this.sharing.kindOf(this.holder) !== kind) throw turnedOff();
  }

  private stop(why: ToolHostError): Promise<void> {
    const { open } = this;
    if (!open) return Promise.resolve();
    open.ended.abort(why);
    return (open.closing ??= open.driver.close().finally(() => {
      const key = this.keyOf(open.kind);
      if (users.get(key) === this) users.delete(key);
      if (this.open === open) this.open = undefined;
    }));
  }

  /** The owner has clicked the sign. It holds for this lease even if it cannot be stored. */
  private turnOff(call: CallContext): void {
    this.wasStopped = true;
    void this.stop(stopped());
    this.sharing.set(this.holder, "off").then(
      () => (this.wasStopped = false),
      () => undefined,
    );
    call.record(sharingChanged.of({ desktop: "off" }));
  }

  private async ready(kind: OpenKind, call: CallContext, notes: string[]): Promise<OpenDesktop> {
    const { open, lease, holder } = this;
    if (this.wasStopped) throw stopped();
    if (open?.kind === kind && !open.ended.signal.aborted) return open;
    await this.stop(turnedOff());
    if (this.isClosed) throw new ToolHostError("LeaseLost", "The lease has ended. Connect again.");
    const other = users.get(this.keyOf(kind));
    if (kind === "private" && other && !other.isClosed && !other.open?.ended.signal.aborted)
      throw new ToolHostError(
        "WorkspaceBusy",
        "Another connection of this agent has the private desktop. Try again when that has ended.",
      );
    this.requireShared(kind);
    await other?.stop(ended("another connection has the screen now"));

    const confinement = kind === "private" ? call.confinementOf("the private desktop") : undefined;
    const home = new Home(lease.sideFolder, holder);
    if (confinement) {
      // A new one has nothing of what a person left half done.
      unreturned.delete(holder);
      requirePrivateDesktop(lease.config);
      await home.prepare().catch((error: unknown) => {
        notes.push(`No copy of the desktop's home folder could be kept: ${messageOf(error)}`);
      });
    }
    const driver = await (confinement
      ? DriverProcess.inSandbox(lease, home.path, confinement)
      : DriverProcess.onScreen(lease.config, lease.root));
    const opened = (this.open = { kind, driver, confinement, ended: new AbortController() });
    users.set(this.keyOf(kind), this);
    // It may have been turned off while it started, when there was nothing to close.
    if (orUndefined(() => this.sharing.kindOf(holder)) !== kind) void this.stop(turnedOff());
    else if (confinement) LiveView.offer(holder, driver);
    else driver.onStop = () => this.turnOff(call);
    void driver.gone
      .then(async () => {
        if (this.open === opened) await this.stop(ended("what drives it has ended"));
        if (kind === "screen" && !driver.hasLetGo) await DriverProcess.release(lease.config, homedir());
      })
      .catch(() => undefined);
    return opened;
  }
}

const ended = (why: string) => new ToolHostError("DesktopFailed", `The desktop was closed: ${why}.`);
const turnedOff = () => new ToolHostError("PolicyDenied", "The owner has turned this desktop off.");
const stopped = () =>
  new ToolHostError(
    "PolicyDenied",
    "The owner clicked Stop, which turned the desktop off. Do not go on another way without asking.",
  );
