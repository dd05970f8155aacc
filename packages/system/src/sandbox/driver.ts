import type { Launch } from "../processes/child.ts";
import type { Layer, SandboxView } from "./layers.ts";
import type { SiteGate } from "../sites/gate.ts";

/** A launch that starts in a sandbox. */
export interface Wrapped {
  launch: Launch;
  /** The ids of all that runs in it, or none if they cannot all be known. */
  processes?(): number[];
  /** Adds masks while it runs. */
  protect?(masks: readonly Layer[]): Promise<void>;
  /** After the exit of the process with this id: whether anything still runs in its sandbox. */
  lingers(pid: number): boolean;
  /** When nothing runs there any more. */
  release(): void;
}

/** How a protected file may be in a sandbox's reach: read while it was bare, still open there, or bare for good. */
export type Exposure = "read" | "held" | "uncovered";

export interface WrapOptions {
  onPty: boolean;
  /** Judges its connections. */
  gate: SiteGate;
  /** Kills the sandbox, for when a path can no longer be kept from it. */
  end: (path: string, cause: Exposure) => void;
}

/** One operating system's sandbox, for one lease. */
export interface Driver {
  /** Its own programs, libraries and settings, which every sandbox may read. */
  readonly system: readonly string[];
  wrap(launch: Launch, view: SandboxView, options: WrapOptions): Promise<Wrapped>;
  close(): Promise<void>;
}
