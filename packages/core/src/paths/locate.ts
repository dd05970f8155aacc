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
  /** The call could put a link here. */
  mayBeLink?: boolean;
}

export interface LocateOptions {
  /** False to mean a link itself, as moving or deleting does. Links in the folders above it are still resolved. */
  follow?: boolean;
  /**
   * Whether `/tmp` is the sandbox's, where there is one. By default it is, unless the lease ends with this call: that
   * folder would be empty, and what was put there would be gone at once.
   */
  inSandbox?: boolean;
}

/** The kernel's own limit. */
export const MAX_LINKS = 40;

export function isWithin(folder: string, path: string): boolean {
  return path === folder || path.startsWith(folder.endsWith(sep) ? folder : folder + sep);
}

/** A sandbox's temporary folder. It lies in the state folder, and its lease knows it by another path. */
export interface PrivateTmp {
  /** Its real path. */
  readonly folder: string;
  /** Its path for commands, such as `/tmp`. */
  readonly seenAt: string;
  /** Where a path, as commands know it, is on the disk. No link is followed. */
  onDisk(path: string): string;
}

/** Those in use in this process, by folder. Whatever is given only a real path, as from a search, finds its own here. */
export const privateTmps = new Map<string, PrivateTmp>();

export function privateTmpAround(real: string): PrivateTmp | undefined {
  for (const tmp of privateTmps.values()) if (isWithin(tmp.folder, real)) return tmp;
  return undefined;
}

/** A real path as commands know it. */
export function asSeen(real: string): string {
  const tmp = privateTmpAround(real);
  return tmp ? tmp.seenAt + real.slice(tmp.folder.length) : real;
}

/** `path` as results show it. */
export function shownPath(root: string, path: string): string {
  const tmp = privateTmpAround(path);
  if (tmp && !isWithin(tmp.folder, root)) return asSeen(path);
  if (!isWithin(root, path)) return path;
  return path.slice(root.endsWith(sep) ? root.length : root.length + 1).replaceAll(sep, "/") || ".";
}

const onDisk = (path: string, tmp: PrivateTmp | undefined) => tmp?.onDisk(path) ?? path;

/** With `tmp`, each link is followed as a command would follow it: the kernel's own answer counts only if it met none. */
function resolveLinks(path: string, tmp: PrivateTmp | undefined): string {
  const isMounted = tmp !== undefined && tmp.seenAt !== tmp.folder;
  let links = 0;
  const walk = (current: string): string => {
    const stored = onDisk(current, tmp);
    const existing = orUndefined(() => realpathSync.native(stored));
    if (existing === stored) return current;
    if (existing !== undefined && !isMounted) return existing;
    if (dirname(current) === current) return current;
    const parent = walk(dirname(current));
    const entry = join(parent, basename(current));
    const target = targetOf(onDisk(entry, tmp));
    if (target === undefined) return entry;
    if (++links > MAX_LINKS) throw new ToolHostError("LinkRefused", `${path} is a link that loops.`);
    // Not joined: `..` in a link's target steps out of where the name before it leads.
    return walk(isAbsolute(target) ? target : parent + sep + target);
  };
  return walk(resolve(path));
}

/** Resolves every link in a path that need not exist. A link to nothing resolves to where it would create a file. */
export function realPath(path: string): string {
  const tmp = privateTmpAround(path);
  return tmp ? tmp.onDisk(resolveLinks(asSeen(path), tmp)) : resolveLinks(path, undefined);
}

/** The path as typed if it exists, else an equivalent spelling that does, else the spelling that a new file gets. */
function spell(root: string, typed: string, tmp: PrivateTmp | undefined): string {
  const exists = (path: string) => look(onDisk(path, tmp)) !== undefined;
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
export function locate(
  root: string,
  typed: string,
  { follow = true }: LocateOptions = {},
  tmp?: PrivateTmp,
): Located {
  if (typed.includes("\0")) throw new ToolHostError("InvalidInput", "A path cannot hold a NUL character.");
  if (typed.length > 4096)
    throw new ToolHostError("NameRefused", "A path can be 4,096 characters long at most.");
  // Merely looking at a network path makes Windows send the user's credentials to that server.
  if (process.platform === "win32" && /^[/\\]{2}/.test(typed) && !isWithin(root, resolve(typed))) {
    throw new ToolHostError("NameRefused", `${typed} is a network or device path. Use a path on a drive.`);
  }
  const seen = spell(root, typed, tmp);
  const resolved = follow ? resolveLinks(seen, tmp) : join(resolveLinks(dirname(seen), tmp), basename(seen));
  const [spelled, real] = [onDisk(seen, tmp), onDisk(resolved, tmp)];
  const leadsInside = !isWithin(root, spelled) && isWithin(root, real);
  return { shown: shownPath(root, leadsInside ? real : spelled), spelled, real };
}

/** An entry that was found by walking a real folder without following links. */
export function locateEntry(root: string, real: string): Located {
  return { shown: shownPath(root, real), spelled: real, real, found: true };
}
