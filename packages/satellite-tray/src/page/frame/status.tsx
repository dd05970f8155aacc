import {
  Activity,
  BellRing,
  Check,
  CloudOff,
  Lock,
  Pause,
  Play,
  Settings,
  TriangleAlert,
} from "lucide-preact";
import type { View } from "../../view.ts";
import { ask } from "../api.ts";
import { Button } from "../parts/controls.tsx";
import { Badge } from "../parts/display.tsx";
import { common } from "../parts/words.ts";
import { go, usePlace } from "../router.ts";
import { words } from "./words.ts";

const LAMPS = {
  unpaired: { icon: Lock },
  offline: { icon: CloudOff },
  paused: { icon: Pause, tone: "warn" },
  connected: { icon: Activity, tone: "good" },
  standby: { icon: Check, tone: "good" },
  troubled: { icon: TriangleAlert, tone: "bad" },
} as const;

/** Above every screen: how things stand, whether a question waits, and the way to stop. */
export function Status({ view: { state, paused, pairings, questions, problems } }: { view: View }) {
  const { screen } = usePlace();
  const usual = pairings.length === 0 ? "unpaired" : state;
  // Beside a grave problem, only a state that already says that nothing works is still true.
  const isTroubled = usual !== "paused" && usual !== "offline" && problems.some(({ grave }) => grave);
  const shown = isTroubled ? "troubled" : usual;
  const [name] = words.states[shown];
  const [, meaning] = words.states[usual === "connected" ? usual : shown];
  return (
    <header class="status">
      <Badge {...LAMPS[shown]} />
      <div role="status">
        <h2>{name}</h2>
        <small>{meaning}</small>
      </div>
      {questions.length > 0 && screen !== "home" && (
        <button type="button" class="waiting" onClick={() => go("home")}>
          <BellRing />
          {words.waitingCount(questions.length)}
        </button>
      )}
      {(pairings.length > 0 || paused) && (
        <Button
          look={paused ? "primary" : undefined}
          icon={paused ? Play : Pause}
          act={() => ask(paused ? "resume" : "pause", {})}
        >
          {paused ? words.resume : words.pause}
        </Button>
      )}
      <button
        type="button"
        class="quiet settings"
        aria-label={common.tabs.settings}
        onClick={() => go("settings")}
      >
        <Settings />
      </button>
    </header>
  );
}
