import type { Config } from "@tool-host/platform";
import type { AuditFields, CallHistory } from "../event.ts";
import type { Fact, Words } from "../fact.ts";
import type { Located } from "../paths/locate.ts";
import type { Decision, Mode, Rule } from "./rules.ts";
import type { ReadLine } from "./simple-command.ts";

export interface PathEffect {
  kind: "read" | "write";
  path: Located;
  /** Where a file that counts as read is being moved. */
  movesTo?: Located;
}

/** A line for `shell`, the program that will read it, started in the real path `folder`. */
export interface CommandEffect {
  kind: "command";
  line: string;
  shell: string;
  folder?: string;
}

declare const DECLARED: unique symbol;

/** An effect of a kind that `defineEffect` has made. */
export interface DeclaredEffect {
  kind: string;
  readonly [DECLARED]: true;
}

/** One thing that a call would do. Policy judges each by itself. */
export type Effect = PathEffect | CommandEffect | DeclaredEffect;

export const isPathEffect = (effect: Effect): effect is PathEffect =>
  effect.kind === "read" || effect.kind === "write";

export const isCommandEffect = (effect: Effect): effect is CommandEffect => effect.kind === "command";

export type SandboxSupport = { works: true } | { works: false; because: string };

/** Everything that a decision depends on besides the call. Paths are real. */
export interface PolicyContext {
  mode: Mode;
  rules: readonly Rule[];
  now: number;
  root: string;
  stateFolder: string;
  spillFolder: string;
  /** What the lease's sandboxes have for `/tmp`. It counts only while `sandbox` works. */
  temporaryFolder?: string;
  /** The kinds of effect that this side's capabilities have declared. Any other is denied. */
  effectKinds?: readonly EffectKind[];
  /** On the agent's machine: whether a path belongs to a skill. Reading it is then like reading in the workspace. */
  isSkillFile?: (real: string) => boolean;
  /** On the agent's machine: whether a path belongs to a plugin, and so later runs by itself. */
  isPluginFile?: (real: string) => boolean;
  /** Set in sandbox mode only. */
  sandbox?: SandboxSupport;
  /** What the owner has allowed for this visit, by the keys that choices gave. */
  granted?: ReadonlySet<string>;
  /** Whether an effect that is asked about apart from any call has been approved. */
  admits?: (effect: Effect) => boolean;
  /** Ports on which the product itself serves the owner. No mode or rule opens them. */
  ownPorts?: ReadonlySet<number>;
  /** The same for hubs elsewhere, each as `HOST:PORT`. */
  hubs?: ReadonlySet<string>;
  /** The shell parser. It is passed in so that a side with no command rules never loads it. */
  readLine?: ReadLine;
}

/** A yes that lasts beyond one call. Only the owner is offered it. */
export interface Choice {
  /** A word that can be typed. Those of one question begin with different letters, and none with y or n. */
  id: string;
  /** Its button. */
  label: Words;
  /** What it allows, and for how long. */
  covers: Words;
  /** A rule for the pairing that asks, or a key that is `granted` until the lease ends. */
  grants: { rule: Rule; forMs?: number } | { visit: string };
}

/** What is done about one effect, and why. */
export interface Ruling {
  decision: Decision;
  reason: Fact;
  /** The reason is this very file, so approving one file for it says nothing about another. */
  personal?: boolean;
  /** No rule, and no answer about a call, lifts this question: only `Authorizer.admit` does. */
  apart?: boolean;
  /** What the owner may answer besides yes and no. */
  choices?: Choice[];
}

export interface Classification {
  /** Read-only mode denies it. */
  changes: boolean;
  /** The decision when no rule matches. `full` mode allows it whatever this says. */
  usually: Decision;
  /** It is the work of a program, which sandbox mode allows as long as it can be confined. */
  program?: "starts" | "runs";
  /** Command rules judge it too, as they would this program with no arguments. */
  command?: string;
}

/** Lets the owner write rules about single effects: `tool-host policy KIND MATCH DECISION`. */
export interface EffectRules<Fields> {
  /** For that command's help, as in "Set a rule for a web site". */
  about: string;
  /** What stands before `MATCH` in the owner's window, as in "Sites that match". */
  label: Words;
  /** A typical `MATCH`. */
  example: string;
  /** What the help calls `MATCH`. */
  placeholder?: string;
  /** The values of `--use`, which limits a rule to one way in which the effect comes about. */
  uses?: Record<string, Words>;
  /** One spelling for one `match`. One that has a problem stays as it is. */
  normalize?(match: string): string;
  /** Why `match` could never match, if that is so. */
  problem?(match: string): string | undefined;
  matches(match: string, effect: Fields, rule: Rule): boolean;
  /** The effect that `tool-host policy check KIND MATCH` is about. */
  sample?(match: string, use: string | undefined, config: Config): Fields;
}

export interface EffectKind<Fields = object> {
  kind: string;
  classify(effect: Fields, policy: PolicyContext): Classification;
  /** Has the last word on what the rules and the mode make of it. It is not asked about a denial, which always holds. */
  refine?(effect: Fields, ruling: Ruling, policy: PolicyContext): Ruling;
  rules?: EffectRules<Fields>;
  /** As a verb and its object: "reach port 80". */
  describe(effect: Fields): Fact;
  /** What it adds to the call's entry in the audit log. */
  audit?(effect: Fields): AuditFields;
  /** Reads those fields back. It is given the entry of every call, and answers for those that have them. */
  history?(entry: AuditFields): CallHistory | undefined;
  /** An effect of this kind, for a plan. */
  of(fields: Fields): DeclaredEffect & Fields;
  is(effect: Effect): effect is DeclaredEffect & Fields;
}

/** Declares a kind of effect. It counts once a capability lists it under `effects`. */
export function defineEffect<Fields = object>(
  definition: Omit<EffectKind<Fields>, "of" | "is">,
): EffectKind<Fields> {
  const { kind } = definition;
  return {
    ...definition,
    of: (fields) => ({ ...fields, kind }) as DeclaredEffect & Fields,
    is: (effect): effect is DeclaredEffect & Fields => effect.kind === kind,
  };
}
