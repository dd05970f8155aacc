import type { Translations } from "./en.ts";

/** The time of day, with the date unless that is today. */
export function formatTime(iso: string, { locale }: Translations): string {
  const time = new Date(iso);
  const isToday = time.toDateString() === new Date().toDateString();
  const date = isToday ? {} : ({ month: "short", day: "numeric" } as const);
  return time.toLocaleString(locale, { ...date, hour: "numeric", minute: "2-digit" });
}

export const countdown = (seconds: number) =>
  `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
