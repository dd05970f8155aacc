import type { Bundle } from "../../../capabilities/src/plugins/unpack.ts";
import type { Located } from "../paths/locate.ts";

/** One thing that a call would do. Policy judges each by itself. */
export type Effect =
  /** `movesTo` is where a file that counts as read is being moved. */
  | { kind: "read" | "write"; path: Located; movesTo?: Located }
  /** A line for `shell`, the program that will read it, started in the real path `folder`. */
  | { kind: "command"; line: string; shell: string; folder?: string }
  /** The caller chose a shell in place of the machine's own. */
  | { kind: "shell"; program: string }
  /** Replacing or deleting something of which no copy can be kept. */
  | { kind: "loss" }
  /** The command goes on after the lease. */
  | { kind: "detach" }
  /** Reading the job `id`, or the list of jobs. With `ends`, killing it. */
  | { kind: "job"; id?: string; ends: boolean }
  /** The caller wants the command to run outside the sandbox. */
  | { kind: "unsandboxed" }
  /** Using the language server that `command` runs. `granted`: this lease has been allowed to start it before. */
  | { kind: "language-server"; command: string; starts: boolean; granted: boolean }
  /** Running the code of a plugin. */
  | { kind: "plugin"; bundle: Bundle }
  /** Connecting to a port of this machine's loopback. */
  | { kind: "port"; port: number }
  /** Reading, closing or killing the terminal that runs `command`. */
  | { kind: "terminal"; command: string }
  /** Typing into the terminal that runs `command`. `confined`: it runs in the sandbox. */
  | { kind: "typing"; terminal: string; command: string; confined?: boolean };

/** An effect in words, for people and the audit log. */
export function describeEffect(effect: Effect): string {
  switch (effect.kind) {
    case "read":
    case "write": {
      const { shown, spelled, real } = effect.path;
      return `${effect.kind} ${shown}${real === spelled ? "" : ` (which leads to ${real})`}`;
    }
    case "command":
      return `run ${effect.line}`;
    case "shell":
      return `use the shell ${effect.program}`;
    case "loss":
      return "destroy files for good";
    case "detach":
      return "detach the command";
    case "job":
      return effect.id === undefined
        ? "list the jobs"
        : `${effect.ends ? "kill" : "read"} the job ${effect.id}`;
    case "unsandboxed":
      return "leave the sandbox";
    case "language-server":
      return `${effect.starts ? "start" : "use"} the language server ${effect.command}`;
    case "plugin":
      return `load the plugin ${effect.bundle.manifest.name} ${effect.bundle.manifest.version}`;
    case "port":
      return `reach port ${effect.port}`;
    case "terminal":
      return `go back to ${effect.command}`;
    case "typing":
      return `type into ${effect.command}`;
  }
}
