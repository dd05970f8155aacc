// What is at a path, as a short text. Two sides are in step where their texts are the same.
import { hash } from "node:crypto";
import * as z from "zod";
import { UNSEEN } from "../absences.ts";
import { nameOf, parentOf } from "../names.ts";

/** `f644:SIZE:SHA256`, `d755`, `lTARGET`, `?WHY` or `-`. A disk that keeps no modes gives none. */
export type State = string;

export const ABSENT = "-";
/** The write bits of group and others only tell of each machine's umask. */
export const CARRIED_BITS = 0o755;

const octal = (mode: number | undefined) => (mode === undefined ? "" : (mode & CARRIED_BITS).toString(8));

export const fileState = (mode: number | undefined, size: number, sha256: string): State =>
  `f${octal(mode)}:${size}:${sha256}`;
/** A folder has to be filled, so its owner always gets every right. */
export const folderState = (mode: number | undefined): State =>
  `d${octal(mode === undefined ? mode : mode | 0o700)}`;
export const linkState = (target: string): State => `l${target}`;
/** Something may be there, and is left alone. */
export const unseenState = (why: string): State => `?${why.slice(0, 1000)}`;

export const [IGNORED, EXCLUDED] = [unseenState(UNSEEN.ignored), unseenState(UNSEEN.excluded)];

export const isFile = (state: State) => state.startsWith("f");
export const isFolder = (state: State) => state.startsWith("d");
export const isLink = (state: State) => state.startsWith("l");
export const isUnseen = (state: State) => state.startsWith("?");
export const isPresent = (state: State) => state !== ABSENT && !isUnseen(state);

const MODE = /^([fd])([0-7]*)/;

export function modeOf(state: State): number | undefined {
  const digits = MODE.exec(state)?.[2];
  return digits ? Number.parseInt(digits, 8) : undefined;
}

export const withoutMode = (state: State) => state.replace(MODE, "$1");
export const sizeOf = (state: State) => (isFile(state) ? Number(state.split(":")[1]) : 0);

export const isSame = (one: State, other: State) =>
  one === other || one === withoutMode(other) || other === withoutMode(one);

/** The name under which a folder says that it holds entries which policy hides. */
export const HIDDEN_NAME = ".";
export const HOLDS_HIDDEN = unseenState("only what policy hides in this folder");

const STATE = /^(-|f[0-7]{0,3}:\d{1,15}:[0-9a-f]{64}|d[0-7]{0,3}|[l?][^\0]{1,4096})$/;

export const isState = (value: unknown): value is State => typeof value === "string" && STATE.test(value);

/** Only the last name may be `HIDDEN_NAME`. */
export const isPath = (value: unknown): value is string =>
  typeof value === "string" && value.length <= 4096 && !/\0|^\/|\/\/|\/$|(^|\/)\.(\/|\.(\/|$))/.test(value);

/** What one side is to do: a path, what must be there now, and what is to be. */
export type Step = [path: string, before: State, after: State];

export const Step = z.custom<Step>(
  (step) =>
    Array.isArray(step) && step.length === 3 && isPath(step[0]) && isState(step[1]) && isState(step[2]),
);

/** Of a folder's text. */
export const digestOf = (text: string) => hash("sha256", text, "base64url").slice(0, 22);

/** The states of a tree's entries. A folder's stay one text until one is needed, so that most are only ever compared. */
export class States {
  private readonly byFolder = new Map<string, string | Map<string, State>>();
  private readonly known = new Map<string, string>();

  /** Of each folder that holds anything. */
  get digests(): [folder: string, digest: string][] {
    for (const folder of this.byFolder.keys())
      if (!this.known.has(folder)) this.known.set(folder, digestOf(this.textOf(folder)));
    return [...this.known];
  }

  /** Those that hold anything. */
  get folders(): string[] {
    return [...this.byFolder.keys()];
  }

  get(path: string): State {
    return this.inside(parentOf(path)).get(nameOf(path)) ?? ABSENT;
  }

  set(path: string, state: State): void {
    const [folder, name] = [parentOf(path), nameOf(path)];
    const states = this.inside(folder) as Map<string, State>;
    this.known.delete(folder);
    if (state === ABSENT) states.delete(name);
    else states.set(name, state);
    if (states.size > 0) this.byFolder.set(folder, states);
    else this.byFolder.delete(folder);
  }

  inside(folder: string): ReadonlyMap<string, State> {
    const held = this.byFolder.get(folder);
    if (typeof held !== "string") return held ?? new Map();
    const states = new Map(statesIn(held));
    this.byFolder.set(folder, states);
    return states;
  }

  /** Each name and its state, sorted by name, with a NUL between any two. */
  textOf(folder: string): string {
    const held = this.byFolder.get(folder) ?? "";
    if (typeof held === "string") return held;
    return [...held.keys()]
      .sort()
      .flatMap((name) => [name, held.get(name)])
      .join("\0");
  }

  setText(folder: string, text: string): void {
    this.known.delete(folder);
    if (text === "") this.byFolder.delete(folder);
    else this.byFolder.set(folder, text);
  }
}

export function* statesIn(text: string): Generator<[name: string, state: State]> {
  const parts = text.split("\0");
  for (let at = 1; at < parts.length; at += 2) yield [parts[at - 1] ?? "", parts[at] ?? ABSENT];
}
