import { useMemo, useState } from "preact/hooks";
import type { Reply, Requests } from "../../view.ts";
import { ask } from "../api.ts";
import { Alert, Dialog, STAY, useArmed } from "../parts/controls.tsx";
import { Awaited, useAsked } from "./asked.tsx";
import { ChangeList, Tally } from "./change-list.tsx";
import { Paged } from "./pager.tsx";
import { words } from "./words.ts";

const COMMITS_ON_A_PAGE = 10;
const MOVES_ON_A_PAGE = 3;

export interface UndoChoice {
  request: Requests["undoPlan"];
  isReversal?: boolean;
}

function Commits({ title, subjects }: { title: string; subjects: string[] }) {
  if (subjects.length === 0) return null;
  return (
    <div class="caution commits">
      {title}
      <Paged items={subjects} size={COMMITS_ON_A_PAGE}>
        {(shown) => (
          <ul>
            {shown.map((subject) => (
              <li>
                <bdi>{subject}</bdi>
              </li>
            ))}
          </ul>
        )}
      </Paged>
    </div>
  );
}

/** What is ticked and stays all the same: why, and what else to tick. */
function Held({ held, heldMoves }: Reply<"undoPlan">) {
  if (held === 0) return null;
  return (
    <div class="caution commits">
      {words.joined([words.held(held), heldMoves.length > 0 ? words.heldMoves : words.heldFolders])}
      {heldMoves.length > 0 && (
        <Paged items={heldMoves} size={MOVES_ON_A_PAGE}>
          {(shown) => (
            <ul>
              {shown.map(({ path, from }) => (
                <li>
                  <bdi>{from}</bdi>
                  {words.movedTo}
                  <bdi>{path}</bdi>
                </li>
              ))}
            </ul>
          )}
        </Paged>
      )}
    </div>
  );
}

function Plan({ choice, plan }: { choice: UndoChoice; plan: Reply<"undoPlan"> }) {
  const { changes, due, staying, lost, dropsLater, isBusy, commits } = plan;
  const authors = useMemo(() => new Set(changes.map(({ by }) => by)), [changes]);
  const said = choice.isReversal ? words.reversal : words;
  const loss = lost > 0 && <p class="caution">{said.lost(lost)}</p>;
  if (due === 0)
    return (
      <>
        <p role="status">{plan.held > 0 ? words.nothingAlone : said.nothingDue}</p>
        <Held {...plan} />
        {loss}
      </>
    );
  const isWhole = !choice.isReversal && !choice.request.path;
  return (
    <>
      <p role="status">
        <strong>{said.due(due)}</strong>
        <small>{words.joined([staying > 0 && words.staying(staying), said.reversible])}</small>
      </p>
      {due > 1 && <Tally changes={changes} asRemedies />}
      <Held {...plan} />
      {loss}
      {dropsLater && <p class="caution">{words.laterToo}</p>}
      {isBusy && <p class="caution">{words.stops}</p>}
      <div class="change-scroller stack" role="group" aria-label={words.list} tabIndex={0}>
        <Commits title={said.commitsGo} subjects={commits.restore} />
        <Commits title={words.commitsStay} subjects={commits.later} />
        <ChangeList changes={changes} asRemedies />
      </div>
      {isWhole && (
        <small>
          {words.joined([
            authors.has("command") && words.mayBeMixed,
            words.toKeepSome,
            (authors.has("command") || authors.has("unsure")) && words.beyondUndo,
          ])}
        </small>
      )}
    </>
  );
}

interface UndoDialogProps extends UndoChoice {
  onDone: (done: Reply<"undo">) => void;
  onClose: () => void;
}

/** The plan holds still while it is read. If it is another when the owner confirms, nothing is done, and that one is shown. */
export function UndoDialog({ onDone, onClose, ...choice }: UndoDialogProps) {
  const [refusals, setRefusals] = useState(0);
  const preview = useAsked("undoPlan", choice.request, { turn: refusals });
  const shown = preview.isCurrent ? preview.value : undefined;
  const isArmed = useArmed(shown ? refusals : -1);
  async function confirm(plan: string) {
    const done = await ask("undo", { ...choice.request, plan });
    if (!done.isChanged) return onDone(done);
    setRefusals(refusals + 1);
    return STAY;
  }
  return (
    <Dialog
      title={choice.isReversal ? words.reversal.title : words.title}
      verb={choice.isReversal ? words.reverse : words.undo}
      confirm={isArmed && shown?.due ? () => confirm(shown.plan) : undefined}
      onClose={onClose}
    >
      {refusals > 0 && <Alert>{(choice.isReversal ? words.reversal : words).changed}</Alert>}
      <Awaited value={shown} problem={preview.problem}>
        {(plan) => <Plan choice={choice} plan={plan} />}
      </Awaited>
    </Dialog>
  );
}
