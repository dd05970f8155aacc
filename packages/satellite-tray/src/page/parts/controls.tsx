import { type ComponentChildren, createContext, type RenderableProps } from "preact";
import { useContext, useEffect, useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Problem } from "../../view/problems.ts";
import { toProblem } from "../api.ts";
import { ProblemNote } from "../problems/note.tsx";
import { common } from "./words.ts";

/** Shows a problem where it moves nothing: over the page, or inside the open dialog. */
export const ReportContext = createContext<(problem: Problem | undefined) => void>(() => undefined);

/** `attempt` runs one piece of work at a time, and reports it if it fails. */
export function useAttempt() {
  const report = useContext(ReportContext);
  const [busy, setBusy] = useState(false);
  const attempt = (work: () => Promise<unknown>) => {
    if (busy) return;
    setBusy(true);
    report(undefined);
    void work()
      .catch((error: unknown) => report(toProblem(error)))
      .finally(() => setBusy(false));
  };
  return { busy, attempt };
}

const ARMING_MS = 700;

/** False for a moment after a button appears or `place` changes, so that a click meant for something else misses it. */
export function useArmed(place: unknown = 0): boolean {
  const [armedAt, setArmedAt] = useState<unknown>();
  useEffect(() => {
    const timer = setTimeout(() => setArmedAt(place), ARMING_MS);
    return () => clearTimeout(timer);
  }, [place]);
  return armedAt === place;
}

interface ButtonProps {
  look?: "primary" | "danger" | "quiet";
  /** It keeps the keyboard's focus, which a disabled button would lose. */
  idle?: boolean;
  /** What a screen reader says, where the words alone would be the same on several buttons. */
  label?: string;
  act: () => unknown;
  children: ComponentChildren;
}

export function Button({ look, idle = false, label, act, children }: ButtonProps) {
  const { busy, attempt } = useAttempt();
  const press = () => idle || attempt(async () => await act());
  return (
    <button type="button" class={look} aria-label={label} aria-disabled={idle || busy} onClick={press}>
      {children}
    </button>
  );
}

/** Fields in a row, with the button that submits them. */
export function Form({
  verb,
  submit,
  children,
}: RenderableProps<{ verb: string; submit: () => Promise<unknown> }>) {
  const { busy, attempt } = useAttempt();
  const onSubmit = (event: Event) => {
    event.preventDefault();
    attempt(submit);
  };
  return (
    <form class="fields" onSubmit={onSubmit}>
      {children}
      <button class="primary" aria-disabled={busy}>
        {verb}
      </button>
    </form>
  );
}

interface SelectProps<Value extends string> {
  label: string;
  value: Value;
  /** The name of each value. */
  options: Record<Value, string>;
  choose: (value: Value) => void;
}

export function Select<Value extends string>({ label, value, options, choose }: SelectProps<Value>) {
  return (
    <label class="field">
      {label}
      <select value={value} onChange={({ currentTarget }) => choose(currentTarget.value as Value)}>
        {Object.entries<string>(options).map(([each, name]) => (
          <option value={each}>{name}</option>
        ))}
      </select>
    </label>
  );
}

interface ChoiceProps {
  group: string;
  text: string[];
  tag?: string;
  checked: boolean;
  choose: () => void;
}

export function Choice({ group, text: [title, meaning], tag, checked, choose }: ChoiceProps) {
  return (
    <label class="choice">
      <input type="radio" name={group} checked={checked} onChange={choose} />
      <span>
        <strong>{title}</strong> {tag && <span class="tag good">{tag}</span>}
        <small>{meaning}</small>
      </span>
    </label>
  );
}

/** A warning that a screen reader says as soon as it appears. */
export const Alert = ({ children }: RenderableProps<object>) => (
  <p class="caution" role="alert">
    {children}
  </p>
);

export const STAY = Symbol("stay");

interface DialogProps {
  title: string;
  verb: string;
  look?: "primary" | "danger";
  /** Undefined while there is nothing to confirm. If it resolves to `STAY`, the dialog does. */
  confirm: (() => Promise<unknown>) | undefined;
  onClose: () => void;
  children: ComponentChildren;
}

export function Dialog({ title, verb, look = "primary", confirm, onClose, children }: DialogProps) {
  const [id, dialog] = [useId(), useRef<HTMLDialogElement>(null)];
  const [problem, setProblem] = useState<Problem>();
  useLayoutEffect(() => dialog.current?.showModal(), []);
  const close = () => dialog.current?.close();
  return (
    <dialog ref={dialog} aria-labelledby={id} onClose={onClose}>
      <ReportContext.Provider value={setProblem}>
        <h2 id={id}>{title}</h2>
        {children}
        <ProblemNote problem={problem} />
        <div class="buttons end">
          <Button act={close}>{common.cancel}</Button>
          <Button
            look={look}
            idle={!confirm}
            act={() => confirm?.().then((outcome) => outcome === STAY || close())}
          >
            {verb}
          </Button>
        </div>
      </ReportContext.Provider>
    </dialog>
  );
}
