import { hasCode, ToolHostError } from "./errors.ts";
import { HUB_IS_BUSY } from "./hub-words.ts";

const MiB = 2 ** 20;

/** What a hub lets its clients use. Each is counted for one client or one agent, so that none can use up another's. */
export const HUB_LIMITS = {
  /** Sockets that have not logged in. Past this, the address that has the most loses its oldest. */
  strangers: 1_024,
  /** The messages, pings and pongs of a socket that is neither a host's nor a relay. */
  frames: 16,
  /** Unknown invites and wrong secrets from one address in a minute. */
  guesses: 30,
  /** Downloads that are under way for one agent's invites. */
  downloads: 64,
  /** The characters of a claim's box. */
  claim: 2_048,
  /** One agent's invites and pairings. */
  pairings: 12_000,
  /** The characters of the statuses of one agent's hosts, together. */
  statuses: 8 * MiB,
  /** Relays of one pairing, and of one agent, with those that still ring. */
  pairingRelays: 256,
  agentRelays: 2_048,
  /** One agent's sockets that have had their reply and are still open, and the bytes of those replies. */
  requests: 256,
  replies: 16 * MiB,
};
export type HubLimit = keyof typeof HUB_LIMITS;

const WORDS: Record<HubLimit, string> = {
  strangers: "The hub has too many connections that have not logged in. Try again.",
  frames: "This connection has sent the hub more than its one request needs.",
  guesses: "Too many wrong links have been tried from this address. Try again in a minute.",
  downloads: "Too many downloads are under way. Try again in a minute.",
  claim: "The claim is larger than a hub takes.",
  pairings: `The hub keeps ${HUB_LIMITS.pairings} invites and pairings for an agent. Revoke some, or let invites expire.`,
  statuses: "The statuses of this agent's hosts are larger than a hub keeps. Share fewer workspaces.",
  pairingRelays: `The hub relays ${HUB_LIMITS.pairingRelays} connections to one machine at once. Close some agent processes.`,
  agentRelays: `The hub relays ${HUB_LIMITS.agentRelays} connections for one agent at once. Use fewer machines at a time.`,
  requests: "This agent has too many requests open at the hub. Try again.",
  replies: "This agent has too many unread replies at the hub. Try again.",
};

/** Names the limit in an HTTP refusal, which a web server in front of the hub could also have given. */
export const LIMIT_HEADER = "tool-host-limit";

export const isHubLimit = (name: unknown): name is HubLimit =>
  typeof name === "string" && Object.hasOwn(WORDS, name);

/** A crowded hub is no fault of the client that it turns away, so that one is told to come back. */
export function pastLimit(limit: HubLimit): ToolHostError {
  return new ToolHostError(limit === "strangers" ? "HubUnavailable" : "LimitExceeded", WORDS[limit], {
    limit,
  }).explained(HUB_IS_BUSY);
}

export const isCrowded = (error: unknown) =>
  hasCode(error, "HubUnavailable") && error.detail?.limit === "strangers";
