import type { Preview, Undoability } from "@tool-host/core";
import { Check } from "lucide-preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { View } from "../../view.ts";
import type { QuestionView, UnansweredView } from "../../view/questions.ts";
import { ask } from "../api.ts";
import { language } from "../language.ts";
import { common } from "../parts/words.ts";
import { CardBody, CardIcon } from "./card.tsx";
import { CAUTION_ACTIONS, type CautionActionProps } from "./caution-actions.tsx";
import { words } from "./words.ts";
import { Button, useArmed } from "../parts/controls.tsx";
import { Badge, Tag, type Tone } from "../parts/display.tsx";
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

const UNDO_TONES: Record<Undoability, Tone | undefined> = {
  needless: undefined,
  possible: "good",
  impossible: "bad",
  unknown: "warn",
};

const Headline = ({ from, wish }: Pick<UnansweredView, "from" | "wish">) => (
  <>
    <bdi>{from}</bdi> {wish[language]}
  </>
);

function Cautions({ question, idle }: CautionActionProps) {
  const { links = [], cautions } = question.card;
  return (
    <>
      {links.map(({ shown, real }) => (
        <p class="caution">
          <code>{shown}</code> {words.leadsTo} <code>{real}</code>
        </p>
      ))}
      {cautions.length > 0 && (
        <ul class={`caution cautions ${cautions.some(({ grave }) => grave) ? "grave" : ""}`}>
          {cautions.map((caution) => {
            const Action = CAUTION_ACTIONS[caution.code];
            return (
              <li key={caution.code}>
                {caution.grave ? <strong>{caution[language]}</strong> : caution[language]}
                {Action && <Action question={question} idle={idle} />}
              </li>
            );
          })}
        </ul>
      )}
    </>
  );
}

/** A question that is `over` keeps its size, and `place` changes whenever it may have moved. */
function QuestionCard({ question, over, place }: { question: QuestionView; over: boolean; place: string }) {
  const { id, from, folder, card, undo, choices, details } = question;
  const { preview, lasting, reasons, isDangerous } = card;
  const [armed, timeLeft] = [useArmed(place), useCountdown(question.expiresAt)];
  const answer = (answer: string) => () => ask("answer", { id, answer });
  const technical = [
    ...reasons.map((reason) => reason[language]),
    // The mark keeps an argument's own lines from passing for a reason or another argument.
    ...details.map(({ name, text }) => `${name}: ${text.replaceAll("\n", "\n  | ")}`),
  ];
  return (
    <article
      class={`card question ${isDangerous ? "dangerous" : ""} ${over ? "over" : ""}`}
      aria-labelledby={`question-${id}`}
    >
      <header>
        <CardIcon {...card} />
        <h3 id={`question-${id}`}>
          <Headline from={from} wish={card.wish} />
        </h3>
        <p class="about">
          {card.undo && <Tag tone={UNDO_TONES[card.undo]}>{undo?.[language]}</Tag>}
          {folder !== undefined && !lasting && !card.reachesOutside && (
            <span>
              {words.inFolder} <bdi>{folder}</bdi>
            </span>
          )}
        </p>
      </header>
      {lasting && <p>{lasting.intro[language]}</p>}
      <CardBody card={card} />
      {preview && <Diff {...preview} />}
      <Cautions question={question} idle={over || !armed} />
      <div class="buttons">
        <Button look={isDangerous ? "primary" : undefined} idle={over} act={answer("decline")}>
          {common.decline}
        </Button>
        <Button look={isDangerous ? "danger" : "primary"} idle={over || !armed} act={answer("once")}>
          {card.allow?.[language] ?? words.allowOnce}
        </Button>
        {choices.map((choice) => (
          <Button key={choice.id} idle={over || !armed} act={answer(choice.id)}>
            {choice.label[language]}
          </Button>
        ))}
        <span class="clock" role="timer">
          {over ? words.over : timeLeft && words.timeLeft(timeLeft)}
        </span>
      </div>
      {choices.map(({ id, covers }) => (
        <small key={id}>{covers[language]}</small>
      ))}
      {lasting && <small>{lasting.note[language]}</small>}
      {technical.length > 0 && (
        <details>
          <summary>{common.technical}</summary>
          <pre>{technical.join("\n")}</pre>
        </details>
      )}
    </article>
  );
}

const Lapsed = ({ lapse, command, from, wish }: UnansweredView) => (
  <p>
    {words.lapses[lapse]}
    <small>
      <Headline from={from} wish={wish} /> {command !== undefined && <code>{command}</code>}
    </small>
  </p>
);

/** One note for all the questions that went with no answer. Leaving the screen closes it. */
export function Unanswered({ view: { unanswered } }: { view: View }) {
  const shown = useRef(unanswered);
  shown.current = unanswered;
  const close = () => Promise.all(shown.current.map(({ id }) => ask("dismiss", { id })));
  useEffect(() => () => void close().catch(() => undefined), []);
  const [latest, ...earlier] = unanswered.map((question) => <Lapsed key={question.id} {...question} />);
  return (
    <div class="lapsed" role="status">
      {latest && (
        <div class="unanswered">
          <div>
            {latest}
            {earlier.length > 0 && (
              <details>
                <summary>{words.earlierLapsed}</summary>
                {earlier}
              </details>
            )}
          </div>
          <Button small act={close}>
            {common.close}
          </Button>
        </div>
      )}
    </div>
  );
}

/**
 * No button moves under the pointer: a new question goes last, and while the pointer is here, one that is over keeps
 * its place for as long as another waits.
 */
export function Questions({ view: { questions: waiting, pairings, problems } }: { view: View }) {
  const [isPointedAt, setPointedAt] = useState(false);
  const { current: slots } = useRef({ shown: [] as QuestionView[], place: 0 });

  const waits = ({ id }: QuestionView) => waiting.some((question) => question.id === id);
  const all = [...slots.shown, ...waiting.filter(({ id }) => !slots.shown.some((shown) => shown.id === id))];
  slots.shown = isPointedAt && waiting.length > 0 ? all : all.filter(waits).sort(urgentFirst);
  if (slots.shown.some((question, index) => question !== all[index])) slots.place++;
  // A change of mode takes the sandbox's offer out of a card, which moves every button below it.
  const place = [slots.place, ...pairings.map(({ mode }) => mode)].join();

  return (
    <section
      aria-labelledby="waiting"
      onPointerEnter={() => setPointedAt(true)}
      onPointerMove={() => setPointedAt(true)}
      onPointerLeave={() => setPointedAt(false)}
    >
      <h2 id="waiting" class={waiting.length === 0 ? "unseen" : undefined}>
        {words.waiting}
      </h2>
      {slots.shown.map((question) => (
        <QuestionCard key={question.id} question={question} over={!waits(question)} place={place} />
      ))}
      {/* Above a problem, it would say at a glance that all is well. */}
      {waiting.length === 0 && problems.length === 0 && (
        <div class="card row">
          <Badge icon={Check} tone="good" />
          <p>
            <strong>{words.nothingWaits[0]}</strong>
            <small>{words.nothingWaits[1]}</small>
          </p>
        </div>
      )}
    </section>
  );
}
