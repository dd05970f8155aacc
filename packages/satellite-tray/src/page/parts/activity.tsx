import type { ActivityEntry } from "../../view.ts";
import { useWords } from "../context.ts";
import { formatTime } from "../words/time.ts";

export function ActivityList({ activities }: { activities: ActivityEntry[] }) {
  const words = useWords();
  if (activities.length === 0) return <p class="card empty muted">{words.noHistory}</p>;
  return (
    <ol class="card list">
      {activities.map(({ key, time, agent, kind, subject, outcome, approved, decision }) => (
        <li key={key} class="row">
          <time dateTime={time}>{formatTime(time, words)}</time>
          <p>
            {words.activities.get(kind) ?? kind}{" "}
            {agent !== undefined && (
              <span class="muted">
                · <bdi>{agent}</bdi>
              </span>
            )}
            {subject && (
              <small class="subject">
                <bdi>{subject}</bdi>
              </small>
            )}
          </p>
          {decision && <span class="tag">{words.decisions[decision]}</span>}
          {approved && <span class="tag">{words.approved}</span>}
          {outcome !== undefined && (
            <span class={`tag ${["ok", "running", "started"].includes(outcome) ? "good" : "warn"}`}>
              {words.outcomes.get(outcome) ?? words.failed}
            </span>
          )}
        </li>
      ))}
    </ol>
  );
}
