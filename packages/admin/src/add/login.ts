import { canPrompt, PROMPT_MS, RemoteShell, type ShellCommand } from "@tool-host/agent";
import { ToolHostError } from "@tool-host/protocol";
import pLimit from "p-limit";
import { probe } from "./bootstrap.ts";

/** A cloud sandbox may have to wake first. */
const LOGIN_MS = 60_000;

/** Prompts share one terminal. */
const oneAtATime = pLimit(1);

async function attempt(command: ShellCommand, mayPrompt: boolean, signal: AbortSignal) {
  const shell = new RemoteShell(command, mayPrompt);
  try {
    return { shell, facts: await probe(shell, mayPrompt ? PROMPT_MS : LOGIN_MS, signal) };
  } catch (error) {
    shell.kill();
    throw error;
  }
}

/** Gets a shell, with the person's help if it must. `prompts` says that later logins will need that too. */
export async function logIn(command: ShellCommand, signal: AbortSignal) {
  try {
    return { ...(await attempt(command, false, signal)), prompts: false };
  } catch (error) {
    // Only ssh's complaints are known. Any other command may have failed for want of a terminal.
    const mayHelp =
      "via" in command || (error instanceof ToolHostError && error.detail?.needsPerson === true);
    if (!mayHelp || !canPrompt() || signal.aborted) throw error;
  }
  const login = await oneAtATime(() => attempt(command, true, signal));
  // A host key is asked about only once.
  const again = await attempt(command, false, signal).catch(() => undefined);
  again?.shell.kill();
  return { ...login, prompts: !again };
}
