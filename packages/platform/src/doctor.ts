import type { Config } from "./config.ts";

// What `doctor` and the checks of each role know of each other.

/** In the order of a report. Programs rely on these: one may be added, and none renamed. */
export const FINDING_IDS = [
  "roles",
  "state.permissions",
  "state.file",
  "disk",
  "credentials",
  "proxy",
  "hub.running",
  "hub.port",
  "hub.tls",
  "hub.address",
  "hub.reach",
  "protocol",
  "host.running",
  "pairing",
  "pairing.twin",
  "workspace",
  "audit",
  "snapshots",
  "autostart",
  "shell",
  "pty",
  "ripgrep",
  "attributes",
  "lsp",
  "sandbox",
  "plugin",
  "skill",
  "mcp-server",
  "provider",
] as const;
export type FindingId = (typeof FINDING_IDS)[number];

export interface Finding {
  id: FindingId;
  level: "ok" | "note" | "problem";
  /** The file, machine, workspace or other thing that it is about, where there may be several. */
  subject?: string;
  message: string;
  fix?: string;
}

/** A finding, which has its check's id and subject unless it gives others. */
export type CheckResult = Omit<Finding, "id"> & { id?: FindingId };

export const fine = (message: string): CheckResult => ({ level: "ok", message });
export const note = (message: string, fix?: string): CheckResult => ({ level: "note", message, fix });
export const fault = (message: string, fix: string): CheckResult => ({ level: "problem", message, fix });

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
