import { basename, dirname, isAbsolute, join } from "node:path";
import { isWithin, look, MAX_LINKS, targetOf } from "@tool-host/core";
import { isStaging } from "../disk/temporary-files.ts";

export type Access = "hidden" | "read" | "write";

/** A real path, and what a sandbox may do there and below, except where a deeper layer says otherwise. */
export interface Layer {
  path: string;
  access: Access;
  folder: boolean;
  /** Programs outside replace it in their ordinary course, which is no reason to end a sandbox. */
  volatile?: boolean;
  /** For a file that is read-only: it is shown as a symbolic link with this text, where the system can do that. */
  link?: string;
  /** The layer that this one lies in. Without one, nothing around it is there at all. */
  within?: Layer;
}

export interface Symlink {
  path: string;
  target: string;
}

/** All that a sandbox sees of this machine's files. */
export interface SandboxView {
  /** Outermost first. */
  layers: Layer[];
  /** The links by which those places are known. */
  links: Symlink[];
  home: string;
  /** The lease's private temporary folder. */
  temporary: string;
  gpu: boolean;
}

const STRICTNESS: Access[] = ["write", "read", "hidden"];

export function ancestorsOf(path: string): string[] {
  const parent = dirname(path);
  return parent === path ? [] : [parent, ...ancestorsOf(parent)];
}

/** The entry of /tmp that a path is, or lies in. */
export const topInTmp = (path: string) => /^\/tmp\/[^/]+/.exec(path)?.[0];

/** Orders layers, and drops those that change nothing. Of two for one path the stricter holds. */
export function stack(wanted: readonly Layer[]): Layer[] {
  const rank = ({ access }: Layer) => STRICTNESS.indexOf(access);
  const sorted = wanted.toSorted((a, b) => a.path.length - b.path.length || rank(b) - rank(a));
  const [seen, kept] = [new Set<string>(), new Map<string, Layer>()];
  for (const layer of sorted) {
    if (seen.has(layer.path)) continue;
    seen.add(layer.path);
    const within = kept.get(ancestorsOf(layer.path).find((path) => kept.has(path)) ?? "");
    // A writable folder in another keeps its layer, so that it cannot be swapped for a link.
    if (layer.access === "write" || layer.access !== (within?.access ?? "hidden"))
      kept.set(layer.path, { ...layer, within });
  }
  return [...kept.values()];
}

export function accessTo(layers: readonly Layer[], path: string): Access {
  return layers.findLast((layer) => isWithin(layer.path, path))?.access ?? "hidden";
}

/** A layer that makes part of a writable one read-only. */
export const isLock = ({ access, within }: Layer) => access === "read" && within?.access === "write";

/** A layer that takes something away from the one around it. */
export const isMask = (layer: Layer) => layer.access === "hidden" || isLock(layer);

/** The mask of a folder that may be gone at any moment, and that is known by its own name wherever it is moved. */
export const isFleeting = ({ path, access, folder }: Layer) =>
  access === "hidden" && folder && isStaging(basename(path));

/** The folders in `outer` that lead to another layer, deepest first. Renaming one would carry that layer's files away. */
export function foldersToPin(layers: readonly Layer[], outer: Layer): string[] {
  const inner = layers.filter((layer) => layer.within === outer && !isFleeting(layer));
  const folders = inner.flatMap(({ path }) => ancestorsOf(path));
  return [...new Set(folders)]
    .filter((path) => path.length > outer.path.length)
    .sort((a, b) => b.length - a.length);
}

export interface Traced {
  real: string;
  folder: boolean;
  links: Symlink[];
}

/**
 * Where an absolute path leads, and by which links. Undefined if nothing is there, or if the way goes below one of the
 * `writable` folders: a command could have put a link there, and must not choose what the next one is shown.
 */
export function trace(path: string, writable: readonly string[], lookAt = look): Traced | undefined {
  const links: Symlink[] = [];
  const names = path.split("/").reverse();
  let [real, folder] = ["/", true];
  for (let name; (name = names.pop()) !== undefined;) {
    if (name === "" || name === ".") continue;
    const next = name === ".." ? dirname(real) : join(real, name);
    if (writable.some((each) => each !== next && isWithin(each, next))) return undefined;
    const found = lookAt(next);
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
