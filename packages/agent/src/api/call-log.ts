import type { Log } from "@tool-host/platform";
import { HIDDEN, maskSecrets, type Result, SECRET_NAME } from "@tool-host/protocol";

/** A file's content, or typing that may be a password. Only its length is logged. */
const CONTENT = new Set(["content", "oldText", "newText", "input"]);
const MAX_TEXT_CHARACTERS = 1000;
const MAX_ENTRIES = 20;
const MAX_DEPTH = 4;

/** Cut last, since half of a URL or of a quoted value would not be known for a secret. */
const masked = (text: string) =>
  maskSecrets(text.slice(0, 16 * MAX_TEXT_CHARACTERS)).slice(0, MAX_TEXT_CHARACTERS);

/** Arguments as a log may hold them: bounded, and without whatever is named or shaped like a secret. */
export function loggable(value: unknown, name = "", depth = 0): unknown {
  if (SECRET_NAME.test(name)) return HIDDEN;
  if (typeof value === "string") return CONTENT.has(name) ? `[${value.length} characters]` : masked(value);
  if (typeof value !== "object" || value === null) return value;
  if (depth === MAX_DEPTH) return "[...]";
  if (Array.isArray(value)) return value.slice(0, MAX_ENTRIES).map((each) => loggable(each, name, depth + 1));
  const entries = Object.entries(value).slice(0, MAX_ENTRIES);
  return Object.fromEntries(entries.map(([key, each]) => [masked(key), loggable(each, key, depth + 1)]));
}

/** Logs one call around `run`. An error's message may quote the arguments, so only its code is logged. */
export async function logged(
  log: Log,
  { input, ...call }: { key: string; conversationId: string; tool: string; input: unknown },
  run: () => Promise<Result>,
): Promise<Result> {
  const [about, began] = [{ ...call, tool: masked(call.tool) }, performance.now()];
  log.debug({ ...about, arguments: loggable(input) }, "call begun");
  const result = await run();
  const [outcome, ms] = [result.ok ? "ok" : result.error.code, Math.round(performance.now() - began)];
  log.info({ ...about, target: masked(result.target), outcome, ms }, "call");
  return result;
}
