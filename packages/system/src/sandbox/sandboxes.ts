import {
  asSeen,
  type Confinement,
  type EventKind,
  isWithin,
  judgeSite,
  type LeaseContext,
  type PolicyContext,
  type SandboxReport,
  shownPath,
  type Waiting,
} from "@tool-host/core";
import { expandHome } from "@tool-host/platform";
import { deferred, messageOf, orUndefined, ToolHostError, visible } from "@tool-host/protocol";
import type { Child, Launch } from "../processes/child.ts";
import type { SandboxWriter } from "./arrivals.ts";
import { Bubblewrap } from "./bubblewrap.ts";
import { describeRefusals, likelyCause } from "./causes.ts";
import type { Driver, Exposure, Wrapped } from "./driver.ts";
import * as events from "./events.ts";
import { ConfigCopies } from "./git/config-copies.ts";
import { withWorktrees } from "./git/worktrees.ts";
import { installGitWrapper, withGitWrapper } from "./git/wrapper.ts";
import { Guard } from "./guard.ts";
import { accessTo, type SandboxView } from "./layers.ts";
import { installRegistries } from "./registries.ts";
import type { Guarded } from "./scan.ts";
import { Seatbelt } from "./seatbelt.ts";
import { type GateOptions, SiteGate } from "../sites/gate.ts";
import { makeTemporaryFolder, removeTemporaryFolder } from "./temporary-folder.ts";
import { composeView, maskFor } from "./view.ts";

const LINGER_POLL_MS = 100;
const MAX_NOTES = 20;

/** The sandbox of one process: prepared, running, lingering while what it left behind runs, and over. */
class Sandbox implements SandboxWriter, SandboxReport {
  readonly policy: PolicyContext;
  readonly guard: Guard;
  wasEnded = false;
  private readonly finished = deferred();
  readonly over = this.finished.promise;
  private readonly gate: SiteGate;
  private notes: string[] = [];
  /** It has its mounts, or never will. */
  private readonly prepared = deferred();
  private view: SandboxView | undefined;
  private wrapped: Wrapped | undefined;
  private child: Child | undefined;
  private poll: NodeJS.Timeout | undefined;
  private finishing: Promise<void> | undefined;

  constructor(
    private readonly launch: Launch,
    private readonly confinement: Confinement,
    private readonly driver: Driver,
    private readonly gitSettings: ConfigCopies,
    private readonly gates: GateOptions,
  ) {
    this.policy = confinement.policy;
    this.guard = Guard.of(this.policy.root);
    const sites = confinement.sites ?? { judge: (site) => Promise.resolve(judgeSite(site, this.policy)) };
    this.gate = new SiteGate(sites, gates);
  }

  /** `begin` starts the process that it is given. */
  async run(view: SandboxView, onPty: boolean, begin: (launch: Launch) => Promise<Child>): Promise<Child> {
    this.view = view;
    const wrapping = this.driver.wrap(withGitWrapper(this.launch, view), view, {
      onPty,
      gate: this.gate,
      end: (path, cause) => this.endFor(path, cause),
    });
    const wrapped = (this.wrapped = await wrapping);
    this.prepared.resolve();
    const child = (this.child = await begin(wrapped.launch));
    if (this.wasEnded) void child.end().catch(() => undefined);

    const exit = child.exit.then(async (outcome) => {
      const lingers = () => wrapped.lingers(child.pid);
      if (this.finishing ?? !lingers()) await this.finish();
      else {
        this.poll = setInterval(() => lingers() || void this.finish(), LINGER_POLL_MS).unref();
        await this.check({ leaves: false });
      }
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
    if (this.notes.push(kind.en(fields)) <= MAX_NOTES) this.record(kind, fields);
  }

  record<Fields>(kind: EventKind<Fields>, fields: Fields): void {
    this.confinement.record?.(kind.of(fields));
  }

  choose(guarded: Guarded[]): Guarded[] {
    return withWorktrees(guarded, this.policy, this.gates.config.get("sandbox.write").map(expandHome));
  }

  processes(): number[] {
    return this.wrapped?.processes?.() ?? [];
  }

  /** Guards more entries from now on. Where that cannot be done, one that must not be changed ends the sandbox. */
  async protect(guarded: readonly Guarded[]): Promise<void> {
    if (guarded.length === 0) return;
    await this.prepared.promise;
    const { wrapped, policy } = this;
    if (!wrapped || this.finishing) return;
    if (wrapped.protect) return wrapped.protect(guarded.flatMap((each) => maskFor(each, policy.root)));
    const locked = guarded.find((each) => each.locked);
    if (locked) this.endFor(locked.path, "uncovered");
  }

  private endFor(path: string, cause: Exposure): void {
    if (this.wasEnded || this.finishing) return;
    this.wasEnded = true;
    this.kill();
    this.tell(events.ended, { replaced: visible(shownPath(this.policy.root, path)), cause });
  }

  questions(): Waiting[] {
    return this.gate.questions();
  }

  take(failure?: string, howToLeave = "use unsandboxed"): string[] {
    const { notes, view, policy, launch } = this;
    this.notes = [];
    const told = notes.slice(0, MAX_NOTES);
    if (notes.length > MAX_NOTES) told.push(`${notes.length - MAX_NOTES} more entries were set aside.`);
    for (const { id, summary } of this.questions())
      told.push(
        `The command waits for approval ${id}, and goes on by itself once that is answered. ${summary}`,
      );
    const refused = this.gate.takeRefusals();
    if (failure === undefined || !view || this.wasEnded)
      return refused.length > 0 ? [...told, `The sandbox ${describeRefusals(refused)}.`] : told;
    const cause = likelyCause(failure, { view, root: policy.root, folder: launch.folder, refused });
    if (cause !== undefined)
      told.push(
        `The sandbox may have caused this: ${cause}. To ask the owner to run it outside, ${howToLeave}.`,
      );
    return told;
  }

  /** Once nothing should be running in it. The kill makes sure of that, so that the last sweep is the last word. */
  finish(): Promise<void> {
    return (this.finishing ??= (async () => {
      this.kill();
      this.gate.close();
      this.prepared.resolve();
      clearInterval(this.poll);
      await this.check({ leaves: true });
      this.wrapped?.release();
    })().finally(this.finished.resolve));
  }

  private async check(options: { leaves: boolean }): Promise<void> {
    await this.gitSettings.settle(this, options);
    await this.guard
      .check(this, options)
      .catch((error: unknown) => this.tell(events.scanFailed, { error: messageOf(error) }));
  }

  /** With no time to tidy up. On Linux the group holds the sandbox's first process, which takes all others with it. */
  private kill(): void {
    const { child } = this;
    if (child) orUndefined(() => process.kill(-child.pid, "SIGKILL"));
  }
}

/** Each is a mount, and bubblewrap reads the table of mounts again for every one. */
const MAX_LAYERS = 1_000;

function requireUsable({ layers, temporary }: SandboxView, { folder }: Launch, root: string): void {
  const refuse = (why: string) =>
    new ToolHostError(
      "SandboxUnavailable",
      `Nothing was run: ${why} To ask the owner to run it outside, use unsandboxed.`,
    );
  if (layers.length > MAX_LAYERS)
    throw refuse(
      `the sandbox would have to guard ${layers.length} paths one by one, and can guard ${MAX_LAYERS}. A rule for their folder counts as one.`,
    );
  if (accessTo(layers, folder) === "hidden" && !isWithin(temporary, folder))
    throw refuse(`the sandbox hides the working folder ${visible(shownPath(root, folder))}.`);
}

/** The sandboxes of one lease, which share a temporary folder and a network. */
export class Sandboxes {
  private readonly driver: Driver;
  private readonly gitSettings: ConfigCopies;
  private readonly live = new Set<Sandbox>();
  private readonly openQuestions = new Set<object>();
  private temporary: string | undefined;

  constructor(private readonly lease: LeaseContext) {
    this.driver = process.platform === "darwin" ? new Seatbelt(lease) : new Bubblewrap(lease);
    this.gitSettings = new ConfigCopies(lease);
  }

  async start(
    launch: Launch,
    confinement: Confinement,
    onPty: boolean,
    begin: (launch: Launch) => Promise<Child>,
  ): Promise<Child> {
    const { driver, lease } = this;
    const [{ system }, { config }, { policy }] = [driver, lease, confinement];
    const temporary = (this.temporary ??= this.makeTemporary(launch, policy));
    const gates = { config, openQuestions: this.openQuestions };
    const sandbox = new Sandbox(
      { ...launch, folder: asSeen(launch.folder) },
      confinement,
      driver,
      this.gitSettings,
      gates,
    );
    this.live.add(sandbox);
    void sandbox.over.then(() => this.live.delete(sandbox));
    try {
      const guarded = await sandbox.guard.enter(sandbox, !launch.readOnly);
      const view = await composeView({ launch, policy, config, system, temporary, guarded });
      requireUsable(view, launch, lease.root);
      const canLink = driver instanceof Bubblewrap && !launch.readOnly;
      return await sandbox.run(canLink ? this.gitSettings.enter(sandbox, view) : view, onPty, begin);
    } catch (error) {
      await sandbox.finish();
      throw error;
    }
  }

  /** After their processes have been ended. */
  async close(): Promise<void> {
    await Promise.allSettled([...this.live].map((sandbox) => sandbox.finish()));
    this.gitSettings.close();
    await this.driver.close();
    await removeTemporaryFolder(this.lease.folder);
  }

  private makeTemporary(launch: Launch, policy: PolicyContext): string {
    const temporary = makeTemporaryFolder(this.lease.folder);
    installGitWrapper(temporary, launch);
    installRegistries(temporary, policy);
    return temporary;
  }
}
