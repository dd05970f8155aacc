import type { View } from "../../view.ts";
import { useWords } from "../context.ts";
import { ActivityList } from "../parts/activity.tsx";
import { FirstSteps } from "../parts/first-steps.tsx";
import { Jobs } from "../parts/jobs.tsx";
import { ProblemNote } from "../parts/problem.tsx";
import { Questions } from "../parts/questions.tsx";
import { Welcome } from "./invite.tsx";

const RECENT_ACTIVITIES = 5;

export function Overview({ view }: { view: View }) {
  const words = useWords();
  return (
    <>
      {view.pairings.length === 0 ? (
        <Welcome problem={view.inviteProblem} />
      ) : (
        <Questions waiting={view.questions} />
      )}
      {view.problem !== undefined && <ProblemNote problem={{ code: "settings", message: view.problem }} />}
      <FirstSteps view={view} />
      {view.visitors.length > 0 && (
        <section>
          <h2>{words.now}</h2>
          <ul class="card list">
            {view.visitors.map(({ agent, workspace, running }) => (
              <li class="stack">
                <p>
                  <strong>
                    <bdi>{agent}</bdi>
                  </strong>{" "}
                  <span class="muted">{words.worksIn}</span> <bdi>{workspace}</bdi>
                </p>
                {running.map((command) => (
                  <pre>{command}</pre>
                ))}
                {running.length === 0 && <small>{words.nothingRuns}</small>}
              </li>
            ))}
          </ul>
        </section>
      )}
      <Jobs jobs={view.jobs} />
      {view.history.length > 0 && (
        <section>
          <h2>{words.recent}</h2>
          <ActivityList activities={view.history.slice(0, RECENT_ACTIVITIES)} />
        </section>
      )}
    </>
  );
}

export function History({ view }: { view: View }) {
  const words = useWords();
  return (
    <section>
      <h2>{words.tabs.history}</h2>
      <p class="muted">{words.historyNote}</p>
      <ActivityList activities={view.history} />
    </section>
  );
}
