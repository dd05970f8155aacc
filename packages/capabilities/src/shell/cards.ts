import { type CardFact, defineCard, headlines, type Words } from "@tool-host/core";
import { type RunOptions, UNSEEN_TYPING } from "./effects.ts";

const fact = (en: string, zh: string, value: string | undefined): CardFact[] =>
  value === undefined ? [] : [{ name: { en, zh }, value }];

function runPhrase({ unsandboxed, detach, onTerminal }: RunOptions): Words {
  const [en, zh] = unsandboxed ? [" outside the sandbox", "在沙盒之外"] : ["", ""];
  if (detach) return { en: `start a background job${en}`, zh: `${zh}启动一个后台任务` };
  if (onTerminal) return { en: `run a command in a terminal${en}`, zh: `${zh}用终端运行一条命令` };
  return { en: `run a command${en}`, zh: `${zh}运行一条命令` };
}

const OUTLASTS = { en: "it keeps running after the assistant leaves", zh: "助手离开后它仍会运行" };
const TAKES_INPUT = { en: "it takes input that you cannot see", zh: "它会接收你看不到的输入" };

/** `folder` is a real path. `takesInput`: more may be typed into it later, which is judged then. */
export const commandCard = defineCard<RunOptions & { line?: string; takesInput?: boolean }>(
  "command",
  (run) => {
    const { line, folder, shell, onTerminal, detach, streamed, takesInput } = run;
    // It goes on taking input, or outlasts the visit, so its line is not all that a yes allows.
    const isMore = [onTerminal, detach, streamed, takesInput].some(Boolean);
    return {
      action: "run",
      ...headlines(runPhrase(run)),
      command: line,
      facts: [...fact("Runs in", "运行位置", folder), ...fact("Runs with", "运行方式", shell)],
      undo: "unknown",
      cautions: streamed ? [{ code: "typing", ...UNSEEN_TYPING }] : [],
      only: isMore ? undefined : "command",
      beyond: isMore ? (detach ? OUTLASTS : TAKES_INPUT) : undefined,
      shows: ["command", "argv", "workingDir", "shell", "detach", "unsandboxed", "interactive"],
    };
  },
  // The entry has the line already, as its `command`.
  ["line"],
);

const TERMINAL_PHRASES = {
  kill: { en: "end a running program", zh: "结束一个正在运行的程序" },
  type: { en: "type into a running program", zh: "向正在运行的程序输入内容" },
  close: { en: "end the input of a running program", zh: "结束对一个正在运行的程序的输入" },
  read: { en: "read a running program’s output", zh: "查看正在运行的程序的输出" },
};

/** In place of the effect's own caution, which is about typing that the owner is not shown. */
const SEEN_TYPING = {
  code: "typing",
  en: "The program may take this as a command. If you are unsure, decline.",
  zh: "程序可能会把这些内容当作命令来执行。如果拿不准，请拒绝。",
};

export type TerminalUse = keyof typeof TERMINAL_PHRASES;

/** Without `input`, typing is a stream that the owner never sees. */
export const terminalCard = defineCard<{ use: TerminalUse; command?: string; input?: string }>(
  "terminal",
  ({ use, command, input }) => ({
    action: use === "read" ? "read" : "type",
    ...headlines(TERMINAL_PHRASES[use]),
    command,
    typed: input,
    facts: fact("Types", "输入内容", input).map((typed) => ({ ...typed, isSensitive: true })),
    undo: use === "read" ? "needless" : "unknown",
    cautions: input ? [SEEN_TYPING] : [],
    shows: ["sessionId", "input", "kill", "command", "argv"],
  }),
  ["input", "command"],
);
