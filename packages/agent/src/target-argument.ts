// `target` is the router's argument: it is added when a tool is listed, and taken off again before the tool sees it.
import { isDeepStrictEqual } from "node:util";
import { isTwoEnded } from "@tool-host/capabilities";
import { inputSchemaOf, isBlank, isRecord, propertiesOf, type Tool } from "@tool-host/core";
import { ToolHostError } from "@tool-host/protocol";
import type { RouterTool } from "./tools/routing.ts";

type Routable = Pick<RouterTool, "name" | "group" | "input" | "remote"> | Tool;

export const TARGET = {
  type: "string",
  description: '"local", "remote" or "MACHINE/WORKSPACE". Default: the route',
};

export const GROUP_TARGET = {
  type: "string",
  description: '"local", "remote", "MACHINE/WORKSPACE", or several: "a,b,@TAG". Default: the route',
};

export const takesTarget = (tool: Routable) => "plan" in tool || tool.remote === true;

/** A third party's tool may have an argument of that name, which is no place. */
export const hasOwnTarget = (tool: Routable) =>
  !takesTarget(tool) && !isTwoEnded(tool) && "target" in propertiesOf(inputSchemaOf(tool));

const onlyHere = ({ name }: Routable) =>
  new ToolHostError("InvalidInput", `${name} runs only on the agent's machine. Leave target out.`);

/**
 * The arguments of a call with its `target` settled: `outer`, which is CallTool's, is put in, and a placeholder is
 * taken out. `tool` is missing for one that only a host has.
 */
export function settleTarget(
  tool: Routable | undefined,
  input: unknown,
  outer: string | string[] | undefined,
  isMeant: (text: string) => boolean,
): unknown {
  if (!isRecord(input)) return input;
  const named = (given: unknown) =>
    isBlank(given) && !(typeof given === "string" && isMeant(given)) ? undefined : given;
  const [{ target: inner, ...rest }, around] = [input, named(outer)];
  if (tool && hasOwnTarget(tool)) {
    if (around !== undefined && around !== "local") throw onlyHere(tool);
    return input;
  }
  const target = named(inner) ?? around;
  if (around !== undefined && !isDeepStrictEqual(around, target))
    throw new ToolHostError(
      "InvalidInput",
      "CallTool's target and the one in its arguments differ. Give one.",
    );
  return target === undefined ? rest : { ...rest, target };
}

export function takeTarget(given: unknown): { target?: string; rest: unknown } {
  if (!isRecord(given)) return { rest: given };
  const { target, ...rest } = given;
  if (target === undefined || (typeof target === "string" && target !== "")) return { target, rest };
  throw new ToolHostError(
    "InvalidInput",
    'target must be "local", "remote" or "MACHINE/WORKSPACE", or be left out.',
  );
}

/** A tool that only runs here accepts `target: "local"`, and refuses to be sent anywhere else. */
export function takeLocalTarget(tool: Routable, input: unknown): ReturnType<typeof takeTarget> {
  if ("target" in propertiesOf(inputSchemaOf(tool))) return { rest: input };
  const { target = "local", rest } = takeTarget(input);
  if (target === "local") return { rest };
  throw onlyHere(tool);
}
