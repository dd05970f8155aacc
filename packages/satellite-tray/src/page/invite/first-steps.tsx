import { useState } from "preact/hooks";
import type { PairingView } from "../../view/sharing.ts";
import { Button } from "../parts/controls.tsx";
import { Section } from "../parts/display.tsx";
import { go } from "../router.ts";
import { SharedFolder } from "../sharing/folders.tsx";
import { words } from "./words.ts";

const KEY = "first-steps";

/** Has this tab show the first steps of the pairing with that comparison code, once there is one. */
export const expectPairing = (code: string) => sessionStorage.setItem(KEY, code);

/** What is left to do after Allow. It stays until the owner is done: the assistant may connect before the code is compared. */
export function FirstSteps({ pairings }: { pairings: PairingView[] }) {
  const [expected, setExpected] = useState(() => sessionStorage.getItem(KEY));
  const pairing = pairings.find(({ code }) => code === expected);
  if (!pairing) return null;
  const finish = () => {
    sessionStorage.removeItem(KEY);
    setExpected(null);
  };
  return (
    <Section title={words.firstSteps}>
      <div class="card">
        <ol class="steps">
          <li>
            <div class="stack">
              <p>{words.compareCode}</p>
              <div class="row note">
                <p>
                  <strong class="code">{pairing.code}</strong>
                </p>
                <Button small act={() => go("sharing", { revoke: pairing.id })}>
                  {words.codeDiffers}
                </Button>
              </div>
            </div>
          </li>
          <li>
            <div class="stack">
              <p>{words.fillFolder}</p>
              {pairing.workspaces.map((workspace) => (
                <SharedFolder key={workspace.id} pairing={pairing.id} workspace={workspace} />
              ))}
            </div>
          </li>
        </ol>
        <div class="buttons end">
          <Button act={finish}>{words.done}</Button>
        </div>
      </div>
    </Section>
  );
}
