import { useState } from "preact/hooks";
import type { Problem } from "../../view/problems.ts";
import { language } from "../language.ts";
import { words } from "./words.ts";

/** The program's own text is English and for experts, so it goes to the clipboard and not on the screen. */
export function CopyReport({ report }: { report: string }) {
  const [tried, setTried] = useState<{ report: string; worked: boolean }>();
  const copy = () =>
    navigator.clipboard.writeText(report).then(
      () => setTried({ report, worked: true }),
      () => setTried({ report, worked: false }),
    );
  return (
    <button type="button" class="quiet small" onClick={() => void copy()}>
      {tried?.report !== report ? words.copy : tried.worked ? words.copied : words.notCopied}
    </button>
  );
}

export function ProblemNote({ problem }: { problem: Problem | undefined }) {
  if (!problem) return null;
  return (
    <div class="problem" role="alert">
      {problem[language]} {problem.report !== undefined && <CopyReport report={problem.report} />}
    </div>
  );
}
