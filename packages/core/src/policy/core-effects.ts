// The effects that the core knows by itself: paths, commands, and loss for good.
import type { Fact } from "../fact.ts";
import {
  type CommandEffect,
  defineEffect,
  type Effect,
  type EffectKind,
  isCommandEffect,
  isPathEffect,
  type PathEffect,
  type PolicyContext,
} from "./effect.ts";
import { alwaysAsked } from "./reasons.ts";
import { CORE_RULE_KINDS } from "./rules.ts";

export const PERMANENT = {
  code: "permanent",
  en: "no copy can be kept, so it cannot be undone",
  zh: "无法保存副本，因此无法撤回",
  caution: {
    grave: true,
    en: "This cannot be undone. No copy can be kept, so what it deletes or replaces is gone for good.",
    zh: "此操作无法撤回。由于无法保存副本，被删除或替换的内容将永久丢失。",
  },
} satisfies Fact;

/** Replacing or deleting something of which no copy can be kept. */
export const lossEffect = defineEffect<{ breaksPromise?: boolean }>({
  kind: "loss",
  classify: () => ({ changes: true, usually: "needs-approval" }),
  // Even in full mode, a yes to a card that promised an undo is no yes to this.
  refine: ({ breaksPromise }, ruling, policy) =>
    breaksPromise
      ? { decision: "needs-approval", reason: PERMANENT }
      : alwaysAsked(ruling, policy, PERMANENT),
  describe: () => ({ code: "loss", en: "destroy files for good", zh: "永久销毁文件" }),
  audit: () => ({ permanent: true }),
});

/** The kinds that `capabilities` declare. A kind that had two meanings would be judged by only one, so that throws. */
export function effectKindsOf(capabilities: readonly { id: string; effects?: readonly EffectKind[] }[]) {
  const ownKinds = ["read", "write", lossEffect.kind, ...CORE_RULE_KINDS];
  const owners = new Map(ownKinds.map((kind) => [kind, "the core"]));
  return capabilities.flatMap(({ id, effects = [] }) => {
    for (const { kind } of effects) {
      const owner = owners.get(kind);
      if (owner)
        throw new Error(`The capability ${id} declares the effect ${kind}, which belongs to ${owner}.`);
      owners.set(kind, id);
    }
    return effects;
  });
}

export type EffectKinds = Pick<PolicyContext, "effectKinds">;

/** Undefined for a path, a command, and an effect that nobody has declared. */
export const kindOf = (effect: Effect, { effectKinds }: EffectKinds): EffectKind | undefined =>
  lossEffect.is(effect) ? lossEffect : effectKinds?.find(({ kind }) => kind === effect.kind);

function describePath({ kind, path: { shown, spelled, real } }: PathEffect): Fact {
  const [en, zh] = real === spelled ? ["", ""] : [` (which leads to ${real})`, `（实际指向 ${real}）`];
  return {
    code: kind,
    fields: real === spelled ? { path: shown } : { path: shown, real },
    en: `${kind} ${shown}${en}`,
    zh: `${kind === "read" ? "读取" : "写入"} ${shown}${zh}`,
  };
}

const describeCommand = ({ line }: CommandEffect): Fact => ({
  code: "command",
  fields: { line },
  en: `run ${line}`,
  zh: `运行 ${line}`,
  caution: {
    en: "A command can do anything that you can do on this computer. If you are unsure, decline.",
    zh: "你在这台电脑上能做的事，命令都能做。如果拿不准，请拒绝。",
  },
});

/** Any effect, as a verb and its object. */
export function describeEffect(effect: Effect, kinds: EffectKinds): Fact {
  if (isPathEffect(effect)) return describePath(effect);
  if (isCommandEffect(effect)) return describeCommand(effect);
  const { kind } = effect;
  return kindOf(effect, kinds)?.describe(effect) ?? { code: kind, en: `cause ${kind}`, zh: `造成 ${kind}` };
}
