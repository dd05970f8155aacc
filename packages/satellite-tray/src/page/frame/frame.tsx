import type { ComponentChildren, RenderableProps } from "preact";
import { useContext, useLayoutEffect, useRef } from "preact/hooks";
import type { View } from "../../view.ts";
import { ReportContext } from "../parts/controls.tsx";
import { Failure } from "../parts/failure.tsx";
import { common } from "../parts/words.ts";
import { words as problems } from "../problems/words.ts";
import { go, redirect, type ScreenName, usePlace } from "../router.ts";
import { focusOn } from "./input.ts";
import { SCREENS } from "./screens.tsx";
import { LanguageChoice } from "./settings.tsx";
import { Status } from "./status.tsx";
import { words } from "./words.ts";

const Brand = () => (
  <p class="brand" translate={false}>
    <svg aria-hidden="true">
      <image href="/window.svg" width="100%" height="100%" />
    </svg>
    tool-host
  </p>
);

export function useTitle(...parts: (string | false)[]): void {
  const title = [...parts, "tool-host"].filter(Boolean).join(" · ");
  useLayoutEffect(() => void (document.title = title), [title]);
}

/** A page with one thing to say, and no navigation. */
export function Alone({ corner, children }: RenderableProps<{ corner?: ComponentChildren }>) {
  return (
    <div class="alone">
      <header class="row">
        <Brand />
        {corner}
      </header>
      <main>{children}</main>
    </div>
  );
}

/** Buttons, and not links: a link could be opened in a new tab, which has no secret and would be locked. */
function Navigation({ view, current }: { view: View; current: ScreenName }) {
  const counts: Partial<Record<ScreenName, number>> = {
    home: view.questions.length,
    invite: view.invitation ? 1 : 0,
  };
  const isTroubled = view.problems.some(({ grave }) => grave);
  const offered = (Object.keys(SCREENS) as ScreenName[]).filter((name) => isOffered(name, view));
  return (
    <nav aria-label={words.sections}>
      <Brand />
      {offered.map((name) => {
        const { icon: Icon } = SCREENS[name];
        const warns = name === "home" && isTroubled && !counts.home;
        return (
          <button
            key={name}
            type="button"
            class={name === "settings" ? name : undefined}
            aria-current={name === current && "page"}
            title={warns ? problems.title : undefined}
            onClick={() => go(name)}
          >
            <Icon />
            {common.tabs[name]}
            {Boolean(counts[name]) && <span class="count">{counts[name]}</span>}
            {warns && (
              <span class="count bad" aria-hidden="true">
                !
              </span>
            )}
          </button>
        );
      })}
    </nav>
  );
}

const isOffered = (name: ScreenName, { invitation, endedInvite }: View) =>
  name !== "invite" || (invitation ?? endedInvite) !== undefined;

const focusTitle = () => focusOn(document.querySelector<HTMLElement>("main h1"));

/** The screen that the address names, if there is such a one just now. An invite that arrives leads to its own. */
function useScreen(view: View): ScreenName {
  const { invitation, questions, pairings } = view;
  const { screen: wanted } = usePlace();
  const screen = isOffered(wanted, view) ? wanted : "home";
  useLayoutEffect(() => {
    if (screen !== wanted) redirect(screen);
  }, [screen, wanted]);
  // Any web page can send an invite, so one never takes the screen from a question or a dialog.
  // Nor does it take the screen that a reload comes back to.
  const known = useRef(wanted === "home" ? undefined : invitation?.id);
  useLayoutEffect(() => {
    const isNew = invitation && invitation.id !== known.current;
    if (isNew && questions.length === 0 && !document.querySelector("dialog[open]")) go("invite");
  }, [invitation?.id]);
  // With no pairing there is nothing to answer, pause or revoke.
  return isOffered("invite", view) && pairings.length === 0 ? "invite" : screen;
}

export function Frame({ view }: { view: View }) {
  const [screen, { params }, report] = [useScreen(view), usePlace(), useContext(ReportContext)];
  const { questions, pairings, preferences } = view;
  const news = questions.length > 0 && words.waitingCount(questions.length);
  useTitle(news, common.tabs[screen]);

  const left = useRef(screen);
  useLayoutEffect(() => {
    // A screen may have put the focus somewhere better itself.
    if (left.current !== screen && !document.activeElement?.closest("main")) focusTitle();
    left.current = screen;
  }, [screen]);

  // A failure is stale once the owner has moved on, or has something new to answer.
  const seen = useRef(questions);
  useLayoutEffect(() => report(undefined), [screen]);
  useLayoutEffect(() => {
    if (questions.some(({ id }) => !seen.current.some((old) => old.id === id))) report(undefined);
    seen.current = questions;
  }, [questions]);

  const content = SCREENS[screen].draw(view, params);
  if (screen === "invite" && pairings.length === 0)
    return (
      <Alone corner={<LanguageChoice preferences={preferences} />}>
        {content}
        <Failure floats />
      </Alone>
    );
  return (
    <div class="frame">
      <button type="button" class="skip" onClick={focusTitle}>
        {words.skip}
      </button>
      <Navigation view={view} current={screen} />
      <Status view={view} />
      <main key={screen}>
        {screen !== "invite" && <h1>{common.tabs[screen]}</h1>}
        {content}
        {(screen !== "home" || !news) && <Failure floats />}
      </main>
      <div class="unseen" role="status">
        {news}
      </div>
    </div>
  );
}
