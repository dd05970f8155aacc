import type { ComponentChildren } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { ChangeView, Problem, Reply, Requests, VisitView } from "../../view.ts";
import { ask, toProblem } from "../api.ts";
import { useWords } from "../context.ts";
import { Button } from "../parts/button.tsx";
import { ChangeList } from "../parts/change-list.tsx";
import { Dialog, STAY } from "../parts/dialog.tsx";
import { DiffLines } from "../parts/diff.tsx";
import { ProblemNote } from "../parts/problem.tsx";
import { formatTime } from "../words/time.ts";

type Request = Requests["changes"];
type Choice = { request: Request; isReversal?: boolean; dropsLater?: boolean };

const AUTHORS = ["tool", "command", "unsure"] as const;

function UndoDialog(props: Choice & { onDone: (done: Reply<"undo">) => void; onClose: () => void }) {
  const [{ isReversal, dropsLater, onDone, onClose }, { undo: words }] = [props, useWords()];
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
      title={isReversal ? words.reverseTitle : words.title}
      verb={isReversal ? words.reverse : words.undo}
      look="danger"
      confirm={shown?.due ? () => confirm(shown.plan) : undefined}
      onClose={onClose}
    >
      <Awaited {...preview}>
        {({ changes, more, due, isBusy, commits }) => (
          <>
            {refusals > 0 && (
              <p class="caution" role="alert">
                {words.changed}
              </p>
            )}
            <p role="status">{due > 0 ? words.due(due) : words.nothingDue}</p>
            {due > 0 && dropsLater && <p class="caution">{words.laterToo}</p>}
            {due > 0 && isBusy && <p class="caution">{words.stops}</p>}
            <div class="scroller" role="group" aria-label={words.list} tabIndex={0}>
              {commits.length > 0 && (
                <div class="caution">
                  {words.commits}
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
                    <h3>{words.authors[author]}</h3>
                    <ChangeList
                      changes={changes.filter(({ by }) => by === author)}
                      ticks={ticking}
                      asRemedies
                    />
                  </div>
                ))
              )}
              {more > 0 && <p class="muted">{words.more(more)}</p>}
            </div>
          </>
        )}
      </Awaited>
    </Dialog>
  );
}

function FileChange({
  request,
  change,
  choose,
}: {
  request: Request;
  change: ChangeView;
  choose: (choice: Choice) => void;
}) {
  const [words, one] = [useWords(), { ...request, path: { raw: change.raw } }];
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
            {more > 0 && <small>{words.moreLines(more)}</small>}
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

function VisitChanges({
  request,
  turn,
  choose,
}: {
  request: Request;
  turn: string;
  choose: (choice: Choice) => void;
}) {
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
  const all = useWords();
  const { undo: words } = all;
  const [isShown, setShown] = useState(false);
  const [choice, choose] = useState<Choice>();
  const [results, setResults] = useState<Reply<"undo">[]>([]);
  const [request, result] = [{ id, folder: { raw: folder.raw } }, results.at(-1)];
  const reversing =
    reversal === undefined ? undefined : { request: { ...request, id: reversal }, isReversal: true };
  const main = (isUndone && reversing) || { request };
  return (
    <article class="card visit" aria-labelledby={`visit-${id}`}>
      <div class="row">
        <h3 id={`visit-${id}`}>
          <bdi>{agent}</bdi> <span class="muted">· {formatTime(began, all)}</span>
          <small>
            <bdi>{folder.name}</bdi>
          </small>
        </h3>
        {isOpen && <span class="tag good">{words.open}</span>}
        {isUndone && <span class="tag">{words.undone}</span>}
        {reversing && main !== reversing && <Button act={() => choose(reversing)}>{words.reverse}</Button>}
        <Button act={() => choose(main)}>{main === reversing ? words.reverse : words.undo}</Button>
      </div>
      {isMissing && <p class="caution">{words.missing}</p>}
      {uncovered > 0 && <p class="caution">{words.uncovered(uncovered)}</p>}
      <p role="status">{result && words.result(result.restored, result.failed)}</p>
      {result && result.failed > 0 && <ChangeList changes={result.failures} />}
      <details onToggle={({ currentTarget }) => setShown(currentTarget.open)}>
        <summary>{tally ? words.tally(tally) : words.soFar}</summary>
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
  const words = useWords();
  return (
    <section>
      <h2>{words.tabs.changes}</h2>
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
  const words = useWords();
  if (props.value !== undefined) return <>{props.children(props.value)}</>;
  return props.problem ? (
    <ProblemNote problem={props.problem} />
  ) : (
    <small role="status">{words.undo.comparing}</small>
  );
}
