import { History as Clock, SearchX } from "lucide-preact";
import { useState } from "preact/hooks";
import type { View } from "../../view.ts";
import type { Fold, PageRow, Topic } from "../../view/history.ts";
import { dayOf, isFold, withoutRepeats } from "../../view/history-pages.ts";
import { language, timeOfDay } from "../language.ts";
import { Button, SearchField, Segments, Select } from "../parts/controls.tsx";
import { Empty, Section } from "../parts/display.tsx";
import { ProblemNote } from "../problems/note.tsx";
import { setParams, usePlace } from "../router.ts";
import { FoldSummary, Opening, Row } from "./row.tsx";
import { useRows } from "./use-rows.ts";
import { words } from "./words.ts";

const MAX_SEARCH_CHARACTERS = 1000;

function dayName(iso: string): string {
  const [day, yesterday] = [new Date(iso), new Date()];
  if (day.toDateString() === yesterday.toDateString()) return words.today;
  const year = day.getFullYear() === yesterday.getFullYear() ? undefined : "numeric";
  yesterday.setDate(yesterday.getDate() - 1);
  if (day.toDateString() === yesterday.toDateString()) return words.yesterday;
  return day.toLocaleDateString(language, { weekday: "long", month: "long", day: "numeric", year });
}

/** Rows stay in the order of the log, so a clock that was set back gives a day twice. */
function byDay(rows: PageRow[]): { key: string; time: string; rows: PageRow[] }[] {
  const days: ReturnType<typeof byDay> = [];
  for (const row of rows) {
    const last = days.at(-1);
    const repeats = () => days.filter((day) => dayOf(day) === dayOf(row)).length;
    if (last && dayOf(last) === dayOf(row)) last.rows.push(row);
    else days.push({ key: `${dayOf(row)} ${repeats()}`, time: row.time, rows: [row] });
  }
  return days;
}

function Unfolded({ fold: { before, after }, agent }: { fold: Fold & PageRow; agent?: string }) {
  const { page, problem, loadOlder } = useRows({ topic: "reads", before, after, agent }, before);
  if (problem) return <ProblemNote problem={problem} />;
  return (
    <>
      <Rows rows={page?.rows ?? []} look="activities" />
      {page?.older !== undefined && (
        <Button look="quiet" small act={loadOlder}>
          {words.moreReads}
        </Button>
      )}
    </>
  );
}

function FoldRow({ fold, agent }: { fold: Fold & PageRow; agent?: string }) {
  if (fold.count === 1) return <Row row={fold.latest} />;
  const summary = <FoldSummary fold={fold} clock={timeOfDay} />;
  return <Opening summary={summary} inside={() => <Unfolded fold={fold} agent={agent} />} />;
}

const Rows = ({ rows, look, agent }: { rows: PageRow[]; look: string; agent?: string }) => (
  <ol class={look}>
    {withoutRepeats(rows).map((row) => (
      <li key={row.key}>{isFold(row) ? <FoldRow fold={row} agent={agent} /> : <Row row={row} />}</li>
    ))}
  </ol>
);

export function History({ view }: { view: View }) {
  const { params } = usePlace();
  const [typed, kind, agent] = [
    params.get("q") ?? "",
    params.get("kind") ?? "",
    params.get("agent") ?? undefined,
  ];
  // A search offers this filter, and it has a place among the others only while it is chosen.
  const topics: Record<string, string> = {
    ...words.topics,
    ...(kind === "partial" && { partial: words.partial }),
  };
  const topic = kind !== "" && Object.hasOwn(topics, kind) ? (kind as Topic) : undefined;
  // Each key starts a search at once, which stops the one before it.
  const search = typed.trim().slice(0, MAX_SEARCH_CHARACTERS) || undefined;
  const query = { topic, search, agent, language: search === undefined ? undefined : language };
  const { page, problem, isStale, loadOlder } = useRows(query, view.historyVersion);
  const rows = page?.rows ?? [];

  // Those whose access has ended are offered once a row of theirs has been seen.
  const [agents] = useState(new Set<string>());
  const seen = rows.flatMap((row) => (isFold(row) ? row.agents : row.agent));
  for (const name of [...view.pairings.map((pairing) => pairing.name), ...seen, agent])
    if (name) agents.add(name);
  const everyone = {
    "": words.allAssistants,
    ...Object.fromEntries([...agents].map((name) => [name, name])),
  };

  return (
    <>
      <p class="lead">{words.lead}</p>
      <div class="toolbar" role="search">
        <SearchField label={words.search} value={typed} onInput={(q) => setParams({ q })} />
        {(agents.size > 1 || agent !== undefined) && (
          <Select
            label={words.assistant}
            value={agent ?? ""}
            options={everyone}
            choose={(name) => setParams({ agent: name })}
          />
        )}
        <Segments
          label={words.show}
          value={topic ?? ""}
          options={topics}
          choose={(chosen) => setParams({ kind: chosen })}
        />
      </div>
      <p class="unseen" role="status">
        {!isStale &&
          page &&
          (topic ?? search ?? agent) &&
          (rows.length === 0 ? words.noMatch : words.filtered)}
        {!isStale && page && search !== undefined && rows.length === 0 && ` ${words.searchLimit}`}
      </p>
      <div class="history" aria-busy={isStale}>
        {problem && <ProblemNote problem={problem} />}
        {page && search !== undefined && <SearchLimit />}
        {page && rows.length === 0 && <Nothing isFiltered={(topic ?? search ?? agent) !== undefined} />}
        {byDay(rows).map((day) => (
          <Section key={day.key} title={dayName(day.time)}>
            <Rows rows={day.rows} look="card activities" agent={agent} />
          </Section>
        ))}
        {page?.older !== undefined && (
          <Button idle={isStale} act={loadOlder}>
            {words.older}
          </Button>
        )}
      </div>
    </>
  );
}

/** Beside any results, since the rows that were found say nothing of those that were not. */
const SearchLimit = () => (
  <div class="note search-limit">
    <p>{words.searchLimit}</p>
    <Button small act={() => setParams({ q: "", kind: "partial" })}>
      {words.showPartial}
    </Button>
  </div>
);

function Nothing({ isFiltered }: { isFiltered: boolean }) {
  if (!isFiltered) return <Empty icon={Clock} title={words.noHistory} />;
  return (
    <Empty icon={SearchX} title={words.noMatch}>
      <Button small act={() => setParams({ q: "", kind: "", agent: "" })}>
        {words.clear}
      </Button>
    </Empty>
  );
}
