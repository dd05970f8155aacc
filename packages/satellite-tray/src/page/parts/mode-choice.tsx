import { createContext } from "preact";
import { useContext, useId } from "preact/hooks";
import type { PairingView, View } from "../../view.ts";
import { words } from "../words/index.ts";
import { Alert, Choice } from "./controls.tsx";

export const SandboxProblemContext = createContext<View["sandboxProblem"]>(undefined);

type Mode = PairingView["mode"];

export const useRecommendedMode = (): Mode => (useContext(SandboxProblemContext) ? "workspace" : "sandbox");

/** In sandbox mode, says so if there is no sandbox here, and why. */
export function NoSandbox({ mode }: { mode: Mode }) {
  const problem = useContext(SandboxProblemContext);
  if (mode !== "sandbox" || problem === undefined) return null;
  return <Alert>{words.noSandbox(problem[words.language])}</Alert>;
}

export function ModeChoice({ mode, choose }: { mode: Mode; choose: (mode: Mode) => void }) {
  const group = useId();
  const [problem, recommended] = [useContext(SandboxProblemContext), useRecommendedMode()];
  const texts = { ...words.modes };
  if (problem) texts.sandbox = texts.sandbox.with(1, words.sandboxMissing(problem[words.language]));
  return (
    <fieldset>
      <legend>{words.whichMode}</legend>
      {(["read-only", "workspace", "sandbox", "full"] as const).map((each) => (
        <Choice
          group={group}
          text={texts[each]}
          tag={each === recommended ? words.recommended : undefined}
          checked={mode === each}
          choose={() => choose(each)}
        />
      ))}
      <NoSandbox mode={mode} />
      {mode === "full" && <Alert>{words.fullWarning}</Alert>}
    </fieldset>
  );
}
