import { setMaxListeners } from "node:events";
import { type Caller, normalizeInput, parseInput, type Tool } from "@tool-host/core";
import { type Result, unlessAborted } from "@tool-host/protocol";
import pLimit from "p-limit";
import type { CallOptions } from "../interface.ts";
import type { Directory } from "../machines/directory.ts";
import type { ChosenPlace } from "../machines/tags.ts";
import { inputAt, placesWithin } from "./places.ts";
import { GroupQuestions, type Person } from "./questions.ts";
import { type PlaceResult, resultOf } from "./results.ts";
import { groupText } from "./text.ts";

const MAX_AT_ONCE = 32;

interface Terms extends Person {
  parallel: number;
  /** The tool that `work` calls, where its questions may differ in what does not matter. */
  tool?: Pick<Tool, "fansOut">;
}

/** Does `work` on each place, so many at a time, with one question for all that ask the same. `work` must not reject. */
export function onEachPlace(
  places: readonly ChosenPlace[],
  { parallel, tool, ...person }: Terms,
  work: (place: ChosenPlace, callbacks: Person) => Promise<PlaceResult>,
): Promise<PlaceResult[]> {
  const questions = new GroupQuestions(places, person, tool?.fansOut?.incidental);
  return pLimit(parallel).map(places, async (place) => {
    const began = performance.now();
    const result = await questions.during(place, (callbacks) => work(place, callbacks));
    return { ...result, ms: Math.round(performance.now() - began) };
  });
}

interface GroupCall {
  tool: Pick<Tool, "name" | "input" | "readOnly" | "fansOut">;
  list: string;
  /** Without `target`. */
  input: Record<string, unknown>;
  directory: Directory;
  /** Makes a call as its caller would, so that it meets every check. It never rejects. */
  call: (input: object, options: CallOptions) => Promise<Result>;
}

/** It rejects only if nothing has run anywhere. */
export async function callGroup(
  { tool, list, input, directory, call }: GroupCall,
  { signal, ask, progress, stopwatch }: Caller,
): Promise<Result> {
  const args = normalizeInput(tool, input);
  parseInput(tool, args);
  const places = await unlessAborted(placesWithin(directory, list, { signal }), signal);
  setMaxListeners(0, signal);
  const terms: Terms = {
    tool,
    parallel: MAX_AT_ONCE,
    onProgress: progress,
    async onApproval(request, { signal: withdrawn }) {
      const began = performance.now();
      const approved = await ask(request, withdrawn);
      if (stopwatch) stopwatch.approvalMs += performance.now() - began;
      return approved;
    },
  };
  const results = await onEachPlace(places, terms, async (place, callbacks) => {
    const result = await call(inputAt(place, tool, args), { ...callbacks, signal });
    return { ...resultOf(place, result), target: result.target };
  });
  const data = { ok: results.every(({ ok }) => ok), results };
  return { ok: true, target: list, text: groupText(results), data };
}
