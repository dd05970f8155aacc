import { basename, dirname, join } from "node:path";
import {
  commonFolderOf,
  gitFolderOf,
  isWithin,
  look,
  type PolicyContext,
  readGitFile,
} from "@tool-host/core";
import { ancestorsOf, type Layer } from "../layers.ts";
import { isUnsearched } from "../scan.ts";
import { isSearched, leadsTo } from "./places.ts";
import { textOfBytes } from "./small-files.ts";

/** The paths that git tries for an address. None for another machine's, and undefined if they depend on who asks. */
function pathsOf(address: string): string[] | undefined {
  const path = address.replace(/^file:\/\/[^/]*/, "");
  if (path === address && /^[^/]*:/.test(address)) return [];
  if (path.startsWith("~") || (path !== address && path.includes("%"))) return undefined;
  return [path, `${path.replace(/\/+$/, "")}.git`];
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
