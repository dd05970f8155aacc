import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { homedir, userInfo } from "node:os";
import { deferred, orUndefined, within } from "@tool-host/protocol";
import { machineShell, shellName } from "./shell.ts";
import { claimOn, endTree } from "./tree.ts";

export type Environment = Record<string, string>;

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

/** The shell's variables, `"late"` if it missed the deadline, or undefined if it ended without telling. */
async function ask(env: ReturnType<typeof seed>, flags: string[]): Promise<Environment | "late" | undefined> {
  // Start-up files print what they like, so the answer stands between two fences.
  const fence = randomUUID();
  const line = `echo ${fence}; /usr/bin/env -0; echo ${fence}`;
  const began = performance.now();
  // In a session of its own, an interactive shell cannot take over the terminal that the host runs on.
  const shell = spawn(env.SHELL, [...flags, "-c", line], {
    env,
    cwd: "/",
    detached: true,
    stdio: ["ignore", "pipe", "ignore"],
  });
  const answer = deferred<{ variables?: Environment }>();
  shell.on("error", () => answer.resolve({})).on("close", () => answer.resolve({}));
  if (shell.pid === undefined) return undefined;
  const claim = claimOn(shell.pid, began);
  let printed = "";
  shell.stdout.setEncoding("utf8").on("data", (text: string) => {
    printed = (printed + text).slice(-MAX_ANSWER_BYTES);
    const [, listing = "", after] = printed.split(`${fence}\n`);
    if (after !== undefined) answer.resolve(listing ? { variables: parseVariables(listing) } : {});
  });
  const outcome = await within(DEADLINE_MS, answer.promise);
  shell.stdout.destroy();
  shell.unref();
  if (outcome) return outcome.variables;
  await endTree({ claims: [claim] }, ["SIGHUP", "SIGTERM"]).catch(() => undefined);
  return "late";
}

async function capture(): Promise<{ variables: Environment; retryAt: number }> {
  const env = seed();
  // Interactive first: conda, nvm and the like set themselves up where only such a shell reads.
  const attempts = shellName(env.SHELL).endsWith("csh") ? [[]] : [["-l", "-i"], ["-l"]];
  let retryAt = Infinity;
  for (const flags of attempts) {
    const answer = await ask(env, flags).catch(() => undefined);
    if (answer === "late") retryAt = Date.now() + RETRY_MS;
    else if (answer) return { variables: answer, retryAt };
  }
  return { variables: env, retryAt };
}

const captures = new Map<string, ReturnType<typeof capture>>();

/** Every variable of the owner's login shell. It is asked once for each home folder and shell. */
export async function loginEnvironment(): Promise<Environment> {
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
  return captured.variables;
}
