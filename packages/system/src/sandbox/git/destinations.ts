import { homedir } from "node:os";
import { basename, dirname, isAbsolute, join } from "node:path";
import {
  commonFolderOf,
  gitFolderOf,
  isWithin,
  look,
  type PolicyContext,
  readGitFile,
} from "@tool-host/core";
import { orUndefined } from "@tool-host/protocol";
import { ancestorsOf, type Layer } from "../layers.ts";
import { isUnsearched } from "../scan.ts";
import { isSearched, leadsTo } from "./places.ts";
import { textOfBytes } from "./small-files.ts";

/** `ssh://HOST/PATH` or `HOST:PATH`, where an address in brackets has colons of its own. */
const OVER_SSH = /^(?:[\w+]*ssh[\w+]*:\/\/[^/]*|(?:[^/:]*\[[^/\]]*\])?[^/:]*:(?!\/\/))(.*)$/s;

/** The folder that an address names, if it were this machine's. No name tells whether an ssh server is. */
function folderOf(address: string): string | null | undefined {
  const path = address.replace(/^file:\/\/[^/]*/, "");
  if (path !== address || !/^[^/]*:/.test(address))
    return path.startsWith("~") || (path !== address && path.includes("%")) ? undefined : path;
  const [, there] = OVER_SSH.exec(address) ?? [];
  if (there === undefined) return null;
  const decoded = address.includes("://") ? orUndefined(() => decodeURIComponent(there)) : there;
  const fromHome = decoded?.replace(/^\/?~[^/]*\/*/, "");
  return fromHome === undefined || isAbsolute(fromHome) ? fromHome : `${homedir()}/${fromHome}`;
}

/** The paths that git tries for an address. None for a web server's, and undefined if they depend on who asks. */
function pathsOf(address: string): string[] | undefined {
  const path = folderOf(address);
  if (path === undefined) return undefined;
  return path === null ? [] : [path, `${path.replace(/\/+$/, "")}.git`];
}

/**
 * Where a command may have one repository push to. A push to a folder runs that folder's hooks, with the owner's rights.
 * Addresses have one character for each byte.
 */
export class Destinations {
  /** `layers` are those of a sandbox. */
  constructor(
    private readonly gitFolder: string,
    private readonly policy: PolicyContext,
    private readonly layers: readonly Layer[] = [],
  ) {}

  /** As things are now. A command can still put a link where it leads. */
  isSafe(address: string): boolean {
    const { root, stateFolder } = this.policy;
    // A file there is an old way to define a remote, and any command can write one.
    const isDefinedIn = (folder: string) =>
      look(join(commonFolderOf(this.gitFolder), folder, textOfBytes(address))) !== undefined;
    if (/^(?!\.*$)[^/]+$/.test(address) && ["remotes", "branches"].some(isDefinedIn)) return false;
    return this.leadsOnlyTo(address, root, (real) => {
      // The sandbox's /tmp lies in the state folder.
      if (isWithin(stateFolder, real)) return false;
      // It may be in another workspace.
      if (!isWithin(root, real)) return ![real, ...ancestorsOf(real)].some(isUnsearched);
      return isSearched(real, this.policy) && !readGitFile(real).includes("gitdir:");
    });
  }

  /** Whether it leads into or through a folder of `sandbox.write`, where nothing is searched. A remote's name does not. */
  isShared(address: string): boolean {
    const { root } = this.policy;
    const avoids = ({ path }: Layer) =>
      this.leadsOnlyTo(address, path, (real) => isWithin(root, real) || !isWithin(path, real));
    const shared = this.layers.filter(({ path, access }) => access === "write" && !isWithin(root, path));
    return /\/|^\.\.$/.test(address) && !shared.every(avoids);
  }

  /** By no link in the folder `writable`. */
  private leadsOnlyTo(address: string, writable: string, isGood: (real: string) => boolean): boolean {
    const paths = pathsOf(textOfBytes(address));
    const places = paths?.flatMap((path) => this.worktrees().map((top) => leadsTo(top, path, writable)));
    return places?.every((real) => real !== undefined && isGood(real)) === true;
  }

  /** git follows a relative path from whichever it runs in. */
  private worktrees(): string[] {
    const common = commonFolderOf(this.gitFolder);
    const tops = this.layers.flatMap(({ path }) => (basename(path) === ".git" ? dirname(path) : []));
    return [dirname(common), ...tops.filter((top) => commonFolderOf(gitFolderOf(top)) === common)];
  }
}
