import { useState } from "preact/hooks";
import type { ChangeView, Reply, Requests, VisitView } from "../../view.ts";
import { ask } from "../api.ts";
import { useWords } from "../context.ts";
import { Awaited, useAsked } from "../parts/asked.tsx";
import { Button } from "../parts/button.tsx";
import { ChangeList } from "../parts/change-list.tsx";
import { Dialog } from "../parts/dialog.tsx";
import { DiffLines } from "../parts/diff.tsx";
import { moment } from "../words/time.ts";

type Request = Requests["undo"];
type Choice = { request: Request; isReversal?: boolean; dropsLater?: boolean };

function UndoDialog(props: Choice & { onDone: (done: Reply<"undo">) => void; onClose: () => void }) {
  const { request, isReversal, dropsLater, onDone, onClose } = props;
  const [{ undo: words }, preview] = [useWords(), useAsked("changes", request)];
  return (
    <Dialog
      title={isReversal ? words.reverseTitle : words.title}
      verb={isReversal ? words.reverse : words.undo}
      look="danger"
      confirm={preview.value?.due ? () => ask("undo", request).then(onDone) : undefined}
      onClose={onClose}
    >
      <Awaited {...preview}>
        {({ changes, more, due, isBusy }) => (
          <>
            <p role="status">{due > 0 ? words.due(due) : words.nothingDue}</p>
            {due > 0 && (
              <p class="caution">
                {dropsLater ? words.laterToo : isReversal ? words.sinceToo : words.yoursToo}{" "}
                {isBusy && words.stops}
              </p>
            )}
            <div class="scroller" role="group" aria-label={words.list} tabIndex={0}>
              <ChangeList changes={changes} more={more} asRemedies />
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
          idle={change.verdict !== "restore" && change.verdict !== "later"}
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

function VisitCard({ id, folder, agent, began, isOpen, tally, uncovered, isUndone, reversal }: VisitView) {
  const all = useWords();
  const { undo: words } = all;
  const [isShown, setShown] = useState(false);
  const [choice, choose] = useState<Choice>();
  const [results, setResults] = useState<Reply<"undo">[]>([]);
  const [request, result] = [{ id, folder: { raw: folder.raw } }, results.at(-1)];
  const main = reversal ? { request: { ...request, id: reversal }, isReversal: true } : { request };
  return (
    <article class="card visit" aria-labelledby={`visit-${id}`}>
      <div class="row">
        <h3 id={`visit-${id}`}>
          <bdi>{agent}</bdi> <span class="muted">· {moment(began, all)}</span>
          <small>
            <bdi>{folder.name}</bdi>
          </small>
        </h3>
        {isOpen && <span class="tag good">{words.open}</span>}
        {isUndone && <span class="tag">{words.undone}</span>}
        <Button act={() => choose(main)}>{reversal ? words.reverse : words.undo}</Button>
      </div>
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
