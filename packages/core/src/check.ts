import type { Check, CheckResults, DoctorRun } from "@tool-host/platform";
import type { AgentEnvironment } from "./agent-side.ts";
import type { HostEnvironment, PairedAgent } from "./host-side.ts";
import type { Mode } from "./policy/rules.ts";
import type { Tool } from "./tool.ts";

/** A folder that a host shares with one pairing, and whose disk has answered. */
export interface CheckedWorkspace {
  path: string;
  mode: Mode;
  /** Whether a rule of the owner's denies this pairing the tool. */
  denies(tool: Tool): boolean;
}

/** What `doctor` has learnt of a host. */
export interface CheckedHost {
  state: HostEnvironment;
  /** None if they cannot be read. */
  pairings: PairedAgent[];
  workspaces: CheckedWorkspace[];
}

/** What `doctor` has learnt of an agent's machine. */
export interface CheckedAgent extends Pick<AgentEnvironment, "state" | "builtinTools"> {
  /** Whether the credential store answers. If not, a finding says so already. */
  hasSecrets: boolean;
}

type Results = CheckResults | Promise<CheckResults>;

/** One id of a capability in the report of `doctor`. `signal` aborts at the check's deadline. */
export interface CapabilityCheck extends Check {
  /** The id that follows in the report. Without it, this one comes last. */
  before?: string;
  /** Runs once on a machine that is an agent, a host or both. */
  run?(doctor: DoctorRun, signal: AbortSignal): Results;
  onHost?(doctor: DoctorRun, signal: AbortSignal, host: CheckedHost): Results;
  onAgent?(doctor: DoctorRun, signal: AbortSignal, agent: CheckedAgent): Results;
}
