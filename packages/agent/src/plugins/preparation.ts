import { type Bundle, type BundleStore, remoteToolsOf } from "@tool-host/capabilities/plugins";
import { type PluginStanding, toFailure } from "@tool-host/protocol";
import type { RemoteLease } from "../remote/lease.ts";
import type { Caller } from "../routed-call.ts";
import type { Plugin } from "./catalog.ts";
import { deliver } from "./delivery.ts";

/** Where one plugin stands on a host. */
export interface Prepared extends Partial<Pick<PluginStanding, "fingerprint" | "error">> {
  name: string;
  version: string;
  tools: string[];
  state: PluginStanding["state"];
}

/** What the host has been told under one lease. A new lease may be with a host that has restarted, so it begins anew. */
export class Preparation {
  /** The `generation` of the plugins for which it was last done. */
  generation = -1;
  private readonly standings = new Map<string, PluginStanding>();
  private last: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly lease: RemoteLease,
    private readonly store: BundleStore,
  ) {}

  /** Brings the host those that are news to it, or with `again` asks about all. Rejects if it could not be asked. */
  async bring(plugins: readonly Plugin[], progress: Caller["progress"], again = false): Promise<Prepared[]> {
    const packed = await Promise.all(
      plugins.map(async ({ folder, manifest }) => {
        const about = { name: manifest.name, version: manifest.version, tools: remoteToolsOf(manifest) };
        return folder.bundle().then(
          (bundle) => ({ about, bundle }),
          (error: unknown) => ({ about, error: toFailure(error) }),
        );
      }),
    );
    await this.deliver(
      packed.flatMap((each) => ("bundle" in each ? each.bundle : [])),
      progress,
      again,
    );
    return packed.map((each) => ({
      ...each.about,
      state: "refused",
      ...("bundle" in each ? this.standings.get(each.bundle.fingerprint) : { error: each.error }),
    }));
  }

  /** One at a time, so that calls made side by side send a bundle once. */
  deliver(
    bundles: readonly Bundle[],
    progress: Caller["progress"],
    again: boolean,
  ): Promise<PluginStanding[]> {
    const next = this.last.then(async () => {
      const news = bundles.filter(({ fingerprint }) => again || !this.standings.has(fingerprint));
      const standings = news.length > 0 ? await deliver(this.lease, this.store, news, progress) : [];
      for (const standing of standings) this.standings.set(standing.fingerprint, standing);
      return standings;
    });
    this.last = next.catch(() => undefined);
    return next;
  }
}

/** For the model that has just connected. */
export function describePrepared({ name, tools, state, error }: Prepared): string {
  const standing = {
    ready: "ready.",
    waiting: "the owner has been asked to approve it, and a call waits for the answer.",
    declined: "the owner has declined it.",
    missing: "it could not be sent.",
    refused: `it cannot run there. ${error?.message ?? ""}`,
  }[state];
  return `Plugin ${name} (${tools.join(", ")}): ${standing}`;
}
