import { type LucideIcon, Search } from "lucide-preact";
import {
  type ComponentChildren,
  createContext,
  type InputHTMLAttributes,
  type RenderableProps,
} from "preact";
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
  // State changes only with the next drawing, which two presses can both precede.
  const isRunning = useRef(false);
  const attempt = (work: () => Promise<unknown>) => {
    if (isRunning.current) return;
    setBusy((isRunning.current = true));
    report(undefined);
    void work()
      .catch((error: unknown) => report(toProblem(error)))
      .finally(() => setBusy((isRunning.current = false)));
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
  icon?: LucideIcon;
  small?: boolean;
  /** It keeps the keyboard's focus, which a disabled button would lose. */
  idle?: boolean;
  /** What a screen reader says, where the words alone would be the same on several buttons. */
  label?: string;
  act: () => unknown;
  children: ComponentChildren;
}

export function Button({ look, icon: Icon, small, idle = false, label, act, children }: ButtonProps) {
  const { busy, attempt } = useAttempt();
  const press = () => idle || attempt(async () => await act());
  return (
    <button
      type="button"
      class={[look, small && "small"].filter(Boolean).join(" ")}
      aria-label={label}
      aria-disabled={idle || busy}
      onClick={press}
    >
      {Icon && <Icon />}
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

interface FieldProps {
  label: string;
  value: string;
  onInput: (value: string) => void;
}

type TextFieldProps = FieldProps & { hint?: ComponentChildren } & Pick<
    InputHTMLAttributes,
    "required" | "placeholder" | "readOnly" | "maxLength" | "inputMode"
  >;

export function TextField({ label, hint, onInput, ...input }: TextFieldProps) {
  const id = useId();
  return (
    <div class="field">
      <label for={id}>{label}</label>
      <input
        id={id}
        autocomplete="off"
        spellcheck={false}
        aria-describedby={hint ? `${id}-hint` : undefined}
        onInput={({ currentTarget }) => onInput(currentTarget.value)}
        {...input}
      />
      {hint && <small id={`${id}-hint`}>{hint}</small>}
    </div>
  );
}

export function SearchField({ label, value, onInput }: FieldProps) {
  return (
    <div class="search">
      <input
        type="search"
        aria-label={label}
        placeholder={label}
        spellcheck={false}
        value={value}
        onInput={({ currentTarget }) => onInput(currentTarget.value)}
      />
      <Search />
    </div>
  );
}

/**
 * A key handler that calls `submit` for Enter in a text field, as a form would. A search field and a field with a form of
 * its own are left alone, and so is the Enter that ends the typing of a Chinese word.
 */
export const onEnter = (submit: () => void) => (event: KeyboardEvent) => {
  const { key, target, isComposing, defaultPrevented } = event;
  const isInField = target instanceof HTMLInputElement && target.type === "text" && !target.form;
  if (key !== "Enter" || !isInField || isComposing || defaultPrevented) return;
  event.preventDefault();
  submit();
};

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

/** A few choices side by side, of which one holds. */
export function Segments<Value extends string>({ label, value, options, choose }: SelectProps<Value>) {
  const group = useId();
  return (
    <div class="segments" role="radiogroup" aria-label={label}>
      {Object.entries<string>(options).map(([each, name]) => (
        <label key={each}>
          <input type="radio" name={group} checked={each === value} onChange={() => choose(each as Value)} />
          {name}
        </label>
      ))}
    </div>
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
  useLayoutEffect(() => {
    dialog.current?.showModal();
    // The browser gives the focus to the first of several choices, and not to the one that holds.
    if (document.activeElement?.matches("[type=radio]"))
      dialog.current?.querySelector<HTMLElement>("[type=radio]:checked")?.focus();
  }, []);
  // The browser's `close` event comes later, when it would close whatever dialog has been opened since.
  const close = () => {
    if (!dialog.current?.open) return;
    dialog.current.close();
    onClose();
  };
  const pressVerb = () => dialog.current?.querySelector<HTMLElement>(":scope > .end > :last-child")?.click();
  return (
    <dialog
      ref={dialog}
      aria-labelledby={id}
      onCancel={close}
      onClose={() => dialog.current && onClose()}
      onKeyDown={onEnter(pressVerb)}
    >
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
