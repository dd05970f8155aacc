// What tools share that run a list of actions in one call.
import { toFailure, ToolHostError } from "@tool-host/protocol";
import { counted } from "./wording.ts";

/** The fields that an action needs, and those that it may have. Its schema is one flat object, since many model APIs refuse a union. */
export type ActionShape<Field extends string = string> = readonly [readonly Field[], readonly Field[]];

/** Models fill in fields that an action has no use for, so one that is empty or has a value of `usual` is no fault. */
export function shapeProblem(
  given: { action: string },
  [needed, optional]: ActionShape,
  usual: unknown[] = [],
) {
  const fields = new Map<string, unknown>(Object.entries(given));
  const missing = needed.find((field) => fields.get(field) === undefined);
  if (missing) return `${given.action} needs ${missing}`;
  for (const field of ["action", ...needed, ...optional]) fields.delete(field);
  const isGiven = (value: unknown) => (Array.isArray(value) ? value.length > 0 : Boolean(value));
  const [stray] = [...fields].find(([, value]) => isGiven(value) && !usual.includes(value)) ?? [];
  return stray && `${given.action} takes no ${stray}`;
}

/** The error of a batch that stopped after `data.done` of its actions. `view` tells how things stand. */
export function batchFailure(
  failure: unknown,
  actions: { action: string }[],
  view: string,
  data: { done: number },
) {
  const [{ code, message, retryable }, { done }] = [toFailure(failure), data];
  const left = actions.length - done - 1;
  const stopped = `Action ${done + 1} (${actions[done]?.action}) failed${left > 0 ? `, so the ${counted(left, "action")} after it did not run` : ""}`;
  // Once an action has run, the same call again would repeat it.
  return new ToolHostError(
    retryable && done > 0 ? "Cancelled" : code,
    `${stopped}: ${message}\n${view}`.trimEnd(),
    data,
  );
}
