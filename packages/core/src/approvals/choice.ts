import { maskSecrets, visible } from "@tool-host/protocol";
import type { Words } from "../fact.ts";
import type { Choice, CommandEffect, PolicyContext } from "../policy/effect.ts";
import { programsIgnoreBlocks } from "./blocks.ts";

const HOUR_MS = 60 * 60 * 1000;

/** A choice as window and terminal show it. What it grants stays in the process that asks. */
export type ShownChoice = Omit<Choice, "grants">;

/** An hour for this one line, in this folder and shell. */
export function hourFor({ line, folder, shell }: CommandEffect, policy: PolicyContext): Choice[] {
  // One answer stands for one command, which can be read at a glance. A rule would store the line, and so its secret.
  if (folder === undefined || policy.readLine?.(line, shell).length !== 1 || maskSecrets(line) !== line)
    return [];
  const blocks = programsIgnoreBlocks(policy)
    ? {
        en: " For that hour it also ignores your blocks, unasked.",
        zh: "在这一小时内，它无需询问就能绕过你的阻止规则。",
      }
    : { en: "", zh: "" };
  const covers: Words = {
    en: `The command may run files that the assistant can change, so it may do something else next time.${blocks.en} The hour covers only this exact command, from this assistant, in the folder ${visible(folder)}`,
    zh: `这条命令可能会运行助手能够修改的文件，因此下次做的事可能不同。${blocks.zh}这一小时只适用于这个助手发出的、一字不差的这条命令，并且只限于这个文件夹：${visible(folder)}`,
  };
  return [
    {
      id: "hour",
      label: { en: "Allow this command for an hour", zh: "一小时内允许这条命令" },
      covers,
      grants: {
        rule: { kind: "command", match: line, decision: "allow", exact: { folder, shell } },
        forMs: HOUR_MS,
      },
    },
  ];
}
