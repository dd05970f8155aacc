import type { Launch } from "../processes/child.ts";
import type { SandboxView } from "./layers.ts";
import type { DomainProxy } from "./proxy.ts";

/** A launch that starts in a sandbox. */
export interface Wrapped {
  launch: Launch;
  /** Paths that are bare in the sandbox once another file takes their place. */
  masks: string[];
  /** After the exit of the process with this id: whether anything still runs in its sandbox. */
  lingers(pid: number): boolean;
  /** When nothing runs there any more. */
  release(): void;
}

/** One operating system's sandbox, for one lease. */
export interface Driver {
  /** Its own programs, libraries and settings, which every sandbox may read. */
  readonly system: readonly string[];
  /** Present once a sandbox has been given one. */
  readonly proxy: DomainProxy | undefined;
  wrap(launch: Launch, view: SandboxView, onPty: boolean): Promise<Wrapped>;
  close(): Promise<void>;
}
