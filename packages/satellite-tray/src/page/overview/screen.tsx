import { Unplug } from "lucide-preact";
import { useState } from "preact/hooks";
import type { JobView, View } from "../../view.ts";
import { ask } from "../api.ts";
import { Button, Dialog } from "../parts/controls.tsx";
import { Section } from "../parts/display.tsx";
import { Failure } from "../parts/failure.tsx";
import { SharedFolder } from "../sharing/folders.tsx";
import { Questions } from "../questions/questions.tsx";
import { formatTime } from "../language.ts";
import { words } from "./words.ts";
import { ProblemNote } from "../problems/note.tsx";
import { ActivityList } from "../history/screen.tsx";
import { Welcome } from "../invite/screen.tsx";

const RECENT_ACTIVITIES = 5;

export function Overview({ view }: { view: View }) {
  return (
    <>
      {view.pairings.length === 0 ? (
        <Welcome problem={view.inviteProblem} />
      ) : (
        <Questions waiting={view.questions} />
      )}
      {view.questions.length > 0 && <Failure floats={false} />}
      <ProblemNote problem={view.problem} />
      <FirstSteps view={view} />
      {view.visitors.length > 0 && (
        <Section
          title={words.now}
          action={
            <Button small icon={Unplug} act={() => ask("disconnect", {})}>
              {words.disconnect}
            </Button>
          }
        >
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
        </Section>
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

/** What is left to do after Allow. It stays until something else happens. */
function FirstSteps({ view: { history, pairings } }: { view: View }) {
  const [latest] = history;
  const named = pairings.filter(({ name }) => latest?.code === "paired" && name === latest.agent);
  // With two of one name, the wrong code might be shown.
  const pairing = named.length === 1 ? named[0] : undefined;
  if (!pairing) return null;
  return (
    <section>
      <h2>{words.firstSteps}</h2>
      <div class="card">
        <p>
          {words.compareCode} <strong class="code">{pairing.code}</strong>
          <small>{words.ifCodeDiffers}</small>
        </p>
        <p>{words.fillFolder}</p>
        {pairing.workspaces.map((workspace) => (
          <SharedFolder key={workspace.id} pairing={pairing.id} workspace={workspace} />
        ))}
      </div>
    </section>
  );
}

function Jobs({ jobs }: { jobs: JobView[] }) {
  const [chosen, choose] = useState<JobView>();
  return (
    <>
      {jobs.length > 0 && (
        <section>
          <h2>{words.jobs}</h2>
          <p class="muted">{words.jobsNote}</p>
          <ul class="card list">
            {jobs.map((job) => (
              <li key={job.id} class="stack">
                <div class="row">
                  <p>
                    <strong>
                      <bdi>{job.agent}</bdi>
                    </strong>{" "}
                    <span class="muted">{words.worksIn}</span> <bdi>{job.workspace}</bdi>{" "}
                    <span class="muted">· {words.since(formatTime(job.startedAt))}</span>
                  </p>
                  <Button label={`${words.endJob} ${job.command}`} act={() => choose(job)}>
                    {words.endJob}
                  </Button>
                </div>
                <pre>{job.command}</pre>
              </li>
            ))}
          </ul>
        </section>
      )}
      {chosen && (
        <Dialog
          title={words.endJobTitle}
          verb={words.endJob}
          look="danger"
          confirm={() => ask("endJob", { id: chosen.id })}
          onClose={() => choose(undefined)}
        >
          <pre>{chosen.command}</pre>
          <p>{words.endJobText}</p>
        </Dialog>
      )}
    </>
  );
}
