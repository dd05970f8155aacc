import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { bracketed } from "@tool-host/platform";
import { messageOf, ToolHostError } from "@tool-host/protocol";
import { Counter, Gauge, Registry } from "prom-client";
import type { HubServices } from "./services.ts";

/** Totals only: no metric names an agent, a machine or an address. */
function measure({ agents, pairings, relay, pendingLogins, counters }: HubServices): Registry {
  const registry = new Registry();
  const about = (name: string, help: string) => ({ name, help, registers: [registry] });
  const gauge = (name: string, help: string, value: number) => new Gauge(about(name, help)).set(value);
  const [records, lines] = [pairings.count(), relay.count()];
  gauge("tool_host_hub_agents", "Enrolled agents.", agents.list().length);
  gauge("tool_host_hub_invites", "Invites that can still be claimed.", records.invites);
  gauge("tool_host_hub_pairings", "Pairings that are not revoked.", records.pairings);
  gauge("tool_host_hub_hosts_online", "Pairings whose host is connected.", lines.online);
  gauge("tool_host_hub_twins", "Pairings whose keys two live hosts hold.", lines.twins);
  gauge("tool_host_hub_relays", "Open connections between an agent and a host.", lines.relays);
  gauge(
    "tool_host_hub_relays_handed_over",
    "Those of them whose bytes do not pass the hub.",
    lines.handedOver,
  );
  gauge("tool_host_hub_strangers", "Connections that have not logged in.", pendingLogins.size);
  new Counter(about("tool_host_hub_relayed_bytes_total", "Bytes that passed the hub, both ways.")).inc(
    lines.bytes,
  );
  const requests = new Counter({
    ...about("tool_host_hub_requests_total", "Requests, by type and by ok or error code."),
    labelNames: ["type", "outcome"],
  });
  for (const [key, times] of counters.requests) requests.labels(...key.split(" ")).inc(times);
  const refusals = new Counter({
    ...about("tool_host_hub_limited_total", "Clients that were turned away, by limit."),
    labelNames: ["limit"],
  });
  for (const [limit, times] of counters.refusals) refusals.labels(limit).inc(times);

  const [{ rss, heapUsed }, { user, system }] = [process.memoryUsage(), process.cpuUsage()];
  gauge("process_resident_memory_bytes", "Resident memory.", rss);
  gauge("nodejs_heap_size_used_bytes", "JavaScript heap in use.", heapUsed);
  gauge("process_start_time_seconds", "When the process started.", Math.round(performance.timeOrigin / 1000));
  new Counter(about("process_cpu_seconds_total", "Processor time used.")).inc((user + system) / 1e6);
  return registry;
}

/** `GET /metrics` for Prometheus, on a listener of its own. */
export async function serveMetrics(
  { listen, port }: { listen: string; port: number },
  services: HubServices,
): Promise<{ url: string; close: () => Promise<unknown> }> {
  const server = createServer((request, response) => {
    if (request.url?.split("?")[0] !== "/metrics") return void response.writeHead(404).end("Try /metrics.\n");
    const scrape = async () => measure(services).metrics();
    scrape().then(
      (text) => response.writeHead(200, { "content-type": Registry.PROMETHEUS_CONTENT_TYPE }).end(text),
      (error: unknown) => {
        services.log.warn({ cause: messageOf(error) }, "the metrics could not be read");
        response.writeHead(500).end("The hub's log says why.\n");
      },
    );
  });
  server.maxConnections = 64;
  try {
    await once(server.listen(port, listen), "listening");
  } catch (error) {
    throw new ToolHostError(
      "HubUnavailable",
      `The hub cannot serve its metrics (${messageOf(error)}). Give --metrics another port.`,
    );
  }
  return {
    url: `http://${bracketed(listen)}:${(server.address() as AddressInfo).port}/metrics`,
    close: () => (server.closeAllConnections(), once(server.close(), "close")),
  };
}
