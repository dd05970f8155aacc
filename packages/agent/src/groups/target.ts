// Whether a call is for a group. All that a call to one place loads of this folder.
import { isRecord, type Tool } from "@tool-host/core";
import { isList, orUndefined, ToolHostError } from "@tool-host/protocol";
import * as z from "zod";
import { listRefused } from "../remote/remotes.ts";
import type { Route } from "../route.ts";
import { hasOwnTarget } from "../target-argument.ts";
import type { RouterTool } from "../tools/routing.ts";

const Places = z.array(z.string()).min(1);

/** The list that `target` stands for, as `a,b/docs,@lab`. An array is one even with a single place in it. */
export function listIn(target: unknown): string | undefined {
  if (typeof target !== "string") return Places.safeParse(target).data?.join(",");
  // Models often quote an array.
  const quoted = target.startsWith("[") ? orUndefined((): unknown => JSON.parse(target)) : undefined;
  return listIn(quoted) ?? (isList(target) ? target : undefined);
}

/** The group that a call names, or that its route leads to, and its other arguments. */
export async function groupOf(tool: Tool | RouterTool, input: unknown, route: Route) {
  if (!isRecord(input)) return undefined;
  const { target, ...rest } = input;
  let list = listIn(target);
  if (!tool.fansOut) {
    if (list === undefined || hasOwnTarget(tool)) return undefined;
    throw listRefused(tool.name);
  }
  if (Array.isArray(target) && list === undefined)
    throw new ToolHostError(
      "InvalidInput",
      'A list as target needs one or more places, as in ["a", "@lab"].',
    );
  const followsRoute = target === undefined || target === "remote";
  if (followsRoute && listIn(route.target) !== undefined) list = listIn(await route.settledTarget());
  return list === undefined ? undefined : { list, input: rest };
}
