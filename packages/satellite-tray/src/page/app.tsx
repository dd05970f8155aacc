import { render } from "preact";
import { useEffect, useLayoutEffect, useState } from "preact/hooks";
import type { Preferences, View } from "../view.ts";
import type { Problem } from "../view/problems.ts";
import { ask, enter, follow } from "./api.ts";
import { Button, Dialog, ReportContext, Select, useAttempt } from "./parts/controls.tsx";
import { SandboxContext } from "./sharing/mode-choice.tsx";
import { Changes } from "./changes/screen.tsx";
import { Consent } from "./invite/screen.tsx";
import { History } from "./history/screen.tsx";
import { Overview } from "./overview/screen.tsx";
import { Rules } from "./rules/screen.tsx";
import { Sharing } from "./sharing/screen.tsx";
import { language, setLanguage } from "./language.ts";
import { common } from "./parts/words.ts";
import { words } from "./words.ts";
import { ProblemNote } from "./problems/note.tsx";

const TABS = ["home", "changes", "sharing", "rules", "history", "invite"] as const;

interface Place {
  tab: (typeof TABS)[number];
  params?: URLSearchParams;
}

/** Its height never depends on the state, because the questions stand below it. */
function Status({ view: { state, paused, visitors, pairings } }: { view: View }) {
  const [name, meaning] = words.states[pairings.length === 0 ? "unpaired" : state];
  return (
    <div class="status">
      <span class={`lamp ${state}`} />
      <div role="status">
        <h1>{name}</h1>
        <small>{meaning}</small>
      </div>
      <div class="buttons">
        <Button idle={visitors.length === 0} act={() => ask("disconnect", {})}>
          {words.disconnect}
        </Button>
        <Button look={paused ? "primary" : undefined} act={() => ask(paused ? "resume" : "pause", {})}>
          {paused ? words.resume : words.pause}
        </Button>
      </div>
    </div>
  );
}

function Footer({ preferences }: { preferences: Preferences }) {
  const { attempt } = useAttempt();
  const [isQuitting, setQuitting] = useState(false);
  const prefer = (change: Preferences) => attempt(() => ask("prefer", { ...preferences, ...change }));
  return (
    <footer>
      <label class="field">
        {words.languageLabel}
        <select
          value={language}
          onChange={({ currentTarget: { value } }) => prefer({ language: value === "zh" ? "zh" : "en" })}
        >
          <option value="en" lang="en">
            English
          </option>
          <option value="zh" lang="zh-CN">
            简体中文
          </option>
        </select>
      </label>
      <Select
        label={words.theme}
        value={preferences.theme ?? "system"}
        options={words.themes}
        choose={(theme) => prefer({ theme: theme === "system" ? undefined : theme })}
      />
      <Button look="quiet" act={() => setQuitting(true)}>
        {words.quit}
      </Button>
      {isQuitting && (
        <Dialog
          title={words.quitTitle}
          verb={words.quit}
          confirm={() => ask("quit", {})}
          onClose={() => setQuitting(false)}
        >
          <p>{words.quitText}</p>
        </Dialog>
      )}
    </footer>
  );
}

function Screens({ view, openedFor }: { view: View; openedFor: URLSearchParams }) {
  const [{ tab: wanted, params }, go] = useState<Place>({
    tab: openedFor.has("at") || openedFor.has("revoke") ? "sharing" : "home",
    params: openedFor,
  });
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
              {common.tabs[each]}
              {each === "home" && count > 0 && <span class="count">{count}</span>}
              {each === "invite" && <span class="count">1</span>}
            </button>
          ))}
        </nav>
      </header>
      <main>
        {tab === "home" && <Overview view={view} />}
        {tab === "changes" && <Changes visits={view.visits} />}
        {tab === "sharing" && <Sharing view={view} params={params} />}
        {tab === "rules" && <Rules {...view} />}
        {tab === "history" && <History view={view} />}
        {tab === "invite" && consent}
      </main>
    </>
  );
}

function Ended({ text: [title, text] }: { text: string[] }) {
  return (
    <main>
      <section class="card roomy" role="alert">
        <h1 class="title">{title}</h1>
        <p class="muted">{text}</p>
      </section>
    </main>
  );
}

function App({ openedFor }: { openedFor: URLSearchParams }) {
  const [view, setView] = useState<View>();
  const [ending, setEnding] = useState<"locked" | "stopped">();
  const [problem, setProblem] = useState<Problem>();
  useEffect(() => {
    void follow((next) => {
      setLanguage(next.preferences.language);
      document.documentElement.dataset.theme = next.preferences.theme ?? "";
      setView(next);
    }).then(setEnding);
  }, []);

  const live = ending ? undefined : view;
  const news = live?.questions.length ? words.waitingCount(live.questions.length) : "";
  useLayoutEffect(() => {
    document.title = news ? `${news} · tool-host` : "tool-host";
  }, [news]);

  return (
    <ReportContext.Provider value={setProblem}>
      {ending && <Ended text={words[ending]} />}
      {live && (
        <SandboxContext.Provider value={live}>
          <Screens view={live} openedFor={openedFor} />
        </SandboxContext.Provider>
      )}
      {live && <Footer preferences={live.preferences} />}
      <div class="unseen" role="status">
        {news}
      </div>
      {live && problem && (
        <aside class="toast row">
          <ProblemNote problem={problem} />
          <Button act={() => setProblem(undefined)}>{common.close}</Button>
        </aside>
      )}
    </ReportContext.Provider>
  );
}

// A new secret or ticket in the same tab loads nothing by itself.
addEventListener("hashchange", () => location.reload());
setLanguage();
render(<App openedFor={await enter()} />, document.body);
