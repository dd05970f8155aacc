import { defineWords } from "../language.ts";

export const words = defineWords(
  {
    title: "Desktop",
    kinds: {
      off: ["No desktop", "It cannot see or use programs with windows."],
      private: [
        "A desktop of its own",
        "It runs programs on a separate screen, in the sandbox. You can watch and take over. Linux only.",
      ],
      screen: ["Your own screen", "It sees your screen, and uses your mouse and keyboard."],
    },
    choose: "Choose",
    which: "Which desktop may this assistant use?",
    save: "Save",
    shareScreen: "Share my screen",
    warning:
      "This lets the assistant do whatever you can on this computer: outside the shared folder, past your blocks, and beyond undo. A red sign shows while it does. Move the mouse to take over, or click Stop on the sign.",
    watch: "Watch",
  },
  {
    title: "桌面",
    kinds: {
      off: ["不使用桌面", "它不能查看或操作带窗口的程序。"],
      private: ["它自己的桌面", "它在沙盒里的另一块屏幕上运行程序。你可以观看并接手。仅限 Linux。"],
      screen: ["你自己的屏幕", "它能看到你的屏幕，并使用你的鼠标和键盘。"],
    },
    choose: "选择",
    which: "这个助手可以使用哪个桌面？",
    save: "保存",
    shareScreen: "共享我的屏幕",
    warning:
      "这会让助手在这台电脑上做你能做的任何事：不限于共享文件夹，不受你的阻止规则约束，也无法撤回。它操作时会显示一条红色提示。移动鼠标即可接手，或点击提示上的“停止”。",
    watch: "观看",
  },
);
