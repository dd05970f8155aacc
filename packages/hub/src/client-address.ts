import type { IncomingMessage } from "node:http";
import ipaddr from "ipaddr.js";

/** What limits are counted by: an IPv4 address, or an IPv6 network, since one machine can have all of a /64. */
export function networkOf(address = ""): string {
  if (!ipaddr.isValid(address)) return "";
  const parsed = ipaddr.process(address);
  return "parts" in parsed ? parsed.parts.slice(0, 4).join(":") : parsed.toString();
}

const isLoopback = (address = "") =>
  ipaddr.isValid(address) && ipaddr.process(address).range() === "loopback";

/** Who sent a request. Only a proxy on this machine is believed, and only about the last hop, which it saw itself. */
export function clientOf({ socket, headers }: IncomingMessage, behindProxy: boolean): string {
  const forwarded = String(headers["x-forwarded-for"] ?? "").split(",");
  const named = behindProxy && isLoopback(socket.remoteAddress) ? networkOf(forwarded.at(-1)?.trim()) : "";
  return named || networkOf(socket.remoteAddress);
}
