import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { homedir, userInfo } from "node:os";
import { deferred, orUndefined, within } from "@tool-host/protocol";
import { machineShell, shellName } from "./shell.ts";
import { claimOn, endTree } from "./tree.ts";

export type Environment = Record<string, string>;

export interface LoginShell {
  variables: Environment;
  /** The names of its functions and aliases. */
  defined: Set<string>;
}

/** How a shell prints those names, one a line. */
const LIST_DEFINED: Record<string, string> = {
  bash: "builtin compgen -a -A function",
  zsh: "builtin print -rl -- ${(k)functions} ${(k)aliases}",
};

const SYSTEM_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";
const DEADLINE_MS = 5_000;
/** A login shell that missed its deadline may only have met a busy machine. */
const RETRY_MS = 60_000;
const MAX_ANSWER_BYTES = 4 << 20;

/** What `login` would give a shell, and nothing of this process's own. */
function seed(): Environment & { SHELL: string } {
  // A container may run under an id that has no account.
  const user = orUndefined(() => userInfo());
  return {
    HOME: homedir(),
    SHELL: [process.env.SHELL, user?.shell].find(Boolean) ?? machineShell(),
    PATH: SYSTEM_PATH,
    TERM: "dumb",
    ...(user && { USER: user.username, LOGNAME: user.username }),
  };
}

function parseVariables(listing: string): Environment {
  const pairs = listing.split("\0").map((pair) => /^([^=]+)=(.*)$/s.exec(pair));
  return Object.fromEntries(pairs.flatMap((pair) => (pair ? [[pair[1] ?? "", pair[2] ?? ""]] : [])));
}

/** What the shell has, `"late"` if it missed the deadline, or undefined if it ended without telling. */
async function ask(env: ReturnType<typeof seed>, flags: string[]): Promise<LoginShell | "late" | undefined> {
  // Start-up files print what they like, so the answer stands between fences.
  const fence = randomUUID();
  const line = ["", "/usr/bin/env -0; ", `${LIST_DEFINED[shellName(env.SHELL)] ?? "true"}; `]
    .map((step) => `${step}echo ${fence}`)
    .join("; ");
  const began = performance.now();
  // In a session of its own, an interactive shell cannot take over the terminal that the host runs on.
  const shell = spawn(env.SHELL, [...flags, "-c", line], {
    env,
    cwd: "/",
    detached: true,
    stdio: ["ignore", "pipe", "ignore"],
  });
  const answer = deferred<{ told?: LoginShell }>();
  shell.on("error", () => answer.resolve({})).on("close", () => answer.resolve({}));
  if (shell.pid === undefined) return undefined;
  const claim = claimOn(shell.pid, began);
  let printed = "";
  shell.stdout.setEncoding("utf8").on("data", (text: string) => {
    printed = (printed + text).slice(-MAX_ANSWER_BYTES);
    const [, listing = "", names = "", after] = printed.split(`${fence}\n`);
    if (after === undefined) return;
    const told = { variables: parseVariables(listing), defined: new Set(names.split("\n")) };
    answer.resolve(listing ? { told } : {});
  });
  const outcome = await within(DEADLINE_MS, answer.promise);
  shell.stdout.destroy();
  shell.unref();
  if (outcome) return outcome.told;
  await endTree({ claims: [claim] }, ["SIGHUP", "SIGTERM"]).catch(() => undefined);
  return "late";
}

async function capture(): Promise<LoginShell & { retryAt: number }> {
  const env = seed();
  // Interactive first: conda, nvm and the like set themselves up where only such a shell reads.
  const attempts = shellName(env.SHELL).endsWith("csh") ? [[]] : [["-l", "-i"], ["-l"]];
  let retryAt = Infinity;
  for (const flags of attempts) {
    const answer = await ask(env, flags).catch(() => undefined);
    if (answer === "late") retryAt = Date.now() + RETRY_MS;
    else if (answer) return { ...answer, retryAt };
  }
  return { variables: env, defined: new Set(), retryAt };
}

const captures = new Map<string, ReturnType<typeof capture>>();

/** The owner's login shell is asked once for each home folder and shell. */
export async function loginShell(): Promise<LoginShell> {
  const key = `${homedir()}\0${process.env.SHELL ?? ""}`;
  const pending = captures.get(key) ?? capture();
  captures.set(key, pending);
  const captured = await pending;
  if (Date.now() > captured.retryAt) {
    captured.retryAt = Infinity;
    void capture().then((again) => {
      // A second miss knows no more than the first, and is not tried again.
      if (again.retryAt === Infinity) captures.set(key, Promise.resolve(again));
    });
  }
  return captured;
}

export const loginEnvironment = async () => (await loginShell()).variables;
