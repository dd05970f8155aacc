import type { View } from "../../view.ts";
import type { ActivityEntry } from "../../view/history.ts";
import { formatTime, language } from "../language.ts";
import { common } from "../parts/words.ts";
import { words } from "./words.ts";

export function History({ view }: { view: View }) {
  return (
    <section>
      <h2>{common.tabs.history}</h2>
      <p class="muted">{words.historyNote}</p>
      <ActivityList activities={view.history} />
    </section>
  );
}

export function ActivityList({ activities }: { activities: ActivityEntry[] }) {
  if (activities.length === 0) return <p class="card empty muted">{words.noHistory}</p>;
  return (
    <ol class="card list">
      {activities.map(({ key, time, agent, title, subject, outcome, approved, decision }) => (
        <li key={key} class="row">
          <time dateTime={time}>{formatTime(time)}</time>
          <p>
            {title[language]}{" "}
            {agent !== undefined && (
              <span class="muted">
                · <bdi>{agent}</bdi>
              </span>
            )}
            {subject && (
              <small class="subject">
                <bdi>{typeof subject === "object" ? subject[language] : subject}</bdi>
              </small>
            )}
          </p>
          {decision && <span class="tag">{common.decisions[decision]}</span>}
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
