import { PairingId } from "@tool-host/protocol";
import * as z from "zod";

/** From the most to the least permissive. */
export const DECISIONS = ["allow", "needs-approval", "deny"] as const;
export type Decision = (typeof DECISIONS)[number];

export const MODES = ["read-only", "workspace", "sandbox", "full"] as const;
export type Mode = (typeof MODES)[number];

/** Also as `date --rfc-3339` and `date +%z` print it. A time without a zone stays refused, since it could be any. */
const Instant = z
  .string()
  .overwrite((typed) => typed.replace(/^(.{10}) /, "$1T").replace(/([+-]\d\d)(\d\d)$/, "$1:$2"))
  .pipe(z.iso.datetime({ offset: true }));

const common = {
  match: z.string().min(1),
  decision: z.enum(DECISIONS),
  expiresAt: Instant.optional(),
  pairing: z
    .string()
    .refine((id) => PairingId.safeParse(id).success, "it is no pairing's id; set such a rule with --pairing")
    .optional(),
};

export interface Rule {
  /** One of `CORE_RULE_KINDS`, or the kind of an effect that has rules of its own. */
  kind: string;
  match: string;
  decision: Decision;
  expiresAt?: string;
  /** The one pairing that the rule holds for. No later pairing gets this id. Without it, the rule holds for all. */
  pairing?: string;
  /** Of a tool rule: the name is meant to be no built-in tool's, and so is not a typo. */
  plugin?: boolean;
  /** Of a command rule: `match` is no prefix but a whole line, which this shell reads in the real path `folder`. */
  exact?: { folder: string; shell: string };
  /** Of a path rule. */
  access?: "read" | "write";
  /** Of a path rule: `match` is no glob but the full path of one file or folder, in which every character means itself. */
  literal?: boolean;
  /** Of a path rule that restricts by a relative glob: folders that were shared under it. It goes on holding from them. */
  formerRoots?: string[];
  /** Of a rule whose effect has `uses`: the only one that it holds for. */
  use?: string;
}

export const CORE_RULE_KINDS = ["tool", "group", "command", "path"];

/** Strict, because a misspelt key or kind would make a rule mean more or less than its owner thinks. */
export function ruleSchema(
  effectKinds: readonly { kind: string; rules?: { uses?: object } }[],
): z.ZodType<Rule> {
  const ofKind = <More extends z.ZodRawShape>(kind: string, more: More) =>
    z.strictObject({ kind: z.literal(kind), ...common, ...more });
  return z.discriminatedUnion("kind", [
    ofKind("tool", { plugin: z.boolean().optional() }),
    ofKind("group", {}),
    ofKind("command", { exact: z.strictObject({ folder: z.string(), shell: z.string() }).optional() }),
    ofKind("path", {
      access: z.enum(["read", "write"]).optional(),
      literal: z.boolean().optional(),
      formerRoots: z.array(z.string().min(1)).optional(),
    }),
    ...effectKinds.flatMap(({ kind, rules }) => {
      if (!rules) return [];
      return rules.uses
        ? ofKind(kind, { use: z.enum(Object.keys(rules.uses)).optional() })
        : ofKind(kind, {});
    }),
  ]);
}

export function isLive(rule: Rule, now: number): boolean {
  return rule.expiresAt === undefined || Date.parse(rule.expiresAt) > now;
}

export const holdsFor = (rule: Rule, pairingId: string) => (rule.pairing ?? pairingId) === pairingId;

/** Whether a rule keeps the agent from some paths altogether. */
export const isBlock = ({ kind, decision }: Rule) => kind === "path" && decision === "deny";

export function describeRule({ kind, match, decision, exact, access, use }: Rule): string {
  const limit = exact ? `only this line, in ${exact.folder}` : (access ?? use);
  return `${kind} ${match}${limit ? ` (${limit})` : ""} ${decision}`;
}

/** The item with the strictest decision; the first of them if several tie. */
export function strictest<T extends { decision: Decision }>(items: readonly T[]): T | undefined {
  const rank = (item: T) => DECISIONS.indexOf(item.decision);
  return items.reduce<T | undefined>(
    (worst, item) => (worst && rank(worst) >= rank(item) ? worst : item),
    undefined,
  );
}
