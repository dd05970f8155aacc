import { existsSync } from "node:fs";
import { join } from "node:path";
import {
  type Bundle,
  type BundleStore,
  listPlugin,
  packBundle,
  remoteToolsOf,
} from "@tool-host/capabilities/plugins";
import { isSecret } from "@tool-host/core";
import { ToolHostError, visible } from "@tool-host/protocol";

type Listing = ReturnType<typeof listPlugin>;

/** A bundle with a remote tool goes unasked to each machine that is connected. What is in a dependency is public. */
function refuseSecrets({ folder, files }: Listing): void {
  const secret = files.find(({ path }) => !path.split("/").includes("node_modules") && isSecret(path));
  if (secret)
    throw new ToolHostError(
      "PluginFailed",
      `${visible(join(folder, secret.path))} may hold a secret, and a plugin's folder is sent to other machines. Move it out, and give its value with tool-host plugin set. If it holds none, rename it.`,
    );
}

/** A plugin's folder, and the bundle that it makes. */
export class PluginFolder {
  private known: (Bundle & { stamp?: string }) | undefined;
  private last: Promise<unknown> = Promise.resolve();

  constructor(
    readonly path: string,
    private readonly store: BundleStore,
  ) {}

  /** Of the files as they are now. It looks at each one, so it misses no change whatever a watcher says. */
  bundle(): Promise<Bundle> {
    const next = this.last.then(() => this.look());
    this.last = next.catch(() => undefined);
    return next;
  }

  private async look(): Promise<Bundle> {
    const listing = listPlugin(this.path, this.store.maxBytes);
    const bundle = await this.bundleOf(listing);
    if (remoteToolsOf(bundle.manifest).length > 0) refuseSecrets(listing);
    return bundle;
  }

  private async bundleOf(listing: Listing): Promise<Bundle> {
    const { store, known } = this;
    const { stamp } = listing;
    if (stamp !== undefined) {
      if (known?.stamp === stamp && existsSync(store.pathOf(known.fingerprint))) return known;
      this.known = store.list().find((kept) => kept.stamp === stamp);
      if (this.known) return this.known;
    }
    return (this.known = await store.add(packBundle(listing), { stamp }));
  }
}
