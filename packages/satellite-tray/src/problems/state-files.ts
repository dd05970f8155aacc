import { join } from "node:path";
import { explain, sentences, type Words } from "@tool-host/core";
import { type HostState, pause, preferencesOf, setFileAside, setUp, tellHost } from "@tool-host/host";
import { isDamaged } from "@tool-host/platform";
import { messageOf, orUndefined } from "@tool-host/protocol";
import type { FoundProblem } from "./problem.ts";

interface StateFile {
  id: string;
  path: string;
  read: () => unknown;
  title: Words;
  /** What follows while it cannot be read. Without it, work goes on. */
  meanwhile?: Words;
  /** How to go on without the file. With a `warning` it may have held a limit, so the computer is paused first. */
  anew?: { label: Words; warning?: Words; then?: () => Promise<unknown> };
}

const ALL_REFUSED = {
  en: "To be safe, everything that an assistant asks for is refused.",
  zh: "为安全起见，助手的所有请求都会被拒绝。",
};
const RESTORE_OR_RESET = {
  en: "The file is damaged. Put back a copy from a backup, or use the button.",
  zh: "这个文件已损坏。请从备份中恢复，或使用下面的按钮。",
};
const KEPT_AND_PAUSED = {
  en: "The damaged file is kept under another name. This computer is paused, so that you can check everything before you resume.",
  zh: "损坏的文件会改名保留。这台电脑会被暂停，方便你检查无误后再恢复。",
};

const RULES_TITLE = { en: "Your rules cannot be read", zh: "无法读取你的规则" };
const NO_RULES = {
  label: { en: "Start again with no rules", zh: "清空规则，重新开始" },
  warning: {
    en: "All your rules are lost. Folders that you had blocked are open until you block them again.",
    zh: "你的所有规则都会丢失。之前阻止的文件夹将不再受保护，直到你重新阻止它们。",
  },
};

const filesOf = (state: HostState): StateFile[] => [
  {
    id: "settings",
    path: join(state.home, "config.json"),
    read: () => state.config.requireReadable(),
    title: { en: "The settings cannot be read", zh: "无法读取设置" },
    meanwhile: ALL_REFUSED,
    anew: {
      label: { en: "Use the standard settings", zh: "改用默认设置" },
      warning: {
        en: "Every setting goes back to its standard value, with any limit that was set there. Your rules, shared folders, history and copies for undoing stay. If you had given history or those copies more room, set that again: otherwise old history is dropped sooner, and new copies may leave out large files.",
        zh: "所有设置都会恢复为默认值，包括其中设定的各种限制。你的规则、共享文件夹、记录和撤回副本都会保留。如果你曾调高记录或副本的容量上限，请重新设置，否则旧记录会更早被清理，新的副本也可能不含大文件。",
      },
    },
  },
  {
    id: "rules",
    path: state.policy.path,
    read: () => state.policy.readStored(),
    title: RULES_TITLE,
    meanwhile: ALL_REFUSED,
    anew: { ...NO_RULES, then: () => setUp(state) },
  },
  {
    id: "pairings",
    path: state.pairings.path,
    read: () => state.pairings.read(),
    title: { en: "The list of what you share cannot be read", zh: "无法读取你的共享列表" },
    meanwhile: ALL_REFUSED,
    anew: {
      label: { en: "Start again with nothing shared", zh: "清空共享，重新开始" },
      warning: {
        en: "Every assistant loses its access, its background jobs end, and it needs a new invite. Your files stay where they are.",
        zh: "所有助手都会失去访问权限，它们的后台任务会结束，之后需要新的邀请。你的文件不受影响。",
      },
    },
  },
  {
    id: "machine",
    path: state.machine.path,
    read: () => state.machine.read(),
    title: { en: "tool-host cannot tell whether you have paused it", zh: "tool-host 无法确定你是否已暂停" },
    meanwhile: ALL_REFUSED,
    anew: {
      label: { en: "Repair", zh: "修复" },
      warning: { en: "This computer goes back to its usual name.", zh: "这台电脑的名称会恢复为默认值。" },
      then: () => pause(state),
    },
  },
  {
    id: "keys",
    path: join(state.folder, "credentials.json"),
    read: () => state.credentials.store,
    title: { en: "This computer's keys cannot be read", zh: "无法读取这台电脑的密钥" },
    meanwhile: {
      en: "Once tool-host is restarted, no assistant can connect.",
      zh: "tool-host 重新启动后，所有助手都将无法连接。",
    },
  },
  {
    id: "preferences",
    path: preferencesOf(state).path,
    read: () => preferencesOf(state).read(),
    title: { en: "Your choice of language and look cannot be read", zh: "无法读取你选择的语言和外观" },
    anew: { label: { en: "Choose them anew", zh: "重新选择" } },
  },
];

function cureOf(state: HostState, { path, anew }: StateFile): FoundProblem["cure"] {
  if (!anew) return undefined;
  const { label, warning, then } = anew;
  async function run(): Promise<void> {
    if (warning) await pause(state);
    await setFileAside(state, path);
    await then?.();
    await tellHost(state, "reload");
  }
  return { label, warning: warning && sentences(warning, KEPT_AND_PAUSED), run };
}

function problemOf(state: HostState, file: StateFile, error: unknown): FoundProblem {
  const { id, title, path: subject, meanwhile } = file;
  // A file that is newer, or only closed to this user, may be whole, and must not be set aside.
  const cure = isDamaged(error) ? cureOf(state, file) : undefined;
  const advice = sentences(meanwhile, cure ? RESTORE_OR_RESET : explain(error));
  const grave = meanwhile !== undefined;
  return {
    id: `state ${id}`,
    title,
    subject: cure && subject,
    advice,
    grave,
    cure,
    report: messageOf(error),
  };
}

function missingRules(state: HostState): FoundProblem[] {
  const isMissing = orUndefined(
    () => !state.policy.readStored() && state.pairings.read().pairings.length > 0,
  );
  if (!isMissing) return [];
  const gone = {
    en: "Their file is gone. Put back a copy from a backup, or use the button.",
    zh: "保存规则的文件不见了。请从备份中恢复，或使用下面的按钮。",
  };
  const paused = {
    en: "This computer is paused, so that you can do that first.",
    zh: "这台电脑会被暂停，方便你先完成这件事。",
  };
  const run = () => pause(state).then(() => setUp(state));
  return [
    {
      id: "state rules",
      title: RULES_TITLE,
      subject: state.policy.path,
      advice: sentences(ALL_REFUSED, gone),
      grave: true,
      cure: { label: NO_RULES.label, warning: sentences(NO_RULES.warning, paused), run },
    },
  ];
}

export function stateFileProblems(state: HostState): FoundProblem[] {
  const unreadable = filesOf(state).flatMap((file) => {
    try {
      file.read();
      return [];
    } catch (error) {
      return problemOf(state, file, error);
    }
  });
  return [...unreadable, ...missingRules(state)];
}

export function staleWindow(error: unknown): FoundProblem {
  const { report, en, zh } = explain(error);
  const title = { en: "This window may be out of date", zh: "这个窗口显示的内容可能已经过时" };
  return { id: "stale", title, advice: { en, zh }, report };
}
