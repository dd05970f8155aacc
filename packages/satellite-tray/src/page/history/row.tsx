import {
  BookOpen,
  ChevronDown,
  FileDiff,
  Info,
  Link,
  type LucideIcon,
  SlidersHorizontal,
  Terminal,
} from "lucide-preact";
import type { ComponentChildren, RenderableProps } from "preact";
import { useState } from "preact/hooks";
import type { ActivityRow, Fold, Topic } from "../../view/history.ts";
import type { Repeated } from "../../view/history-pages.ts";
import { digits, language, timeOfDay } from "../language.ts";
import { Badge, Tag } from "../parts/display.tsx";
import { CardBody, CardIcon } from "../questions/card.tsx";
import { words } from "./words.ts";

const ICONS: Record<Topic, LucideIcon> = {
  changes: FileDiff,
  commands: Terminal,
  refused: Link,
  reads: BookOpen,
  settings: SlidersHorizontal,
  connections: Link,
  partial: Info,
};

export type Clock = (iso: string) => string;

function Subject({ subject }: Pick<ActivityRow, "subject">) {
  if (!subject) return null;
  return (
    <small class="subject">
      {typeof subject === "string" ? <bdi class="path">{subject}</bdi> : <bdi>{subject[language]}</bdi>}
    </small>
  );
}

const Byline = ({
  time,
  agents,
  prefix = "",
  children,
}: RenderableProps<{ time: ComponentChildren; agents: string[]; prefix?: string }>) => (
  <small class="byline">
    {time}
    {agents.map((agent) => (
      <>
        {` · ${prefix}`}
        <bdi>{agent}</bdi>
      </>
    ))}
    {children}
  </small>
);

export function RowSummary({ row, clock }: { row: ActivityRow & Repeated; clock: Clock }) {
  const { action, topics, title, subject, why, time, agent, by, status, tone, isPermanent, times } = row;
  return (
    <>
      {action ? <CardIcon action={action} /> : <Badge icon={topics[0] ? ICONS[topics[0]] : Info} />}
      <span class="activity-text">
        <bdi class="activity-title">{title[language]}</bdi>
        <Subject subject={subject} />
        {why && (
          <small class="why">
            <bdi>{why[language]}</bdi>
          </small>
        )}
        {topics.includes("partial") && <small class="why">{words.namesSome}</small>}
        <Byline
          time={<time dateTime={time}>{clock(time)}</time>}
          agents={agent === undefined ? [] : [agent]}
          prefix={topics[0] === "settings" ? words.concerns : ""}
        >
          {by && (
            <>
              {" · "}
              <bdi>{by[language]}</bdi>
            </>
          )}
        </Byline>
      </span>
      <span class="activity-tags">
        {times !== undefined && <Tag>{words.times(digits(times))}</Tag>}
        {isPermanent && <Tag tone="bad">{words.permanent}</Tag>}
        {status && <Tag tone={tone}>{status[language]}</Tag>}
      </span>
    </>
  );
}

export function FoldSummary({ fold, clock }: { fold: Fold; clock: Clock }) {
  const { count, time, since, agents, latest } = fold;
  if (count === 1) return <RowSummary row={latest} clock={clock} />;
  const span = [
    ...new Set([clock(since), timeOfDay(since) === timeOfDay(time) ? clock(since) : timeOfDay(time)]),
  ];
  return (
    <>
      <Badge icon={BookOpen} />
      <span class="activity-text">
        <span class="activity-title">{words.reads(digits(count))}</span>
        <Byline time={<time dateTime={time}>{span.join(" – ")}</time>} agents={agents} />
      </span>
    </>
  );
}

/** A row that opens. What is inside is drawn only then. */
export function Opening({
  summary,
  inside,
}: {
  summary: ComponentChildren;
  inside: () => ComponentChildren;
}) {
  const [isOpen, setOpen] = useState(false);
  return (
    <details onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary class="activity">
        {summary}
        <ChevronDown />
      </summary>
      {isOpen && <div class="activity-details">{inside()}</div>}
    </details>
  );
}

function Details({ row }: { row: ActivityRow }) {
  const { time, ms, subject, command, facts = [], lists } = row;
  const both = (word: (locale: "en" | "zh") => string) => ({ en: word("en"), zh: word("zh") });
  const fact = (name: string, value: (locale: "en" | "zh") => string) => ({
    name: both(() => name),
    value: both(value),
  });
  const when = fact(words.when, (locale) =>
    new Date(time).toLocaleString(locale, { dateStyle: "long", timeStyle: "medium" }),
  );
  const took =
    ms !== undefined && ms >= 1000 ? [fact(words.took, () => words.duration(Math.round(ms / 1000)))] : [];
  // The row itself cuts a long subject short.
  const isRepeated =
    typeof subject !== "string" || subject === command || facts.length + (lists?.length ?? 0) > 0;
  const about = isRepeated ? [] : [{ name: both(() => words.about), value: subject }];
  return <CardBody card={{ command, lists, facts: [...about, ...facts, when, ...took] }} />;
}

export const Row = ({ row }: { row: ActivityRow }) => (
  <Opening summary={<RowSummary row={row} clock={timeOfDay} />} inside={() => <Details row={row} />} />
);
