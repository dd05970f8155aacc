import type { ComponentChildren } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Reply, Requests } from "../../view.ts";
import type { Problem } from "../../view/problems.ts";
import type { ChangeView, VisitView } from "../../view/visits.ts";
import { ask, toProblem } from "../api.ts";
import { Alert, Button, Dialog, STAY } from "../parts/controls.tsx";
import { DiffLines } from "../parts/diff.tsx";
import { formatTime } from "../language.ts";
import { common } from "../parts/words.ts";
import { words } from "./words.ts";
import { ProblemNote } from "../problems/note.tsx";

type Request = Requests["changes"];
type UndoChoice = { request: Request; isReversal?: boolean; dropsLater?: boolean };

const AUTHORS = ["tool", "command", "unsure"] as const;

const OPPOSITES = { added: "deleted", changed: "changed", deleted: "added" };

function Row(props: ChangeView & Pick<ChangeListProps, "asRemedies">) {
  const { change, type, path, folded, modes, verdict, omission, problem, asRemedies } = props;
  const notes = [
    type === "link" && words.undo.link,
    folded !== undefined && words.undo.folded(folded),
    modes && words.undo.modes(...modes),
    omission ? words.undo.omissions[omission] : verdict !== "restore" && words.undo.verdicts[verdict],
  ].filter(Boolean);
  return (
    <span class="change">
      {asRemedies && verdict === "restore" ? (
        <span class={`tag ${OPPOSITES[change]}`}>{words.undo.remedies[change]}</span>
      ) : (
        <span class={`tag ${change}`}>{words.undo.kinds[change]}</span>
      )}
      <span>
        <bdi class="subject">{type === "folder" ? `${path}/` : path}</bdi>
        {notes.length > 0 && <small>{notes.join(" ")}</small>}
        {problem !== undefined && <small lang="en">{problem}</small>}
      </span>
    </span>
  );
}

function Opening({ change, children }: { change: ChangeView; children: ComponentChildren }) {
  const [isOpen, setOpen] = useState(false);
  return (
    <details onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>
        <Row {...change} />
      </summary>
      {isOpen && <div class="stack">{children}</div>}
    </details>
  );
}

interface ChangeListProps {
  changes: ChangeView[];
  more?: number;
  /** Says what taking each change back will do, in place of what happened. */
  asRemedies?: boolean;
  /** Gives a tick box to each change that the owner may choose to take back or not. */
  ticks?: { of: (change: ChangeView) => boolean; set: (change: ChangeView, isTicked: boolean) => void };
  /** What a file's row opens to. */
  inside?: (change: ChangeView) => ComponentChildren;
}

function ChangeList({ changes, more = 0, asRemedies, ticks, inside }: ChangeListProps) {
  if (changes.length === 0) return <small>{words.undo.noChanges}</small>;
  return (
    <ul class="changes">
      {changes.map((change) => (
        <li
          key={`${change.change} ${change.raw} ${change.folded === undefined ? "" : change.verdict + change.by}`}
        >
          {ticks && ["restore", "unticked", "unsure"].includes(change.verdict) ? (
            <label>
              <input
                type="checkbox"
                checked={ticks.of(change)}
                onChange={({ currentTarget }) => ticks.set(change, currentTarget.checked)}
              />
              <Row {...change} asRemedies={asRemedies} />
            </label>
          ) : inside && (change.type === "file" || change.type === "link") ? (
            <Opening change={change}>{inside(change)}</Opening>
          ) : (
            <Row {...change} asRemedies={asRemedies} />
          )}
        </li>
      ))}
      {more > 0 && <li class="muted">{words.undo.more(more)}</li>}
    </ul>
  );
}

function UndoDialog(props: UndoChoice & { onDone: (done: Reply<"undo">) => void; onClose: () => void }) {
  const { isReversal, dropsLater, onDone, onClose } = props;
  const [ticks, setTicks] = useState<ReadonlyMap<string, boolean>>(new Map());
  const [refusals, setRefusals] = useState(0);
  const pathsThat = (isTicked: boolean) =>
    [...ticks].flatMap(([raw, tick]) => (tick === isTicked ? [raw] : []));
  const request = { ...props.request, picked: pathsThat(true), unticked: pathsThat(false) };
  const turn = JSON.stringify([request, refusals]);
  const preview = useAsked("changes", request, turn);
  const shown = preview.turn === turn ? preview.value : undefined;
  const ticking = {
    of: ({ raw, verdict }: ChangeView) => (shown ? undefined : ticks.get(raw)) ?? verdict === "restore",
    // A second click only takes back the first, so that it picks nothing unsure in a folder.
    set: ({ raw }: ChangeView, isTicked: boolean) => {
      const others = [...ticks].filter(([path]) => path !== raw);
      setTicks(new Map(ticks.get(raw) === !isTicked ? others : [...others, [raw, isTicked]]));
    },
  };
  async function confirm(plan: string) {
    const done = await ask("undo", { ...request, plan });
    if (!done.isChanged) return onDone(done);
    setRefusals(refusals + 1);
    return STAY;
  }
  return (
    <Dialog
      title={isReversal ? words.undo.reverseTitle : words.undo.title}
      verb={isReversal ? words.undo.reverse : words.undo.undo}
      look="danger"
      confirm={shown?.due ? () => confirm(shown.plan) : undefined}
      onClose={onClose}
    >
      <Awaited {...preview}>
        {({ changes, more, due, isBusy, commits }) => (
          <>
            {refusals > 0 && <Alert>{words.undo.changed}</Alert>}
            <p role="status">{due > 0 ? words.undo.due(due) : words.undo.nothingDue}</p>
            {due > 0 && dropsLater && <p class="caution">{words.undo.laterToo}</p>}
            {due > 0 && isBusy && <p class="caution">{words.undo.stops}</p>}
            <div class="scroller" role="group" aria-label={words.undo.list} tabIndex={0}>
              {commits.length > 0 && (
                <div class="caution">
                  {words.undo.commits}
                  {commits.map((subject, at) => (
                    <small key={at}>
                      <bdi>{subject}</bdi>
                    </small>
                  ))}
                </div>
              )}
              {isReversal || request.path ? (
                <ChangeList changes={changes} asRemedies />
              ) : (
                AUTHORS.filter((author) => changes.some(({ by }) => by === author)).map((author) => (
                  <div key={author}>
                    <h3>{words.undo.authors[author]}</h3>
                    <ChangeList
                      changes={changes.filter(({ by }) => by === author)}
                      ticks={ticking}
                      asRemedies
                    />
                  </div>
                ))
              )}
              {more > 0 && <p class="muted">{words.undo.more(more)}</p>}
            </div>
          </>
        )}
      </Awaited>
    </Dialog>
  );
}

interface VisitProps {
  request: Request;
  choose: (choice: UndoChoice) => void;
}

function FileChange({ request, change, choose }: VisitProps & { change: ChangeView }) {
  const one = { ...request, path: { raw: change.raw } };
  return (
    <>
      <Awaited {...useAsked("diff", one)}>
        {({ diff, more, noDiff }) => (
          <>
            {diff === "" ? (
              <small>{noDiff ? words.undo.noDiff[noDiff] : words.undo.noLines}</small>
            ) : (
              <DiffLines diff={diff} />
            )}
            {more > 0 && <small>{common.moreLines(more)}</small>}
          </>
        )}
      </Awaited>
      <div class="buttons">
        <Button
          idle={!["restore", "later", "unsure"].includes(change.verdict)}
          label={`${words.undo.undoFile}: ${change.path}`}
          act={() => choose({ request: one, dropsLater: change.verdict === "later" })}
        >
          {words.undo.undoFile}
        </Button>
      </div>
    </>
  );
}

function VisitChanges({ request, turn, choose }: VisitProps & { turn: string }) {
  return (
    <Awaited {...useAsked("changes", request, turn)}>
      {({ changes, more }) => (
        <ChangeList
          changes={changes}
          more={more}
          inside={(change) => <FileChange request={request} change={change} choose={choose} />}
        />
      )}
    </Awaited>
  );
}

function VisitCard(visit: VisitView) {
  const { id, folder, agent, began, isOpen, tally, uncovered, isUndone, isMissing, reversal } = visit;
  const [isShown, setShown] = useState(false);
  const [choice, choose] = useState<UndoChoice>();
  const [results, setResults] = useState<Reply<"undo">[]>([]);
  const [request, result] = [{ id, folder: { raw: folder.raw } }, results.at(-1)];
  const reversing =
    reversal === undefined ? undefined : { request: { ...request, id: reversal }, isReversal: true };
  const main = (isUndone && reversing) || { request };
  return (
    <article class="card visit" aria-labelledby={`visit-${id}`}>
      <div class="row">
        <h3 id={`visit-${id}`}>
          <bdi>{agent}</bdi> <span class="muted">· {formatTime(began)}</span>
          <small>
            <bdi>{folder.name}</bdi>
          </small>
        </h3>
        {isOpen && <span class="tag good">{words.undo.open}</span>}
        {isUndone && <span class="tag">{words.undo.undone}</span>}
        {reversing && main !== reversing && (
          <Button act={() => choose(reversing)}>{words.undo.reverse}</Button>
        )}
        <Button act={() => choose(main)}>{main === reversing ? words.undo.reverse : words.undo.undo}</Button>
      </div>
      {isMissing && <p class="caution">{words.undo.missing}</p>}
      {uncovered > 0 && <p class="caution">{words.undo.uncovered(uncovered)}</p>}
      <p role="status">{result && words.undo.result(result.restored, result.failed)}</p>
      {result && result.failed > 0 && <ChangeList changes={result.failures} />}
      <details onToggle={({ currentTarget }) => setShown(currentTarget.open)}>
        <summary>{tally ? words.undo.tally(tally) : words.undo.soFar}</summary>
        {isShown && (
          <VisitChanges request={request} turn={[isOpen, isUndone, results.length].join()} choose={choose} />
        )}
      </details>
      {choice && (
        <UndoDialog
          {...choice}
          onDone={(done) => setResults([...results, done])}
          onClose={() => choose(undefined)}
        />
      )}
    </article>
  );
}

export function Changes({ visits }: { visits: VisitView[] }) {
  return (
    <section>
      <h2>{common.tabs.changes}</h2>
      <p class="muted">{words.undo.note}</p>
      {visits.length === 0 && <p class="card empty muted">{words.undo.noVisits}</p>}
      {visits.map((visit) => (
        <VisitCard key={`${visit.id} ${visit.folder.raw}`} {...visit} />
      ))}
    </section>
  );
}

interface Asked<Value> {
  value?: Value;
  problem?: Problem;
  /** The `turn` that this answers. */
  turn?: string;
}

/** Asks at once, and again whenever `turn` changes. The last reply stays meanwhile, and with it the keyboard's place. */
function useAsked<Name extends keyof Requests>(name: Name, body: Requests[Name], turn?: string) {
  const [asked, setAsked] = useState<Asked<Reply<Name>>>({});
  useEffect(() => {
    const left = new AbortController();
    ask(name, body, left.signal).then(
      (value) => setAsked({ value, turn }),
      (error: unknown) => left.signal.aborted || setAsked({ problem: toProblem(error) }),
    );
    return () => left.abort();
  }, [turn]);
  return asked;
}

function Awaited<Value>(props: Asked<Value> & { children: (value: Value) => ComponentChildren }) {
  if (props.value !== undefined) return <>{props.children(props.value)}</>;
  return props.problem ? (
    <ProblemNote problem={props.problem} />
  ) : (
    <small role="status">{words.undo.comparing}</small>
  );
}
