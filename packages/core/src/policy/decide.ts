import type { Fact } from "../fact.ts";
import { asSeen, isWithin, type Located } from "../paths/locate.ts";
import { beginsWith, resembles } from "./command-rules.ts";
import { describeEffect, type EffectKinds, kindOf } from "./core-effects.ts";
import {
  type CommandEffect,
  type DeclaredEffect,
  type Effect,
  isCommandEffect,
  isPathEffect,
  type PathEffect,
  type PolicyContext,
  type Ruling,
} from "./effect.ts";
import { coversPath, namesLiterally } from "./path-rules.ts";
import * as reasons from "./reasons.ts";
import { type Decision, isLive, type Rule, strictest } from "./rules.ts";
import { sensitivity } from "./sensitive-files.ts";
import { literal, OBSTACLES, type SimpleCommand, unreadable, type Word } from "./simple-command.ts";
import { withWrapped } from "./wrappers.ts";

/** The tool of a call, as rules know it. */
export interface PolicySubject {
  name: string;
  group: string;
  readOnly: boolean;
}

/** For an effect by itself, on which no rule for a tool or a group has a say. */
export const NO_TOOL: PolicySubject = { name: "", group: "", readOnly: false };

/** A ruling with what it is about: an effect, one command of a line, or nothing if the call has no effects. */
export interface PolicyFinding extends Ruling {
  effect?: Effect;
}

/** What a finding is about, as a verb and its object. */
export function describeFinding(
  { effect }: PolicyFinding,
  { name }: PolicySubject,
  kinds: EffectKinds,
): Fact {
  if (effect) return describeEffect(effect, kinds);
  return { code: "tool", fields: { name }, en: `use ${name}`, zh: `使用 ${name}` };
}

const byRule = (rule: Rule): Ruling => ({ decision: rule.decision, reason: reasons.byRule(rule) });

/** The function from a call's effects to what is done about them. The strictest ruling is the call's. */
export function decide(subject: PolicySubject, effects: readonly Effect[], policy: PolicyContext) {
  const evaluator = new Evaluator(subject, policy, effects);
  const findings: PolicyFinding[] =
    effects.length === 0
      ? [evaluator.applyRules([], !subject.readOnly, "allow")]
      : effects.flatMap((effect) => evaluator.effect(effect).map((ruling) => ({ effect, ...ruling })));
  return { decision: strictest(findings)?.decision ?? "deny", findings };
}

/**
 * Whether a path could be read or written with no question, whichever tool did it. Being outside the workspace does not
 * count here. With `rulesOnly`, nor does the file's name.
 */
export function pathJudge(policy: PolicyContext, { rulesOnly = false } = {}) {
  const mode = rulesOnly ? "full" : policy.mode;
  const evaluator = new Evaluator(NO_TOOL, { ...policy, mode });
  return (kind: "read" | "write", path: Located): boolean =>
    evaluator
      .effect({ kind, path })
      .every(({ decision, reason }) => decision === "allow" || reason === reasons.OUTSIDE);
}

/** Whether a command rule has a say in a call. An exact one has only when its line is all that the call runs. */
function appliesTo(rule: Rule, effects: readonly Effect[]): boolean {
  const { exact } = rule;
  if (!exact) return true;
  const [only, ...others] = effects.filter(isCommandEffect);
  if (others.length > 0 || only?.line !== rule.match) return false;
  return only.folder === exact.folder && only.shell === exact.shell;
}

class Evaluator {
  private readonly rules: Rule[];
  private readonly commandRules: Rule[];
  /** The strictest rule for the tool, and then that for its group. */
  private readonly subjectRules: Rule[];
  private readonly byMode: Fact;

  constructor(
    subject: PolicySubject,
    private readonly policy: PolicyContext,
    effects: readonly Effect[] = [],
  ) {
    this.byMode = reasons.byMode(policy.mode);
    this.rules = policy.rules.filter((rule) => isLive(rule, policy.now));
    this.commandRules = this.rules.filter((rule) => rule.kind === "command" && appliesTo(rule, effects));
    const ruleFor = (kind: string, match: string) =>
      strictest(this.rules.filter((rule) => rule.kind === kind && rule.match === match)) ?? [];
    this.subjectRules = [ruleFor("tool", subject.name), ruleFor("group", subject.group)].flat();
  }

  effect(effect: Effect): PolicyFinding[] {
    if (isPathEffect(effect)) return this.access(effect);
    return isCommandEffect(effect) ? this.line(effect) : [this.declared(effect)];
  }

  /** Any deny wins. Otherwise the thing's own rules beat a tool rule, which beats a group rule, which beats the mode. */
  applyRules(own: Rule[], changes: boolean, usually: Decision): Ruling {
    const { mode } = this.policy;
    const ranked = [strictest(own), ...this.subjectRules].filter((rule) => rule !== undefined);
    const denial = ranked.find((rule) => rule.decision === "deny");
    if (denial) return byRule(denial);
    if (mode === "read-only" && changes) return { decision: "deny", reason: this.byMode };
    if (ranked[0]) return byRule(ranked[0]);
    return { decision: mode === "full" ? "allow" : usually, reason: this.byMode };
  }

  private declared(effect: DeclaredEffect): Ruling {
    const { policy } = this;
    const kind = kindOf(effect, policy);
    if (!kind) return { decision: "deny", reason: reasons.UNKNOWN_EFFECT };
    const { changes, usually, program, command } = kind.classify(effect, policy);
    const own = this.rules.filter(
      (rule) => rule.kind === kind.kind && kind.rules?.matches(rule.match, effect, rule),
    );
    const ruling =
      command !== undefined
        ? this.command({ text: command, words: [literal(command)] }, [[literal(command)]], own)
        : program
          ? this.starting(own, usually)
          : this.applyRules(own, changes, usually);
    return ruling.decision === "deny" ? ruling : (kind.refine?.(effect, ruling, policy) ?? ruling);
  }

  /** Starting a program. Sandbox mode allows what it can confine. */
  private starting(own: Rule[], usually: Decision = "needs-approval"): Ruling {
    const { mode, sandbox = { works: false, because: "this side has none" } } = this.policy;
    if (sandbox.works) return this.applyRules(own, true, mode === "sandbox" ? "allow" : usually);
    const ruling = this.applyRules(own, true, usually);
    return reasons.unconfined(ruling, this.policy, reasons.noSandbox(sandbox.because));
  }

  private line(effect: CommandEffect): PolicyFinding[] {
    const { readLine = (text: string) => [unreadable(text, OBSTACLES.unparsed)] } = this.policy;
    const commands = this.commandRules.length > 0 ? readLine(effect.line, effect.shell) : [];
    if (commands.length === 0) return [this.starting([])];
    return commands.map((command) => ({
      effect: { ...effect, line: command.text },
      ...this.command(command, withWrapped(command.words, readLine)),
    }));
  }

  /** A rule that allows must match the command as written. One that restricts holds for all that it `mayRun`. */
  private command(command: SimpleCommand, mayRun: (readonly Word[])[], ofEffect: Rule[] = []): Ruling {
    const restricting = (how: "yes" | "maybe") =>
      this.commandRules.filter(
        (rule) => rule.decision !== "allow" && mayRun.some((words) => resembles(words, rule.match) === how),
      );
    const allowing = this.commandRules.filter(
      (rule) =>
        rule.decision === "allow" &&
        command.obstacle === undefined &&
        (rule.exact !== undefined || beginsWith(command, rule.match)),
    );
    const own = [...restricting("yes"), ...allowing, ...ofEffect];
    const ruling = this.starting(own);
    const possible = ruling.decision === "allow" ? strictest(restricting("maybe")) : undefined;
    if (possible) return { decision: "needs-approval", reason: reasons.perhapsByRule(possible) };
    const liftable = ruling.decision === "needs-approval" && this.policy.sandbox?.works !== false;
    return liftable && own.length === 0 && command.obstacle !== undefined
      ? { ...ruling, reason: reasons.beyondRules(ruling.reason, command.obstacle) }
      : ruling;
  }

  private access({ kind, path, movesTo }: PathEffect): Ruling[] {
    const rulings = this.path(kind, path);
    const exposes =
      movesTo !== undefined &&
      strictest(rulings)?.decision === "needs-approval" &&
      strictest(this.path("read", movesTo))?.decision === "allow";
    return exposes ? [...rulings, { decision: "needs-approval", reason: reasons.EXPOSED }] : rulings;
  }

  private path(access: "read" | "write", path: Located): Ruling[] {
    const { mode, root, stateFolder, spillFolder, temporaryFolder, sandbox } = this.policy;
    if (access === "read" && isWithin(spillFolder, path.real)) return [this.applyRules([], false, "allow")];
    const ofSkill = () => access === "read" && this.policy.isSkillFile?.(path.real) === true;
    const isTemporary =
      sandbox?.works && temporaryFolder !== undefined && isWithin(temporaryFolder, path.real);
    if (isWithin(stateFolder, path.real) && !ofSkill() && !isTemporary)
      return [{ decision: "deny", reason: reasons.OWN_STATE }];

    const seen = sandbox ? { ...path, spelled: asSeen(path.spelled), real: asSeen(path.real) } : path;
    const own = this.rules.filter(
      (rule) => rule.kind === "path" && (rule.access ?? access) === access && coversPath(rule, root, seen),
    );
    const ruling = this.applyRules(own, access === "write", "allow");
    // Nothing in the temporary folder is the owner's.
    if (ruling.decision === "deny" || mode === "full" || isTemporary) return [ruling];

    const lifting = mode === "read-only" ? [] : own.filter((rule) => rule.decision === "allow");
    const guarded = (reason: Fact): Ruling =>
      mode === "read-only"
        ? { decision: "deny", reason: reasons.inReadOnlyMode(reason) }
        : { decision: "needs-approval", reason };
    const guards: Ruling[] = [];
    if (!isWithin(root, path.real) && lifting.length === 0 && !ofSkill())
      guards.push(guarded(reasons.OUTSIDE));
    const what = sensitivity(access, path, this.policy);
    if (what && !lifting.some((rule) => namesLiterally(rule, root, path)))
      guards.push({ ...guarded(what), personal: true });
    return guards.length > 0 && ruling.decision === "allow" ? guards : [...guards, ruling];
  }
}
