import { mkdirSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { finishSwap } from "./state-swap.ts";

/** Replaces a leading `~`, which no shell has expanded when a path comes from a settings file or a model. */
export function expandHome(path: string): string {
  return /^~($|[/\\])/.test(path) ? join(homedir(), path.slice(1)) : path;
}

/** The state folder: `given`, else `TOOL_HOST_HOME`, else `~/.tool-host`. An import that was cut short is completed first. */
export function resolveHome(given?: string): string {
  const chosen = [given, process.env.TOOL_HOST_HOME].find((path) => path !== undefined && path !== "");
  const home = resolve(expandHome(chosen ?? "~/.tool-host"));
  finishSwap(home);
  return home;
}

/** Makes a folder, and any missing parents, that only this user can enter. */
export function makePrivateFolder(path: string): string {
  mkdirSync(path, { recursive: true, mode: 0o700 });
  return path;
}
