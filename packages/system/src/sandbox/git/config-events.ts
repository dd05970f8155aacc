// What became of the changes that a command made to git's settings. Each export is one kind of event.
import { defineEvent } from "@tool-host/core";

interface Dropped {
  file: string;
  names: string[];
  more: number;
}

const listed = ({ names, more }: Dropped) => names.join(", ") + (more > 0 ? ` and ${more} more` : "");

export const gitSettingsHeldBack = defineEvent<Dropped>("sandbox", "git-settings-held-back", {
  en: (fields) =>
    `Not kept in ${fields.file}: ${listed(fields)}. In the sandbox, git's settings are read-only if they could ` +
    "make it run a program or destroy work. git -c NAME=VALUE sets one for a command.",
  row: ({ names }) => ({
    title: {
      en: "A git setting that could run a program was held back",
      zh: "一项可能运行程序的 git 设置未予保存",
    },
    subject: names.join(", "),
  }),
});

const OBSTACLES = {
  conflict: { en: "the owner changed the same meanwhile", zh: "机主同时改动了相同的设置" },
  locked: { en: "its .lock file is in the way", zh: "它的 .lock 文件仍然存在" },
  unwritable: { en: "the file is damaged, too large or cannot be written", zh: "文件已损坏、过大或无法写入" },
};
export type Obstacle = keyof typeof OBSTACLES;

export const gitSettingsNotSaved = defineEvent<Dropped & { why: Obstacle }>(
  "sandbox",
  "git-settings-not-saved",
  {
    en: (fields) =>
      `Not kept in ${fields.file}, since ${OBSTACLES[fields.why].en}: ${listed(fields)}. Check git config --list.`,
    zh: ({ file, names, why }) => `${OBSTACLES[why].zh}，因此未能在 ${file} 中保存：${names.join("、")}。`,
  },
);

interface Address {
  file: string;
  name: string;
  address: string;
}

export const gitRemoteSet = defineEvent<Address>("sandbox", "git-remote-set", {
  en: ({ file, name, address }) => `${name} in ${file} now points at ${address}.`,
  row: ({ name, address }) => ({
    title: { en: "A command set where git fetches or pushes", zh: "命令设置了 git 拉取或推送的地址" },
    subject: `${name} = ${address}`,
  }),
});

export const gitRemoteRemoved = defineEvent<Address>("sandbox", "git-remote-removed", {
  en: ({ file, name, address }) => `${name} in ${file} no longer points at ${address}.`,
  row: ({ name, address }) => ({
    title: { en: "A command removed an address of a git remote", zh: "命令移除了 git 远程仓库的一个地址" },
    subject: `${name} = ${address}`,
  }),
});
