import {
  bracketed,
  findRunningHub,
  hubControlPath,
  listensEverywhere,
  type Log,
  type RunningHub,
  serveLocal,
  silentLog,
  stopRunningHub,
} from "@tool-host/platform";
import { deferred, messageOf, ToolHostError } from "@tool-host/protocol";
import * as z from "zod";
import { type HubServices, openServices } from "./services.ts";
import { type HubSettings, settingsFile } from "./settings.ts";

export interface HubOptions {
  home: string;
  /** Left out, the hub listens as it did last time. Given, these replace all of that except the port. */
  settings?: Partial<HubSettings>;
  background?: boolean;
  log?: Log;
  now?: () => number;
}

export interface Hub {
  /** As it is now. */
  readonly about: RunningHub;
  /** Settings that it had last time, and runs without now. */
  dropped: (keyof HubSettings)[];
  /** The port that its paired hosts still dial, if it has left that one. */
  formerPort?: number;
  /** Resolves when the hub has stopped, by `close` or by `tool-host hub stop`. */
  closed: Promise<void>;
  close(): Promise<void>;
}

const ControlRequest = z.object({ type: z.enum(["describe", "reload", "stop"]) });

export async function startHub(options: HubOptions): Promise<Hub> {
  const { home, settings: given, background = false, log = silentLog, now = Date.now } = options;
  if (!background && (await findRunningHub(home))?.background) await stopRunningHub(home);
  const ready = deferred<Hub>();
  let services: HubServices | undefined;
  const control = await serveLocal(hubControlPath(home), async (request, reply) => {
    const hub = await ready.promise;
    const { type } = ControlRequest.parse(request);
    if (type === "reload" && services) {
      services.relay.keepOnly(new Set(services.agents.list().map(({ id }) => id)));
      await services.exposure.adjust();
    }
    reply(hub.about);
    // The asker's socket closes last of all, which tells it that the port is free.
    if (type === "stop") await hub.close();
  });
  if (!control)
    throw new ToolHostError(
      "HubUnavailable",
      "A hub is already running on this state folder. To end it: tool-host hub stop.",
    );

  const parts: { close: () => unknown }[] = [];
  const closeAll = () =>
    Promise.all(parts.map(async (part) => await part.close())).then(() => control.close());
  try {
    const file = settingsFile(home);
    const { id, settings: last } = file.read();
    const settings = given ? { ...given, port: given.port ?? last.port } : last;
    services = openServices(home, id, log, now);
    parts.push(services.handovers);
    await services.handovers
      .listen(home)
      .catch((error: unknown) => log.warn({ cause: messageOf(error) }, "every link will be relayed"));
    const listener = await (await import("./listener.ts")).openListener(settings, services);
    parts.push(listener);
    const { port } = listener.port.address;
    const metrics =
      settings.metrics && (await (await import("./metrics.ts")).serveMetrics(settings.metrics, services));
    if (metrics) parts.push(metrics);
    await file.update((stored) => Object.assign(stored, { id, settings: { ...settings, port } }));

    const stopping = deferred();
    const closed = stopping.promise.then(closeAll);
    const dropped = (Object.keys(last) as (keyof HubSettings)[]).filter((key) => settings[key] === undefined);
    ready.resolve({
      dropped,
      formerPort: last.port !== port && services.pairings.count().pairings > 0 ? last.port : undefined,
      get about() {
        const { address } = listener.port.address;
        const host = listensEverywhere(address) ? "127.0.0.1" : bracketed(address);
        return {
          id,
          pid: process.pid,
          url: `${listener.certificate === undefined ? "http" : "https"}://${host}:${port}`,
          listen: address,
          port,
          onDemand: settings.listen === undefined,
          publicUrl: settings.publicUrl,
          certificate: listener.certificate,
          background,
          metricsUrl: metrics?.url,
        };
      },
      closed,
      close: () => (stopping.resolve(), closed),
    });
  } catch (error) {
    ready.reject(error);
    await closeAll();
  }
  return ready.promise;
}
