// What Exec and WriteStdin do besides running a command line, which the core judges.
import {
  alwaysAsked,
  type Choice,
  defineEffect,
  type Fact,
  hasBlocks,
  MODE_IN_CHINESE,
  unconfined,
  type Words,
} from "@tool-host/core";

const OUTLIVES: Fact = {
  code: "outlives",
  en: "it will outlive the visit",
  zh: "助手离开后它仍会运行",
  caution: {
    en: "It keeps running after the assistant leaves, and even if you quit tool-host. You can end it in the tool-host window.",
    zh: "助手离开后，即使你退出 tool-host，它也会继续运行。你可以在 tool-host 窗口里结束它。",
  },
};

const ALL_RIGHTS: Fact = {
  code: "unsandboxed",
  en: "it would have all of the owner's rights",
  zh: "它将拥有电脑主人的全部权限",
  caution: { grave: true, en: "This would run outside the sandbox.", zh: "这将在沙盒之外运行。" },
};

const PAST_BLOCKS: Fact = {
  ...ALL_RIGHTS,
  caution: {
    grave: true,
    en: "This would run outside the sandbox, and could reach what you have blocked.",
    zh: "这将在沙盒之外运行，并且可以接触到你已阻止的内容。",
  },
};

const UNCONFINED: Fact = { code: "unconfined", en: "it runs outside the sandbox", zh: "它在沙盒之外运行" };

const OPENED: Fact = {
  code: "open-terminal",
  en: "the owner allowed typing into this terminal",
  zh: "电脑主人已允许向这个终端输入",
};

export const UNSEEN_TYPING: Words = {
  en: "The assistant can also type into this program, and you will not see what it types.",
  zh: "助手还可以向这个程序输入内容，而你看不到它输入了什么。",
};

/** The caller chose a shell in place of the machine's own. */
export const shellEffect = defineEffect<{ program: string }>({
  kind: "shell",
  classify: ({ program }) => ({ changes: true, usually: "needs-approval", command: program }),
  describe: ({ program }) => ({
    code: "shell",
    fields: { program },
    en: `use the shell ${program}`,
    zh: `改用 ${program} 来运行命令`,
  }),
  audit: ({ program }) => ({ shell: program }),
  history: ({ shell }) => (shell === undefined ? undefined : { note: `shell ${shell}` }),
});

/** The command goes on after the lease. */
export const detachEffect = defineEffect({
  kind: "detach",
  classify: () => ({ changes: true, usually: "needs-approval" }),
  refine: (_, ruling, policy) => alwaysAsked(ruling, policy, OUTLIVES),
  describe: () => ({ code: "detach", en: "detach the command", zh: "让命令在后台持续运行" }),
  audit: () => ({ detached: true }),
  history: ({ detached, jobId }) =>
    detached ? { note: jobId ? `detached, job ${jobId}` : "detached" } : undefined,
});

/** In other modes there is no sandbox to leave, and the command's own ruling is the call's. */
export const unsandboxedEffect = defineEffect({
  kind: "unsandboxed",
  classify: () => ({ changes: false, usually: "allow" }),
  refine(_, __, policy) {
    const { mode } = policy;
    const words = { en: `${mode} mode has no sandbox`, zh: `${MODE_IN_CHINESE[mode]}没有沙盒` };
    const reason = { code: "nothing-to-leave", fields: { mode }, ...words };
    return unconfined({ decision: "allow", reason }, policy, hasBlocks(policy) ? PAST_BLOCKS : ALL_RIGHTS);
  },
  describe: () => ({ code: "unsandboxed", en: "leave the sandbox", zh: "离开沙盒" }),
  audit: () => ({ unsandboxed: true }),
  history: ({ unsandboxed }) => (unsandboxed ? { note: "outside the sandbox" } : undefined),
});

/** Reading, closing or killing the terminal that runs `command`. */
export const terminalEffect = defineEffect<{ command: string }>({
  kind: "terminal",
  classify: () => ({ changes: true, usually: "allow" }),
  describe: ({ command }) => ({
    code: "terminal",
    fields: { command },
    en: `go back to ${command}`,
    zh: `回到 ${command}`,
  }),
  audit: ({ command }) => ({ command }),
});

const allTyping = (key: string): Choice => ({
  id: "terminal",
  label: { en: "Allow all typing into this program", zh: "允许向这个程序输入任何内容" },
  covers: {
    en: "The assistant can then type into this one program without asking, until the program ends.",
    zh: "此后，在这个程序结束之前，助手无需询问就能向它输入内容。",
  },
  grants: { visit: key },
});

/** Typing into the terminal that runs `command`. `confined`: it runs in the sandbox. */
export const typingEffect = defineEffect<{ terminal: string; command: string; confined?: boolean }>({
  kind: "typing",
  classify: ({ confined }, { mode }) => ({
    changes: true,
    usually: confined && mode === "sandbox" ? "allow" : "needs-approval",
  }),
  refine({ terminal, confined }, usual, policy) {
    const ruling = confined ? usual : unconfined(usual, policy, UNCONFINED);
    const key = `typing ${terminal}`;
    const isOpen = ruling.decision === "needs-approval" && policy.granted?.has(key);
    return isOpen ? { decision: "allow", reason: OPENED } : { ...ruling, choices: [allTyping(key)] };
  },
  describe: ({ command }) => ({
    code: "typing",
    fields: { command },
    en: `type into ${command}`,
    zh: `向 ${command} 输入`,
    caution: UNSEEN_TYPING,
  }),
  audit: ({ command }) => ({ command }),
});

export interface RunOptions {
  unsandboxed?: boolean;
  shell?: string;
  folder?: string;
  onTerminal?: boolean;
  detach?: boolean;
  /** The caller streams input to it. */
  streamed?: boolean;
}

/** The summary of a call that runs `line`. */
export function running(line: string, manner: RunOptions): string {
  const { unsandboxed, shell, folder, onTerminal, detach, streamed } = manner;
  const parts = [
    unsandboxed && " outside the sandbox",
    shell && ` with ${shell}`,
    folder && ` in ${folder}`,
    onTerminal && " on a terminal",
    detach && " as a job that outlives this visit",
    streamed && ", with whatever input the caller streams to it",
  ];
  return `Run${parts.filter(Boolean).join("")}: ${line}`;
}
