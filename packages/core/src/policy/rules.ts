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
  /** The one pairing that the rule holds for. No later pairing gets this id. Without it, the rule holds for all. */
  pairing: z
    .string()
    .refine((id) => PairingId.safeParse(id).success, "it is no pairing's id; set such a rule with --pairing")
    .optional(),
};

/** Strict, because a misspelt key would make a rule mean more or less than its owner thinks. */
export const Rule = z.discriminatedUnion("kind", [
  // `plugin` says that the name is meant to be no built-in tool's, and so is not a slip.
  z.strictObject({ kind: z.literal("tool"), ...common, plugin: z.boolean().optional() }),
  z.strictObject({ kind: z.literal("group"), ...common }),
  // With `exact`, `match` is no prefix but a whole line, which this shell reads in the real path `folder`.
  z.strictObject({
    kind: z.literal("command"),
    ...common,
    exact: z.strictObject({ folder: z.string(), shell: z.string() }).optional(),
  }),
  z.strictObject({ kind: z.literal("path"), ...common, access: z.enum(["read", "write"]).optional() }),
]);
export type Rule = z.infer<typeof Rule>;

export function isLive(rule: Rule, now: number): boolean {
  return rule.expiresAt === undefined || Date.parse(rule.expiresAt) > now;
}

export const holdsFor = (rule: Rule, pairingId: string) => (rule.pairing ?? pairingId) === pairingId;

export const exactOf = (rule: Rule) => (rule.kind === "command" ? rule.exact : undefined);

export function describeRule(rule: Rule): string {
  const exact = exactOf(rule);
  if (exact) return `command ${rule.match} (only this line, in ${exact.folder}) ${rule.decision}`;
  const access = rule.kind === "path" && rule.access ? ` (${rule.access})` : "";
  return `${rule.kind} ${rule.match}${access} ${rule.decision}`;
}

/** The item with the strictest decision; the first of them if several tie. */
export function strictest<T extends { decision: Decision }>(items: readonly T[]): T | undefined {
  const rank = (item: T) => DECISIONS.indexOf(item.decision);
  return items.reduce<T | undefined>(
    (worst, item) => (worst && rank(worst) >= rank(item) ? worst : item),
    undefined,
  );
}
