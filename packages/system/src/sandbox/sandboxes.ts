import { type Confinement, type LeaseContext, shownPath } from "@tool-host/core";
import { ToolHostError, visible } from "@tool-host/protocol";
import type { Child, Launch } from "../processes/child.ts";
import { Bubblewrap } from "./bubblewrap.ts";
import type { Driver } from "./driver.ts";
import { accessTo, type View } from "./layers.ts";
import { Sandbox } from "./sandbox.ts";
import { Seatbelt } from "./seatbelt.ts";
import { makeTemporaryFolder, removeTemporaryFolder } from "./temporary-folder.ts";
import { composeView } from "./view.ts";

/** Each is a mount, and bubblewrap reads the table of mounts again for every one. */
const MAX_LAYERS = 1_000;

function requireUsable({ layers }: View, { folder }: Launch, root: string): void {
  const refuse = (why: string) =>
    new ToolHostError(
      "SandboxUnavailable",
      `Nothing was run: ${why} To ask the owner to run it outside, use unsandboxed.`,
    );
  if (layers.length > MAX_LAYERS)
    throw refuse(
      `the sandbox would have to guard ${layers.length} paths one by one, and can guard ${MAX_LAYERS}. A rule for their folder counts as one.`,
    );
  if (accessTo(layers, folder) === "hidden")
    throw refuse(`the sandbox hides the working folder ${visible(shownPath(root, folder))}.`);
}

/** The sandboxes of one lease, which share a temporary folder and a network. */
export class Sandboxes {
  private readonly driver: Driver;
  private readonly live = new Set<Sandbox>();
  private temporary: string | undefined;

  constructor(private readonly lease: LeaseContext) {
    this.driver = process.platform === "darwin" ? new Seatbelt(lease) : new Bubblewrap(lease);
  }

  async start(
    launch: Launch,
    confinement: Confinement,
    onPty: boolean,
    begin: (launch: Launch) => Promise<Child>,
  ): Promise<Child> {
    const { driver, lease } = this;
    const temporary = (this.temporary ??= makeTemporaryFolder(lease.folder));
    const sandbox = new Sandbox(launch, confinement, driver);
    this.live.add(sandbox);
    void sandbox.over.then(() => this.live.delete(sandbox));
    try {
      const guarded = await sandbox.guard.enter(sandbox, !launch.readOnly);
      const { policy } = confinement;
      const view = await composeView({
        launch,
        policy,
        config: lease.config,
        system: driver.system,
        temporary,
        guarded,
      });
      requireUsable(view, launch, lease.root);
      return await sandbox.run(view, onPty, begin);
    } catch (error) {
      await sandbox.finish();
      throw error;
    }
  }

  /** After their processes have been ended. */
  async close(): Promise<void> {
    await Promise.allSettled([...this.live].map((sandbox) => sandbox.finish()));
    await this.driver.close();
    await removeTemporaryFolder(this.lease.folder);
  }
}
