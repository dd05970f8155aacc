// What the receiver tells the caller.
import { counted, describeFiles, grouped } from "@tool-host/core";
import { type Output, visible } from "@tool-host/protocol";
import type { Comparison } from "./compare.ts";
import { someOf } from "./errors.ts";
import type { Extras } from "./extras.ts";
import { type Tally, totalOf } from "./half.ts";
import type { Tree } from "./tree.ts";

export const MAX_LISTED = 1000;
const MAX_NAMED = 20;

/** All that a transfer does. */
export interface Outline extends Comparison {
  skippedLinks: string[];
  extras: Extras | undefined;
}

export const destinationOf = ({ top }: Tree) => (top.shown === "." ? "the workspace" : top.shown);

function resultOf(tree: Tree, outline: Outline, tally: Tally, isDryRun: boolean): Output {
  const { links, skippedLinks, extras } = outline;
  const newer = outline.newer.map(({ entry: [path] }) => tree.shown(path));
  const deleted = extras?.doomed.length;
  const [copied, removed, replaced] = isDryRun
    ? ["Would copy", "Would delete", "would replace"]
    : ["Copied", "Deleted", "replaced"];
  const summary = [
    `${copied} ${describeFiles(tally.files, tally.bytes)}${links.length > 0 ? ` and ${counted(links.length, "link")}` : ""} to ${destinationOf(tree)}.`,
    tally.skipped > 0 && `Identical and skipped: ${grouped(tally.skipped)}.`,
    deleted && `${removed} ${counted(deleted, "entry", "entries")}.`,
  ];
  const lines = [
    summary.filter(Boolean).join(" "),
    skippedLinks.length > 0 &&
      `Links that lead out of the folder, and are skipped: ${someOf(skippedLinks, MAX_NAMED)}.`,
    newer.length > 0 &&
      `Warning: this ${replaced} ${counted(newer.length, "newer file")}: ${someOf(newer, MAX_NAMED)}.`,
  ];
  const data = {
    ...tally,
    ...(links.length > 0 && { links: links.length }),
    ...(deleted !== undefined && { deleted }),
    ...(skippedLinks.length > 0 && { skippedLinks: skippedLinks.slice(0, MAX_LISTED) }),
    ...(newer.length > 0 && { newer: newer.slice(0, MAX_LISTED) }),
  };
  return { text: lines.filter(Boolean).join("\n"), data };
}

export const copiedResult = (tree: Tree, outline: Outline, tally: Tally & { sentBytes: number }) =>
  resultOf(tree, outline, tally, false);

export function dryRunResult(tree: Tree, outline: Outline): Output {
  const { jobs, links, skipped, extras } = outline;
  const written = [...jobs.map(({ entry: [path], replaces }) => ({ path, replaces })), ...links];
  const all = [
    ...(extras?.doomed ?? []).map(({ path }) => ({ path, action: "delete" })),
    ...written.map(({ path, replaces }) => ({ path, action: replaces ? "replace" : "create" })),
  ];
  const changes = all.slice(0, MAX_LISTED).map(({ path, action }) => ({ path: tree.shown(path), action }));
  const { text, data } = resultOf(
    tree,
    outline,
    { ...totalOf(jobs.map(({ entry }) => entry)), skipped },
    true,
  );
  const lines = [
    ...changes.map(({ action, path }) => `${action} ${visible(path)}`),
    ...(all.length > changes.length ? [`and ${grouped(all.length - changes.length)} more`] : []),
    text,
  ];
  return { text: lines.join("\n"), data: { ...data, dryRun: true, changes } };
}
