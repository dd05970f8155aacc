// The way to a machine that `add` set up, when no hub has it: its command runs a bridge to the host there.
import { posixLine } from "@tool-host/core";
import {
  BridgeGreeting,
  type Carrier,
  markedFailure,
  type Revocation,
  ToolHostError,
} from "@tool-host/protocol";
import * as z from "zod";
import type { Added } from "./agent-state.ts";
import { canPrompt, RemoteShell } from "./remote-shell.ts";

/** A login, and perhaps the start of the host. */
const BRIDGE_MS = 45_000;
/** For a person to find their password. */
export const PROMPT_MS = 300_000;

const GONE = "tool-host is no longer installed there. Run tool-host add again.";
const otherNode = (name: string) =>
  `The login led to another node than ${name}, where the host is. Add that node by its own address.`;

/** A line that ends the shell with this failure unless `test` holds. */
function requiring(test: string, message: string): string {
  const failure = markedFailure(new ToolHostError("HostOffline", message)).trim();
  return `${test} || { ${posixLine(["printf", "%s\\n", failure])}; exit; }`;
}

export interface BridgeUse {
  signal?: AbortSignal;
  /** Nobody waits for it, so nobody is asked for a password. */
  inBackground?: boolean;
  timeoutMs?: number;
}

async function runBridge<T>(added: Added, words: string[], answer: z.ZodType<T>, use: BridgeUse) {
  const { command, root, home, prompts } = added;
  const mayPrompt = prompts === true && !use.inBackground && canPrompt();
  const [node, program] = [`${root}/current/node`, `${root}/current/dist/cli.js`];
  const run = posixLine(["env", `TOOL_HOST_HOME=${home}`, node, program, "--as-bridge", ...words]);
  const lines = [
    requiring(posixLine(["test", "-x", node]), GONE),
    ...(added.node === undefined
      ? []
      : [requiring(`${posixLine(["test", added.node])} = "$(uname -n)"`, otherNode(added.node))]),
    `exec ${run}`,
  ];
  const shell = new RemoteShell(command, mayPrompt);
  try {
    void shell.send(`${lines.join("; ")}\n`);
    const timeoutMs = use.timeoutMs ?? (mayPrompt ? PROMPT_MS : BRIDGE_MS);
    return { shell, said: await shell.hear(answer, timeoutMs, use.signal) };
  } catch (error) {
    shell.kill();
    throw error;
  }
}

/** Starts the host if it is down, unless its owner stopped it. The caller ends the carrier. */
export async function openBridge(
  added: Added,
  pairingId: string,
  use: BridgeUse,
): Promise<{ socket: Carrier; reply: { status?: string; revocation?: Revocation } }> {
  const { shell, said } = await runBridge(added, ["link", pairingId], BridgeGreeting, use);
  return { socket: shell.toCarrier(), reply: said };
}

async function askBridge<T>(added: Added, words: string[], answer: z.ZodType<T>): Promise<T> {
  const { shell, said } = await runBridge(added, words, answer, {});
  shell.kill();
  return said;
}

/** Resolves to how many pairings the host has left. */
export async function revokeByBridge(added: Added, { pairingId, signature }: Revocation): Promise<number> {
  return (await askBridge(added, ["revoke", pairingId, signature], z.object({ left: z.int() }))).left;
}

/** Removes the program from a machine that has no pairing left. */
export async function uninstallByBridge(added: Added): Promise<void> {
  await askBridge(added, ["uninstall"], z.object({ removed: z.literal(true) }));
}
