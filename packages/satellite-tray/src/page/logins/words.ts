import { counted, defineWords } from "../language.ts";

export const words = defineWords(
  {
    title: "Sites that assistants are signed in to",
    since: (time: string) => `Signed in ${time}`,
    others: (count: number) => `${counted(count, "other site")} that the browser remembers`,
    signOut: "Sign out",
    signOutTitle: "Sign the assistant out of this site?",
    signOutText:
      "Its browser closes and forgets the site. To let it in again, you must sign in again. Your own browser is not affected.",
  },
  {
    title: "助手已登录的网站",
    since: (time) => `登录时间：${time}`,
    others: (count) => `浏览器还记得另外 ${count} 个网站`,
    signOut: "退出登录",
    signOutTitle: "让助手退出这个网站？",
    signOutText:
      "助手的浏览器会关闭，并忘记这个网站。要让它再次进入，你需要重新登录。你自己的浏览器不受影响。",
  },
);
