import { concealer } from "@tool-host/capabilities/plugins";
import { isRecord } from "@tool-host/core";
import type { Outcome } from "@tool-host/protocol";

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
