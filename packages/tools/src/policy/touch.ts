import type { Located } from "../paths/locate.ts";
import type { Bundle } from "../plugins/unpack.ts";

/** One thing that a call would do. Policy judges each by itself. */
export type Touch =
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

/** A touch in words, for people and the audit log. */
export function describeTouch(touch: Touch): string {
  switch (touch.kind) {
    case "read":
    case "write": {
      const { shown, spelled, real } = touch.path;
      return `${touch.kind} ${shown}${real === spelled ? "" : ` (which leads to ${real})`}`;
    }
    case "command":
      return `run ${touch.line}`;
    case "shell":
      return `use the shell ${touch.program}`;
    case "loss":
      return "destroy files for good";
    case "detach":
      return "detach the command";
    case "job":
      return touch.id === undefined ? "list the jobs" : `${touch.ends ? "kill" : "read"} the job ${touch.id}`;
    case "unsandboxed":
      return "leave the sandbox";
    case "language-server":
      return `${touch.starts ? "start" : "use"} the language server ${touch.command}`;
    case "plugin":
      return `load the plugin ${touch.bundle.manifest.name} ${touch.bundle.manifest.version}`;
    case "port":
      return `reach port ${touch.port}`;
    case "terminal":
      return `go back to ${touch.command}`;
    case "typing":
      return `type into ${touch.command}`;
  }
}
