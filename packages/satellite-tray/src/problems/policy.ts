// Where less protects the owner than the Sharing screen leads them to think.
import { basename } from "node:path";
import { isLive, isWithin, ruleInWords } from "@tool-host/core";
import {
  hasFollowed,
  type HostState,
  isGone,
  type Pairing,
  rulesAllowingAnyCommand,
  setApprover,
} from "@tool-host/host";
import { digest } from "@tool-host/protocol";
import { type FoundProblem, TO_RULES, TO_SHARING } from "./problem.ts";

export function sandboxProblems(state: HostState, pairings: Pairing[]): FoundProblem[] {
  const isWanted = pairings.some(({ mode }) => mode === "sandbox") && state.config.problem() === undefined;
  const why = isWanted ? state.sandboxProblem() : undefined;
  if (!why) return [];
  return [
    {
      id: "sandbox",
      title: { en: "The sandbox does not work on this computer", zh: "沙盒在这台电脑上无法工作" },
      advice: {
        en: `The reason: ${why.plain ?? why.en}. Until that is put right you are asked about every command, and one that you allow runs outside the sandbox.`,
        zh: `原因：${why.zh}。问题解决之前，每条命令都会先问你，你允许的命令将在沙盒之外运行。`,
      },
      report: [why.en, why.fix].filter(Boolean).join("\n"),
      cure: TO_SHARING,
    },
  ];
}

/** A block goes by the path, so a folder that was renamed or moved has left it behind. One in an `unusable` folder may return with that. */
export function emptyBlockProblems(state: HostState, unusable: string[]): FoundProblem[] {
  const blocks = state.rules().filter((rule) => rule.decision === "deny" && isLive(rule, Date.now()));
  const gone = blocks.filter(
    (rule) =>
      isGone(rule) && !hasFollowed(state, rule) && !unusable.some((root) => isWithin(root, rule.match)),
  );
  return [...new Set(gone.map(({ match }) => match))].map((path) => ({
    id: `empty-block ${digest("problem", path).toString("hex", 0, 8)}`,
    title: {
      en: `Your block on “${basename(path)}” protects nothing`,
      zh: `你对“${basename(path)}”的阻止已经不起作用`,
    },
    subject: path,
    advice: {
      en: "Nothing is there any more. If it was moved or renamed, it is no longer blocked: pick it again. If it was deleted, remove the block.",
      zh: "这个位置上已经没有东西了。如果它被移动或改了名，就不再受保护，请重新选择它；如果它已被删除，请移除这条阻止。",
    },
    grave: true,
    cure: TO_RULES,
  }));
}

export function approverProblems(state: HostState, pairings: Pairing[]): FoundProblem[] {
  return pairings
    .filter(({ approver, mode }) => approver === "agent" && mode !== "full")
    .map(({ agent: { id, name } }) => ({
      id: `approver ${id}`,
      title: { en: `Someone else can approve what ${name} asks for`, zh: `别人可以替你批准 ${name} 的请求` },
      advice: {
        en: "Whoever uses that assistant can answer its questions in your place, so commands can run here without your seeing them.",
        zh: "使用这个助手的人可以代替你答复它的请求，因此命令可能在你不知情时就在这里运行。",
      },
      mayBeMeant: true,
      cure: { label: { en: "Ask only me", zh: "只问我" }, run: () => setApprover(state, id, "owner") },
    }));
}

export function unaskedProblems(state: HostState, pairings: Pairing[]): FoundProblem[] {
  return pairings.flatMap((pairing) => {
    const { id, name } = pairing.agent;
    const rules = rulesAllowingAnyCommand(state, pairing).map(ruleInWords);
    if (rules.length === 0) return [];
    return {
      id: `unasked ${id}`,
      title: { en: `${name} can run any command without asking`, zh: `${name} 可以不经询问运行任何命令` },
      advice: {
        en: `A rule lets it: ${rules.map(({ en }) => `“${en}”`).join(", ")}. Commands can reach all your files, also those that are blocked or not shared. Remove the rule to be asked again.`,
        zh: `这是因为规则${rules.map(({ zh }) => `“${zh}”`).join("、")}。命令能接触你的所有文件，包括已阻止和没有共享的文件。移除这条规则后，它会重新先问你。`,
      },
      mayBeMeant: true,
      cure: TO_RULES,
    };
  });
}
