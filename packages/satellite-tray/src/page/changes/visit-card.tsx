import { Undo2 } from "lucide-preact";
import type { SummaryView, VisitView } from "../../view/visits.ts";
import { formatTime } from "../language.ts";
import { Button } from "../parts/controls.tsx";
import { Tag } from "../parts/display.tsx";
import { go } from "../router.ts";
import { KindTag } from "./change-list.tsx";
import { words } from "./words.ts";

const filesIn = ({ files }: SummaryView) => files.added + files.changed + files.deleted + files.moved;

function headline(summary: SummaryView): string {
  if (filesIn(summary) > 0) return words.tally(summary.files);
  if (summary.undone > 0) return words.allUndone(summary.undone);
  if (summary.unsure > 0) return words.nothingSure;
  return summary.others > 0 ? words.onlyOthers : words.noChanges;
}

/** Who it was, where and when, and how much they changed. */
export function VisitHeading({ visit, level: Heading }: { visit: VisitView; level: "h2" | "h3" }) {
  const { key, agent, folder, began, summary, isOpen, isUndone, reversal } = visit;
  return (
    <div class="visit-heading">
      <div class="row">
        <Heading id={`visit-${key}`}>{summary ? headline(summary) : words.aVisit}</Heading>
        {isOpen && <Tag tone="good">{words.open}</Tag>}
        {(isUndone || reversal !== undefined) && <Tag>{isUndone ? words.undone : words.partlyUndone}</Tag>}
      </div>
      <small id={`visit-${key}-by`}>
        <bdi>{agent}</bdi> · <time dateTime={began}>{formatTime(began)}</time> · <bdi>{folder.name}</bdi>
      </small>
    </div>
  );
}

function Highlights({ summary }: { summary: SummaryView }) {
  const { named, undone, unsure, isBehind } = summary;
  const more = filesIn(summary) - named.length;
  const notes = [
    more > 0 && words.moreFiles(more),
    undone > 0 && named.length > 0 && words.undoneFiles(undone),
    unsure > 0 && words.unsureFiles(unsure),
    isBehind && words.behind,
  ];
  return (
    <>
      {named.length > 0 && (
        <ul class="highlights">
          {named.map(({ path, change, to }) => (
            <li key={path}>
              {change === "moved" ? <Tag>{words.moved}</Tag> : <KindTag change={change} />}
              <span>
                <bdi>{path}</bdi>
                {to !== undefined && [words.movedTo, <bdi>{to}</bdi>]}
              </span>
            </li>
          ))}
        </ul>
      )}
      {notes.some(Boolean) && <small>{words.joined(notes)}</small>}
    </>
  );
}

/** A visit at a glance, with the ways to all of it and to Undo. */
export function VisitCard({ visit, level }: { visit: VisitView; level: "h2" | "h3" }) {
  const { key, summary, isUndone, isMissing } = visit;
  const canUndo = !isUndone && !isMissing && (!summary || filesIn(summary) + summary.others > 0);
  return (
    <li class="card">
      <VisitHeading visit={visit} level={level} />
      {summary && <Highlights summary={summary} />}
      {isMissing && <p class="caution">{words.missing}</p>}
      <div class="buttons" role="group" aria-labelledby={`visit-${key} visit-${key}-by`}>
        <Button act={() => go("changes", { visit: key })}>{words.see}</Button>
        {canUndo && (
          <Button icon={Undo2} act={() => go("changes", { visit: key, undo: "1" })}>
            {words.undo}
          </Button>
        )}
      </div>
    </li>
  );
}
