// The client of a resident. It is bundled into the program's entry, and every import here adds to the time of each command.
import { accessSync, constants, existsSync, fstatSync, readFileSync, statSync } from "node:fs";
import type { Socket } from "node:net";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { isOneOfAKind, kindOf, startVariables } from "./kind.ts";
import { type ClientWire, type Loss, relay } from "./relay.ts";
import { attempt, type RosterEntry, rosterOf } from "./roster.ts";
import { Wire } from "./wire.ts";

/** The first argument of a resident's own process. */
export const RESIDENT_ROLE = "--as-resident";
/** Where a resident finds the client that started it. */
export const FIRST_CLIENT_FD = 3;

const COMMANDS = ["exec", "shell", "call", "push", "pull", "sync", "jobs"];

/** An idle resident answers at once, unless it is stopped or swapped out. */
const ANSWER_MS = 1_000;

/** The place `local`: alone, in a list, in a flag or in JSON. What runs there is a child of the process that was typed. */
const LOCAL_PLACE = /(^|[,="])local($|[,"])/;
/** A path that leads elsewhere in another process. */
const OWN_PATH = /\/dev\/(fd|std|tty)|\/proc\/(thread-)?self/;

function suitsResident([command = "", ...args]: string[]): boolean {
  // As with ssh's control master, there is none on Windows.
  if (!COMMANDS.includes(command) || process.platform === "win32") return false;
  const own = command === "exec" && args.includes("--") ? args.slice(0, args.indexOf("--")) : args;
  if (command === "call" && !own.some((word) => /^--on(=|$)|"target"/.test(word))) return false;
  // A watch would hold a resident all day, and a file of globs may be the client's own input.
  if (command !== "exec" && own.some((word) => /^--(watch|exclude-from)/.test(word))) return false;
  return !own.some(
    (word) => word === "--help" || word === "-h" || LOCAL_PLACE.test(word) || OWN_PATH.test(word),
  );
}

/** The current folder, if another process can get there by its path. After `sudo -u`, a folder above is often closed. */
function reachableFolder(): string | undefined {
  return attempt(() => {
    const [here, named] = [statSync("."), statSync(process.cwd())];
    return here.dev === named.dev && here.ino === named.ino ? process.cwd() : undefined;
  });
}

/** As `resolveHome`, whose package takes longer to load than all of this. */
function stateFolder(): string {
  const { TOOL_HOST_HOME: given = "" } = process.env;
  return resolve((given === "" ? "~/.tool-host" : given).replace(/^~(?=$|\/)/, homedir));
}

/** Whether a new resident could stay. It decides that itself, so this only saves starting one in vain. */
function isWorthStarting(home: string): boolean {
  const agent = join(home, "agent");
  const isOwn = attempt(
    () => (accessSync(agent, constants.W_OK), statSync(agent).uid === process.geteuid?.()),
  );
  const settings = attempt(() => readFileSync(join(home, "config.json"), "utf8")) ?? "";
  const isOff = /^[^/\n]*"residentIdleSeconds"\s*:\s*0\s*[,}]/m.test(settings);
  return isOwn === true && !isOff && existsSync(join(agent, "machines.json"));
}

/** A resident has no terminal on which ssh could ask for a password. */
const mayPrompt = (home: string) =>
  attempt(
    () =>
      fstatSync(0).isCharacterDevice() &&
      readFileSync(join(home, "agent/machines.json")).includes('"prompts": true'),
  );

interface Ready {
  wire: ClientWire;
  mark: string;
}

/** Resolves once the resident is this client's, or to undefined if it is another's or gone. */
function whenReady(socket: Socket): Promise<Ready | undefined> {
  return new Promise((done) => {
    socket.once("close", () => done(undefined));
    const wire: ClientWire = new Wire(socket, (message) =>
      done(message.type === "ready" ? { wire, mark: message.mark } : undefined),
    );
  });
}

export function connectTo(entry: RosterEntry): Socket | undefined {
  const { address } = entry;
  return address === undefined ? undefined : process.getBuiltinModule("node:net").connect(address);
}

async function claimResident(home: string, kind: string): Promise<Ready | undefined> {
  for (const entry of rosterOf(home)) {
    const socket = entry.kind === kind && entry.claim() && connectTo(entry);
    if (!socket) continue;
    const timer = setTimeout(() => {
      socket.destroy();
      // One that is stopped would stay claimed, and never exit.
      attempt(() => process.kill(entry.pid, "SIGCONT"));
    }, ANSWER_MS);
    const ready = await whenReady(socket);
    clearTimeout(timer);
    if (ready) return ready;
  }
  return undefined;
}

/** Each client that finds none free starts its own, so none waits for another. */
function startResident(program: string, home: string, kind: string): Promise<Ready | undefined> | undefined {
  const child = attempt(() =>
    process.getBuiltinModule("node:child_process").spawn(process.execPath, [program, RESIDENT_ROLE, kind], {
      cwd: "/",
      env: { ...startVariables(), TOOL_HOST_HOME: home },
      detached: true,
      stdio: ["ignore", "ignore", "ignore", "pipe"],
    }),
  );
  child?.on("error", () => undefined).unref();
  return child?.pid === undefined ? undefined : whenReady(child.stdio[FIRST_CLIENT_FD] as Socket);
}

/**
 * Has a resident run this process's command, and ends this process as that does. Resolves to undefined if no resident was
 * given the command, so that it is still to be run.
 */
export async function runInResident(program: string): Promise<Loss | undefined> {
  const args = process.argv.slice(2);
  const cwd = suitsResident(args) && !isOneOfAKind() ? reachableFolder() : undefined;
  if (cwd === undefined) return undefined;
  const home = stateFolder();
  if (mayPrompt(home)) return undefined;
  const kind = kindOf(program, home);
  const ready =
    (await claimResident(home, kind)) ??
    (isWorthStarting(home) && (await startResident(program, home, kind)));
  return ready ? { mark: ready.mark, machineIds: await relay(ready.wire, args, cwd) } : undefined;
}
