import type { ActivityEntry } from "../../view.ts";
import { useWords } from "../context.ts";
import { formatTime } from "../words/time.ts";

export function ActivityList({ activities }: { activities: ActivityEntry[] }) {
  const words = useWords();
  if (activities.length === 0) return <p class="card empty muted">{words.noHistory}</p>;
  return (
    <ol class="card list">
      {activities.map(({ key, time, agent, title, subject, outcome, approved, decision }) => (
        <li key={key} class="row">
          <time dateTime={time}>{formatTime(time, words)}</time>
          <p>
            {title[words.language]}{" "}
            {agent !== undefined && (
              <span class="muted">
                · <bdi>{agent}</bdi>
              </span>
            )}
            {subject && (
              <small class="subject">
                <bdi>{typeof subject === "object" ? subject[words.language] : subject}</bdi>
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
