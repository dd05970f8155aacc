import { setMaxListeners } from "node:events";
import {
  type AgentProcess,
  type CallOptions,
  type ChosenPlace,
  loadGroups,
  loadTags,
  resultOf,
} from "@tool-host/agent";
import type { Tool } from "@tool-host/core";
import { deferred, onAbort, type Outcome, toFailure, ToolHostError, within } from "@tool-host/protocol";
import { exitStatusOf } from "../declare.ts";
import { type AgentProcessOptions, withAgent } from "../roles.ts";
import { askAtKeyboard, showWaiting } from "../terminal/calls.ts";
import { confirm, interruption, isInteractive } from "../terminal/input.ts";
import { invoker } from "../terminal/invoker.ts";
import { notice, report } from "../terminal/output.ts";
import { isList, type ManyFlags } from "./flags.ts";
import { summaryLines } from "./summary.ts";

type Talk = ReturnType<AgentProcess["conversation"]>;
/** `tool` is the one that the work calls, if it has a say in how questions are shared. */
type Terms = ManyFlags & { tool?: Pick<Tool, "fansOut"> };
type Options = Required<CallOptions>;

/** What is done on one place. `extra` is the caller's to fill in, and is reported however that ends. */
export type PlaceWork = (
  place: ChosenPlace,
  context: { talk: Talk; options: Options; extra: Record<string, unknown>; places: ChosenPlace[] },
) => Promise<Outcome>;

/** How long a machine gets to confirm a stop, or the end of its lease. One that is frozen never would. */
const STOP_MS = 3_000;

async function confirmAll(places: ChosenPlace[], yes: boolean): Promise<void> {
  if (places.length === 0)
    throw new ToolHostError("HostNotRegistered", "No machine is paired. Pair one with tool-host invite.");
  notice(`All paired machines (${places.length}): ${places.map(({ label }) => label).join(", ")}`);
  if (yes) return;
  if (!isInteractive())
    throw new ToolHostError("InvalidInput", "There is no terminal to ask on. To go ahead, add --yes.");
  if (!(await confirm("Go ahead on all of them?"))) throw new ToolHostError("Cancelled", "Nothing was done.");
}

/** Does `work` on each place. Each has its own conversation and clock, so none waits for another. */
async function runAll(agent: AgentProcess, places: ChosenPlace[], flags: Terms, work: PlaceWork) {
  const interrupted = interruption();
  setMaxListeners(0, interrupted);
  const closings: Promise<unknown>[] = [];
  const { onEachPlace } = await loadGroups();
  const { parallel, tool } = flags;
  const terms = { parallel, tool, onApproval: askAtKeyboard, onProgress: showWaiting };

  const results = await onEachPlace(places, terms, async (place, callbacks) => {
    const [talk, stop, stopped] = [agent.conversation(), new AbortController(), deferred()];
    const extra = {};
    const halt = (code: "Timeout" | "Cancelled", message: string) => {
      stop.abort(new ToolHostError(code, message));
      stopped.resolve();
    };
    const forget = onAbort(interrupted, () => halt("Cancelled", "It was interrupted."));
    const { timeout } = flags;
    const timer =
      timeout && setTimeout(() => halt("Timeout", `It was not done in ${timeout / 1000} s.`), timeout);
    const options: Options = { ...callbacks, signal: stop.signal };
    const working = work(place, { talk, options, extra, places }).catch((error: unknown): Outcome => ({
      ok: false,
      error: toFailure(error),
    }));
    const outcome = await Promise.race([working, stopped.promise.then(() => within(STOP_MS, working))]);
    clearTimeout(timer);
    forget();
    // Now, so that a slow machine keeps no other's workspace busy.
    closings.push(talk.close().catch(() => undefined));
    return { ...resultOf(place, settled(outcome, stop.signal)), ...extra };
  });
  return { results, closed: Promise.all(closings) };
}

/** A call that was stopped is reported by why it was, and says so if the machine may not have heard. */
function settled(outcome: Outcome | undefined, stop: AbortSignal): Outcome {
  if (outcome && (outcome.ok || !stop.aborted)) return outcome;
  const { code, message } = toFailure(stop.reason);
  const heard = outcome !== undefined && outcome.error.code !== "RemoteOutcomeUnknown";
  const said = heard
    ? message
    : `${message} The machine has not confirmed the stop, so it may still be going on there.`;
  return { ok: false, error: toFailure(new ToolHostError(code, said, outcome?.error.detail)) };
}

/** Does `work` on the places in `list`, or on all, reports on each, and ends this process. */
export function fanOut(list: string, flags: Terms, agentOptions: AgentProcessOptions, work: PlaceWork) {
  return withAgent(async (agent): Promise<void> => {
    const [{ everyPlace }, { placesWithin }] = await Promise.all([loadTags(), loadGroups()]);
    const { directory } = agent;
    const places = flags.all ? everyPlace(await directory.all()) : await placesWithin(directory, list);
    if (flags.all) await confirmAll(places, flags.yes ?? false);
    const { results, closed } = await runAll(agent, places, flags, work);
    const ok = results.every((each) => each.ok);
    if (flags.json) report(flags, { ok, results });
    else ["", ...summaryLines(results)].forEach(notice);
    // Only exec comes here with one place, for --json, and that has the command's own status.
    const failure = flags.all || isList(list) ? 1 : exitStatusOf(results[0]?.data?.exitCode);
    await within(STOP_MS, closed);
    await within(STOP_MS, agent.close());
    for (const stream of [process.stdout, process.stderr])
      await new Promise((done) => stream.write("", done));
    // A dead link, or input that never ends, would keep this process alive.
    invoker.exit(ok ? process.exitCode : failure);
  }, agentOptions);
}
