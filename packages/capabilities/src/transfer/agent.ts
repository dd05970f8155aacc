// The tool that a model calls. It runs one half of a transfer on each machine, and joins the two by a pipe.
import { setImmediate as nextTurn } from "node:timers/promises";
import {
  type AgentContext,
  defineAgentTool,
  describeFiles,
  type Place,
  PlacedError,
  type Tool,
} from "@tool-host/core";
import {
  abortError,
  type Failure,
  onAbort,
  type Outcome,
  PipeEnd,
  type Progress,
  toFailure,
  ToolHostError,
  visible,
} from "@tool-host/protocol";
import * as z from "zod";
import { type Side, TRANSFER_TOOL, VERSION } from "./half.ts";
import { receiveHalf } from "./receive.ts";
import { sendHalf } from "./send.ts";
import { LANE } from "./wire.ts";

const TransferInput = z.object({
  direction: z
    .enum(["upload", "download"])
    .describe("upload copies from the local machine to the remote one"),
  localPath: z.string().min(1).describe("The file or folder on the local machine"),
  remotePath: z.string().min(1).describe("The file or folder on the remote machine"),
  overwrite: z.boolean().optional().describe("Replace files that differ"),
  exclude: z.array(z.string()).optional().describe("Globs to leave out, such as node_modules or *.log"),
  dryRun: z.boolean().optional().describe("Check everything and say what would be copied, but copy nothing"),
  checksum: z
    .boolean()
    .optional()
    .describe("Read every file again, in case one changed without a trace in its times. It is slower"),
  target: z
    .string()
    .min(1)
    .optional()
    .describe('The remote machine as "MACHINE/WORKSPACE". Leave it out for the connected one.'),
});
type TransferInput = z.infer<typeof TransferInput>;

/** A machine this near is on a link so fast that compressing would only slow a transfer down. */
const NEARBY_MS = 10;

export const HALVES = {
  host: { send: sendHalf("host"), receive: receiveHalf("host") },
  agent: { send: sendHalf("agent"), receive: receiveHalf("agent") },
};

type Half = { tool: Tool; input: Record<string, unknown> };

/** The call that one side makes of a transfer. The two are joined by a pipe, and each is judged where it runs. */
export function halfOf(
  side: Side,
  transfer: TransferInput,
  place?: Pick<Place, "target" | "roundTripMs">,
): Half {
  const { direction, localPath, remotePath, overwrite = false, exclude = [], dryRun = false } = transfer;
  const { target = "", roundTripMs = 0 } = place ?? {};
  const ends = side === "host" ? { path: remotePath } : { path: localPath, peer: `${target}:${remotePath}` };
  const common = { ...ends, version: VERSION, ...(transfer.checksum && { checksum: true }) };
  const sends = (direction === "upload") === (side === "agent");
  return sends
    ? { tool: HALVES[side].send, input: { ...common, exclude, compress: roundTripMs > NEARBY_MS } }
    : { tool: HALVES[side].receive, input: { ...common, overwrite, dryRun } };
}

const Counts = z.object({ files: z.number(), bytes: z.number(), skipped: z.number() });
const NOTHING_DONE = { files: 0, bytes: 0, skipped: 0 };

export const transferTool = defineAgentTool({
  name: TRANSFER_TOOL,
  description:
    "Copy a file or folder between the local machine and a remote one, at any size, with every file verified. " +
    "Paths name the exact destination. Folders merge, identical files are skipped, and a file that differs needs overwrite. " +
    "Links are refused: exclude them. After a failure, the same call finishes the job.",
  group: "transfer",
  input: TransferInput,
  hostCall: (input) => halfOf("host", input),
  localPart: ({ direction, localPath: path }) => ({
    fields: { path },
    ...(direction === "upload"
      ? { code: "upload", en: `Copy ${path} from this machine`, zh: `从这台电脑复制 ${path}` }
      : { code: "download", en: `Write ${path} on this machine`, zh: `在这台电脑上写入 ${path}` }),
  }),
  readOnly: false,
  rare: true,
  admitsItself: true,

  async run(input, context) {
    const place = await otherEnd(input.target, context);
    await context.admit(place);
    const { here, there, latest } = await runHalves(input, place, context);
    const [sent, received] = input.direction === "upload" ? [here, there] : [there, here];
    const { target, label } = place;
    if (received.ok && sent.ok && sent.data.withheld === true) {
      const note = withheldNote(sent === here ? "local" : label);
      return { text: `${received.text}\n${note}`, data: { ...received.data, withheld: true }, target };
    }
    if (received.ok) return { ...received, target };

    // An end that was only cancelled because the other failed is not the cause.
    const blameHere = !here.ok && (here.error.code !== "Cancelled" || there.ok);
    const failure = blameHere ? here.error : there.ok ? received.error : there.error;
    // The host is told only of a cancellation, and not why.
    const isOwnDoing = failure.code === "Cancelled" && context.signal.aborted;
    const cause = isOwnDoing ? toFailure(abortError(context.signal)) : failure;
    const where = blameHere ? "local" : label;
    throw new PlacedError(target, withTally(cause, where, received.error.detail, latest?.detail));
  },
});

const withheldNote = (where: string) =>
  `This is not all of the source: ${where} withheld what its policy denies. Only that machine's owner can change that.`;

async function otherEnd(target: string | undefined, { route, signal, requireLocal, intended }: AgentContext) {
  try {
    requireLocal("A transfer");
    if (target !== "local") return await route.resolve(target ?? "remote", signal, intended);
    throw new ToolHostError(
      "InvalidInput",
      "A transfer's target is the remote machine. Name one, or leave target out.",
    );
  } catch (error) {
    if (!(error instanceof ToolHostError)) throw error;
    const failure = { ...toFailure(error), detail: { ...error.detail, ...NOTHING_DONE } };
    throw error instanceof PlacedError ? new PlacedError(error.target, failure) : ToolHostError.from(failure);
  }
}

/** Runs both halves to their ends. When one fails the other is stopped, but not before it has stored what has arrived. */
async function runHalves(input: TransferInput, place: Place, context: AgentContext) {
  const { agent, signal, ask, progress, stopwatch } = context;
  const pipe = new PipeEnd();
  const [stopHere, stopThere] = [new AbortController(), new AbortController()];
  const forget = onAbort(signal, () => [stopHere, stopThere].forEach((each) => each.abort(signal.reason)));
  let latest: Progress | undefined;
  const caller = {
    ask,
    stopwatch,
    progress(update: Progress) {
      if (update.kind === "transfer") latest = update;
      progress(update);
    },
  };
  const uploading = input.direction === "upload";
  const callOf = (side: Side, stop: AbortController) => ({
    ...caller,
    ...halfOf(side, input, place),
    signal: stop.signal,
  });

  const runHere = async (): Promise<Outcome> => {
    await nextTurn(); // The host's call leaves first, so that both ends scan at the same time.
    const outcome = await agent.local.runOn(pipe, callOf("agent", stopHere));
    if (!outcome.ok && uploading) await pipe.send(LANE.stop, Buffer.alloc(0)).catch(() => undefined);
    else if (!outcome.ok) stopThere.abort();
    return outcome;
  };
  const runThere = async (): Promise<Outcome> => {
    const outcome = await place.run({ ...callOf("host", stopThere), pipe });
    if (!outcome.ok && (uploading || !latest)) stopHere.abort();
    return outcome;
  };
  const [here, there] = await Promise.all([runHere(), runThere()]).finally(forget);
  return { here, there, latest };
}

/** The receiver's own count is exact. Without it, as when its machine died, its last report is the least that is done. */
function withTally(cause: Failure, where: string, ...counts: unknown[]): Failure {
  const tally = counts.map((count) => Counts.safeParse(count).data).find(Boolean) ?? NOTHING_DONE;
  const done =
    tally.files > 0
      ? ` ${describeFiles(tally.files, tally.bytes)} arrived whole, and the same transfer again skips those.`
      : "";
  // Unlike other calls, a transfer is safe to repeat whatever became of it.
  const lost =
    "The link or the host was lost before the transfer ended. Each file is whole or untouched, so run it again.";
  const message = cause.code === "RemoteOutcomeUnknown" ? lost : visible(cause.message);
  return { ...cause, message: `${where}: ${message}${done}`, detail: { ...cause.detail, ...tally } };
}
