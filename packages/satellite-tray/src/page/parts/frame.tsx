import { useState } from "preact/hooks";
import type { Preferences, View } from "../../view.ts";
import { ask } from "../api.ts";
import { useAttempt, useWords } from "../context.ts";
import { Button } from "./button.tsx";
import { Dialog } from "./dialog.tsx";

/** Its height never depends on the state, because the questions stand below it. */
export function Status({ view: { state, paused, visitors, pairings } }: { view: View }) {
  const words = useWords();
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

export function Footer({ preferences }: { preferences: Preferences }) {
  const [words, { attempt }] = [useWords(), useAttempt()];
  const [isQuitting, setQuitting] = useState(false);
  const prefer = (change: Preferences) => attempt(() => ask("prefer", { ...preferences, ...change }));
  return (
    <footer>
      <label>
        {words.languageLabel}
        <select
          value={words.locale.slice(0, 2)}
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
      <label>
        {words.theme}
        <select
          value={preferences.theme ?? "system"}
          onChange={({ currentTarget: { value } }) =>
            prefer({ theme: value === "light" || value === "dark" ? value : undefined })
          }
        >
          {Object.entries(words.themes).map(([value, name]) => (
            <option value={value}>{name}</option>
          ))}
        </select>
      </label>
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
