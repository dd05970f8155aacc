import type { ComponentChildren } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Reply, Requests } from "../../view.ts";
import type { Problem } from "../../view/problems.ts";
import { ask, toProblem } from "../api.ts";
import { ProblemNote } from "../problems/note.tsx";
import { words } from "./words.ts";

/** The host that answers also serves the agent, so after each answer it is left alone for several times as long. */
export const restAfter = (began: number) => Math.max(500, 5 * (performance.now() - began));

/** Counts the times that the owner has come back to the window, perhaps from editing a file. Undefined while it is hidden. */
export function useReturns(): number | undefined {
  const [returns, setReturns] = useState(0);
  useEffect(() => {
    const left = new AbortController();
    for (const event of ["focus", "visibilitychange"])
      addEventListener(event, () => setReturns((count) => count + 1), { signal: left.signal });
    return () => left.abort();
  }, []);
  return document.hidden ? undefined : returns;
}

interface Asked<Value> {
  value?: Value;
  problem?: Problem;
}

interface AskAgain {
  /** When it changes, the answer is renewed in due course, and only while the window can be seen. */
  stamp?: string;
  /** When it changes, the answer is renewed at once. */
  turn?: number;
}

/** The answer to a request. The last one stays while the next is awaited, and with it the keyboard's place. */
export function useAsked<Name extends keyof Requests>(name: Name, body: Requests[Name], again: AskAgain) {
  const returns = useReturns();
  const stamp = again.stamp === undefined ? undefined : `${again.stamp} ${returns}`;
  const [asked, setAsked] = useState<Asked<Reply<Name>> & { question?: string }>({});
  const [seen, setSeen] = useState(stamp);
  const [isRested, setRested] = useState(false);
  const question = JSON.stringify([body, again.turn]);
  useEffect(() => {
    if (isRested && returns !== undefined) setSeen(stamp);
  }, [isRested, stamp]);
  useEffect(() => {
    const [left, began] = [new AbortController(), performance.now()];
    const take = (answer: Asked<Reply<Name>>) => {
      if (left.signal.aborted) return;
      setAsked({ ...answer, question });
      setTimeout(() => left.signal.aborted || setRested(true), restAfter(began));
    };
    setRested(false);
    ask(name, body, left.signal).then(
      (value) => take({ value }),
      (error: unknown) => take({ problem: toProblem(error) }),
    );
    return () => left.abort();
  }, [question, seen]);
  return { ...asked, isCurrent: asked.question === question };
}

export function Awaited<Value>(props: Asked<Value> & { children: (value: Value) => ComponentChildren }) {
  if (props.value !== undefined) return <>{props.children(props.value)}</>;
  return props.problem ? (
    <ProblemNote problem={props.problem} />
  ) : (
    <small role="status">{words.looking}</small>
  );
}
