import { createInterface } from "node:readline/promises";
import { Writable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { parseSettings } from "@tool-host/platform";
import { messageOf, ToolHostError } from "@tool-host/protocol";
import { invoker } from "./invoker.ts";
import { notice, warn } from "./output.ts";

export const isInteractive = () => process.stdin.isTTY && process.stderr.isTTY;

/** Aborts on Ctrl-C, a plain kill or a closed terminal. A second one ends the process at once. */
export function interruption(): AbortSignal {
  const interrupted = new AbortController();
  for (const name of ["SIGINT", "SIGTERM", "SIGHUP"]) {
    process.on(name, () => (interrupted.signal.aborted ? invoker.exit(130) : interrupted.abort()));
  }
  return interrupted.signal;
}

/** One typed line. Rejects on Ctrl-C, on Ctrl-D and when `signal` aborts. */
export async function askLine(
  prompt: string,
  signal?: AbortSignal,
  input: NodeJS.ReadableStream = process.stdin,
): Promise<string> {
  const lines = createInterface({ input, output: process.stderr });
  try {
    const closed = new Promise<never>((_, reject) => lines.once("close", reject));
    closed.catch(() => undefined);
    return (await Promise.race([lines.question(prompt, { signal }), closed])).trim();
  } catch {
    throw new ToolHostError("Cancelled", "Stopped, and nothing was changed.");
  } finally {
    lines.close();
  }
}

/** Runs `talk` with a way to ask for lines that are not shown. The terminal stays mute between them too. */
export async function unechoed<T>(
  talk: (ask: (prompt: string) => Promise<string>) => Promise<T>,
): Promise<T> {
  const output = new Writable({ write: (_chunk, _encoding, done) => done() });
  const keyboard = createInterface({ input: process.stdin, output, terminal: true, historySize: 0 });
  const lines = keyboard[Symbol.asyncIterator]();
  try {
    return await talk(async (prompt) => {
      process.stderr.write(prompt);
      const line = await lines.next();
      process.stderr.write("\n");
      if (line.done) throw new ToolHostError("Cancelled", "Stopped, and nothing was changed.");
      return line.value;
    });
  } finally {
    keyboard.close();
  }
}

export const NOT_UNDERSTOOD = "That was not understood.";

/** True for yes, false for no or Enter alone, and undefined for anything else. */
export function yesOrNo(typed: string): boolean | undefined {
  if (/^y(es)?$/i.test(typed.trim())) return true;
  return /^(no?)?$/i.test(typed.trim()) ? false : undefined;
}

/** Asks until the answer is yes or no. Enter alone is no. */
export async function confirm(
  question: string,
  signal?: AbortSignal,
  keyboard?: NodeJS.ReadableStream,
): Promise<boolean> {
  for (;;) {
    const answer = yesOrNo(await askLine(`${question} [y/N] `, signal, keyboard));
    if (answer !== undefined) return answer;
    notice(`${NOT_UNDERSTOOD} Type y or n.`);
  }
}

const bare = (text: string) => text.toLowerCase().replace(/[\s_.'"-]/g, "");
const initials = (name: string) => name.replace(/(\w)\w*-?/g, "$1");

/** Asks until the answer is one of `choices`: its number, its start or its initials. At first Enter picks `usual`. */
export async function choose<T extends string>(
  question: string,
  choices: Record<T, string>,
  usual: NoInfer<T>,
): Promise<T> {
  const names = Object.keys(choices) as T[];
  process.stderr.write(
    `\n${question}\n${names.map((name, at) => `  ${at + 1}. ${name}: ${choices[name]}\n`).join("")}`,
  );
  // Someone who mistyped wanted something, and `usual` may allow more than that.
  for (let missed = false; ; missed = true) {
    const line = await askLine(missed ? "Your choice: " : `Your choice [${usual}]: `);
    if (line === "" && !missed) return usual;
    const typed = bare(line);
    const chosen = names.find(
      (name, at) =>
        typed !== "" && ([String(at + 1), initials(name)].includes(typed) || bare(name).startsWith(typed)),
    );
    if (chosen) return chosen;
    notice(
      `${line === "" ? "A choice is needed." : NOT_UNDERSTOOD} Type a number, or one of: ${names.join(", ")}.`,
    );
  }
}

export const readStdin = () => buffer(process.stdin);

/** A link that may have been split into words, or standard input for `-`. */
export async function readLink(words: string[]): Promise<string> {
  return words.join(" ") === "-" ? (await readStdin()).toString() : words.join(" ");
}

/** A JSON argument, or standard input for `-`. */
export async function readJson(argument: string): Promise<unknown> {
  try {
    return parseSettings(argument === "-" ? await readStdin() : Buffer.from(argument));
  } catch (error) {
    throw new ToolHostError(
      "InvalidInput",
      `The arguments are not JSON (${messageOf(error)}). Give an object in single quotes, such as '{"path": "a.txt"}'.`,
    );
  }
}

const ADVISED_CHARACTERS = 12;

/** From `TOOL_HOST_PASSPHRASE`, or else typed: twice if it is to seal a new file. Spaces in it count. */
export async function readPassphrase(purpose: "seal" | "open"): Promise<string> {
  let passphrase = process.env.TOOL_HOST_PASSPHRASE ?? "";
  if (passphrase === "" && !isInteractive()) {
    throw new ToolHostError(
      "InvalidInput",
      "A passphrase is needed. Run this on a terminal, or set TOOL_HOST_PASSPHRASE.",
    );
  }
  passphrase ||= await unechoed(async (ask) => {
    for (;;) {
      const typed = await ask(purpose === "seal" ? "Choose a passphrase: " : "Passphrase: ");
      if (typed === "") notice("It cannot be empty.");
      else if (purpose === "open" || typed === (await ask("Type it again: "))) return typed;
      else notice("The two differ.");
    }
  });
  if (purpose === "seal" && passphrase.length < ADVISED_CHARACTERS)
    warn("whoever gets the file can guess a passphrase this short. Several words are safer.");
  return passphrase;
}
