import { Box, Eye, FolderPen, LockOpen } from "lucide-preact";
import { createContext } from "preact";
import { useContext, useId } from "preact/hooks";
import type { View } from "../../view.ts";
import type { PairingView } from "../../view/sharing.ts";
import { language } from "../language.ts";
import { words } from "./words.ts";
import { Alert, Choice } from "../parts/controls.tsx";

export const SandboxContext = createContext<Pick<View, "sandboxProblem" | "recommendedMode" | "pairings">>({
  recommendedMode: "workspace",
  pairings: [],
});

type Mode = PairingView["mode"];

export const MODE_ICONS = { "read-only": Eye, workspace: FolderPen, sandbox: Box, full: LockOpen };

export const useRecommendedMode = (): Mode => useContext(SandboxContext).recommendedMode;

/** In sandbox mode, says so if there is no sandbox here, and why. */
export function NoSandbox({ mode }: { mode: Mode }) {
  const problem = useContext(SandboxContext).sandboxProblem;
  if (mode !== "sandbox" || problem === undefined) return null;
  return <Alert>{words.noSandbox(problem[language])}</Alert>;
}

export function ModeChoice({ mode, choose }: { mode: Mode; choose: (mode: Mode) => void }) {
  const group = useId();
  const { sandboxProblem: problem, recommendedMode: recommended } = useContext(SandboxContext);
  const texts = { ...words.modes };
  if (problem) texts.sandbox = texts.sandbox.with(1, words.sandboxMissing(problem[language]));
  return (
    <fieldset>
      <legend>{words.whichMode}</legend>
      {(["read-only", "workspace", "sandbox", "full"] as const).map((each) => (
        <Choice
          key={each}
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
