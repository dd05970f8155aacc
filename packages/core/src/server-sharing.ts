// The MCP servers that a host shares, as its owner's commands and window know them.
import type { Words } from "./fact.ts";
import type { Rule } from "./policy/rules.ts";

/** How an MCP server is started or reached. */
export interface McpServerDefinition {
  name: string;
  endpoint:
    | { type: "stdio"; command: string; args: string[]; cwd: string }
    | { type: "http" | "sse"; url: string };
  /** A program's variables, or a URL's headers. Any of them may be a secret. */
  values: Record<string, string>;
  filter?: { only?: string[]; except: string[] };
}

/** It holds no secret. The names and texts of its tools are the server's own, and are only ever text. */
export interface SharedServer {
  name: string;
  type: McpServerDefinition["endpoint"]["type"];
  /** Its command or address. */
  server: string;
  /** The names of its variables or headers. */
  values: string[];
  /** What agents are offered. `readOnly` is the server's claim. */
  tools: { name: string; description: string; readOnly: boolean }[];
  /** The tools that differ from what the owner last accepted. */
  withheld: { name: string; change: "new" | "changed" | "removed" }[];
}

export interface ServerReview {
  /** Stands for exactly these changes. */
  fingerprint: string;
  /** Each `diff` is as in `Preview`. */
  changes: (SharedServer["withheld"][number] & { diff: string })[];
}

/** A server that one of the owner's own MCP clients has set up. */
export interface FoundServer {
  /** Stands for exactly this definition. */
  id: string;
  name: string;
  clients: string[];
  /** Its command or address, without secrets. */
  server?: string;
  /** Why it cannot be shared as it is. */
  problem?: Words;
}

export interface FoundServers {
  servers: FoundServer[];
  /** Files of clients that are there and cannot be read. */
  unreadable: { client: string; path: string }[];
}

/** Each server is given as it is, by the id of one that was found, or as a pasted address or JSON text. */
export type ServersToShare =
  | { definitions: McpServerDefinition[] }
  | { found: string }
  | { pasted: string; name: string };

export interface ServerSharing {
  list(): SharedServer[];
  find(): Promise<FoundServers>;
  /** Starts each once, and pins its tools. It shares all of them or none. */
  share(servers: ServersToShare, signal?: AbortSignal): Promise<{ added: string[]; warnings: Words[] }>;
  /** Starts it, and compares its tools with those that are pinned. */
  check(name: string, signal?: AbortSignal): Promise<void>;
  review(name: string): Promise<ServerReview>;
  /** Rejects unless the changes are still those of `fingerprint`. */
  accept(name: string, fingerprint: string): Promise<void>;
  remove(name: string): Promise<void>;
  /** Whether a rule is about that server, or about one of its tools. */
  isAbout(rule: Rule, name: string): boolean;
}
