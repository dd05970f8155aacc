import { useEffect, useLayoutEffect, useState } from "preact/hooks";
import type { Problem, View } from "../view.ts";
import { follow } from "./api.ts";
import { ReportContext, SandboxProblemContext, useWords, WordsContext } from "./context.ts";
import { Button } from "./parts/button.tsx";
import { Footer, Status } from "./parts/frame.tsx";
import { ProblemNote } from "./parts/problem.tsx";
import { Changes } from "./screens/changes.tsx";
import { Consent } from "./screens/consent.tsx";
import { History, Overview } from "./screens/overview.tsx";
import { Rules } from "./screens/rules.tsx";
import { Sharing } from "./screens/sharing.tsx";
import { en } from "./words/en.ts";
import { zh } from "./words/zh.ts";

const TABS = ["home", "changes", "sharing", "rules", "history", "invite"] as const;

interface Place {
  tab: (typeof TABS)[number];
  errand?: URLSearchParams;
}

function Screens({
  view,
  place: { tab: wanted, errand },
  go,
}: {
  view: View;
  place: Place;
  go: (place: Place) => void;
}) {
  const words = useWords();
  const { invitation, questions, pairings } = view;
  const count = questions.length;
  const tab = wanted === "invite" && !invitation ? "home" : wanted;
  // Any web page can send an invite, so one never takes the screen from a question or a dialog.
  useLayoutEffect(() => {
    if (invitation && count === 0 && !document.querySelector("dialog[open]")) go({ tab: "invite" });
    else if (wanted === "invite" && !invitation) go({ tab: "home" });
  }, [invitation?.id]);
  const consent = invitation && <Consent key={invitation.id} {...invitation} />;
  // With no pairing there is nothing to answer, pause or revoke.
  if (consent && pairings.length === 0) return <main>{consent}</main>;
  return (
    <>
      <header>
        <Status view={view} />
        <nav aria-label={words.sections}>
          {TABS.filter((each) => each !== "invite" || invitation).map((each) => (
            <button type="button" aria-current={each === tab && "page"} onClick={() => go({ tab: each })}>
              {words.tabs[each]}
              {each === "home" && count > 0 && <span class="count">{count}</span>}
              {each === "invite" && <span class="count">1</span>}
            </button>
          ))}
        </nav>
      </header>
      <main>
        {tab === "home" && <Overview view={view} />}
        {tab === "changes" && <Changes visits={view.visits} />}
        {tab === "sharing" && <Sharing view={view} errand={errand} />}
        {tab === "rules" && <Rules {...view} />}
        {tab === "history" && <History view={view} />}
        {tab === "invite" && consent}
      </main>
    </>
  );
}

function Ended({ words: [title, text] }: { words: string[] }) {
  return (
    <main>
      <section class="card roomy" role="alert">
        <h1 class="title">{title}</h1>
        <p class="muted">{text}</p>
      </section>
    </main>
  );
}

export function App({ errand }: { errand: URLSearchParams }) {
  const [view, setView] = useState<View>();
  const [ending, setEnding] = useState<"locked" | "stopped">();
  const [problem, setProblem] = useState<Problem>();
  const [place, go] = useState<Place>({
    tab: errand.has("at") || errand.has("revoke") ? "sharing" : "home",
    errand,
  });
  useEffect(() => void follow(setView).then(setEnding), []);

  const { language = navigator.language, theme = "" } = view?.preferences ?? {};
  const words = language.startsWith("zh") ? zh : en;
  const live = ending ? undefined : view;
  const news = live?.questions.length ? words.waitingCount(live.questions.length) : "";
  useLayoutEffect(() => {
    document.documentElement.lang = words.locale;
    document.documentElement.dataset.theme = theme;
    document.title = news ? `${news} · tool-host` : "tool-host";
  }, [words, theme, news]);

  return (
    <WordsContext.Provider value={words}>
      <ReportContext.Provider value={setProblem}>
        {ending && <Ended words={words[ending]} />}
        <SandboxProblemContext.Provider value={live?.sandboxProblem}>
          {live && <Screens view={live} place={place} go={go} />}
        </SandboxProblemContext.Provider>
        {live && <Footer preferences={live.preferences} />}
        <div class="unseen" role="status">
          {news}
        </div>
        {live && problem && (
          <aside class="toast row">
            <ProblemNote problem={problem} />
            <Button act={() => setProblem(undefined)}>{words.close}</Button>
          </aside>
        )}
      </ReportContext.Provider>
    </WordsContext.Provider>
  );
}
