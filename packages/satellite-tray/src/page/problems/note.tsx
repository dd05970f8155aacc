import type { Problem } from "../../view/problems.ts";
import { common } from "../parts/words.ts";
import { words } from "./words.ts";

/** The owner's language says what to do; the program's own sentence is for whoever helps them. */
export function ProblemNote({ problem }: { problem: Problem | undefined }) {
  if (!problem) return null;
  const advice = words.problems.get(problem.code);
  return (
    <div class="problem" role="alert">
      {advice ?? words.otherProblem}
      <details open={advice === undefined}>
        <summary>{common.technical}</summary>
        <small lang="en">{problem.message}</small>
      </details>
    </div>
  );
}
