import { createReadStream } from "node:fs";
import { pipeline } from "node:stream/promises";
import { createGzip } from "node:zlib";
import { type Bundle, type BundleStore, PLUGIN_UPLOAD } from "@tool-host/capabilities/plugins";
import { describeFiles } from "@tool-host/core";
import { fileError } from "@tool-host/platform";
import { type AgentChannel, PipeEnd, PluginStanding, toFailure, ToolHostError } from "@tool-host/protocol";
import type { RemoteLease } from "../remote/lease.ts";
import { linkLost, request } from "../remote/link.ts";
import { RemoteCall } from "../remote/remote-call.ts";
import type { Caller } from "../routed-call.ts";

const PACKET_BYTES = 256 * 1024;

const refusal = (fingerprint: string, error: unknown): PluginStanding => ({
  fingerprint,
  state: "refused",
  error: toFailure(error),
});

function channelOf(lease: RemoteLease): AgentChannel {
  if (lease.current) return lease.current;
  throw linkLost();
}

/** Names the bundles to the host, and sends those that it lacks. Rejects only if the host could not be asked. */
export async function deliver(
  lease: RemoteLease,
  store: BundleStore,
  bundles: readonly Bundle[],
  progress: Caller["progress"],
): Promise<PluginStanding[]> {
  const fingerprints = bundles.map(({ fingerprint }) => fingerprint);
  const answer = await request(channelOf(lease), {
    type: "prepare",
    leaseId: lease.info.leaseId,
    fingerprints,
  });
  if (answer.type !== "prepared") throw linkLost();
  const standings: PluginStanding[] = [];
  for (const bundle of bundles) {
    const { fingerprint } = bundle;
    const standing = answer.plugins.find((each) => each.fingerprint === fingerprint);
    standings.push(
      standing && standing.state !== "missing"
        ? standing
        : await upload(lease, store, bundle, progress).catch((error: unknown) => refusal(fingerprint, error)),
    );
  }
  return standings;
}

/** Other calls may wait for it too, so no caller's signal stops it. It ends with the lease. */
async function upload(
  lease: RemoteLease,
  store: BundleStore,
  { fingerprint, manifest, files, bytes }: Bundle,
  progress: Caller["progress"],
): Promise<PluginStanding> {
  const [channel, pipe, stop] = [channelOf(lease), new PipeEnd(), new AbortController()];
  progress({
    kind: "plugin",
    message: `Sending the plugin ${manifest.name}: ${describeFiles(files, bytes)}.`,
  });
  const send = async (packets: AsyncIterable<Buffer>) => {
    for await (const packet of packets) await pipe.send(0, packet);
    await pipe.send(0, Buffer.alloc(0));
  };
  const path = store.pathOf(fingerprint);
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
  const outcome = await new RemoteCall(lease, call).run(channel).finally(() => pipe.close());
  if (!outcome) throw linkLost();
  if (outcome.ok) return PluginStanding.parse(outcome.data);
  // The host found the archive to be other than its name says. The next look at the folder packs it anew.
  if (outcome.error.code === "ChecksumMismatch") store.remove(fingerprint);
  throw ToolHostError.from(outcome.error);
}
