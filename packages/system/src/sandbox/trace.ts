import { dirname, isAbsolute, join } from "node:path";
import { isWithin, look, MAX_LINKS, targetOf } from "@tool-host/core";
import type { Link } from "./layers.ts";

export interface Traced {
  real: string;
  folder: boolean;
  links: Link[];
}

/**
 * Where an absolute path leads, and by which links. Undefined if nothing is there, or if the way goes below one of the
 * `writable` folders: a command could have put a link there, and must not choose what the next one is shown.
 */
export function trace(path: string, writable: readonly string[]): Traced | undefined {
  const links: Link[] = [];
  const names = path.split("/").reverse();
  let [real, folder] = ["/", true];
  for (let name; (name = names.pop()) !== undefined;) {
    if (name === "" || name === ".") continue;
    const next = name === ".." ? dirname(real) : join(real, name);
    if (writable.some((each) => each !== next && isWithin(each, next))) return undefined;
    const found = look(next);
    if (!found) return undefined;
    if (!found.isSymbolicLink()) {
      [real, folder] = [next, found.isDirectory()];
      continue;
    }
    const target = targetOf(next);
    if (target === undefined || links.push({ path: next, target }) > MAX_LINKS) return undefined;
    if (isAbsolute(target)) real = "/";
    names.push(...target.split("/").reverse());
  }
  return { real, folder, links };
}
