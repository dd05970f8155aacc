// Gets plugins' bundles to a host.
import { createReadStream } from "node:fs";
import { pipeline } from "node:stream/promises";
import { createGzip } from "node:zlib";
import { type Caller, describeFiles, type HostLease } from "@tool-host/core";
import { fileError } from "@tool-host/platform";
import { PipeEnd, PluginStanding, toFailure, ToolHostError } from "@tool-host/protocol";
import pLimit from "p-limit";
import { PLUGIN_UPLOAD, remoteToolsOf } from "../manifest.ts";
import type { BundleStore } from "../store.ts";
import type { Bundle } from "../unpack.ts";
import type { Plugin } from "./catalog.ts";

const PACKET_BYTES = 256 * 1024;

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
  private readonly serially = pLimit(1);

  constructor(
    private readonly lease: HostLease,
    private readonly store: BundleStore,
  ) {}

  /** Brings the host those that are news to it, or with `again` asks about all. Rejects if it could not be asked. */
  async bring(plugins: readonly Plugin[], progress: Caller["progress"], again = false): Promise<Prepared[]> {
    const packed = await Promise.all(
      plugins.map(
        async ({ folder, manifest }) => [manifest, await folder.bundle().catch(toFailure)] as const,
      ),
    );
    const bundles = packed.flatMap(([, made]) => ("fingerprint" in made ? made : []));
    await this.deliver(bundles, progress, again);
    return packed.map(([manifest, made]) => ({
      name: manifest.name,
      version: manifest.version,
      tools: remoteToolsOf(manifest),
      state: "refused",
      ...("fingerprint" in made ? this.standings.get(made.fingerprint) : { error: made }),
    }));
  }

  /**
   * Names the bundles to the host, and sends those that it lacks. Rejects only if the host could not be asked. One
   * delivery runs at a time, so that calls made side by side send a bundle once.
   */
  deliver(bundles: readonly Bundle[], progress: Caller["progress"], again: boolean) {
    return this.serially(async (): Promise<PluginStanding[]> => {
      const news = bundles.filter(({ fingerprint }) => again || !this.standings.has(fingerprint));
      if (news.length === 0) return [];
      const { leaseId } = this.lease.info;
      const fingerprints = news.map(({ fingerprint }) => fingerprint);
      const { plugins } = await this.lease.request({ type: "prepare", leaseId, fingerprints }, "prepared");
      for (const bundle of news) {
        const { fingerprint } = bundle;
        let standing = plugins.find((each) => each.fingerprint === fingerprint);
        if (!standing || standing.state === "missing")
          standing = await this.upload(bundle, progress).catch((error: unknown) =>
            refusal(fingerprint, error),
          );
        this.standings.set(fingerprint, standing);
      }
      return fingerprints.flatMap((each) => this.standings.get(each) ?? []);
    });
  }

  /** Other calls may wait for it too, so no caller's signal stops it. It ends with the lease. */
  private async upload({ fingerprint, manifest, files, bytes }: Bundle, progress: Caller["progress"]) {
    const [pipe, stop] = [new PipeEnd(), new AbortController()];
    const message = `Sending the plugin ${manifest.name}: ${describeFiles(files, bytes)}.`;
    progress({ kind: "plugin", message });
    const send = async (packets: AsyncIterable<Buffer>) => {
      for await (const packet of packets) await pipe.send(0, packet);
      await pipe.send(0, Buffer.alloc(0));
    };
    const path = this.store.pathOf(fingerprint);
    pipeline(
      createReadStream(path, { highWaterMark: PACKET_BYTES }),
      createGzip({ level: 3, chunkSize: PACKET_BYTES }),
      send,
    ).catch((error: unknown) => stop.abort(fileError(error, path)));
    const call = {
      tool: { name: PLUGIN_UPLOAD, readOnly: true },
      input: { fingerprint, bytes },
      pipe,
      signal: stop.signal,
      progress,
      ask: () => Promise.resolve(false),
    };
    const outcome = await this.lease.call(call).finally(() => pipe.close());
    if (outcome.ok) return PluginStanding.parse(outcome.data);
    // The host found the archive to be other than its name says. The next look at the folder packs it anew.
    if (outcome.error.code === "ChecksumMismatch") this.store.remove(fingerprint);
    throw ToolHostError.from(outcome.error);
  }
}

const refusal = (fingerprint: string, error: unknown): PluginStanding => ({
  fingerprint,
  state: "refused",
  error: toFailure(error),
});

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
