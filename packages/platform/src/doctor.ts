import type { Config } from "./config.ts";

// What `doctor` and the checks of each role and capability know of each other.

export interface Finding {
  /** Programs rely on these: one may be added, and none renamed. */
  id: string;
  level: "ok" | "note" | "problem";
  /** The file, machine, workspace or other thing that it is about, where there may be several. */
  subject?: string;
  message: string;
  fix?: string;
}

/** A finding, which has its check's id and subject unless it gives others. */
export type CheckResult = Omit<Finding, "id"> & { id?: string };

export const fine = (message: string): CheckResult => ({ level: "ok", message });
export const note = (message: string, fix?: string): CheckResult => ({ level: "note", message, fix });
export const fault = (message: string, fix: string): CheckResult => ({ level: "problem", message, fix });

/** The fix for a program or an add-on that comes with tool-host. */
export const REINSTALL = "Install tool-host again on this machine, with its optional dependencies.";

export interface Check extends Pick<Finding, "id" | "subject"> {
  /** Its deadline, if it needs another than the usual one. */
  seconds?: number;
  /** What to try if it throws or misses the deadline. */
  fix?: string;
  /** The level of that, if it is no problem. */
  level?: Finding["level"];
}

export type CheckResults = CheckResult | CheckResult[] | undefined;

/** One run of `doctor`. No check may write to the state folder. */
export interface DoctorRun {
  /** The state folder. */
  readonly home: string;
  /** The machine's settings, or the defaults if those cannot be read. */
  readonly config: Config;
  /** A private folder that goes when the run ends. */
  readonly scratch: string;
  /** Records what `work` finds, or that it failed. Resolves to whether it ended in time and found no problem. */
  check(check: Check, work: (signal: AbortSignal) => CheckResults | Promise<CheckResults>): Promise<boolean>;
  /** What `read` makes of the state file at `path`. If it is damaged, records that and gives undefined. */
  read<T>(path: string, read: () => T): T | undefined;
  /** Keeps a secret out of the whole report. */
  hide(secret: string): void;
  /** Another program's words, without any of the values that it was `given`. */
  quote(text: string, given: string[]): string;
}
