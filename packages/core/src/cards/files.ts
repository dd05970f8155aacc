// How cards speak of the owner's files and folders.
import { homedir } from "node:os";
import { basename, isAbsolute, parse, resolve, sep } from "node:path";
import type { Words } from "../fact.ts";
import { grouped } from "../wording.ts";
import { SECRET } from "../policy/reasons.ts";
import type { CardCaution, CardFact, CardList } from "./card.ts";
import { filesInWords, sizeInWords } from "./words.ts";

/** A file or a folder, by its path as results show it. Which of the two may not be known. */
export interface NamedPath {
  path: string;
  isFolder?: boolean;
}

export interface Amount {
  files: number;
  bytes?: number;
  /** The time ran out before all were counted. */
  isMore?: boolean;
}

/** The first of `total` paths. */
export interface PathList {
  items: string[];
  total: number;
}

const MAX_CARD_PATHS = 5000;

export const pathList = (paths: readonly string[], most = MAX_CARD_PATHS): PathList => ({
  items: paths.slice(0, most),
  total: paths.length,
});

const lastName = (path: string) => basename(path) || path;

/** Where macOS, Linux desktops and WSL put other disks. */
const MOUNTED_DISK = /^\/(Volumes\/[^/]+|(run\/)?media\/[^/]+\/[^/]+|mnt\/[a-z])$/;

/** What a folder is, if its name would hide that it is a disk or holds all of the owner's own files. */
export function vastInWords(path: string): Words | undefined {
  if (!isAbsolute(path)) return undefined;
  const [folder, home, name] = [resolve(path), resolve(homedir()), lastName(path)];
  if (folder === parse(folder).root || MOUNTED_DISK.test(folder))
    return { en: `your whole disk ${name}`, zh: `你的整个磁盘“${name}”` };
  if (folder === home) return { en: "your whole home folder", zh: "你的整个个人文件夹" };
  if (!home.startsWith(folder + sep)) return undefined;
  return {
    en: `the folder ${name} (which holds your whole home folder)`,
    zh: `文件夹“${name}”（内含你的整个个人文件夹）`,
  };
}

/** "your folder Wedding". Without `isOwners`, it may not be there yet: "the folder Wedding". */
export function pathInWords({ path, isFolder }: NamedPath, { isOwners = true } = {}): Words {
  if (path === ".") return { en: "the shared folder", zh: "共享文件夹" };
  const vast = isOwners && isFolder !== false ? vastInWords(path) : undefined;
  if (vast) return vast;
  const name = lastName(path);
  if (isFolder === undefined) return { en: name, zh: `“${name}”` };
  return {
    en: `${isOwners ? "your" : "the"} ${isFolder ? "folder" : "file"} ${name}`,
    zh: `${isOwners ? "你的" : ""}${isFolder ? "文件夹" : "文件"}“${name}”`,
  };
}

/** The whole path, unless the headline's name is all of it. */
export const whereFact = (path: string): CardFact[] =>
  lastName(path) === path ? [] : [{ name: { en: "Where", zh: "位置" }, value: path }];

export const LEAVES_FOR_GOOD: CardFact = {
  name: { en: "Goes to", zh: "去向" },
  value: {
    en: "The assistant's computer, from where you cannot take it back",
    zh: "助手的电脑，发出后无法收回",
  },
};

export function amountInWords({ files, bytes, isMore }: Amount): Words {
  const [count, size] = [filesInWords(files), bytes && files > 0 ? sizeInWords(bytes) : undefined];
  const [en, zh] = isMore ? ["more than ", "超过 "] : ["", ""];
  return {
    en: `${en}${count.en}${size ? `, ${en}${size.en}` : ""}`,
    zh: `${zh}${count.zh}${size ? `，${isMore ? zh : "共 "}${size.zh}` : ""}`,
  };
}

export const sizeFact = (bytes: number | undefined, name: Words = { en: "Size", zh: "大小" }): CardFact[] =>
  bytes === undefined ? [] : [{ name, value: sizeInWords(bytes) }];

/** How much is in a folder, or how large a file is. */
export function amountFact(amount: Amount | undefined, isFolder: boolean | undefined): CardFact[] {
  if (!amount || !isFolder) return sizeFact(amount?.bytes);
  return [{ name: { en: "How much", zh: "数量" }, value: amountInWords(amount) }];
}

export const listOf = (name: Words, list: PathList | undefined): CardList[] =>
  list && list.total > 0 ? [{ name, ...list }] : [];

export const secretsList = (list: PathList | undefined) =>
  listOf({ en: "May hold passwords or keys", zh: "可能含有密码或密钥" }, list);

/** In place of policy's own caution, which speaks of one file. */
export const secretsCaution = (list: PathList | undefined): CardCaution[] =>
  list?.total
    ? [
        {
          code: SECRET.code,
          en: "This includes files that may hold a password or another secret.",
          zh: "其中有些文件可能含有密码或其他机密。",
        },
      ]
    : [];

export const replacedList = (list: PathList | undefined) =>
  listOf({ en: "Your files that it replaces", zh: "会被替换的文件" }, list);

export const itemsInWords = (count: number): Words => ({
  en: `${grouped(count)} ${count === 1 ? "item" : "items"}`,
  zh: `${grouped(count)} 个项目`,
});
