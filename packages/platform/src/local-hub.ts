import { spawn } from "node:child_process";
import { closeSync, openSync } from "node:fs";
import { isIPv6 } from "node:net";
import { hostname } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { parseHubUrl, ToolHostError, within } from "@tool-host/protocol";
import * as z from "zod";
import { makePrivateFolder } from "./home.ts";
import { askLocal } from "./local-socket.ts";

// What a hub and an agent with one state folder know of each other.

/** A running hub, as it describes itself to this user. */
export const RunningHub = z.object({
  id: z.string(),
  pid: z.int(),
  /** A command started it because it needed one. It gives way to one that a person starts. */
  background: z.boolean(),
  /** How this machine reaches it. */
  url: z.string(),
  /** The address that it is bound to, and its port. */
  listen: z.string(),
  port: z.int(),
  /** It has no `--listen`, so it leaves loopback only while an invite, a pairing or an enrolment needs that. */
  onDemand: z.boolean().optional(),
  publicUrl: z.string().optional(),
  /** Its own certificate in PEM, when it speaks TLS. */
  certificate: z.string().optional(),
  metricsUrl: z.string().optional(),
});
export type RunningHub = z.infer<typeof RunningHub>;

export const hubFolder = (home: string) => join(home, "hub");
export const hubControlPath = (home: string) => join(hubFolder(home), "control.sock");

/** Resolves to the hub, or to undefined if none is running. */
const askHub = (type: string) => (home: string) => askLocal(hubControlPath(home), { type }, RunningHub);

export const findRunningHub = askHub("describe");
/** Resolves once the hub has let go of its port. */
export const stopRunningHub = askHub("stop");
/** Has a running hub look at its enrolments again: it cuts off any agent that has gone, and listens where they need. */
export const reloadRunningHub = askHub("reload");

export function portOf(url: string): number {
  const { port, protocol } = new URL(url);
  return Number(port || (protocol.endsWith("s:") ? 443 : 80));
}

/** Where this state folder's hub listens, if it runs. */
export async function runningHubPorts(home: string): Promise<number[]> {
  const { port, metricsUrl } = (await findRunningHub(home)) ?? {};
  return port === undefined ? [] : [port, ...(metricsUrl ? [portOf(metricsUrl)] : [])];
}

export const listensEverywhere = (listen: string) => ["::", "0.0.0.0"].includes(listen);

/** Whether a hub that listens on loopback alone answers at `url`. */
export const namesLoopback = (url: string) =>
  ["localhost", "127.0.0.1", "[::1]"].includes(new URL(url).hostname);

export const bracketed = (address: string) => (isIPv6(address) ? `[${address}]` : address);

/** `hubUrl` as another machine reaches it, by a `--host` that is `ADDRESS[:PORT]` or a whole URL. */
export function atHost(hubUrl: string, host: string): string {
  if (host.includes("://")) return parseHubUrl(host, "--host");
  const [{ protocol, port, pathname }, named] = [new URL(hubUrl), bracketed(host)];
  const address = /:\d+$/.test(named) || port === "" ? named : `${named}:${port}`;
  return parseHubUrl(`${protocol}//${address}${pathname}`, "--host");
}

/** Where other machines are told to find this machine's hub. */
export function publicAddress(
  { url, listen, onDemand, publicUrl }: RunningHub,
  host: string | undefined,
): string {
  if (host === undefined && publicUrl !== undefined) return publicUrl;
  return atHost(url, host ?? (onDemand || listensEverywhere(listen) ? hostname() : listen));
}

const START_MS = 30_000;

/** The bundle is one flat folder, so the program lies beside whichever file this ends up in. */
const program = () => fileURLToPath(new URL("cli.js", import.meta.url));

/** Starts this state folder's hub as it ran last, to outlive this process. */
export async function startBackgroundHub(
  home: string,
  notify: (notice: string) => void,
): Promise<RunningHub> {
  const logPath = join(makePrivateFolder(hubFolder(home)), "hub.log");
  const log = openSync(logPath, "a", 0o600);
  const child = spawn(process.execPath, [program(), "hub", "--background"], {
    cwd: home,
    env: { ...process.env, TOOL_HOST_HOME: home },
    detached: true,
    windowsHide: true,
    stdio: ["ignore", log, log, "ipc"],
  });
  closeSync(log);
  // The hub sends one message: empty when it is ready, else why it could not start.
  const said = await within(
    START_MS,
    new Promise((resolve) =>
      child.once("message", resolve).once("disconnect", resolve).once("error", resolve),
    ),
  );
  if (child.connected) child.disconnect();
  child.unref();
  const running = await findRunningHub(home); // Another command may have started one at the same moment.
  if (!running)
    throw new ToolHostError(
      "HubUnavailable",
      typeof said === "string" && said !== "" ? said : `The hub did not start. See ${logPath}.`,
    );
  if (running.pid === child.pid)
    notify(
      `Started the hub in the background on port ${running.port}; paired machines come back within 30 s. To end it: tool-host hub stop.`,
    );
  return running;
}
