// What the owner is told of each half of a transfer, from their side: what leaves their computer, or arrives on it.
import {
  type Amount,
  amountFact,
  type CardFact,
  defineCard,
  filesInWords,
  grouped,
  headlines,
  itemsInWords,
  LEAVES_FOR_GOOD,
  listOf,
  type NamedPath,
  pathInWords,
  type PathList,
  replacedList,
  secretsCaution,
  secretsList,
  vastInWords,
  whereFact,
  type Words,
} from "@tool-host/core";
import { COMMON_INPUT } from "./half.ts";

export interface SendFields extends NamedPath {
  amount: Amount;
  /** Something was left out because it is denied. */
  withheld?: boolean;
  /** How many entries of the folder were named, if it is not all. */
  chosen?: number;
  secrets?: PathList;
  inside?: PathList;
}

const WITHHELD: CardFact = {
  name: { en: "Left out", zh: "不包括" },
  value: { en: "What you have blocked", zh: "你已禁止访问的内容" },
};

export const sendCard = defineCard<SendFields>("send", (fields) => {
  const { path, isFolder, amount, withheld, secrets, inside } = fields;
  const [whole, some] = [pathInWords(fields), fields.chosen && itemsInWords(fields.chosen)];
  const { en, zh } = some ? { en: `${some.en} in ${whole.en}`, zh: `${whole.zh}里的 ${some.zh}` } : whole;
  return {
    action: "copy-out",
    ...headlines({ en: `take a copy of ${en}`, zh: `把${zh}复制一份带走` }),
    facts: [
      ...whereFact(path),
      ...amountFact(amount, isFolder),
      ...(withheld ? [WITHHELD] : []),
      LEAVES_FOR_GOOD,
    ],
    lists: [...secretsList(secrets), ...listOf({ en: "Files inside", zh: "其中的文件" }, inside)],
    isDangerous: (secrets?.total ?? 0) > 0 || vastInWords(path) !== undefined,
    shows: [...Object.keys(COMMON_INPUT), "compress"],
    cautions: secretsCaution(secrets),
  };
});

/** What arrives, beside what is there. */
export interface Arrivals {
  added: PathList;
  replaced: PathList;
  /** As large as what arrives, and too much to compare before the question. They are replaced if they differ. */
  uncompared?: PathList;
  identical: number;
  selfRunning?: PathList;
}

export interface ReceiveFields extends NamedPath, Partial<Arrivals> {
  amount: Amount;
  overwrite: boolean;
  dryRun: boolean;
  /** With `delete`: what the source does not list. */
  deleted?: PathList;
}

function fileArrival({ path, overwrite, added, replaced }: ReceiveFields): Words {
  const isOwners = (replaced?.total ?? 0) > 0;
  const { en, zh } = pathInWords({ path, isFolder: false }, { isOwners });
  if (isOwners) return { en: `replace ${en} with one from its computer`, zh: `用它那边的文件替换${zh}` };
  const mayReplace = overwrite && !added?.total;
  return {
    en: `put ${en} on this computer${mayReplace ? ", replacing yours if it differs" : ""}`,
    zh: `把${zh}放到这台电脑上${mayReplace ? "，如与你的不同则替换" : ""}`,
  };
}

function folderArrival(fields: ReceiveFields): Words {
  const { amount, overwrite, added, replaced, uncompared } = fields;
  const { en, zh } = pathInWords(fields, { isOwners: false });
  if (!added || !replaced) {
    const all = filesInWords(amount.files);
    return {
      en: `put ${all.en} in ${en}${overwrite ? ", replacing any of yours that differ" : ""}`,
      zh: `往${zh}里放入 ${all.zh}${overwrite ? "，并替换内容不同的文件" : ""}`,
    };
  }
  const unsure = overwrite ? (uncompared?.total ?? 0) : 0;
  const [fresh, lost] = [grouped(added.total), grouped(replaced.total + unsure)];
  const [upTo, atMost] = unsure > 0 ? ["up to ", "最多"] : ["", ""];
  const put = {
    en: `put ${fresh} new ${added.total === 1 ? "file" : "files"} in ${en}`,
    zh: `往${zh}里放入 ${fresh} 个新文件`,
  };
  if (replaced.total + unsure === 0)
    return added.total > 0 ? put : { en: `copy to ${en}, with no new files`, zh: `复制到${zh}，没有新文件` };
  const replacing = `${atMost}替换你的 ${lost} 个文件`;
  return added.total > 0
    ? { en: `${put.en} and replace ${upTo}${lost} of yours`, zh: `${put.zh}，并${replacing}` }
    : { en: `replace ${upTo}${lost} of your files in ${en}`, zh: `在${zh}里${replacing}` };
}

export const receiveCard = defineCard<ReceiveFields>("receive", (fields) => {
  const { path, isFolder, amount, overwrite, dryRun, added, replaced, uncompared, identical } = fields;
  const shows = [...Object.keys(COMMON_INPUT), "overwrite", "dryRun", "name"];
  const facts = [...whereFact(path), ...amountFact(amount, isFolder)];
  if (dryRun) {
    const { en, zh } = pathInWords(fields);
    const phrase = { en: `compare its own copy with ${en}`, zh: `把它那边的副本与${zh}作比较` };
    return { action: "search", ...headlines(phrase), facts, undo: "needless", shows };
  }
  if (identical)
    facts.push({
      name: { en: "Already the same", zh: "内容相同，不会改动" },
      value: filesInWords(identical),
    });
  const unsure = overwrite ? uncompared : undefined;
  const lists = [
    ...listOf(
      { en: "What it deletes, unless it has that too", zh: "会被删除的内容（除非它那边也有）" },
      fields.deleted,
    ),
    ...replacedList(replaced),
    ...listOf({ en: "Your files that it replaces if they differ", zh: "如内容不同就会被替换的文件" }, unsure),
    ...listOf({ en: "Can later run by themselves", zh: "以后可能会自动运行的文件" }, fields.selfRunning),
    ...listOf({ en: "New files", zh: "新文件" }, added),
  ];
  const arrival = isFolder ? folderArrival(fields) : fileArrival(fields);
  const doomed = fields.deleted?.total ? itemsInWords(fields.deleted.total) : undefined;
  return {
    action: "copy-in",
    ...headlines(
      doomed
        ? {
            en: `${arrival.en}, and delete up to ${doomed.en} there`,
            zh: `${arrival.zh}，还会删除其中最多 ${doomed.zh}`,
          }
        : arrival,
    ),
    facts,
    lists: isFolder ? lists : [],
    isDangerous: doomed !== undefined || (replaced ? replaced.total + (unsure?.total ?? 0) > 0 : overwrite),
    shows,
  };
});
