import type { ComponentChildren } from "preact";
import { useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Problem } from "../../view.ts";
import { ReportContext, useWords } from "../context.ts";
import { Button } from "./button.tsx";
import { ProblemNote } from "./problem.tsx";

export const STAY = Symbol("stay");

interface Props {
  title: string;
  verb: string;
  look?: "primary" | "danger";
  /** Undefined while there is nothing to confirm. If it resolves to `STAY`, the dialog does. */
  confirm: (() => Promise<unknown>) | undefined;
  onClose: () => void;
  children: ComponentChildren;
}

export function Dialog({ title, verb, look = "primary", confirm, onClose, children }: Props) {
  const [words, id, dialog] = [useWords(), useId(), useRef<HTMLDialogElement>(null)];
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
          <Button act={close}>{words.cancel}</Button>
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
