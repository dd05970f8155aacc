import { isRecord } from "@tool-host/core";
import type { Outcome } from "@tool-host/protocol";

/** Hiding a shorter value would garble the text, and protect nothing. */
const SHORTEST = 4;

/** Gives a function that puts each setting's name in place of its value, as it is spelled in text, JSON or a URL. */
export function concealer(settings: Record<string, string>): (text: string) => string {
  const spellings = Object.entries(settings)
    .filter(([, value]) => value.length >= SHORTEST)
    .flatMap(([key, value]) => {
      const inForm = new URLSearchParams({ v: value }).toString().slice(2);
      const inUrl = encodeURIComponent(Buffer.from(value).toString());
      const inJson = JSON.stringify(value).slice(1, -1);
      return [value, inJson, inUrl, inForm].map((spelling) => ({ key, spelling }));
    })
    .sort((a, b) => b.spelling.length - a.spelling.length);
  return (text) =>
    spellings.reduce((hidden, { key, spelling }) => hidden.replaceAll(spelling, `[setting ${key}]`), text);
}

/**
 * `outcome` without the values of settings, which a plugin may repeat by accident, as in a URL that failed. A result
 * loses the secret ones. A failure loses them all, since any may be a secret that was not marked as one.
 */
export function conceal(outcome: Outcome, settings: Record<string, string>, secretKeys: string[]): Outcome {
  const hidden = Object.entries(settings).filter(([key]) => !outcome.ok || secretKeys.includes(key));
  if (hidden.length === 0) return outcome;

  const inText = concealer(Object.fromEntries(hidden));
  const inRecord = (record: Record<string, unknown>): Record<string, unknown> =>
    Object.fromEntries(Object.entries(record).map(([name, value]) => [inText(name), inValue(value)]));
  const inValue = (value: unknown): unknown => {
    if (typeof value === "string") return inText(value);
    if (Array.isArray(value)) return value.map(inValue);
    return isRecord(value) ? inRecord(value) : value;
  };
  return outcome.ok
    ? { ...outcome, text: inText(outcome.text), data: inRecord(outcome.data) }
    : { ok: false, error: { ...outcome.error, message: inText(outcome.error.message) } };
}
