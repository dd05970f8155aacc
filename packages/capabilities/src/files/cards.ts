// What the owner is told of each file tool's call. The optional fields are known only after a look at the disk.
import {
  type Amount,
  amountFact,
  type Card,
  type CardFact,
  defineCard,
  filesInWords,
  headlines,
  itemsInWords,
  listOf,
  type NamedPath,
  pathInWords,
  type PathList,
  replacedList,
  secretsCaution,
  secretsList,
  sizeFact,
  vastInWords,
  whereFact,
  type Words,
} from "@tool-host/core";

/** Arguments that say how a read or a search goes about it. None lets it read more than its card says. */
const MANNER =
  "offset limit skipBytes part encoding ignoreCase multiline output context includeIgnored".split(" ");
/** Arguments whose outcome the preview shows. */
const PREVIEWED = ["encoding", "lineEndings", "replaceAll", "replaceBinary", "expectedSha256"];

export interface ReadFields extends NamedPath {
  bytes?: number;
}

export const readCard = defineCard<ReadFields>("read", (fields) => {
  const { en, zh } = pathInWords(fields);
  return {
    action: "read",
    ...headlines(
      fields.isFolder
        ? { en: `see what is in ${en}`, zh: `查看${zh}里有什么` }
        : { en: `read ${en}`, zh: `读取${zh}` },
    ),
    facts: [...whereFact(fields.path), ...sizeFact(fields.bytes)],
    undo: "needless",
    only: "read",
    shows: ["path", ...MANNER],
  };
});

export interface SearchFields extends NamedPath {
  /** History has none for a search of contents. */
  pattern?: string;
  /** What the search is let into. */
  amount?: Amount;
  /** Secrets in the folder, which a yes does not open. */
  leftOut?: PathList;
}

function searchCard(
  fields: SearchFields,
  phrase: Words,
  { more = [] as CardFact[], isSensitive = false } = {},
): Card {
  const { path, isFolder, pattern, amount, leftOut } = fields;
  return {
    action: "search",
    ...headlines(phrase),
    facts: [
      ...(pattern === undefined
        ? []
        : [{ name: { en: "Looks for", zh: "查找内容" }, value: pattern, isSensitive }]),
      ...whereFact(path),
      ...more,
      ...amountFact(amount, isFolder),
    ],
    lists: listOf(
      { en: "Left out, since they may hold passwords or keys", zh: "可能含有密码或密钥，不会被搜索" },
      leftOut,
    ),
    undo: "needless",
    shows: ["path", "pattern", "include", ...MANNER],
  };
}

export const findCard = defineCard<SearchFields>(
  "find",
  (fields) => {
    const { en, zh } = pathInWords(fields);
    return searchCard(fields, { en: `look for files by name in ${en}`, zh: `在${zh}里按名称查找文件` });
  },
  ["leftOut"],
);

export interface GrepFields extends SearchFields {
  include?: string;
}

export const grepCard = defineCard<GrepFields>(
  "grep",
  (fields) => {
    const [{ en, zh }, { isFolder, include }] = [pathInWords(fields), fields];
    return searchCard(
      fields,
      isFolder
        ? { en: `search inside the files in ${en}`, zh: `搜索${zh}里各个文件的内容` }
        : { en: `search inside ${en}`, zh: `搜索${zh}的内容` },
      {
        more: include ? [{ name: { en: "Only in files named", zh: "只搜索这类文件" }, value: include }] : [],
        isSensitive: true,
      },
    );
  },
  // What is looked for may be a password, and with nothing around it no masking would know.
  ["leftOut", "pattern"],
);

export interface WriteFields {
  path: string;
  bytes: number;
  replaces?: boolean;
  oldBytes?: number;
}

export const writeCard = defineCard<WriteFields>("write", ({ path, bytes, replaces, oldBytes }) => {
  const { en, zh } = pathInWords({ path, isFolder: false }, { isOwners: replaces === true });
  const phrase = replaces
    ? { en: `replace ${en}`, zh: `替换${zh}` }
    : replaces === false
      ? { en: `create ${en}`, zh: `新建${zh}` }
      : { en: `save ${en}`, zh: `保存${zh}` };
  return {
    action: "write",
    ...headlines(phrase),
    facts: [
      ...whereFact(path),
      ...sizeFact(oldBytes, { en: "Size before", zh: "原大小" }),
      ...sizeFact(bytes, replaces ? { en: "Size after", zh: "新大小" } : undefined),
    ],
    isDangerous: replaces !== false,
    shows: ["path", "content", ...PREVIEWED],
  };
});

export const editCard = defineCard<{ path: string }>("edit", ({ path }) => {
  const { en, zh } = pathInWords({ path, isFolder: false });
  return {
    action: "write",
    ...headlines({ en: `change ${en}`, zh: `修改${zh}` }),
    facts: whereFact(path),
    shows: ["path", "oldText", "newText", ...PREVIEWED],
  };
});

/** One thing by its name, and several by their number. */
function subjectOf(paths: NamedPath[], count: number): Words {
  if (paths[0] && count === 1) return pathInWords(paths[0]);
  const { en, zh } = itemsInWords(count);
  const [vast] = paths.flatMap(({ path, isFolder }) => (isFolder === false ? [] : (vastInWords(path) ?? [])));
  if (vast) return { en: `${en}, among them ${vast.en}`, zh: `包括${vast.zh}在内的 ${zh}` };
  return { en, zh: ` ${zh}` };
}

/** What is in the files and folders that a call names. */
export interface Contents {
  amount?: Amount;
  secrets?: PathList;
}

export interface MoveFields extends Contents {
  moves: (NamedPath & { to: string })[];
  /** Of `moves`, which the audit log cuts. */
  count: number;
  replaced?: PathList;
}

export const moveCard = defineCard<MoveFields>("move", ({ moves, count, amount, secrets, replaced }) => {
  const only = count === 1 ? moves[0] : undefined;
  const { en, zh } = subjectOf(moves, count);
  const folderOf = (path: string) => path.replace(/[^/\\]*$/, "");
  const verb =
    only && folderOf(only.path) === folderOf(only.to)
      ? { en: "rename", zh: "重命名" }
      : { en: "move", zh: "移动" };
  const lost = replaced?.total ? filesInWords(replaced.total) : undefined;
  const pairs = moves.map(({ path, to }) => `${path} → ${to}`);
  const ends = only && [
    { name: { en: "From", zh: "原位置" }, value: only.path },
    { name: { en: "To", zh: "新位置" }, value: only.to },
  ];
  return {
    action: "move",
    ...headlines({
      en: `${verb.en} ${en}${lost ? ` and replace ${lost.en} of yours` : ""}`,
      zh: `${verb.zh}${zh}${lost ? `，并替换你的 ${lost.zh}` : ""}`,
    }),
    facts: [...(ends ?? []), ...amountFact(amount, !only || only.isFolder)],
    lists: [
      ...replacedList(replaced),
      ...secretsList(secrets),
      ...(only ? [] : listOf({ en: "What goes where", zh: "移动明细" }, { items: pairs, total: count })),
    ],
    isDangerous: lost !== undefined,
    shows: ["moves", "overwrite"],
    cautions: secretsCaution(secrets),
  };
});

export interface DeleteFields extends Contents {
  paths: NamedPath[];
  /** Of `paths`, which the audit log cuts. */
  count: number;
  /** The files in the folders. */
  inside?: PathList;
}

export const deleteCard = defineCard<DeleteFields>("delete", ({ paths, count, amount, secrets, inside }) => {
  const only = count === 1 ? paths[0] : undefined;
  const { en, zh } = subjectOf(paths, count);
  const isFull = only?.isFolder && amount !== undefined && amount.files > 0;
  const named = { items: paths.map(({ path }) => path), total: count };
  return {
    action: "delete",
    ...headlines({
      en: `delete ${en}${isFull ? " and everything in it" : ""}`,
      zh: `删除${zh}${isFull ? "及其中的全部内容" : ""}`,
    }),
    facts: [...(only ? whereFact(only.path) : []), ...amountFact(amount, !only || only.isFolder)],
    lists: [
      ...(only ? [] : listOf({ en: "What it deletes", zh: "要删除的项目" }, named)),
      ...secretsList(secrets),
      ...listOf({ en: "Files inside", zh: "其中的文件" }, inside),
    ],
    isDangerous: true,
    shows: ["paths", "recursive"],
    cautions: secretsCaution(secrets),
  };
});

export const fileCards = [readCard, findCard, grepCard, writeCard, editCard, moveCard, deleteCard];
