import type { Question, Requests } from "../../view.ts";
import { ask } from "../api.ts";
import { useArmed, useSecondsUntil, useWords } from "../context.ts";
import type { Words } from "../words/en.ts";
import { countdown } from "../words/time.ts";
import { Button } from "./button.tsx";
import { DiffLines } from "./diff.tsx";
import { PluginFacts } from "./plugin.tsx";

/** Its card is worded here in full, so it needs no summary. */
const FORWARD = "RemoteToolHost.Forward";

function cautionsOf(
  { tool, command, plugin, types, reasons, details, preview }: Question,
  { cautions }: Words,
): string[] {
  const because = (cause: string) => reasons.some((reason) => reason.endsWith(cause));
  return [
    because("cannot be undone") && cautions.permanent,
    ((preview?.more ?? 0) > 0 || details.some(({ cut }) => cut)) && cautions.cut,
    preview?.encoding !== undefined && cautions.encoding(preview.encoding),
    reasons.some((reason) => reason.startsWith("leave the sandbox: ")) && cautions.unsandboxed,
    command !== undefined && cautions.command,
    plugin !== undefined && cautions.plugin,
    types && cautions.types,
    because("will outlive the visit") && cautions.outlives,
    tool === FORWARD && cautions.port,
    reasons.some((reason) => reason.startsWith("start the language server ")) && cautions.staysOn,
    because("outside the workspace") && cautions.outside,
    because("may hold a secret") && cautions.secret,
    because("can be read with no question") && cautions.exposed,
    because("later runs by itself") && cautions.runs,
  ].filter((caution) => caution !== false);
}

function Diff({ against, diff, more }: NonNullable<Question["preview"]>) {
  const words = useWords();
  if (diff === "") return <small>{against === "file" ? words.sameText : words.against[against]}</small>;
  return (
    <>
      <DiffLines diff={diff} />
      <small>
        {words.against[against]} {more > 0 && <strong>{words.moreLines(more)}</strong>}
      </small>
    </>
  );
}

/** A question that is `over` keeps its size, and `place` changes whenever it may have moved. */
export function QuestionCard({
  question,
  over,
  place,
}: {
  question: Question;
  over: boolean;
  place: number;
}) {
  const { id, from, tool, folder, command, preview, hourIn, details, summary, reasons, links } = question;
  const { plugin } = question;
  const [words, armed, seconds] = [useWords(), useArmed(place), useSecondsUntil(question.expiresAt)];
  const answer = (answer: Requests["answer"]["answer"]) => () => ask("answer", { id, answer });
  const cautions = cautionsOf(question, words);
  const named = details.filter(({ name }) => words.arguments.has(name));
  return (
    <article class={`card question ${over ? "over" : ""}`} aria-labelledby={`question-${id}`}>
      <div class="row">
        <h3 id={`question-${id}`}>
          <bdi>{from}</bdi> {words.wishes.get(tool) ?? words.otherWish}
        </h3>
        <span class="clock" role="timer">
          {over ? words.over : words.timeLeft(countdown(seconds))}
        </span>
      </div>
      {folder !== undefined && !plugin && (
        <small>
          {words.inFolder} <bdi>{folder}</bdi>
        </small>
      )}
      {/* Neither a command nor a diff scrolls inside its box, where its end could be missed. */}
      {plugin && <PluginFacts {...plugin} />}
      {!preview && !plugin && tool !== "ReadFile" && tool !== FORWARD && <pre>{command ?? summary}</pre>}
      {named.map(({ name, text }) => (
        <p>
          <span class="muted">{words.arguments.get(name)}</span>{" "}
          <code>{name === "path" && preview ? preview.path : text}</code>
        </p>
      ))}
      {links?.map(({ shown, real }) => (
        <p class="caution">
          <code>{shown}</code> {words.leadsTo} <code>{real}</code>
        </p>
      ))}
      {preview && <Diff {...preview} />}
      {cautions.length > 0 && <p class="caution">{cautions.join(" ")}</p>}
      <div class="buttons">
        <Button idle={over} act={answer("decline")}>
          {words.decline}
        </Button>
        <Button look="primary" idle={over || !armed} act={answer("once")}>
          {plugin ? words.plugin.allow : words.allowOnce}
        </Button>
        {hourIn !== undefined && (
          <Button idle={over || !armed} act={answer("hour")}>
            {words.allowHour}
          </Button>
        )}
      </div>
      {hourIn !== undefined && (
        <small>
          {words.hourCovers} <code>{hourIn}</code>
        </small>
      )}
      {plugin && <small>{words.plugin.lasts}</small>}
      <details>
        <summary>{words.technical}</summary>
        <pre lang="en">{[...reasons, ...details.map(({ name, text }) => `${name}: ${text}`)].join("\n")}</pre>
      </details>
    </article>
  );
}
