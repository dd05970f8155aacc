import type { Launch } from "../processes/child.ts";
import type { Layer, SandboxView } from "./layers.ts";
import type { SiteGate } from "./site-gate.ts";

/** A launch that starts in a sandbox. */
export interface Wrapped {
  launch: Launch;
  /** The ids of all that runs in it. */
  processes?(): number[];
  /** Adds masks while it runs. */
  protect?(masks: readonly Layer[]): Promise<void>;
  /** After the exit of the process with this id: whether anything still runs in its sandbox. */
  lingers(pid: number): boolean;
  /** When nothing runs there any more. */
  release(): void;
}

export interface WrapOptions {
  onPty: boolean;
  /** Judges its connections. */
  gate: SiteGate;
  /** Kills the sandbox, for when a path can no longer be kept from it. */
  end: (path: string) => void;
}

/** One operating system's sandbox, for one lease. */
export interface Driver {
  /** Its own programs, libraries and settings, which every sandbox may read. */
  readonly system: readonly string[];
  wrap(launch: Launch, view: SandboxView, options: WrapOptions): Promise<Wrapped>;
  close(): Promise<void>;
}
