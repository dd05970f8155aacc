import { Lock, Power } from "lucide-preact";
import { render } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { View } from "../view.ts";
import type { Problem } from "../view/problems.ts";
import { type Ending, enter, follow } from "./api.ts";
import { Alone, Frame, useTitle } from "./frame/frame.tsx";
import { ignoreRepeats, keepFocus } from "./frame/input.ts";
import { words } from "./frame/words.ts";
import { setLanguage } from "./language.ts";
import { ReportContext } from "./parts/controls.tsx";
import { Badge } from "./parts/display.tsx";
import { FailureContext } from "./parts/failure.tsx";
import { startRouter } from "./router.ts";
import { SandboxContext } from "./sharing/mode-choice.tsx";

function Ended({ ending }: { ending: Ending }) {
  const [title = "", text] = words[ending];
  useTitle(title);
  return (
    <Alone>
      <section class="card empty" role="alert">
        <Badge icon={ending === "locked" ? Lock : Power} />
        <h1>{title}</h1>
        <p class="muted">{text}</p>
      </section>
    </Alone>
  );
}

function App() {
  const [view, setView] = useState<View | Ending>();
  const [failure, setFailure] = useState<Problem>();
  useEffect(() => {
    void follow((next) => {
      if (typeof next === "object") {
        setLanguage(next.preferences.language);
        document.documentElement.dataset.theme = next.preferences.theme ?? "";
      }
      setView(next);
    });
  }, []);
  if (typeof view !== "object") return view && <Ended ending={view} />;
  return (
    <ReportContext.Provider value={setFailure}>
      <FailureContext.Provider value={failure}>
        <SandboxContext.Provider value={view}>
          <Frame view={view} />
        </SandboxContext.Provider>
      </FailureContext.Provider>
    </ReportContext.Provider>
  );
}

setLanguage();
ignoreRepeats();
keepFocus();
await enter(startRouter());
render(<App />, document.body);
