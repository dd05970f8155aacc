import { Bot, Cog, Unplug } from "lucide-preact";
import { useState } from "preact/hooks";
import type { JobView, View } from "../../view.ts";
import type { PairingView } from "../../view/sharing.ts";
import { ask } from "../api.ts";
import { formatTime } from "../language.ts";
import { Button, Dialog } from "../parts/controls.tsx";
import { Badge, Section, Tag } from "../parts/display.tsx";
import { words as sharing } from "../sharing/words.ts";
import { words } from "./words.ts";

const Name = ({ children }: { children: string }) => (
  <strong>
    <bdi>{children}</bdi>
  </strong>
);

function Visitor({ agent, workspace, running }: View["visitors"][number]) {
  return (
    <li class="stack">
      <div class="row">
        <Badge icon={Bot} tone="good" />
        <p>
          <Name>{agent}</Name>
          <small>
            {words.inFolder}
            <bdi>{workspace}</bdi>
          </small>
          {running.length === 0 && <small>{words.runsNothing}</small>}
        </p>
        <Tag tone="good">{words.connected}</Tag>
      </div>
      {running.map((command) => (
        <pre>{command}</pre>
      ))}
    </li>
  );
}

/** An assistant that could connect, and what it could do then. */
function Absent({ name, mode, workspaces }: PairingView) {
  return (
    <li class="row">
      <Badge icon={Bot} />
      <p>
        <Name>{name}</Name>
        <small>
          {sharing.modes[mode][0]} · {words.shared(workspaces.length)}
        </small>
      </p>
      <Tag>{words.notConnected}</Tag>
    </li>
  );
}

function Job({ job, end }: { job: JobView; end: () => void }) {
  return (
    <li class="stack">
      <div class="row">
        <Badge icon={Cog} />
        <p>
          <Name>{job.agent}</Name>
          <small>
            {words.inFolder}
            <bdi>{job.workspace}</bdi> · {words.since(formatTime(job.startedAt))}
          </small>
        </p>
        <Button small label={`${words.endJob} ${job.command}`} act={end}>
          {words.endJob}
        </Button>
      </div>
      <pre>{job.command}</pre>
    </li>
  );
}

/** Who is here, what runs, and the ways to stop it. */
export function Now({ view: { visitors, pairings, jobs } }: { view: View }) {
  const [chosen, choose] = useState<JobView>();
  const absent = pairings.filter(({ name }) => !visitors.some(({ agent }) => agent === name));
  const disconnect = visitors.length > 0 && (
    <Button small icon={Unplug} act={() => ask("disconnect", {})}>
      {words.disconnect}
    </Button>
  );
  return (
    <>
      {visitors.length + absent.length > 0 && (
        <Section title={words.now} action={disconnect}>
          <ul class="card list">
            {visitors.map((visitor) => (
              <Visitor {...visitor} />
            ))}
            {absent.map((pairing) => (
              <Absent key={pairing.id} {...pairing} />
            ))}
          </ul>
          {visitors.some(({ running }) => running.length > 0) && <small>{words.disconnectNote}</small>}
        </Section>
      )}
      {jobs.length > 0 && (
        <Section title={words.jobs}>
          <ul class="card list">
            {jobs.map((job) => (
              <Job key={job.id} job={job} end={() => choose(job)} />
            ))}
          </ul>
          <small>{words.jobsNote}</small>
        </Section>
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
