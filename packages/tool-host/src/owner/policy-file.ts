import { readFileSync } from "node:fs";
import { isLive, MODES, type Rule } from "@tool-host/core";
import { parseTyped, strayEscape } from "@tool-host/platform";
import { messageOf, systemCode, ToolHostError } from "@tool-host/protocol";
import * as z from "zod";
import { APPROVERS } from "../state/pairing.ts";
import { checkedRule, ruleProblem } from "../state/rule-check.ts";
import { lookAlikeProblem, normalize } from "./rules.ts";

/** A tool may be spelled in each way that `policy set` takes. */
function asStored(rule: Rule): Rule {
  if (rule.kind !== "tool") return normalize(rule);
  const match = rule.match.replace(/^RemoteToolHost_/, "RemoteToolHost.");
  return normalize({ ...rule, match });
}

function problemInFile(rule: Rule): string | undefined {
  if (rule.pairing !== undefined)
    return "It is for one pairing of the machine that it was copied from. Remove the rule, or its pairing.";
  if (!isLive(rule, Date.now())) return "It has expired.";
  // Tidying would make `mp` of `\tmp`.
  return lookAlikeProblem(rule) ?? ruleProblem(strayEscape(rule.match) === undefined ? asStored(rule) : rule);
}

const Content = z.strictObject({
  /** So that a copy of a machine's own `policy.json` will do. */
  version: z.literal(1).optional(),
  mode: z.enum(MODES).optional(),
  approver: z.enum(APPROVERS).optional(),
  rules: z.array(checkedRule(problemInFile)).default([]),
});

/** The terms that `join --policy` sets a machine up with. Any doubt about them is an error. */
export function readPolicyFile(path: string): z.infer<typeof Content> {
  try {
    const content = parseTyped(readFileSync(path), Content);
    return { ...content, rules: content.rules.map(asStored) };
  } catch (error) {
    const cause = systemCode(error) === "ENOENT" ? "there is no such file" : messageOf(error);
    throw new ToolHostError(
      "InvalidInput",
      `${path} cannot be used as a policy (${cause}). Nothing was changed, and the invite is unused.`,
    );
  }
}
