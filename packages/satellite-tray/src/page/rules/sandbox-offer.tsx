import { Box } from "lucide-preact";
import type { RenderableProps } from "preact";
import { useContext, useState } from "preact/hooks";
import type { QuestionView } from "../../view/questions.ts";
import type { PairingView } from "../../view/sharing.ts";
import { ask } from "../api.ts";
import { language } from "../language.ts";
import { Button, useArmed } from "../parts/controls.tsx";
import { ModeDialog } from "../sharing/dialogs.tsx";
import { SandboxContext } from "../sharing/mode-choice.tsx";
import { words } from "./words.ts";

/** Changes to the sandbox with one click, unless that would end something. Where there is none, it says why. */
export function SandboxOffer({
  pairing,
  idle = false,
  children,
}: RenderableProps<{ pairing: PairingView; idle?: boolean }>) {
  const { sandboxProblem } = useContext(SandboxContext);
  const [isAsking, setAsking] = useState(false);
  // It may appear under the pointer with a question, and lets commands run unasked.
  const isArmed = useArmed();
  const change = { pairing: pairing.id, mode: "sandbox" } as const;
  const accept = async () => {
    if ((await ask("endedByMode", change)).length > 0) setAsking(true);
    else await ask("setMode", change);
  };
  return (
    <>
      <p>
        {children}
        <small>{sandboxProblem ? words.noSandbox(sandboxProblem[language]) : words.sandboxHolds}</small>
      </p>
      {!sandboxProblem && (
        <Button small icon={Box} idle={idle || !isArmed} act={accept}>
          {words.useSandbox}
        </Button>
      )}
      {isAsking && <ModeDialog pairing={pairing} only="sandbox" onClose={() => setAsking(false)} />}
    </>
  );
}

/** Under the caution that a command ignores the blocks. The question stays, and is judged again when it is answered. */
export function OfferInQuestion({ question, idle }: { question: QuestionView; idle: boolean }) {
  const { pairings, sandboxProblem } = useContext(SandboxContext);
  const pairing = pairings.find(({ id }) => id === question.pairing);
  if (!pairing) return null;
  return (
    <div class="row note offer" role="status">
      {pairing.mode === "sandbox" && !sandboxProblem ? (
        <p>{words.sandboxIsOn}</p>
      ) : (
        <SandboxOffer pairing={pairing} idle={idle} />
      )}
    </div>
  );
}
