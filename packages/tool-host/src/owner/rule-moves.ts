// When a shared folder is renamed, its restrictions are copied to the new path. Those at the old path stay in force,
// since the folder may be renamed back, or another be put there.
import { isAbsolute, join, relative, resolve } from "node:path";
import { isLive, isWithin, look, type Rule, splitRule } from "@tool-host/core";
import { expandHome } from "@tool-host/platform";
import { orUndefined } from "@tool-host/protocol";
import { SnapshotDirectory } from "@tool-host/snapshots";
import type { HostState } from "../state/host-state.ts";

/** The full path that a rule restricts, up to any wildcard. */
function restrictedPath(rule: Rule): string | undefined {
  if (rule.kind !== "path" || rule.decision === "allow" || !isLive(rule, Date.now())) return undefined;
  const path = expandHome(splitRule(rule).fixed);
  return isAbsolute(path) ? resolve(path) : undefined;
}

/** The rules that restrict by a full path in `former`, each as it reads for that folder's new path. */
export function restrictionsMoved(former: string, root: string, rules: Rule[]): Rule[] {
  return rules.flatMap((rule) => {
    const path = restrictedPath(rule);
    if (path === undefined || !isWithin(former, path)) return [];
    return [{ ...rule, match: join(root, relative(former, path), splitRule(rule).rest) }];
  });
}

const COPIED = ["kind", "match", "decision", "literal", "access", "pairing", "expiresAt"] as const;

/** The one of `rules` that does the work of `rule`, if nothing is at that one's path since its folder has moved. */
export function successorOf(state: HostState, rule: Rule, rules: Rule[]): Rule | undefined {
  const path = restrictedPath(rule);
  if (path === undefined || look(path)) return undefined;
  const stores = orUndefined(() => SnapshotDirectory.all(state.snapshotsFolder)) ?? [];
  const copies = stores.flatMap(({ root, catalog }) =>
    (orUndefined(() => catalog.read().formerly) ?? [])
      .filter((former) => former.root !== root)
      .flatMap((former) => restrictionsMoved(former.root, root, [rule])),
  );
  return rules.find((other) => copies.some((copy) => COPIED.every((key) => copy[key] === other[key])));
}

/** Whether a rule has followed its folder, and so is no fault though it matches nothing. */
export function hasFollowed(state: HostState, rule: Rule, rules = state.rules()): boolean {
  // Folders that have swapped names lead in a circle, and then neither rule vouches for the other.
  const seen = new Set([rule]);
  for (let next = successorOf(state, rule, rules); next; next = successorOf(state, next, rules)) {
    if (seen.has(next)) return false;
    seen.add(next);
  }
  return seen.size > 1;
}
