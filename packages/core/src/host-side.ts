// What a capability adds to a host beyond its tools and effects. Most need none of it.
import type { Config, Credentials } from "@tool-host/platform";
import type { Allowance, FromAgent, FromHost, LeaseInfo, Outcome, Pipe, Progress } from "@tool-host/protocol";
import type { Question } from "./approvals/question.ts";
import type { Answer, ApprovalQueue, Waiting } from "./approvals/queue.ts";
import type { Desktops } from "./desktops.ts";
import type { RecordedEvent } from "./event.ts";
import type { Words } from "./fact.ts";
import type { LeaseContext, LivePolicy } from "./lease-context.ts";
import type { Logins } from "./logins.ts";
import type { EffectKind, Ruling } from "./policy/effect.ts";
import type { Rule } from "./policy/rules.ts";
import type { ServerSharing } from "./server-sharing.ts";
import type { Site } from "./sites/effect.ts";
import type { Tool } from "./tool.ts";

/** The group of the tools that a host has and an agent does not. */
export const SHARED_GROUP = "shared";

export type AgentMessage<Type> = Extract<FromAgent, { type: Type }>;

export interface PairedAgent {
  pairingId: string;
  agent: { name: string };
}

/** A host's state, which the running host and the owner's commands share. */
export interface HostEnvironment {
  /** Where a capability keeps its files. */
  readonly folder: string;
  readonly leasesFolder: string;
  readonly config: Config;
  readonly credentials: Credentials;
  readonly builtinTools: readonly Tool[];
  readonly audit: {
    append(event: RecordedEvent & { agent?: string }): Promise<void>;
    /** Resolves to why it failed, if it did. */
    tryAppend(event: RecordedEvent & { agent?: string }): Promise<string | undefined>;
  };
  livePairings(): (PairedAgent & { workspaces: { path: string }[] })[];
  /** By the policy of that pairing as it is now. It asks nobody. */
  judgeSite(pairingId: string, site: Site): Promise<Pick<Ruling, "decision" | "reason">>;
  /** Tells the owner something. */
  notify(notice: string): void;
}

/** A lease of the running host. */
export interface ServedLease extends LivePolicy {
  readonly pairing: PairedAgent;
  readonly since: string;
  readonly context: LeaseContext;
  readonly queue: ApprovalQueue;
  /** The pairing's limits. `requireRoom` throws if no more work may begin. */
  readonly quota: { calls: Allowance; requireRoom(): void };
  refuseIfPaused(): void;
  /** Adds to the audit log, within the pairing's rate. It never rejects. */
  record(event: RecordedEvent): Promise<unknown>;
  /** Puts a question on the owner's queue. Rejects unless the answer is yes. */
  ask(question: Question, signal: AbortSignal, onPosted: (waiting: Waiting) => void): Promise<Answer>;
}

/** Approvals that outlast a call, for an effect whose ruling is `apart`. The owner's window lists and withdraws them. */
export interface LastingApprovals<Fields = object> {
  effect: Pick<EffectKind, "kind">;
  title: Words;
  admits(effect: Fields, pairingId: string): boolean;
  /** As `Authorizer.admit`. */
  ask(
    effect: Fields,
    lease: ServedLease,
    signal: AbortSignal,
    progress: (update: Progress) => void,
  ): Promise<string | undefined>;
  list(): { id: string; agent: string; name: string; detail: string }[];
  withdraw(id: string): Promise<unknown>;
}

/** What a capability keeps for as long as the host runs. */
export interface HostService {
  /** Its state files. An import reads each, and is refused if one is damaged. */
  files?: readonly { read(): unknown }[];
  approvals?: LastingApprovals;
  /** What the owner can do about shared MCP servers. It is loaded when they first do. */
  servers?: Pick<ServerSharing, "list"> & { load(): Promise<ServerSharing> };
  /** The logins that agents' browsers keep. */
  logins?: Logins;
  desktops?: Desktops;
  /** Tools that come and go, which agents are offered. It gives the same list for as long as they stay the same. */
  offers?(): readonly Tool[];
  /** What it adds to the description that an agent gets of a lease. */
  describe?(lease: LeaseContext): Partial<LeaseInfo>;
  /** Answers requests of its own, which are made under a lease. Whatever one throws is the refusal. */
  requests?: {
    [Type in FromAgent["type"]]?: (
      request: AgentMessage<Type>,
      lease: ServedLease,
    ) => FromHost | Promise<FromHost>;
  };
  /** A call that only brings the service bytes. No tool runs, so the service itself judges and records it, and never rejects. */
  upload?: {
    name: string;
    receive(input: unknown, pipe: Pipe | undefined, lease: ServedLease): Promise<Outcome>;
  };
  /** Set if the tool of this call is the service's own. What the function throws is the call's outcome. */
  toolFor?(call: AgentMessage<"call">, lease: ServedLease): (() => Tool) | undefined;
  /** The policy may have changed. What runs under a lease learns that as a `Resource`. */
  policyChanged?(): void;
  close?(): void | Promise<void>;
}

/** Tools that are not built in, as the owner's rules and `policy check` know them. */
export interface AddedTools {
  /** Those that this host has met. */
  names(host: HostEnvironment): string[];
  find(name: string, host: HostEnvironment): Tool | undefined;
  /** Spells a rule about one of them so that `isAbout` knows it. Any other rule stays as it is. */
  normalizeRule(rule: Rule, host?: HostEnvironment): Rule;
  isAbout(rule: Rule): boolean;
  /** Why a new rule of any kind, which is meant for some of them, matches none that this host has. */
  missProblem?(rule: Rule, host: HostEnvironment): string | undefined;
  /** Why none of them could ever have this name, if that is so. */
  nameProblem(name: string, builtin: readonly Tool[]): string | undefined;
}

/** The path of each folder that is shared with any agent. One that is shared twice comes twice. */
export const sharedPaths = (host: { livePairings(): { workspaces: { path: string }[] }[] }) =>
  host.livePairings().flatMap(({ workspaces }) => workspaces.map(({ path }) => path));
