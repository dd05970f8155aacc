import type { Preview } from "@tool-host/core";
import { useEffect, useRef, useState } from "preact/hooks";
import type { QuestionView } from "../../view/questions.ts";
import { ask } from "../api.ts";
import { language } from "../language.ts";
import { common } from "../parts/words.ts";
import { CardBody, CardIcon } from "./card.tsx";
import { CAUTION_ACTIONS } from "./caution-actions.tsx";
import { words } from "./words.ts";
import { Button, useArmed } from "../parts/controls.tsx";
import { DiffLines } from "../parts/diff.tsx";

const DAY_SECONDS = 24 * 60 * 60;

const canWait = ({ expiresAt }: QuestionView) => Date.parse(expiresAt) - Date.now() > DAY_SECONDS * 1000;
const urgentFirst = (a: QuestionView, b: QuestionView) => Number(canWait(a)) - Number(canWait(b));

/** The time that is left, as `M:SS`. Undefined while there is no hurry. */
function useCountdown(until: string): string | undefined {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), 1000);
    return () => clearInterval(timer);
  }, []);
  const seconds = Math.max(0, Math.round((Date.parse(until) - now) / 1000));
  if (seconds > DAY_SECONDS) return undefined;
  return `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
}

function Diff({ against, diff, more }: Preview) {
  if (diff === "") return <small>{against === "file" ? words.sameText : words.against[against]}</small>;
  return (
    <>
      <DiffLines diff={diff} />
      <small>
        {words.against[against]} {more > 0 && <strong>{common.moreLines(more)}</strong>}
      </small>
    </>
  );
}

/** A question that is `over` keeps its size, and `place` changes whenever it may have moved. */
function QuestionCard({ question, over, place }: { question: QuestionView; over: boolean; place: number }) {
  const { id, from, folder, card, choices, details } = question;
  const { wish, preview, lasting, links, cautions, reasons } = card;
  const [armed, timeLeft] = [useArmed(place), useCountdown(question.expiresAt)];
  const answer = (answer: string) => () => ask("answer", { id, answer });
  return (
    <article class={`card question ${over ? "over" : ""}`} aria-labelledby={`question-${id}`}>
      <div class="row">
        <CardIcon action={card.action} />
        <h3 id={`question-${id}`}>
          <bdi>{from}</bdi> {wish[language]}
        </h3>
        <span class="clock" role="timer">
          {over ? words.over : timeLeft && words.timeLeft(timeLeft)}
        </span>
      </div>
      {folder !== undefined && !lasting && (
        <small>
          {words.inFolder} <bdi>{folder}</bdi>
        </small>
      )}
      {lasting && <p>{lasting.intro[language]}</p>}
      <CardBody card={card} />
      {links?.map(({ shown, real }) => (
        <p class="caution">
          <code>{shown}</code> {words.leadsTo} <code>{real}</code>
        </p>
      ))}
      {preview && <Diff {...preview} />}
      {cautions.length > 0 && <p class="caution">{cautions.map((each) => each[language]).join(" ")}</p>}
      {cautions.map(({ code }) => {
        const Action = CAUTION_ACTIONS[code];
        return Action && <Action key={code} question={question} />;
      })}
      <div class="buttons">
        <Button idle={over} act={answer("decline")}>
          {common.decline}
        </Button>
        <Button look="primary" idle={over || !armed} act={answer("once")}>
          {lasting?.allow[language] ?? words.allowOnce}
        </Button>
        {choices.map((choice) => (
          <Button key={choice.id} idle={over || !armed} act={answer(choice.id)}>
            {choice.label[language]}
          </Button>
        ))}
      </div>
      {choices.map(({ id, covers }) => (
        <small key={id}>{covers[language]}</small>
      ))}
      {lasting && <small>{lasting.note[language]}</small>}
      <details>
        <summary>{common.technical}</summary>
        <pre>
          {[
            ...reasons.map((reason) => reason[language]),
            ...details.map(({ name, text }) => `${name}: ${text}`),
          ].join("\n")}
        </pre>
      </details>
    </article>
  );
}

/**
 * No button moves under the pointer: a new question goes last, and while the pointer is here, one that is over keeps
 * its place for as long as another waits.
 */
export function Questions({ waiting }: { waiting: QuestionView[] }) {
  const [isPointedAt, setPointedAt] = useState(false);
  const { current: slots } = useRef({ shown: [] as QuestionView[], place: 0 });

  const waits = ({ id }: QuestionView) => waiting.some((question) => question.id === id);
  const all = [...slots.shown, ...waiting.filter(({ id }) => !slots.shown.some((shown) => shown.id === id))];
  slots.shown = isPointedAt && waiting.length > 0 ? all : all.filter(waits).sort(urgentFirst);
  if (slots.shown.some((question, index) => question !== all[index])) slots.place++;

  return (
    <section
      aria-labelledby="waiting"
      onPointerEnter={() => setPointedAt(true)}
      onPointerMove={() => setPointedAt(true)}
      onPointerLeave={() => setPointedAt(false)}
    >
      <h2 id="waiting">{words.waiting}</h2>
      {slots.shown.map((question) => (
        <QuestionCard key={question.id} question={question} over={!waits(question)} place={slots.place} />
      ))}
      {waiting.length === 0 && (
        <p class="card empty">
          <strong>{words.nothingWaits[0]}</strong>
          <small>{words.nothingWaits[1]}</small>
        </p>
      )}
    </section>
  );
}
