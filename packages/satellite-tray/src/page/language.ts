import type { Phrase } from "../view/common.ts";

const LOCALES = { en: "en", zh: "zh-CN" };

/** It changes only with a new view, for which everything is drawn again. */
export let language: keyof Phrase = "en";

export function setLanguage(wanted = navigator.language): void {
  language = wanted.startsWith("zh") ? "zh" : "en";
  document.documentElement.lang = LOCALES[language];
}

/** The words of one part of the page. Each is read in the language of the moment, and must exist in both. */
export function defineWords<Words extends object>(en: Words, zh: NoInfer<Words>): Words {
  return new Proxy(en, { get: (_, name) => ({ en, zh })[language][name as keyof Words] });
}

/** English and Chinese group digits alike. */
export const digits = (count: number) => count.toLocaleString("en");

export const counted = (count: number, noun: string) => `${digits(count)} ${noun}${count === 1 ? "" : "s"}`;

const CLOCK = { hour: "numeric", minute: "2-digit" } as const;

export const timeOfDay = (iso: string) => new Date(iso).toLocaleTimeString(LOCALES[language], CLOCK);

/** The time of day, with the date unless that is today. */
export function formatTime(iso: string): string {
  const time = new Date(iso);
  const isToday = time.toDateString() === new Date().toDateString();
  const date = isToday ? {} : ({ month: "short", day: "numeric" } as const);
  return time.toLocaleString(LOCALES[language], { ...date, ...CLOCK });
}
