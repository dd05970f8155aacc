// Symbolic links travel as their text. Neither end follows one.
import { readlinkSync } from "node:fs";
import { sep } from "node:path";
import type { CallContext, LeaseContext } from "@tool-host/core";
import { ToolHostError } from "@tool-host/protocol";
import { inParent, type Seen, writeLink } from "@tool-host/system";
import * as z from "zod";
import { someOf } from "./errors.ts";
import type { Tree } from "./tree.ts";

const MAX_NAMED = 100;

/** A path, and the link's text. That is null for one that is skipped. */
export const Link = z.tuple([z.string().max(4096), z.string().max(4096).nullable()]);
export type Link = z.infer<typeof Link>;

export interface WantedLink {
  path: string;
  target: string;
  replaces?: Seen;
}

/**
 * Whether a link at `path` with this text leads to somewhere in the tree. A `..` after a name may not, since that name may
 * be a link too. Nor may a backslash or a drive's colon, on Windows.
 */
export function staysInside(path: string, target: string): boolean {
  if (/^$|^\/|^\w:|[\\\0\ufffd\p{Cs}]/u.test(target)) return false;
  const names = target.split("/").filter((name) => name !== "" && name !== ".");
  const climbs = names.lastIndexOf("..") + 1;
  return climbs < path.split("/").length && names.slice(0, climbs).every((name) => name === "..");
}

/** The text of the link at `path`, if it stays inside the tree. */
export function targetInside(tree: Tree, path: string): string | undefined {
  try {
    const { folder, name } = tree.reach(path);
    const target = readlinkSync(folder.at(name)).replaceAll(sep, "/");
    return staysInside(path, target) ? target : undefined;
  } catch (error) {
    throw tree.errorAt(path, error);
  }
}

export function linksRefused(tree: Tree, links: readonly Link[]): ToolHostError {
  const names = someOf(
    links.map(([path]) => tree.shown(path)),
    MAX_NAMED,
  );
  const [are, them] = links.length > 1 ? ["are links", "them"] : ["is a link", "it"];
  return new ToolHostError(
    "LinkRefused",
    `${names} ${are}. To copy ${them} without following ${them}, set links (--links). Or exclude ${them}.`,
  );
}

export async function storeLink(
  lease: LeaseContext,
  tree: Tree,
  { path, target, replaces }: WantedLink,
  context: CallContext,
): Promise<void> {
  try {
    await inParent(tree.locate(path).real, {}, (folder, name) =>
      writeLink(lease, { folder, name, shown: tree.shown(path), target, replaces }, context),
    );
  } catch (error) {
    throw tree.errorAt(path, error);
  }
}
