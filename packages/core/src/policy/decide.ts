import { isWithin, type Located } from "../paths/locate.ts";
import { beginsWith, resembles } from "./command-rules.ts";
import { describeEffect, type Effect } from "./effect.ts";
import { coversPath, namesLiterally } from "./path-rules.ts";
import { type Decision, describeRule, exactOf, isLive, type Mode, type Rule, strictest } from "./rules.ts";
import { sensitivity } from "./sensitive-files.ts";
import { literal, type ReadLine, type SimpleCommand, unreadable, type Word } from "./simple-command.ts";
import { withWrapped } from "./wrappers.ts";

export type SandboxSupport = { works: true } | { works: false; because: string };

/** Everything that a decision depends on besides the call. Paths are real. */
export interface PolicyContext {
  mode: Mode;
  rules: readonly Rule[];
  now: number;
  root: string;
  stateFolder: string;
  spillFolder: string;
  /** On the agent's machine: whether a path belongs to a skill. Reading it is then like reading in the workspace. */
  isSkillFile?: (real: string) => boolean;
  /** On the agent's machine: whether a path belongs to a plugin, and so later runs by itself. */
  isPluginFile?: (real: string) => boolean;
  /** Set in sandbox mode only. */
  sandbox?: SandboxSupport;
  /** Terminals that the owner has let this lease type into. */
  openTerminals?: ReadonlySet<string>;
  /** Whether the plugin with this fingerprint has been approved. */
  approvesPlugin?: (fingerprint: string) => boolean;
  /** Ports on which the product itself serves the owner. No mode or rule opens them. */
  ownPorts?: ReadonlySet<number>;
  /** The shell parser. It is passed in so that a side with no command rules never loads it. */
  readLine?: ReadLine;
}

/** The tool of a call, as rules know it. */
export interface Subject {
  name: string;
  group: string;
  readOnly: boolean;
}

interface Answer {
  /** Set when the answer is about a part of the effect. */
  about?: string;
  decision: Decision;
  because: string;
  /** The reason is this very file, so approving one file for it says nothing about another. */
  personal?: boolean;
  /** No rule, and no answer about a call, lifts this question: only an approval of the plugin itself. */
  byFingerprint?: boolean;
}

/** One answer about one thing that a call touches. */
export interface Finding extends Answer {
  about: string;
}

export interface Verdict {
  decision: Decision;
  findings: Finding[];
}

const OUTSIDE = "it is outside the workspace";
const EXPOSED = "once moved, it can be read with no question";

const byRule = (rule: Rule): Answer => ({
  decision: rule.decision,
  because: `the rule "${describeRule(rule)}"`,
});

/** The function from what a call would touch to what is done about it. The strictest answer is the call's. */
export function decide(subject: Subject, effects: readonly Effect[], policy: PolicyContext): Verdict {
  const judge = new Judge(subject, policy, effects);
  const findings =
    effects.length === 0
      ? [{ about: `use ${subject.name}`, ...judge.weigh([], !subject.readOnly, "allow") }]
      : effects.flatMap((effect) =>
          judge.effect(effect).map((answer) => ({ about: describeEffect(effect), ...answer })),
        );
  return { decision: strictest(findings)?.decision ?? "deny", findings };
}

/**
 * Whether a path could be read or written with no question, whichever tool did it. Being outside the workspace does not
 * count here. With `rulesOnly`, nor does the file's name.
 */
export function pathJudge(policy: PolicyContext, { rulesOnly = false } = {}) {
  const mode = rulesOnly ? "full" : policy.mode;
  const judge = new Judge({ name: "", group: "", readOnly: false }, { ...policy, mode });
  return (kind: "read" | "write", path: Located): boolean =>
    judge
      .effect({ kind, path })
      .every(({ decision, because }) => decision === "allow" || because === OUTSIDE);
}

/** Whether a command rule has a say in a call. An exact one has only when its line is all that the call runs. */
function bearsOn(rule: Rule, effects: readonly Effect[]): boolean {
  const exact = exactOf(rule);
  if (!exact) return true;
  const [only, ...others] = effects.filter((effect) => effect.kind === "command");
  return (
    others.length === 0 &&
    only?.line === rule.match &&
    only.folder === exact.folder &&
    only.shell === exact.shell
  );
}

class Judge {
  private readonly rules: Rule[];
  private readonly commandRules: Rule[];
  private readonly toolRule: Rule | undefined;
  private readonly groupRule: Rule | undefined;

  constructor(
    subject: Subject,
    private readonly policy: PolicyContext,
    effects: readonly Effect[] = [],
  ) {
    this.rules = policy.rules.filter((rule) => isLive(rule, policy.now));
    this.commandRules = this.rules.filter((rule) => rule.kind === "command" && bearsOn(rule, effects));
    this.toolRule = strictest(
      this.rules.filter((rule) => rule.kind === "tool" && rule.match === subject.name),
    );
    this.groupRule = strictest(
      this.rules.filter((rule) => rule.kind === "group" && rule.match === subject.group),
    );
  }

  effect(effect: Effect): Answer[] {
    switch (effect.kind) {
      case "read":
      case "write": {
        const answers = this.path(effect.kind, effect.path);
        const exposes =
          effect.movesTo !== undefined &&
          strictest(answers)?.decision === "needs-approval" &&
          strictest(this.path("read", effect.movesTo))?.decision === "allow";
        return exposes ? [...answers, { decision: "needs-approval", because: EXPOSED }] : answers;
      }
      case "command":
        return this.line(effect.line, effect.shell);
      case "shell": {
        const words = [literal(effect.program)];
        return [this.command({ text: effect.program, words }, [words])];
      }
      case "detach":
        return [this.alwaysAsked("it will outlive the visit")];
      case "loss":
        return [this.alwaysAsked("no copy can be kept, so it cannot be undone")];
      case "job":
        return [this.weigh([], effect.ends, "allow")];
      case "unsandboxed":
        return [this.leaving()];
      case "language-server": {
        const answer = this.starting([]);
        const granted = answer.decision === "needs-approval" && effect.granted;
        return [granted ? { decision: "allow", because: "it was allowed for this lease" } : answer];
      }
      case "plugin":
        return [this.plugin(effect.bundle.fingerprint)];
      case "port":
        return this.policy.ownPorts?.has(effect.port)
          ? [{ decision: "deny", because: "it is the owner's window" }]
          : [this.weigh([], true, "needs-approval")];
      case "terminal":
        return [this.weigh([], true, "allow")];
      case "typing": {
        const answer =
          effect.confined && this.policy.mode === "sandbox"
            ? this.weigh([], true, "allow")
            : this.unconfined(this.weigh([], true, "needs-approval"), "it runs outside the sandbox");
        const opened =
          answer.decision === "needs-approval" && this.policy.openTerminals?.has(effect.terminal);
        return [
          opened ? { decision: "allow", because: "the owner allowed typing into this terminal" } : answer,
        ];
      }
    }
  }

  /** Any deny wins. Otherwise the thing's own rules beat a tool rule, which beats a group rule, which beats the mode. */
  weigh(own: Rule[], changes: boolean, usually: Decision): Answer {
    const { mode } = this.policy;
    const ranked = [strictest(own), this.toolRule, this.groupRule].filter((rule) => rule !== undefined);
    const denial = ranked.find((rule) => rule.decision === "deny");
    if (denial) return byRule(denial);
    if (mode === "read-only" && changes) return { decision: "deny", because: "read-only mode" };
    return ranked[0]
      ? byRule(ranked[0])
      : { decision: mode === "full" ? "allow" : usually, because: `${mode} mode` };
  }

  /** Only `full` mode lifts this question, and no rule does. */
  private alwaysAsked(because: string): Answer {
    const answer = this.weigh([], true, "needs-approval");
    const isSettled = answer.decision === "deny" || this.policy.mode === "full";
    return isSettled ? answer : { decision: "needs-approval", because };
  }

  /** Whatever a manifest says of a tool, its code may change things. */
  private plugin(fingerprint: string): Answer {
    const { mode, approvesPlugin } = this.policy;
    const answer = this.starting([], "allow");
    if (answer.decision === "deny" || mode === "full" || approvesPlugin?.(fingerprint)) return answer;
    return { decision: "needs-approval", because: "this fingerprint is not approved", byFingerprint: true };
  }

  /** Starting a program. Sandbox mode allows what it can confine. */
  private starting(own: Rule[], usually: Decision = "needs-approval"): Answer {
    const { mode, sandbox = { works: false, because: "this side has none" } } = this.policy;
    if (sandbox.works) return this.weigh(own, true, mode === "sandbox" ? "allow" : usually);
    const why = `it would run outside the sandbox, which does not work here (${sandbox.because})`;
    return this.unconfined(this.weigh(own, true, usually), why);
  }

  /** In other modes there is no sandbox to leave, and the command's own answer is the call's. */
  private leaving(): Answer {
    const answer: Answer = { decision: "allow", because: `${this.policy.mode} mode has no sandbox` };
    return this.unconfined(answer, "it would have all of the owner's rights");
  }

  /** In sandbox mode, no rule lifts the question about what is outside the sandbox. */
  private unconfined(answer: Answer, because: string): Answer {
    const asks = this.policy.mode === "sandbox" && answer.decision !== "deny";
    return asks ? { decision: "needs-approval", because } : answer;
  }

  private line(line: string, shell: string): Answer[] {
    const { readLine = (text: string) => [unreadable(text, "it cannot be parsed here")] } = this.policy;
    const commands = this.commandRules.length > 0 ? readLine(line, shell) : [];
    if (commands.length === 0) return [this.starting([])];
    return commands.map((command) => ({
      about: describeEffect({ kind: "command", line: command.text, shell }),
      ...this.command(command, withWrapped(command.words, readLine)),
    }));
  }

  /** A rule that allows must match the command as written. One that restricts holds for all that it `mayRun`. */
  private command(command: SimpleCommand, mayRun: (readonly Word[])[]): Answer {
    const restricting = (how: "yes" | "maybe") =>
      this.commandRules.filter(
        (rule) => rule.decision !== "allow" && mayRun.some((words) => resembles(words, rule.match) === how),
      );
    const allowing = this.commandRules.filter(
      (rule) =>
        rule.decision === "allow" &&
        command.obstacle === undefined &&
        (exactOf(rule) !== undefined || beginsWith(command, rule.match)),
    );
    const own = [...restricting("yes"), ...allowing];
    const answer = this.starting(own);
    const feared = answer.decision === "allow" ? strictest(restricting("maybe")) : undefined;
    if (feared) return { decision: "needs-approval", because: `it may come under ${byRule(feared).because}` };
    const liftable = answer.decision === "needs-approval" && this.policy.sandbox?.works !== false;
    return liftable && own.length === 0 && command.obstacle !== undefined
      ? { ...answer, because: `${answer.because}; no command rule can allow it, as ${command.obstacle}` }
      : answer;
  }

  private path(access: "read" | "write", path: Located): Answer[] {
    const { mode, root, stateFolder, spillFolder } = this.policy;
    if (access === "read" && isWithin(spillFolder, path.real)) return [this.weigh([], false, "allow")];
    const ofSkill = () => access === "read" && this.policy.isSkillFile?.(path.real) === true;
    if (isWithin(stateFolder, path.real) && !ofSkill())
      return [{ decision: "deny", because: "it is tool-host's own state" }];

    const own = this.rules.filter(
      (rule) => rule.kind === "path" && (rule.access ?? access) === access && coversPath(rule, root, path),
    );
    const answer = this.weigh(own, access === "write", "allow");
    if (answer.decision === "deny" || mode === "full") return [answer];

    const lifting = mode === "read-only" ? [] : own.filter((rule) => rule.decision === "allow");
    const decision = mode === "read-only" ? "deny" : "needs-approval";
    const inMode = mode === "read-only" ? " (read-only mode)" : "";
    const doubts: Answer[] = [];
    if (!isWithin(root, path.real) && lifting.length === 0 && !ofSkill()) {
      doubts.push({ decision, because: OUTSIDE + inMode });
    }
    const what = sensitivity(access, path, this.policy);
    if (what && !lifting.some((rule) => namesLiterally(rule, root, path))) {
      doubts.push({ decision, because: what + inMode, personal: true });
    }
    return doubts.length > 0 && answer.decision === "allow" ? doubts : [...doubts, answer];
  }
}
