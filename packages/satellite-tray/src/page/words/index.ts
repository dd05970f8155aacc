import { en } from "./en.ts";
import { zh } from "./zh.ts";

/** The page's words. Their language changes only with a new view, for which everything is drawn again. */
export let words = en;

export function setLanguage(language = navigator.language): void {
  words = language.startsWith("zh") ? zh : en;
  document.documentElement.lang = words.locale;
}

/** The time of day, with the date unless that is today. */
export function formatTime(iso: string): string {
  const time = new Date(iso);
  const isToday = time.toDateString() === new Date().toDateString();
  const date = isToday ? {} : ({ month: "short", day: "numeric" } as const);
  return time.toLocaleString(words.locale, { ...date, hour: "numeric", minute: "2-digit" });
}
