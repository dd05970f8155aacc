import {
  defineCard,
  defineEffect,
  defineEvent,
  type DesktopKind,
  HAND_BACK,
  headlines,
  type Words,
} from "@tool-host/core";
import type { ActionName } from "./input.ts";

export type OpenKind = Exclude<DesktopKind, "off">;

const NAMES: Record<OpenKind, Words> = {
  screen: { en: "see and use your screen", zh: "查看并操作你的屏幕" },
  private: { en: "use a desktop of its own", zh: "使用它自己的桌面" },
};

const CAUTIONS = {
  screen: {
    grave: true,
    en: "This lets the assistant see all that is on your screen, and do whatever you can with mouse and keyboard: outside the shared folder, past your blocks, and beyond undo. Your yes holds until it disconnects.",
    zh: "这会让助手看到你屏幕上的一切，并用鼠标和键盘做你能做的任何事：不限于共享文件夹，不受你的阻止规则约束，也无法撤回。你的允许在它断开连接之前一直有效。",
  },
  private: {
    en: "It can run programs there, in the sandbox. They can change the shared folder, and cannot see your screen. Your yes holds until it disconnects.",
    zh: "它可以在那里的沙盒中运行程序。这些程序能改动共享文件夹，但看不到你的屏幕。你的允许在它断开连接之前一直有效。",
  },
};

const GRANTED = {
  code: "desktop-granted",
  en: "the owner allowed it for this visit",
  zh: "电脑主人已允许在本次来访期间使用",
};

/** `granted`: the owner has said yes under this lease. */
export const desktopEffect = defineEffect<{ desktop: OpenKind; granted?: boolean; actions?: string }>({
  kind: "desktop",
  classify: ({ desktop }, { mode }) => ({
    changes: true,
    usually: desktop === "private" && mode === "sandbox" ? "allow" : "needs-approval",
  }),
  refine: ({ granted }, ruling) =>
    granted && ruling.decision === "needs-approval" && ruling.reason.code === "mode"
      ? { decision: "allow", reason: GRANTED }
      : ruling,
  describe: ({ desktop }) => ({
    code: "desktop",
    fields: { desktop },
    ...(desktop === "screen"
      ? { en: "see and use this computer's screen", zh: "查看并操作这台电脑的屏幕" }
      : { en: "use a private desktop", zh: "使用专用桌面" }),
    caution: CAUTIONS[desktop],
  }),
  audit: ({ desktop, actions }) => ({ desktop, desktopActions: actions }),
  history: ({ desktopActions }) =>
    typeof desktopActions === "string" ? { note: desktopActions } : undefined,
});

const STEPS: Record<ActionName, Words> = {
  screenshot: { en: "Look", zh: "查看" },
  click: { en: "Click", zh: "点击" },
  type: { en: "Type", zh: "输入" },
  key: { en: "Press a key", zh: "按键" },
  scroll: { en: "Scroll", zh: "滚动" },
  drag: { en: "Drag", zh: "拖动" },
  zoom: { en: "Look closely", zh: "放大查看" },
  windows: { en: "Go through the windows", zh: "切换窗口" },
  open: { en: "Open", zh: "打开" },
  wait: { en: "Wait", zh: "等待" },
  handover: { en: "Hand over to a person", zh: "交给人来操作" },
};

/** No typed text is here: a terminal's prompt for a password looks like any other place. */
export interface Step {
  action: ActionName;
  /** A control, a program or a shortcut. */
  subject?: string;
  window?: string;
}

export const batchCard = defineCard<{ desktop: OpenKind; steps: Step[] }>(
  "desktop",
  ({ desktop, steps }) => ({
    action: "run",
    ...headlines(NAMES[desktop]),
    lists: [
      {
        name: { en: "Steps", zh: "步骤" },
        items: steps.map(({ action, subject, window }) => {
          const [{ en, zh }, rest] = [
            STEPS[action],
            `${subject ? ` ${subject}` : ""}${window ? ` (${window})` : ""}`,
          ];
          return { en: en + rest, zh: zh + rest };
        }),
      },
    ],
    undo: desktop === "screen" ? "impossible" : undefined,
    allow: { en: "Allow for this visit", zh: "本次来访期间允许" },
    shows: ["actions"],
  }),
);

export const handoverCard = defineCard<{ desktop: OpenKind; reason: string }>(
  "desktop-handover",
  ({ desktop, reason }) => ({
    action: "other",
    wish: { en: "asks you to take over the desktop", zh: "请你接手桌面" },
    title: { en: "Hand over the desktop", zh: "交出桌面" },
    facts: [
      { name: { en: "Its reason", zh: "它的理由" }, value: reason },
      {
        name: { en: "What to do", zh: "怎么做" },
        value:
          desktop === "screen"
            ? {
                en: "Do that on your screen. It sees nothing until you hand it back here.",
                zh: "请在你的屏幕上完成。在你从这里交还之前，它什么也看不到。",
              }
            : {
                en: "Under Sharing, click Watch, and do that there. Programs that it has started can see what you type.",
                zh: "请在“共享”里点击“观看”，在那里完成。它启动的程序能看到你输入的内容。",
              },
      },
    ],
    allow: HAND_BACK,
    shows: ["actions"],
  }),
);

const CHANGES: Record<DesktopKind, Words> = {
  off: { en: "Desktop turned off", zh: "已关闭桌面" },
  screen: { en: "Your screen shared", zh: "已共享你的屏幕" },
  private: { en: "Private desktop turned on", zh: "已开启专用桌面" },
};

export const sharingChanged = defineEvent<{ desktop: DesktopKind }>("policy", "desktop-set", {
  en: ({ desktop }) =>
    ({ off: "turned the desktop off", screen: "shared the screen", private: "turned on a private desktop" })[
      desktop
    ],
  row: ({ desktop }) => ({ title: CHANGES[desktop] }),
});
