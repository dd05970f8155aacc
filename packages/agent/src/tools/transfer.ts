import {
  halfOf,
  LANE as TRANSFER_LANE,
  TRANSFER_TOOL,
  TransferInput,
} from "@tool-host/capabilities/transfer";
import { describeFiles } from "@tool-host/core";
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
import { type Place, PlacedError } from "../routed-call.ts";
import { type AgentContext, defineAgentTool } from "./agent-tool.ts";

const Tally = z.object({ files: z.number(), bytes: z.number(), skipped: z.number() });
const NOTHING_DONE = { files: 0, bytes: 0, skipped: 0 };

export const transfer = defineAgentTool({
  name: TRANSFER_TOOL,
  description:
    "Copy a file or folder between the local machine and a remote one, at any size, with every file verified. " +
    "Paths name the exact destination. Folders merge, identical files are skipped, and a file that differs needs overwrite. " +
    "Links are refused: exclude them. After a failure, the same call finishes the job.",
  group: "transfer",
  input: TransferInput,
  readOnly: false,
  admitsItself: true,

  async run(input, context) {
    const place = await otherEnd(input.target, context);
    await context.admit(place);
    const { here, there, latest } = await runHalves(input, place, context);
    const [sent, received] = input.direction === "upload" ? [here, there] : [there, here];
    if (received.ok && sent.ok && sent.data.withheld === true) {
      const note = withheldNote(sent === here ? "local" : place.label);
      return {
        text: `${received.text}\n${note}`,
        data: { ...received.data, withheld: true },
        target: place.target,
      };
    }
    if (received.ok) return { ...received, target: place.target };

    // An end that was only cancelled because the other failed is not the cause.
    const blameHere = !here.ok && (here.error.code !== "Cancelled" || there.ok);
    const failure = blameHere ? here.error : there.ok ? received.error : there.error;
    // The host is told only of a cancellation, and not why.
    const cause =
      failure.code === "Cancelled" && context.signal.aborted
        ? toFailure(abortError(context.signal))
        : failure;
    throw new PlacedError(
      place.target,
      withTally(cause, blameHere ? "local" : place.label, received.error.detail, latest?.detail),
    );
  },
});

const withheldNote = (where: string) =>
  `This is not all of the source: ${where} withheld what its policy denies. Only that machine's owner can change that.`;

async function otherEnd(
  target: string | undefined,
  { route, signal, directory }: AgentContext,
): Promise<Place> {
  try {
    directory.reach.requireLocal("A transfer");
    if (target !== "local") return await route.resolve(target ?? "remote", signal);
  } catch (error) {
    if (!(error instanceof ToolHostError)) throw error;
    const failure = { ...toFailure(error), detail: { ...error.detail, ...NOTHING_DONE } };
    throw error instanceof PlacedError
      ? new PlacedError(error.target, failure)
      : new ToolHostError(failure.code, failure.message, failure.detail);
  }
  throw new ToolHostError(
    "InvalidInput",
    "A transfer's target is the remote machine. Name one, or leave target out.",
    NOTHING_DONE,
  );
}

/** Runs both halves to their ends. When one fails the other is stopped, but not before it has stored what has arrived. */
async function runHalves(
  input: z.infer<typeof TransferInput>,
  place: Place,
  { route, signal, ask, progress, stopwatch }: AgentContext,
) {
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

  const runHere = async (): Promise<Outcome> => {
    const outcome = await route.local.runOn(pipe, {
      ...caller,
      ...halfOf("agent", input, place.roundTripMs),
      signal: stopHere.signal,
    });
    if (!outcome.ok && uploading) await pipe.send(TRANSFER_LANE.stop, Buffer.alloc(0)).catch(() => undefined);
    else if (!outcome.ok) stopThere.abort();
    return outcome;
  };
  const runThere = async (): Promise<Outcome> => {
    const outcome = await place.run({
      ...caller,
      ...halfOf("host", input, place.roundTripMs),
      signal: stopThere.signal,
      pipe,
    });
    if (!outcome.ok && (uploading || !latest)) stopHere.abort();
    return outcome;
  };
  const [here, there] = await Promise.all([runHere(), runThere()]).finally(forget);
  return { here, there, latest };
}

/** The receiver's own count is exact. Without it, as when its machine died, its last report is the least that is done. */
function withTally(cause: Failure, where: string, ...counts: unknown[]): Failure {
  const tally = counts.map((count) => Tally.safeParse(count).data).find(Boolean) ?? NOTHING_DONE;
  const done =
    tally.files > 0
      ? ` ${describeFiles(tally.files, tally.bytes)} arrived whole, and the same transfer again skips those.`
      : "";
  // Unlike other calls, a transfer is safe to repeat whatever became of it.
  const lost =
    "The link or the host was lost before the transfer ended. Each file is whole or untouched, so run it again.";
  const message = cause.code === "RemoteOutcomeUnknown" ? lost : visible(cause.message);
  return {
    ...cause,
    message: `${where}: ${message}${done}`,
    detail: { ...cause.detail, ...tally },
  };
}
