// From a destination to an open socket, with nothing looked up or touched before it is allowed.
import { lookup } from "node:dns/promises";
import { once } from "node:events";
import http, { type IncomingMessage } from "node:http";
import https from "node:https";
import { connect, isIP, isIPv4, type LookupFunction, type Socket } from "node:net";
import { type Destination, hostOf, isLinkLocal, isLoopback, localityOf, unbracketed } from "@tool-host/core";
import { messageOf, proxyFor, proxyLogin, throwIfAborted } from "@tool-host/protocol";
import { listensOutside, type Loopback } from "../sandbox/loopback.ts";
import { Refusal, type Gate, type Target } from "./gate.ts";

export interface Dialled {
  socket: Socket;
  /** Whether policy still lets it be open. Absent for a server of the lease's own. */
  isAllowed?: () => Promise<boolean>;
}

export interface DialOptions {
  gate: Gate;
  scheme: "http" | "https";
  /** Where the lease's commands have their own servers, if they can have any. */
  loopback?: Pick<Loopback, "listens" | "connect">;
  /** Aborts when the client has left. */
  signal: AbortSignal;
}

/** A tunnel through the proxy that this machine itself has to use. */
async function chained(proxy: URL, { host, port }: Destination): Promise<Socket> {
  const path = `${host}:${port}`;
  const request = (proxy.protocol === "https:" ? https : http).request(proxy.origin, {
    method: "CONNECT",
    path,
    headers: { host: path, ...proxyLogin(proxy) },
  });
  const [answer, socket, head] = (await once(request.end(), "connect")) as [IncomingMessage, Socket, Buffer];
  if (answer.statusCode !== 200) {
    socket.destroy();
    throw new Error(`This machine's own proxy answered ${answer.statusCode ?? "nothing"} for ${path}.`);
  }
  socket.unshift(head);
  return socket;
}

async function addressesOf(host: string): Promise<string[]> {
  if (isIP(unbracketed(host))) return [host];
  if (isLoopback(host)) return ["127.0.0.1", "[::1]"];
  return (await lookup(host, { all: true })).flatMap(({ address }) => hostOf(address) ?? []);
}

/**
 * Whoever owns a name can point it at this machine or a private network, so such an address needs a yes of its own,
 * unless the name says as much or the owner has listed that very name in the settings.
 */
async function mayUse(gate: Gate, named: Destination, address: Target): Promise<boolean> {
  const standing = await gate.standing(address);
  if (standing === true) return true;
  if (standing instanceof Refusal && !standing.isAnswer) return false;
  const { locality, listed } = gate.site(named);
  return localityOf(address.host) === undefined || locality !== undefined || listed === "name";
}

async function direct(named: Destination, { gate, signal }: DialOptions): Promise<Dialled> {
  const { host, port } = named;
  const all = (await addressesOf(host)).map((address) => ({ host: address, port, via: host }));
  const verdicts = await Promise.all(all.map((address) => mayUse(gate, named, address)));
  const usable = all.filter((_, at) => verdicts[at]);
  if (usable.length === 0) {
    const [first] = all;
    if (!first) throw new Error(`${host} has no address.`);
    await gate.permit(first);
    usable.push(first);
  }
  throwIfAborted(signal);
  // What was checked is what is dialled.
  const addresses = usable
    .map((each) => unbracketed(each.host))
    .map((address) => ({ address, family: isIP(address) }));
  const checked: LookupFunction = (_name, _options, done) => done(null, addresses);
  const socket = connect({ host: unbracketed(host), port, lookup: checked, autoSelectFamily: true });
  await once(socket, "connect", { signal }).catch((error: unknown) => {
    socket.destroy();
    throw error;
  });
  const reached = { host: hostOf(socket.remoteAddress ?? "") ?? host, port };
  return {
    socket,
    isAllowed: async () => (await gate.standing(named)) === true && mayUse(gate, named, reached),
  };
}

/** Rejects with a `Refusal` where the owner's word is in the way. */
export async function dial(destination: Destination, options: DialOptions): Promise<Dialled> {
  const { gate, scheme, loopback, signal } = options;
  const { host, port } = destination;
  if (loopback && isLoopback(host) && gate.site(destination).listed === undefined) {
    const address = isIPv4(host) ? host : undefined;
    const isOwn = () => loopback.listens(port, address);
    // A command that polls for its own server, which is not up yet, is no reason to ask about the machine's.
    const isMoot = async () => (await isOwn()) || (await listensOutside(port, address)) === false;
    if ((await isOwn()) || !(await gate.permit(destination, isMoot))) {
      if (await isOwn()) return { socket: await loopback.connect(port, address) };
      throw new Error(`Nothing listens on port ${port}.`);
    }
  } else await gate.permit(destination);
  throwIfAborted(signal);
  const proxy = isLoopback(host) || isLinkLocal(host) ? undefined : proxyFor(`${scheme}://${host}:${port}`);
  if (!proxy) return direct(destination, options);
  const isAllowed = async () => (await gate.standing(destination)) === true;
  return { socket: await chained(proxy, destination), isAllowed };
}

/** A connection to several addresses fails with an error that has no message of its own. */
export const whyUnreached = (error: unknown): string =>
  error instanceof AggregateError ? whyUnreached(error.errors[0]) : messageOf(error);
