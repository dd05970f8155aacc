import { builtinTools } from "@tool-host/capabilities";
import { ToolHostError } from "@tool-host/protocol";

const BULK = new Set(builtinTools.flatMap(({ bulkArguments = [] }) => bulkArguments));
const MAX_TEXT_KIB = 256;
const MAX_TOTAL_KIB = 4096;

function* textsIn(value: unknown): Generator<string> {
  if (typeof value === "string") yield value;
  else if (Array.isArray(value)) for (const item of value) yield* textsIn(item);
  else if (typeof value === "object" && value !== null) yield* textsIn(Object.entries(value));
}

/**
 * Refuses arguments of a built-in tool that no caller could mean. They would be parsed again, escaped and quoted in
 * errors, each time at several times their size. `weight` is that of the whole call.
 */
export function requireModest(input: unknown, weight: number): void {
  if (weight <= MAX_TEXT_KIB * 1024 || typeof input !== "object" || input === null) return;
  const rest = Object.entries(input).filter(([name, value]) => !BULK.has(name) || typeof value !== "string");
  let total = 0;
  for (const { length } of textsIn(rest)) {
    if (length <= MAX_TEXT_KIB * 1024 && (total += length) <= MAX_TOTAL_KIB * 1024) continue;
    throw new ToolHostError(
      "LimitExceeded",
      `Apart from a file's text, an argument may hold ${MAX_TEXT_KIB} Ki characters, and all of them ${MAX_TOTAL_KIB / 1024} Mi. Work in smaller parts.`,
    );
  }
}
