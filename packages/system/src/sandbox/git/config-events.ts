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
  conflict: {
    en: "the owner changed the same meanwhile",
    why: { en: "You changed the same settings meanwhile.", zh: "你同时改动了相同的设置。" },
  },
  locked: {
    en: "its .lock file is in the way",
    why: { en: "Another program had locked the file.", zh: "另一个程序锁定了这个文件。" },
  },
  unwritable: {
    en: "the file is damaged, too large or cannot be written",
    why: { en: "The file is damaged, too large or cannot be written.", zh: "文件已损坏、过大或无法写入。" },
  },
};
export type Obstacle = keyof typeof OBSTACLES;

export const gitSettingsNotSaved = defineEvent<Dropped & { why: Obstacle }>(
  "sandbox",
  "git-settings-not-saved",
  {
    en: (fields) =>
      `Not kept in ${fields.file}, since ${OBSTACLES[fields.why].en}: ${listed(fields)}. Check git config --list.`,
    row: ({ names, why }) => ({
      title: { en: "A command’s git settings were not saved", zh: "命令对 git 设置的改动未能保存" },
      subject: names.join(", "),
      outcome: "failed",
      why: OBSTACLES[why].why,
    }),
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
