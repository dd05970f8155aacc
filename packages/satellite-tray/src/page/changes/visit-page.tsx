import { ArrowLeft, FileDiff, Redo2, Undo2 } from "lucide-preact";
import { useEffect, useState } from "preact/hooks";
import type { Reply, Requests } from "../../view.ts";
import type { VisitView } from "../../view/visits.ts";
import { ask } from "../api.ts";
import { Button } from "../parts/controls.tsx";
import { Empty } from "../parts/display.tsx";
import { go, setParams, usePlace } from "../router.ts";
import { Awaited, restAfter, useAsked, useReturns } from "./asked.tsx";
import { ChangeList } from "./change-list.tsx";
import { FileChange } from "./file-change.tsx";
import { useTicks } from "./ticks.ts";
import { countOf } from "./tree.ts";
import { type UndoChoice, UndoDialog } from "./undo-dialog.tsx";
import { VisitHeading } from "./visit-card.tsx";
import { VisitChanges } from "./visit-changes.tsx";
import { words } from "./words.ts";

const LOOK_AGAIN_MS = 1_500;

/**
 * Has the host record what a running program has changed so far. Each look keeps a copy of that, so looks grow rarer
 * for as long as the window is left alone.
 */
function useLookAgain(request: Requests["lookAgain"], isBehind: boolean): void {
  const returns = useReturns();
  useEffect(() => {
    if (!isBehind || returns === undefined) return undefined;
    const [left, since] = [new AbortController(), performance.now()];
    async function look() {
      if (left.signal.aborted) return;
      const began = performance.now();
      // What is wrong with the folder shows in its list.
      await ask("lookAgain", request, left.signal).catch(() => undefined);
      setTimeout(() => void look(), Math.max(LOOK_AGAIN_MS, restAfter(began), (began - since) / 4));
    }
    // Most commands are over by then, and have recorded their own changes.
    setTimeout(() => void look(), LOOK_AGAIN_MS / 3);
    return () => left.abort();
  }, [isBehind, returns]);
}

type Result = Reply<"undo"> & Pick<UndoChoice, "isReversal">;

interface VisitProps {
  visit: VisitView;
  /** `visit` was read after the latest of `results`. */
  isCurrent: boolean;
  stamp: string;
  /** Those of this page's undos, oldest first. */
  results: Result[];
  onResult: (result: Result) => void;
}

function Visit({ visit, isCurrent, stamp, results, onResult }: VisitProps) {
  const { key, id, folder, summary, uncovered, isUndone, isMissing, reversal } = visit;
  const [request, result] = [{ id, folder: { raw: folder.raw } }, results.at(-1)];
  useLookAgain(request, summary?.isBehind === true);
  const listing = useAsked("changes", request, { stamp, turn: results.length });
  const changes = listing.value?.changes ?? [];
  const ticks = useTicks(key, changes);
  const offered = countOf(changes.filter(({ verdict }) => verdict === "restore" || verdict === "unsure"));
  const ticked = countOf(changes.filter((change) => ticks.has(change)));

  const undoing = { request: { ...request, ...ticks.choice } };
  const reversing =
    reversal === undefined ? undefined : { request: { ...request, id: reversal }, isReversal: true };
  const wantsUndo = usePlace().params.has("undo");
  const [choice, choose] = useState<UndoChoice | undefined>(wantsUndo ? undoing : undefined);
  // A reload must not open the dialog again.
  useEffect(() => setParams({ undo: undefined }), []);
  // Until then, a button would reverse the undo that has just been reversed.
  const isSettled = results.length === 0 || (isCurrent && listing.isCurrent);
  // One button becomes the other, so that the keyboard's focus stays.
  const onlyReverses = reversing && (isUndone || (listing.value && offered === 0)) && ticked === 0;

  return (
    <>
      <section class="card">
        <VisitHeading visit={visit} level="h2" />
        {summary &&
          (changes.some(({ type }) => type === "folder") || summary.files.moved + summary.undone > 0) && (
            <small>
              {words.joined([
                words.countsFiles,
                summary.files.moved > 0 && words.countsMoves,
                summary.undone > 0 && words.countsUndone,
              ])}
            </small>
          )}
        {isMissing && !listing.problem && <p class="caution">{words.missing}</p>}
        {uncovered > 0 && <p class="caution">{words.uncovered(uncovered)}</p>}
        {summary?.isBehind && <small>{words.following}</small>}
      </section>
      {result && result.failed > 0 && (
        <section>
          <h3>{words.failures}</h3>
          <ChangeList changes={result.failures} />
        </section>
      )}
      <div class="undo-bar">
        <p role="status">
          {result && (
            <strong class={result.failed > 0 ? "partly" : undefined}>
              {words.joined([
                (result.isReversal ? words.reversed : words.tookBack)(result.restored),
                result.failed > 0 && words.failed(result.failed),
              ])}
            </strong>
          )}
          {listing.value && !(result && offered === 0) && (
            <span>{offered > 0 ? words.ticked(ticked, offered) : words.nothingDue}</span>
          )}
        </p>
        {reversing && !onlyReverses && (
          <Button icon={Redo2} idle={!isSettled} act={() => choose(reversing)}>
            {words.reverse}
          </Button>
        )}
        <Button
          look={onlyReverses ? undefined : "primary"}
          icon={onlyReverses ? Redo2 : Undo2}
          idle={!isSettled || (!onlyReverses && ticked === 0)}
          act={() => choose(onlyReverses ? reversing : undoing)}
        >
          {onlyReverses ? words.reverse : words.undo}
        </Button>
      </div>
      <Awaited {...listing}>
        {() => (
          <VisitChanges
            changes={changes}
            ticks={ticks}
            inside={(change) => <FileChange visit={request} change={change} stamp={stamp} choose={choose} />}
          />
        )}
      </Awaited>
      {choice && (
        <UndoDialog
          {...choice}
          onDone={(done) => onResult({ ...done, isReversal: choice.isReversal })}
          onClose={() => choose(undefined)}
        />
      )}
    </>
  );
}

/** One visit: what it changed, what of that is to be undone, and what came of undoing it. */
export function VisitPage({ visit: key, stamp }: { visit: string; stamp: string }) {
  const [results, setResults] = useState<Result[]>([]);
  const asked = useAsked("visits", { key, from: 0, count: 1 }, { stamp, turn: results.length });
  const onResult = (result: Result) => setResults([...results, result]);
  return (
    <div class="stack visit">
      <div class="buttons">
        <Button look="quiet" small icon={ArrowLeft} act={() => go("changes")}>
          {words.allVisits}
        </Button>
      </div>
      <Awaited {...asked}>
        {({ visits: [visit] }) =>
          visit ? (
            <Visit
              visit={visit}
              isCurrent={asked.isCurrent}
              stamp={stamp}
              results={results}
              onResult={onResult}
            />
          ) : (
            <Empty icon={FileDiff} title={words.gone} />
          )
        }
      </Awaited>
    </div>
  );
}
