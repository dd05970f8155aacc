import {
  defineCard,
  headlines,
  LEAVES_FOR_GOOD,
  type NamedPath,
  pathInWords,
  whereFact,
} from "@tool-host/core";

export interface SyncFields extends NamedPath {
  watch: boolean;
  dryRun: boolean;
}

export const syncCard = defineCard<SyncFields>("sync", (fields) => {
  const { en, zh } = pathInWords(fields);
  const shows = ["path", "version", "id", "exclude", "outer", "watch", "dryRun", "reset"];
  if (fields.dryRun) {
    const phrase = { en: `compare its own copy with ${en}`, zh: `把它那边的副本与${zh}作比较` };
    return { action: "search", ...headlines(phrase), facts: whereFact(fields.path), undo: "needless", shows };
  }
  return {
    action: "copy-in",
    ...headlines({
      en: `keep ${en} the same as a copy on its computer`,
      zh: `让${zh}与它电脑上的副本保持一致`,
    }),
    facts: [
      ...whereFact(fields.path),
      {
        name: { en: "What it does", zh: "会做什么" },
        value: {
          en: "Takes a copy of the files there, and adds, replaces and deletes them as its copy changes",
          zh: "复制其中的文件，并随它那边的改动新增、替换和删除文件",
        },
      },
      {
        name: { en: "How long", zh: "持续多久" },
        value: fields.watch
          ? { en: "Until the assistant stops, or you disconnect it", zh: "直到助手停止，或你断开连接" }
          : { en: "Once", zh: "仅一次" },
      },
      {
        name: { en: "Left out", zh: "不包括" },
        value: {
          en: "What you have blocked, and what you would be asked about, such as passwords",
          zh: "你已禁止访问的内容，以及需要另行询问你的内容（如密码）",
        },
      },
      LEAVES_FOR_GOOD,
    ],
    isDangerous: true,
    shows,
  };
});
