import { decide, defineTool, subjectOf } from "@tool-host/core";
import { ToolHostError } from "@tool-host/protocol";
import { readFile } from "./read-file.ts";

/** ReadFile for a file that no one has asked for, such as a workspace's AGENTS.md. It fails where ReadFile would ask. */
export const readUnasked = defineTool({
  ...readFile,
  name: "ReadFile.Unasked",
  actsAs: readFile.name,
  async plan(input, lease, context) {
    const [plan, policy] = [await readFile.plan(input, lease, context), context.policy?.()];
    // Even in full mode, a link with such a name must not bring a secret or a file from outside to a model.
    const judged = policy?.mode === "full" ? { ...policy, mode: "workspace" as const } : policy;
    if (judged && decide(subjectOf(readFile), [...plan.effects], judged).decision === "allow") return plan;
    throw new ToolHostError("PolicyDenied", "This file cannot be read without a question. Use ReadFile.");
  },
});
