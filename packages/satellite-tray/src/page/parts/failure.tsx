import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { Problem } from "../../view/problems.ts";
import { ProblemNote } from "../problems/note.tsx";
import { Button, ReportContext } from "./controls.tsx";
import { common } from "./words.ts";

/** Why the owner's last action failed. */
export const FailureContext = createContext<Problem | undefined>(undefined);

/** It floats over the foot of the page, where it moves nothing. Among questions it must not, since it could cover one. */
export function Failure({ floats }: { floats: boolean }) {
  const [problem, report] = [useContext(FailureContext), useContext(ReportContext)];
  if (!problem) return null;
  return (
    <div class={`failure row ${floats ? "floating" : ""}`}>
      <ProblemNote problem={problem} />
      <Button small act={() => report(undefined)}>
        {common.close}
      </Button>
    </div>
  );
}
