import type { ComponentChildren } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Problem, Reply, Requests } from "../../view.ts";
import { ask, toProblem } from "../api.ts";
import { useWords } from "../context.ts";
import { ProblemNote } from "./problem.tsx";

interface Asked<Value> {
  value?: Value;
  problem?: Problem;
  /** The `turn` that this answers. */
  turn?: string;
}

/** Asks at once, and again whenever `turn` changes. The last reply stays meanwhile, and with it the keyboard's place. */
export function useAsked<Name extends keyof Requests>(name: Name, body: Requests[Name], turn?: string) {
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

export function Awaited<Value>(props: Asked<Value> & { children: (value: Value) => ComponentChildren }) {
  const words = useWords();
  if (props.value !== undefined) return <>{props.children(props.value)}</>;
  return props.problem ? (
    <ProblemNote problem={props.problem} />
  ) : (
    <small role="status">{words.undo.comparing}</small>
  );
}
