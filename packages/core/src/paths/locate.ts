import { realpathSync } from "node:fs";
import { basename, dirname, isAbsolute, join, resolve, sep } from "node:path";
import { expandHome } from "@tool-host/platform";
import { orUndefined, ToolHostError } from "@tool-host/protocol";
import { look, targetOf } from "./look.ts";

/** A path that a caller gave, and where it leads. */
export interface Located {
  /** For messages and results: relative to the workspace when it is inside, with `/` between names. */
  shown: string;
  /** Absolute, with its links unresolved. */
  spelled: string;
  /** Absolute, with no link in it. This is what is judged, and what is opened. */
  real: string;
  /** It was found by walking a folder, so the caller does not know its name and may not be allowed to. */
  found?: boolean;
  /** The call only deletes it, and puts nothing in its place. */
  isDoomed?: boolean;
  /** The call could put a link here, as only a move can. */
  mayBeLink?: boolean;
}

export interface LocateOptions {
  /** False to mean a link itself, as moving or deleting does. Links in the folders above it are still resolved. */
  follow?: boolean;
}

/** The kernel's own limit. */
export const MAX_LINKS = 40;

export function isWithin(folder: string, path: string): boolean {
  return path === folder || path.startsWith(folder.endsWith(sep) ? folder : folder + sep);
}

/** `path` as results show it. */
export function shownPath(root: string, path: string): string {
  if (!isWithin(root, path)) return path;
  return path.slice(root.endsWith(sep) ? root.length : root.length + 1).replaceAll(sep, "/") || ".";
}

/** Resolves every link in a path that need not exist. A link to nothing resolves to where it would create a file. */
export function realPath(path: string): string {
  let links = 0;
  const walk = (current: string): string => {
    const existing = orUndefined(() => realpathSync.native(current));
    if (existing !== undefined) return existing;
    if (dirname(current) === current) return current;
    const parent = walk(dirname(current));
    const entry = join(parent, basename(current));
    const target = targetOf(entry);
    if (target === undefined) return entry;
    if (++links > MAX_LINKS) throw new ToolHostError("LinkRefused", `${path} is a link that loops.`);
    // Not joined: `..` in a link's target steps out of where the name before it leads.
    return walk(isAbsolute(target) ? target : parent + sep + target);
  };
  return walk(resolve(path));
}

const exists = (path: string) => look(path) !== undefined;

/** The path as typed if it exists, else an equivalent spelling that does, else the spelling that a new file gets. */
function spell(root: string, typed: string): string {
  const literal = resolve(root, expandHome(typed));
  if (/^[ -[\]-~]*$/.test(typed)) return literal; // ASCII without a backslash has one spelling.
  const slashed = resolve(root, expandHome(typed.replaceAll("\\", "/")));
  if (exists(literal)) return literal;
  const settle = (path: string): string => {
    if (exists(path) || dirname(path) === path) return path;
    const [parent, name] = [settle(dirname(path)), basename(path)];
    const forms = [name, name.normalize("NFC"), name.normalize("NFD")].map((form) => join(parent, form));
    return forms.find(exists) ?? join(parent, name);
  };
  return settle(slashed);
}

/** Finds what `typed` names, from the workspace at `root`. It succeeds whether or not anything is there. */
export function locate(root: string, typed: string, { follow = true }: LocateOptions = {}): Located {
  if (typed.includes("\0")) throw new ToolHostError("InvalidInput", "A path cannot hold a NUL character.");
  if (typed.length > 4096)
    throw new ToolHostError("NameRefused", "A path can be 4,096 characters long at most.");
  // Merely looking at a network path makes Windows send the user's credentials to that server.
  if (process.platform === "win32" && /^[/\\]{2}/.test(typed) && !isWithin(root, resolve(typed))) {
    throw new ToolHostError("NameRefused", `${typed} is a network or device path. Use a path on a drive.`);
  }
  const spelled = spell(root, typed);
  const real = follow ? realPath(spelled) : join(realPath(dirname(spelled)), basename(spelled));
  const leadsInside = !isWithin(root, spelled) && isWithin(root, real);
  return { shown: shownPath(root, leadsInside ? real : spelled), spelled, real };
}

/** An entry that was found by walking a real folder without following links. */
export function locateEntry(root: string, real: string): Located {
  return { shown: shownPath(root, real), spelled: real, real, found: true };
}
