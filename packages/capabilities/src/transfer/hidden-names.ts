import {
  decide,
  identityOf,
  type Located,
  locateEntry,
  namesToJudge,
  type PolicyContext,
  realPath,
} from "@tool-host/core";
import { orUndefined } from "@tool-host/protocol";
import { COMMON, TRANSFER_TOOL } from "./half.ts";
import type { Tree } from "./tree.ts";

const SUBJECT = { name: TRANSFER_TOOL, group: COMMON.group, readOnly: true };

export type Verdict = "denied" | "asked" | undefined;

/** Tells the entries that reading the top does not cover, before the call has been judged. */
export function hiddenNames(tree: Tree, policy: PolicyContext) {
  const onReading = (path: Located) => decide(SUBJECT, [{ kind: "read", path }], policy);
  const askedAnyway = new Set(
    onReading(tree.top).findings.flatMap(({ reason, personal }) => (personal ? [] : [identityOf(reason)])),
  );
  const judge = (path: Located): Verdict => {
    const { decision, findings } = onReading(path);
    if (decision === "deny") return "denied";
    const asks = findings.some(
      (each) => each.decision !== "allow" && !askedAnyway.has(identityOf(each.reason)),
    );
    return asks ? "asked" : undefined;
  };
  return {
    /** For the entries of `folder`, which has these names. */
    judgeIn(folder: string, names: readonly string[]) {
      const siblings = { kind: "read", folder: tree.locate(folder), names } as const;
      const unsure = new Set(namesToJudge(siblings, policy, (path) => judge(path) === undefined));
      return (name: string, path: string) => (unsure.has(name) ? judge(tree.locate(path)) : undefined);
    },
    /** As in a listing, a link is also judged by where it leads. */
    leadsToDenied(path: string): boolean {
      // A link that loops leads nowhere.
      const end = () => locateEntry(policy.root, realPath(tree.locate(path).real));
      return orUndefined(() => onReading(end()).decision) === "deny";
    },
  };
}
