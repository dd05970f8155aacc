import { CircleAlert, TriangleAlert } from "lucide-preact";
import { useState } from "preact/hooks";
import type { View } from "../../view.ts";
import type { StandingProblem } from "../../view/problems.ts";
import { ask } from "../api.ts";
import { formatTime, language } from "../language.ts";
import { Button, Dialog } from "../parts/controls.tsx";
import { Badge, Section } from "../parts/display.tsx";
import { go } from "../router.ts";
import { CopyReport } from "./note.tsx";
import { words } from "./words.ts";

function ProblemRow({ problem }: { problem: StandingProblem }) {
  const { id, title, subject, advice, grave, since, cure, mayBeMeant, report } = problem;
  const [isConfirming, setConfirming] = useState(false);
  const carryOut = () => ask("cure", { id });
  const press = () => (cure?.screen ? go(cure.screen) : cure?.warning ? setConfirming(true) : carryOut());
  return (
    <li>
      <Badge icon={grave ? TriangleAlert : CircleAlert} tone={grave ? "bad" : "warn"} />
      <div class="stack">
        <div>
          <h3>{title[language]}</h3>
          {since && <small>{words.since(formatTime(since))}</small>}
          {subject && <bdi class="path muted">{subject}</bdi>}
        </div>
        <p>{advice[language]}</p>
        {(cure !== undefined || mayBeMeant === true || report !== undefined) && (
          <div class="buttons">
            {cure && (
              <Button small act={press}>
                {cure.label[language]}
              </Button>
            )}
            {mayBeMeant && (
              <Button small look="quiet" act={() => ask("acceptProblem", { id })}>
                {words.meant}
              </Button>
            )}
            {report !== undefined && <CopyReport report={report} />}
          </div>
        )}
      </div>
      {isConfirming && cure?.warning && (
        <Dialog
          title={words.confirm(cure.label[language])}
          verb={cure.label[language]}
          look="danger"
          confirm={carryOut}
          onClose={() => setConfirming(false)}
        >
          <p>{cure.warning[language]}</p>
        </Dialog>
      )}
    </li>
  );
}

/** What is wrong now, each with its cure. */
export function Problems({ view: { problems } }: { view: View }) {
  if (problems.length === 0) return null;
  return (
    <Section title={words.title}>
      <ul class="card list problems">
        {problems.map((problem) => (
          <ProblemRow key={problem.id} problem={problem} />
        ))}
      </ul>
    </Section>
  );
}
