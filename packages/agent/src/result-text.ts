import { isList, orUndefined, type Result } from "@tool-host/protocol";
import type { AgentState } from "./machines/agent-state.ts";
import { parsePlace } from "./remote/remotes.ts";

// How a result reads to a model, on every surface.

/** A target with the machine's name in place of its id. */
export function placeName(state: AgentState, target: string): string {
  if (isList(target)) return target;
  const { machine, workspaceId } = parsePlace(target);
  // A damaged list of machines must not cost a call its result.
  const name = orUndefined(() => state.paired.find(({ id }) => id === machine)?.name);
  return name === undefined || workspaceId === undefined ? target : `${name}/${workspaceId}`;
}

/** Routing tools say in words where calls go, a group's result names each place, and a call that found no route has none. */
export function placeOfResult(state: AgentState, tool: string, result: Result): string | undefined {
  const isPlaced = !/^RemoteToolHost[._]/.test(tool) && (result.ok || result.error.code !== "NotConnected");
  return isPlaced && !isList(result.target) ? placeName(state, result.target) : undefined;
}

export function resultText(result: Result, place: string | undefined): string {
  const detail = !result.ok && result.error.detail ? `\ndetail: ${JSON.stringify(result.error.detail)}` : "";
  const body = result.ok ? result.text : `${result.error.code}: ${result.error.message}${detail}`;
  return withPlace(body, place);
}

export function withPlace(body: string, place: string | undefined): string {
  return place === undefined ? body : `${body}${body.endsWith("\n") ? "" : "\n"}[on ${place}]`;
}
