// A question as a phone shows it.
import {
  type CardAction,
  cardText,
  type Language,
  type QuestionCard,
  type Waiting,
  type Words,
} from "@tool-host/core";

/** What an opened notification shows on a small Android phone, above its buttons. */
const SHOWN_ROWS = 10;
const ROW_COLUMNS = 36;
/** Google's push service takes 4,000 bytes, in which ntfy puts the text and the buttons twice. It cuts what is longer. */
const MAX_BYTES = 900;
const MAX_LINES = 20;
const MAX_LINE = 240;
const MAX_ITEMS = 3;

export const WORDS = {
  en: {
    title: (machine: string, kind: string) => `${machine}: a request ${kind}`,
    allow: "Allow once",
    decline: "Decline",
    onComputer: (why: string) => `This one can be allowed only on the computer: ${why}.`,
    waits: (time: string) => `It waits for ${time}.`,
    testTitle: (machine: string) => `A test from ${machine}`,
    test: "It works. When the assistant asks for something, its request will appear here.",
  },
  zh: {
    title: (machine: string, kind: string) => `${machine}：请求${kind}`,
    allow: "允许一次",
    decline: "拒绝",
    onComputer: (why: string) => `这个请求只能在电脑上允许：${why}。`,
    waits: (time: string) => `${time}内有效。`,
    testTitle: (machine: string) => `来自 ${machine} 的测试`,
    test: "设置成功。助手提出请求时，会显示在这里。",
  },
};

const CHANGES_FILES = { en: "it changes files", zh: "它会改动文件" };
const LASTS = { en: "a yes would last", zh: "一旦允许就会长期有效" };
const HOLDS_SECRET = { en: "it holds a secret, which is hidden here", zh: "其中含有机密，这里已隐去" };
const TOO_LONG = { en: "it is too long to show here", zh: "内容太长，这里显示不全" };
const NOT_ALL_SHOWN = { en: "a notification cannot show all that it does", zh: "通知无法完整显示它要做的事" };

/** A title has none of the agent's text. `why`: the reason that no request of this kind has Allow. */
export const KINDS: Record<CardAction, Words & { why?: Words }> = {
  read: { en: "to read", zh: "读取内容" },
  search: {
    en: "to search files",
    zh: "搜索文件",
    why: { en: "it searches your files", zh: "它会搜索你的文件" },
  },
  write: { en: "to change a file", zh: "修改文件", why: CHANGES_FILES },
  move: { en: "to move files", zh: "移动文件", why: CHANGES_FILES },
  delete: { en: "to delete files", zh: "删除文件", why: { en: "it deletes files", zh: "它会删除文件" } },
  "copy-out": {
    en: "to take a copy",
    zh: "复制并带走文件",
    why: { en: "it takes copies of your files", zh: "它会带走文件的副本" },
  },
  "copy-in": { en: "to put files there", zh: "放入文件", why: CHANGES_FILES },
  run: { en: "to run a command", zh: "运行命令" },
  type: {
    en: "to control a program",
    zh: "操作程序",
    why: { en: "it controls a running program", zh: "它会操作正在运行的程序" },
  },
  connect: { en: "to connect", zh: "建立连接" },
  other: { en: "for your permission", zh: "你的许可" },
};

function whyNoAllow({ only, lasting, beyond, action }: QuestionCard, isMasked: boolean): Words {
  if (lasting) return LASTS;
  if (only === undefined) return beyond ?? KINDS[action].why ?? NOT_ALL_SHOWN;
  return isMasked ? HOLDS_SECRET : TOO_LONG;
}

const UNITS = [
  ["day", 86_400],
  ["hour", 3600],
  ["minute", 60],
] as const;

/** A length and no time of day, since the phone may be in another time zone. */
function timeLeft({ expiresAt }: Waiting, language: Language): string {
  const seconds = Math.max(1, (Date.parse(expiresAt) - Date.now()) / 1000);
  const [unit, size] = UNITS.find(([, each]) => seconds >= 2 * each) ?? ["second", 1];
  const format = new Intl.NumberFormat(language, { style: "unit", unit, unitDisplay: "long" });
  // Chinese comes with no space after the number.
  return format.format(Math.round(seconds / size)).replace(/(?<=\d)(?=\p{sc=Han})/u, " ");
}

/** Letters and punctuation that are no wider than a Chinese character. */
const ORDINARY = /(?=[\p{L}\p{M}])[\u0080-\ud7ff]|[\u00a0-\u00ff\u2010-\u2027\u3000-\u303f\uff00-\uffef]/u;

/** In the width of an average small letter. A phone's font is proportional, and one symbol can fill a third of a row. */
function columnsOf(character: string): number {
  if (/[mwMW@%]/.test(character)) return 1.75;
  if (/[A-Z#&~]/.test(character)) return 1.35;
  if (/[ -~]/.test(character)) return 1;
  return ORDINARY.test(character) ? 2 : ROW_COLUMNS / 3;
}

/** A word that does not fit begins a new row, so the right words can leave half of every row empty. */
function rowsOf(line: string): number {
  let [rows, used] = [1, 0];
  for (const word of line.match(/[^ \p{sc=Han}]+|./gu) ?? []) {
    const width = Array.from(word, columnsOf).reduce((sum, each) => sum + each);
    if (used > 0 && used + width > ROW_COLUMNS) [rows, used] = [rows + 1, 0];
    for (used += width; used > ROW_COLUMNS; used -= ROW_COLUMNS) rows++;
  }
  return rows;
}

/** The text, and whether it shows all that a yes would allow. */
export function questionText(waiting: Waiting, card: QuestionCard, language: Language) {
  const options = {
    language,
    from: waiting.from ?? "",
    masked: true,
    maxItems: MAX_ITEMS,
    maxLine: MAX_LINE,
  };
  const { headline, lines, only, isMasked } = cardText(card, options);
  let bytes = 0;
  const sent = [headline, ...lines]
    .slice(0, MAX_LINES)
    .filter((line) => (bytes += Buffer.byteLength(line) + 1) <= MAX_BYTES);
  const isCut = sent.length <= lines.length;
  // The lesser cautions come last, and may lie below the fold. What is asked for may not.
  const gist = cardText({ ...card, cautions: card.cautions.filter(({ grave }) => grave) }, options);
  const rows = [headline, ...gist.lines].reduce((sum, line) => sum + rowsOf(line), 0);
  const mayAllow = only !== undefined && !isCut && rows <= SHOWN_ROWS;
  const words = WORDS[language];
  const why = whyNoAllow(card, isMasked)[language];
  const closing = [...(mayAllow ? [] : [words.onComputer(why)]), words.waits(timeLeft(waiting, language))];
  return { message: [...sent, ...(isCut ? ["…"] : []), ...closing].join("\n"), mayAllow };
}
