import type { Readable, Writable } from "node:stream";
import { clipped, type Confinement, type SandboxReport } from "@tool-host/core";
import { visible } from "@tool-host/protocol";
import type { Environment } from "./login-shell.ts";
import type { Invocation } from "./shell.ts";

export interface Launch extends Invocation {
  /** The working folder, absolute. */
  folder: string;
  env: Environment;
  /** From `CallContext.confinement`. With it the process starts in the sandbox or not at all. */
  confinement?: Confinement;
  /** Real paths that a confined process may read besides the usual ones, even in the state folder. */
  readable?: string[];
  /** The same, which it may write too. */
  writable?: string[];
  /** A confined process can then write only in its temporary folder. */
  readOnly?: boolean;
  /** Opened as the descriptors from 3 on. Not on a PTY. */
  files?: [path: string, flags: "r" | "w"][];
  /** From a sandbox that knows this for certain: after the exit, whether anything still runs in it. */
  lingers?: () => boolean;
}

export interface Exit {
  /** As a shell gives it: 128 plus the signal's number when a signal ended the process. */
  code: number;
  signal?: string;
}

export interface Size {
  columns: number;
  rows: number;
}

/** A process that has started. Its output waits, and in the end the process too, until it is read. */
export interface Started {
  pid: number;
  /** Absent when the process was given no input. Errors, as when nobody reads any more, only end the stream. */
  stdin?: Writable;
  /** Raw bytes. It stays open for as long as a process that was left in the background holds it. */
  stdout: Readable;
  /** Absent when it is part of `stdout`. */
  stderr?: Readable;
  /** Resolves when the process itself has ended, which may be before its output has been read. Never rejects. */
  exit: Promise<Exit>;
  /** Present on a PTY. */
  resize?(size: Size): void;
  /** Present on a POSIX PTY: whether the terminal gathers whole lines, as it does until a program asks for keys. */
  gathersLines?(): Promise<boolean>;
}

export interface Child extends Started {
  /** Ends the process and all that it started, even after its own exit. False if some would not end. */
  end(): Promise<boolean>;
  /** After its exit: whether something that it started still runs. Never rejects. */
  leftSomething(): Promise<boolean>;
  /** Present when it is confined. */
  sandbox?: SandboxReport;
}

export const MAX_CAUSE_CHARS = 500;
/** How much of the end of a process's stderr is kept: enough for the line above a stack trace. */
export const KEPT_STDERR_CHARS = 16_000;

const ERROR_LINE = /^([\w.]*(error|exception)|fatal|panic)\b[^:]{0,40}:/i;
const STACK_LINE = /^(at |Node\.js v|\^+$)/;

/** Why a process failed, in one line: the last error that `stderr` names, or else its last words. */
export function causeIn(stderr: string): string {
  const lines = stderr
    .split(/[\r\n]+/)
    .map((line) => line.trim())
    .filter((line) => line !== "" && !STACK_LINE.test(line));
  const cause = lines.findLast((line) => ERROR_LINE.test(line)) ?? lines.slice(-3).join(" ");
  return visible(clipped(cause, MAX_CAUSE_CHARS));
}
