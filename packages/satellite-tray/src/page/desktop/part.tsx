import { Monitor, MonitorOff } from "lucide-preact";
import { useId, useState } from "preact/hooks";
import type { DesktopView } from "../../view/desktops.ts";
import type { PairingView } from "../../view/sharing.ts";
import { ask } from "../api.ts";
import { Alert, Button, Choice, Dialog } from "../parts/controls.tsx";
import { Badge } from "../parts/display.tsx";
import { words } from "./words.ts";

interface Props {
  pairing: PairingView;
  desktop: DesktopView;
}

function DesktopDialog({ pairing, desktop, onClose }: Props & { onClose: () => void }) {
  const [[kind, setKind], group] = [useState(desktop.kind), useId()];
  return (
    <Dialog
      title={words.which}
      verb={kind === "screen" ? words.shareScreen : words.save}
      look={kind === "screen" ? "danger" : "primary"}
      confirm={() => ask("setDesktop", { pairing: pairing.id, kind })}
      onClose={onClose}
    >
      <fieldset>
        <legend>{words.title}</legend>
        {(["off", "private", "screen"] as const).map((each) => (
          <Choice
            key={each}
            group={group}
            text={words.kinds[each]}
            checked={kind === each}
            choose={() => setKind(each)}
          />
        ))}
        {kind === "screen" && <Alert>{words.warning}</Alert>}
      </fieldset>
    </Dialog>
  );
}

/** In a pairing's card. */
export function DesktopPart({ pairing, desktop }: Props) {
  const [isChoosing, setChoosing] = useState(false);
  const { kind, isRunning } = desktop;
  const watch = async () =>
    void window.open((await ask("watchDesktop", { pairing: pairing.id })).url, "_blank", "noopener");
  return (
    <div class="part">
      <h3>{words.title}</h3>
      <div class="row item">
        <Badge icon={kind === "off" ? MonitorOff : Monitor} tone={kind === "screen" ? "warn" : undefined} />
        <p>
          <strong>{words.kinds[kind][0]}</strong>
          <small>{words.kinds[kind][1]}</small>
        </p>
        <div class="buttons">
          {isRunning && (
            <Button small act={watch}>
              {words.watch}
            </Button>
          )}
          <Button small act={() => setChoosing(true)}>
            {words.choose}
          </Button>
        </div>
      </div>
      {isChoosing && <DesktopDialog pairing={pairing} desktop={desktop} onClose={() => setChoosing(false)} />}
    </div>
  );
}
