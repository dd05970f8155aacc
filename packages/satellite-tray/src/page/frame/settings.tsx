import { Languages, Power, SunMoon } from "lucide-preact";
import { useState } from "preact/hooks";
import type { Preferences } from "../../view.ts";
import { ask } from "../api.ts";
import { language } from "../language.ts";
import { Button, Dialog, Segments, useAttempt } from "../parts/controls.tsx";
import { Badge } from "../parts/display.tsx";
import { words } from "./words.ts";

function usePrefer(preferences: Preferences) {
  const { attempt } = useAttempt();
  return (change: Preferences) => attempt(() => ask("prefer", { ...preferences, ...change }));
}

/** Each language is named in itself, for an owner who cannot read the other. */
export function LanguageChoice({ preferences }: { preferences: Preferences }) {
  const prefer = usePrefer(preferences);
  return (
    <select
      aria-label={words.languageLabel}
      value={language}
      onChange={({ currentTarget: { value } }) => prefer({ language: value === "zh" ? "zh" : "en" })}
    >
      <option value="en" lang="en" translate={false}>
        English
      </option>
      <option value="zh" lang="zh-CN" translate={false}>
        简体中文
      </option>
    </select>
  );
}

const Name = ({ text: [name, note] }: { text: string[] }) => (
  <p>
    <strong>{name}</strong>
    <small>{note}</small>
  </p>
);

export function Settings({ preferences }: { preferences: Preferences }) {
  const prefer = usePrefer(preferences);
  const [isQuitting, setQuitting] = useState(false);
  return (
    <>
      <ul class="card list preferences">
        <li class="row">
          <Badge icon={Languages} />
          <Name text={[words.languageLabel, words.languageNote]} />
          <LanguageChoice preferences={preferences} />
        </li>
        <li class="row">
          <Badge icon={SunMoon} />
          <Name text={[words.theme, words.themeNote]} />
          <Segments
            label={words.theme}
            value={preferences.theme ?? "system"}
            options={words.themes}
            choose={(theme) => prefer({ theme: theme === "system" ? undefined : theme })}
          />
        </li>
        <li class="row">
          <Badge icon={Power} />
          <Name text={words.quitNote} />
          <Button act={() => setQuitting(true)}>{words.quit}</Button>
        </li>
      </ul>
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
    </>
  );
}
