import { createContext } from "preact";
import { useContext, useEffect, useState } from "preact/hooks";
import type { Problem } from "../view.ts";
import { toProblem } from "./api.ts";
import { en, type Translations } from "./words/en.ts";

export const WordsContext = createContext<Translations>(en);
export const useWords = () => useContext(WordsContext);

export const SandboxProblemContext = createContext<string | undefined>(undefined);

/** Shows a problem where it moves nothing: over the page, or inside the open dialog. */
export const ReportContext = createContext<(problem: Problem | undefined) => void>(() => undefined);

/** `attempt` runs one piece of work at a time, and reports it if it fails. */
export function useAttempt() {
  const report = useContext(ReportContext);
  const [busy, setBusy] = useState(false);
  const attempt = (work: () => Promise<unknown>) => {
    if (busy) return;
    setBusy(true);
    report(undefined);
    void work()
      .catch((error: unknown) => report(toProblem(error)))
      .finally(() => setBusy(false));
  };
  return { busy, attempt };
}

const ARMING_MS = 700;

/** False for a moment after a button appears or `place` changes, so that a click meant for something else misses it. */
export function useArmed(place: unknown = 0): boolean {
  const [armedAt, setArmedAt] = useState<unknown>();
  useEffect(() => {
    const timer = setTimeout(() => setArmedAt(place), ARMING_MS);
    return () => clearTimeout(timer);
  }, [place]);
  return armedAt === place;
}

export function useSecondsUntil(time: string): number {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), 1000);
    return () => clearInterval(timer);
  }, []);
  return Math.max(0, Math.round((Date.parse(time) - now) / 1000));
}
