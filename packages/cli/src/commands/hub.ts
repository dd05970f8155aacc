import { resolve } from "node:path";
import type { HubSettings } from "@tool-host/hub";
import { listensEverywhere, openLog, resolveHome, stopRunningHub } from "@tool-host/platform";
import { messageOf, onAbort, parseHubUrl, ToolHostError } from "@tool-host/protocol";
import { type Command, InvalidArgumentError, Option } from "commander";
import { command, dataCommand, parseNumber } from "../declare.ts";
import { interruption } from "../terminal/input.ts";
import { type JsonFlag, notice, report } from "../terminal/output.ts";
import { declareSharedHub } from "./shared-hub.ts";

interface HubFlags {
  listen?: string;
  port?: number;
  publicUrl?: string;
  tlsCert?: string;
  tlsKey?: string;
  metrics?: HubSettings["metrics"];
  background?: boolean;
}

const FLAG_OF = {
  listen: "--listen",
  port: "--port",
  publicUrl: "--public-url",
  tls: "--tls-cert",
  metrics: "--metrics",
};

const parsePort = parseNumber(0, 65_535, { whole: true });
const unbracketed = (address: string) => address.replace(/^\[(.*)\]$/, "$1");

function parseMetrics(text: string): HubSettings["metrics"] {
  const [, listen = "127.0.0.1", port] = /^(?:(.+):)?(\d+)$/.exec(text) ?? [];
  if (port === undefined)
    throw new InvalidArgumentError("Give a port, or an address and a port: 192.0.2.7:47601.");
  return { listen: unbracketed(listen), port: parsePort(port) };
}

function settingsOf({
  listen,
  port,
  publicUrl,
  tlsCert,
  tlsKey,
  metrics,
}: HubFlags): Partial<HubSettings> | undefined {
  if ([listen, port, publicUrl, tlsCert, tlsKey, metrics].every((flag) => flag === undefined))
    return undefined;
  if ((tlsCert === undefined) !== (tlsKey === undefined))
    throw new ToolHostError("InvalidInput", "Give --tls-cert and --tls-key together.");
  if (listen === "") throw new ToolHostError("InvalidInput", "--listen needs an address, such as 127.0.0.1.");
  return {
    listen: listen && unbracketed(listen),
    port,
    metrics,
    publicUrl: publicUrl === undefined ? undefined : parseHubUrl(publicUrl, "--public-url"),
    tls:
      tlsCert === undefined || tlsKey === undefined
        ? undefined
        : { cert: resolve(tlsCert), key: resolve(tlsKey) },
  };
}

/** The command that started a background hub waits to be told how that went. It may have gone since. */
const tellStarter = (problem: string) => process.send?.(problem, undefined, {}, () => undefined);

async function runHub(flags: HubFlags): Promise<void> {
  const interrupted = interruption();
  const { startHub } = await import("@tool-host/hub");
  const options = {
    home: resolveHome(),
    settings: settingsOf(flags),
    background: flags.background,
    log: await openLog("hub", "warn"),
  };
  const hub = await startHub(options).catch((error: unknown) => {
    tellStarter(messageOf(error));
    throw error;
  });
  tellStarter("");
  for (const key of hub.dropped)
    notice(`Warning: the hub ran with ${FLAG_OF[key]} last time, and now runs without it.`);
  if (hub.formerPort !== undefined)
    notice(
      `Warning: the hub was on port ${hub.formerPort}. Where that is still dialled, run tool-host hub address URL on a host, and tool-host hub use URL on an agent.`,
    );
  const { listen, port, onDemand, publicUrl, metricsUrl } = hub.about;
  if (metricsUrl !== undefined) notice(`Its metrics are at ${metricsUrl}.`);
  const where = listensEverywhere(listen) ? "every address" : listen;
  notice(`The hub listens on ${where}, port ${port}${publicUrl === undefined ? "" : `, as ${publicUrl}`}.`);
  if (onDemand)
    notice("It listens beyond loopback only while an invite, a pairing or an enrolment needs that.");
  onAbort(interrupted, () => void hub.close());
  await hub.closed;
}

export function declareHub(program: Command): void {
  const hub = command(
    program,
    "hub",
    "Run the hub that paired machines dial; without flags, as it ran last",
    "hub --port 47600",
  )
    .option(
      "--listen <address>",
      "the address to listen on (default: loopback, and all while another machine needs that)",
    )
    .option("--port <port>", "the port (at first 47600; 0 picks a free one)", parsePort)
    .option("--public-url <url>", "the address to put in invites, when a proxy stands in front")
    .option("--tls-cert <file>", "serve HTTPS with this certificate")
    .option("--tls-key <file>", "the certificate's key")
    .option(
      "--metrics <[address:]port>",
      "serve Prometheus metrics there, by default on loopback",
      parseMetrics,
    )
    .addOption(new Option("--background").hideHelp())
    .action(runHub);

  dataCommand(hub, "stop", "End the running hub", "hub stop").action(async (flags: JsonFlag) => {
    const stopped = (await stopRunningHub(resolveHome())) !== undefined;
    report(flags, { stopped }, [stopped ? "The hub has stopped." : "No hub was running."]);
  });
  declareSharedHub(hub);
}
