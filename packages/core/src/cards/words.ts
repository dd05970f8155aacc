// Words that many cards need, so that each thing has one name.
import type { Words } from "../fact.ts";
import { grouped } from "../wording.ts";
import type { Undoability } from "./card.ts";

export const UNDO_WORDS: Record<Undoability, Words> = {
  needless: { en: "Changes nothing", zh: "不会改动任何内容" },
  possible: { en: "Can be undone for 7 days", zh: "7 天内可以撤回" },
  impossible: { en: "Cannot be undone", zh: "无法撤回" },
  unknown: { en: "May not be possible to undo", zh: "不一定能撤回" },
};

/** Both headlines from one phrase that begins with a verb: "run a command", "运行一条命令". */
export const headlines = ({ en, zh }: Words): { wish: Words; title: Words } => ({
  wish: { en: `wants to ${en}`, zh: `想${zh}` },
  title: { en: en.charAt(0).toUpperCase() + en.slice(1), zh },
});

export const filesInWords = (count: number): Words => ({
  en: `${grouped(count)} ${count === 1 ? "file" : "files"}`,
  zh: `${grouped(count)} 个文件`,
});

const UNITS = ["kB", "MB", "GB", "TB"];

/** In powers of 1,000, as a file manager has it. */
export function sizeInWords(bytes: number): Words {
  if (bytes < 1000) return { en: `${bytes} ${bytes === 1 ? "byte" : "bytes"}`, zh: `${bytes} 字节` };
  const rounded = Number(bytes.toPrecision(3));
  const power = Math.min(UNITS.length, Math.floor(Math.log10(rounded) / 3));
  const size = `${rounded / 1000 ** power} ${UNITS[power - 1] ?? ""}`;
  return { en: size, zh: size };
}
