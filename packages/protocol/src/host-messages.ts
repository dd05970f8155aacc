import * as z from "zod";
import { WireFailure } from "./decode.ts";
import { JobInfo } from "./jobs.ts";
import { WorkspaceId } from "./pairing.ts";
import { Fingerprint, PluginStanding, PluginUse } from "./plugin-messages.ts";
import type { ApprovalRequest, Outcome, Progress } from "./result.ts";

const [MAX_SEQS, MAX_PROCESSES, MAX_FINGERPRINTS] = [65_536, 1024, 64];

const Id = z.string().max(128);
const Count = z.int().nonnegative();
const Seqs = z.array(Count).max(MAX_SEQS);
const Processes = z.array(Id).max(MAX_PROCESSES);
const Fingerprints = z.array(Fingerprint).max(MAX_FINGERPRINTS);
/** What a host says of itself reaches the model's context. */
const HostText = z.string().max(32_768);
const Json = z.record(z.string(), z.unknown());

/** The names of the tools that an agent has itself. The host describes its others under `offered`. */
const KnownTools = z.array(Id).max(1024).optional();

/** What an agent says inside the channel. The first message on a stream says what the stream is for. */
export const FromAgent = z.discriminatedUnion("type", [
  z.object({ type: z.literal("ping") }),
  /** The stream stays open, and tells the agent when the lease ends. `process` names the holder, for `release`. */
  z.object({
    type: z.literal("lease"),
    workspaceId: z.string().max(256).optional(),
    process: Id,
    oneCall: z.boolean().default(false),
    /** The API key that the lease is for. It then reaches only the jobs that this key started. */
    keyId: Id.optional(),
    knownTools: KnownTools,
    /** The call that the lease is wanted for. It is not run: it only goes on record if the lease is refused. */
    call: z.object({ tool: z.string().max(256), input: z.unknown() }).optional(),
  }),
  /** As `lease`, after a redial. It fences the old channel, and settles every call up to `lastSeq` that is not `open`. */
  z.object({
    type: z.literal("resume"),
    leaseId: Id,
    lastSeq: Count,
    open: Seqs,
    cancelled: Seqs,
    knownTools: KnownTools,
  }),
  z.object({ type: z.literal("describe"), leaseId: Id, knownTools: KnownTools }),
  /** Ends this agent's leases: one by its id, and all those of processes that have died. */
  z.object({ type: z.literal("release"), leaseId: Id.optional(), processes: Processes.default([]) }),
  /** The agent has these calls' outcomes, or no longer wants them. */
  z.object({ type: z.literal("settle"), leaseId: Id, settled: Seqs, cancelled: Seqs.default([]) }),
  z.object({
    type: z.literal("call"),
    leaseId: Id,
    seq: Count,
    tool: Id,
    input: z.unknown(),
    piped: z.boolean().default(false),
    settled: Seqs.default([]),
    plugin: PluginUse.optional(),
    forModel: z.boolean().optional(),
    /** Asks the host to take another request on this stream after the outcome. Not for a piped call. */
    keepStream: z.boolean().optional(),
  }),
  /** Asks where these bundles stand, and has the owner asked about those that need it. */
  z.object({ type: z.literal("prepare"), leaseId: Id, fingerprints: Fingerprints }),
  /** Has this lease's plugins drop what they hold for a conversation. */
  z.object({ type: z.literal("dispose"), leaseId: Id, conversationId: Id }),
  /** Asks about a call after a redial, and follows it from here on. */
  z.object({ type: z.literal("attach"), leaseId: Id, seq: Count, received: Count }),

  // Later on a call's stream.
  z.object({ type: z.literal("cancel") }),
  z.object({ type: z.literal("answer"), id: Id, approved: z.boolean() }),
  z.object({ type: z.literal("consumed"), count: Count }),
]);
export type FromAgent = z.infer<typeof FromAgent>;

export const LeaseInfo = z.object({
  leaseId: Id,
  workspaceId: WorkspaceId,
  hostname: HostText,
  os: HostText,
  shell: HostText,
  path: HostText,
  mode: HostText,
  /** In sandbox mode: why there is no working sandbox, or else what it may reach. */
  sandbox: z.object({ problem: HostText.optional(), domains: z.array(z.string()) }).optional(),
  /** The workspace's AGENTS.md, CLAUDE.md or GEMINI.md. */
  instructions: HostText.optional(),
  /** What the host can do: each tool, with a fingerprint of the type of each argument. */
  tools: z.array(z.object({ name: Id, contract: z.record(z.string(), z.string()) })).max(1024),
  /** Each is `{name, description, group, readOnly, inputSchema}`. They are checked one by one, so none can fail a lease. */
  offered: z.array(z.unknown()).optional().catch(undefined),
  /** Agents of protocol 1 send no plugin without it. */
  plugins: z.literal(true),
  /** This agent's jobs that run, or whose ending it has not been given. */
  jobs: z.array(JobInfo).optional().catch(undefined),
  /** The processes of this agent that hold leases here. */
  processes: Processes,
});
export type LeaseInfo = z.infer<typeof LeaseInfo>;

const WireProgress: z.ZodType<Progress> = z.object({
  kind: z.string(),
  message: z.string(),
  done: z.number().optional(),
  total: z.number().optional(),
  detail: Json.optional(),
});

export const WireApprovalRequest = z.object({
  id: Id,
  tool: z.string(),
  summary: z.string(),
  reasons: z.array(z.string()),
  grounds: z.array(z.object({ effect: z.string(), code: z.string(), text: z.string() })).optional(),
  arguments: Json,
  target: z.string(),
  expiresAt: z.string(),
}) satisfies z.ZodType<ApprovalRequest>;

const WireOutcome: z.ZodType<Outcome> = z.discriminatedUnion("ok", [
  z.object({
    ok: z.literal(true),
    text: z.string(),
    data: Json,
    images: z.array(z.object({ mimeType: z.string(), data: z.string() })).optional(),
  }),
  z.object({ ok: z.literal(false), error: WireFailure }),
]);

export const FromHost = z.discriminatedUnion("type", [
  z.object({ type: z.literal("pong"), protocol: z.int(), paused: z.boolean() }),
  z.object({ type: z.literal("leased"), lease: LeaseInfo }),
  /** `twin`: a process that `release` named has answered, so another copy of the agent runs it. */
  z.object({ type: z.literal("done"), twin: z.boolean().optional() }),
  z.object({ type: z.literal("prepared"), plugins: z.array(PluginStanding) }),
  /** The request was not carried out. */
  z.object({ type: z.literal("refused"), error: WireFailure }),
  /** The lease is over, or was never known. After `byOwner`, only Connect may take a new one. */
  z.object({ type: z.literal("ended"), message: z.string(), byOwner: z.boolean() }),

  // On a call's stream.
  z.object({ type: z.literal("absent") }),
  z.object({ type: z.literal("attached"), received: Count, finished: z.boolean() }),
  z.object({ type: z.literal("progress"), progress: WireProgress }),
  z.object({
    type: z.literal("question"),
    leftMs: z.number().min(0),
    request: WireApprovalRequest,
  }),
  z.object({ type: z.literal("withdrawn") }),
  z.object({ type: z.literal("consumed"), count: Count }),
  z.object({
    type: z.literal("outcome"),
    outcome: WireOutcome,
    spent: z.object({ ms: z.number().nonnegative(), approvalMs: z.number().nonnegative() }),
    /** The stream on which the call was made stays open for another request. */
    keepStream: z.boolean().optional(),
  }),
]);
export type FromHost = z.infer<typeof FromHost>;
