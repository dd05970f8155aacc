// One call: its actions in order, and then one view of the screen.
import { batchFailure, type CallContext, type Effect, untilHandedBack } from "@tool-host/core";
import {
  messageOf,
  type Output,
  throwIfAborted,
  ToolHostError,
  visible,
  visibleLines,
} from "@tool-host/protocol";
import * as z from "zod";
import type { DriverProcess } from "./driver-process.ts";
import { handoverCard, type OpenKind, type Step } from "./effects.ts";
import type { Action } from "./input.ts";
import type { LiveView } from "./live-view.ts";
import { Acted, type Request, Seen } from "./messages.ts";

export interface Batch {
  desktop: OpenKind;
  actions: Action[];
  /** Those of its card, which gain what each action hit. */
  steps: Step[];
  effects: Effect[];
}

interface Setting {
  driver: DriverProcess;
  call: CallContext;
  /** Aborts when the desktop is closed. */
  ended: AbortSignal;
  /** Throws unless the owner still has it turned on. */
  requireOn: () => void;
  agent: string;
  notes: string[];
  liveView: LiveView | undefined;
  /** The reason of an earlier handover that the person has not ended. */
  unreturned: string | undefined;
  /** Gets the reason when one begins, and nothing once the person has handed back. */
  onHandover: (reason?: string) => void;
}

const rounded = (ms: number) => Math.round(10 * ms) / 10;
const sum = (times: number[]) => rounded(times.reduce((all, each) => all + each, 0));

const asked = () =>
  new ToolHostError(
    "Cancelled",
    "A question of tool-host is open on this machine, so its screen is neither used nor shown. Try again when the owner has answered.",
  );

const taken = () =>
  new ToolHostError(
    "Cancelled",
    "A person has taken over the desktop. Try again when they have handed it back.",
  );

const signFor = (agent: string) =>
  Intl.DateTimeFormat().resolvedOptions().locale.startsWith("zh")
    ? { text: `${agent} 正在使用这个屏幕`, stop: "停止" }
    : { text: `${agent} is using this screen`, stop: "Stop" };

async function handOver(
  desktop: OpenKind,
  reason: string,
  { call, ended, liveView, onHandover }: Setting,
): Promise<Acted & { said: string }> {
  const [began, handedBack] = [performance.now(), new AbortController()];
  const how =
    desktop === "screen"
      ? "at its screen"
      : "with Watch in the owner's window, or tool-host desktop view on the agent's machine";
  const summary = `A person is to take over the desktop, ${how}. A yes ends that, and hands it back. The agent's reason: ${visible(reason)}`;
  const [card, signal] = [handoverCard.of({ desktop, reason }), AbortSignal.any([call.signal, ended])];
  // In a live view, this may come after the call has ended.
  const onDone = () => {
    onHandover();
    liveView?.wish(undefined);
    liveView?.release();
    handedBack.abort();
  };
  liveView?.wish({ reason: visible(reason) || "?", onDone });
  onHandover(reason);
  await untilHandedBack(call, summary, { as: "Desktop", card, signal, handedBack: handedBack.signal });
  onDone();
  return {
    said: "The person has handed the desktop back.",
    actionMs: performance.now() - began,
    settlingMs: 0,
  };
}

export async function runBatch(
  { desktop, actions, steps, effects }: Batch,
  setting: Setting,
): Promise<Output> {
  const { driver, call, ended, requireOn, notes, liveView, unreturned } = setting;
  /** On the owner's screen a question could be answered, or a password be seen, by accident. */
  async function ask<T>(request: Request, Result: z.ZodType<T>): Promise<T> {
    const unasked = desktop === "screen" ? call.whileUnasked() : undefined;
    const person = liveView?.taken;
    const requireAllowed = () => {
      throwIfAborted(call.signal);
      requireOn();
      call.recheck(effects);
      if (unasked?.signal.aborted) throw asked();
      if (person?.aborted) throw taken();
    };
    try {
      requireAllowed();
      const signal = AbortSignal.any([call.signal, ended, unasked?.signal ?? [], person ?? []].flat());
      const result = await driver.ask(request, Result, signal).catch((error: unknown) => {
        // Why it was interrupted says more than that it was.
        if (signal.aborted) requireAllowed();
        throw error;
      });
      if (request.type === "see") requireAllowed();
      return result;
    } finally {
      unasked?.forget();
    }
  }

  const begin = () =>
    ask({ type: "begin", sign: desktop === "screen" ? signFor(setting.agent) : undefined }, z.unknown());
  // A cancel or a timeout does not end a handover: only the person does.
  if (actions[0]?.action !== "handover") {
    if (unreturned !== undefined) notes.push((await handOver(desktop, unreturned, setting)).said);
    await begin();
  }
  const acted: Acted[] = [];
  let failure: unknown;
  try {
    for (const [at, action] of actions.entries()) {
      const isHandover = action.action === "handover";
      const result = await (isHandover
        ? handOver(desktop, action.reason ?? "", setting)
        : ask({ type: "act", action, isLast: at === actions.length - 1 }, Acted));
      acted.push(result);
      Object.assign(
        steps[at] ?? {},
        { window: result.window },
        result.control && { subject: result.control },
      );
      if (isHandover) await begin();
    }
  } catch (error) {
    throwIfAborted(call.signal);
    failure = error;
  }
  const said = [...notes, ...acted.flatMap((each) => each.said ?? [])];
  const done = acted.length;
  // Whoever did not hand it back may be half way through.
  const mayLook = actions[done]?.action !== "handover";
  let seen: Seen | undefined;
  try {
    seen = mayLook ? await ask({ type: "see" }, Seen) : undefined;
  } catch (error) {
    throwIfAborted(call.signal);
    if (failure === undefined)
      said.push(`Every action ran, but the screen cannot be shown: ${messageOf(error)}`);
  }
  const text = visibleLines([...said, ...(seen ? [seen.text] : [])].join("\n"));
  if (failure !== undefined && done < actions.length) throw batchFailure(failure, actions, text, { done });
  const { width = 0, height = 0, captureMs = 0, treeMs = 0, settlingMs = 0 } = seen ?? {};
  const timings = {
    action: sum(acted.map(({ actionMs }) => actionMs)),
    settling: sum([settlingMs, ...acted.map((each) => each.settlingMs)]),
    capture: rounded(captureMs),
    tree: rounded(treeMs),
    network: 0,
    steps: acted.map((each) => ({ action: rounded(each.actionMs), settling: rounded(each.settlingMs) })),
  };
  return {
    text,
    data: { width, height, done, timings },
    ...(seen && { images: [{ mimeType: "image/jpeg", data: seen.picture }] }),
  };
}
