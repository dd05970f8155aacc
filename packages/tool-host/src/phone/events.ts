import { defineEvent } from "@tool-host/core";

export const phoneAdded = defineEvent<{ server: string }>("policy", "phone-added", {
  en: ({ server }) => `added a phone, through ${server}`,
  row: ({ server }) => ({ title: { en: "Phone added", zh: "已添加手机" }, subject: server }),
});

export const phoneRemoved = defineEvent<{ server: string }>("policy", "phone-removed", {
  en: ({ server }) => `removed the phone, which went through ${server}`,
  row: ({ server }) => ({ title: { en: "Phone removed", zh: "已移除手机" }, subject: server }),
});
