import { type Encoding, encodingNamed, UTF8 } from "./encodings.ts";

export interface Guess {
  encoding: Encoding;
  /** There is too little text to tell, or another encoding reads it otherwise and fits about as well. */
  unsure: boolean;
}

/** jschardet's names with ours, the more widely used first. These are the defaults of some system today. */
const USUAL = {
  cp1252: "windows-1252",
  gb18030: "gb18030",
  cp932: "shift_jis",
  big5hkscs: "big5",
  cp949: "euc-kr",
  euc_jis_2004: "euc-jp",
  cp1251: "windows-1251",
  cp1250: "windows-1250",
  cp1254: "windows-1254",
  cp1253: "windows-1253",
  cp1255: "windows-1255",
  cp1256: "windows-1256",
  cp1257: "windows-1257",
  cp1258: "windows-1258",
  cp874: "windows-874",
};
const RARE = {
  "iso8859-2": "iso-8859-2",
  "iso8859-5": "iso-8859-5",
  "iso8859-6": "iso-8859-6",
  "iso8859-7": "iso-8859-7",
  "iso8859-15": "iso-8859-15",
  "koi8-r": "koi8-r",
  "koi8-u": "koi8-u",
  cp866: "cp866",
  cp850: "cp850",
  cp437: "cp437",
  cp852: "cp852",
  cp855: "cp855",
  "mac-roman": "macintosh",
  "mac-cyrillic": "maccyrillic",
};
const WIDE = {
  "utf-16-le": "utf-16le",
  "utf-16-be": "utf-16be",
  "utf-32-le": "utf-32le",
  "utf-32-be": "utf-32be",
};
const NAMES = new Map(Object.entries({ ...USUAL, ...RARE, ...WIDE }));
const ORDER = [...NAMES.keys()];

/** jschardet scores no more than this. */
const SAMPLE_BYTES = 16 * 1024;
/** With fewer bytes beyond ASCII than this, the best score is often a wrong one. */
const ENOUGH_BYTES = 16;
/** A word or two is too little to score, so there any encoding with this share of the best score will do. */
const TINY = { beyondAscii: 4, bytes: 24, share: 0.1 };
/** The share of the best score from which another encoding casts doubt on it. */
const CLOSE = 0.9;
/** A score that wrong encodings reach as often as right ones. */
const POOR = 0.04;

const count = (text: string, pattern: RegExp) => text.match(pattern)?.length ?? 0;

/** The encodings that could have made `bytes`, in the order of `NAMES`, each with its share of the best score. */
async function candidatesFor(bytes: Buffer) {
  const { chardet } = await import("jschardet");
  const options = { includeEncodings: ORDER, compatNames: false, ignoreThreshold: true };
  const results = chardet.detectAll(bytes, options);
  const best = results[0]?.confidence ?? 0;
  return ORDER.flatMap((id) => {
    const found = results.find(({ encoding }) => encoding === id);
    const share = found && best > 0 ? found.confidence / best : 1;
    return found ? [{ ...found, id, name: NAMES.get(id) ?? id, share }] : [];
  });
}

/** The UTF-16 or UTF-32 that `bytes` are in without a mark, if they are. */
export async function guessWideEncoding(bytes: Buffer): Promise<Encoding | undefined> {
  const wide = (await candidatesFor(bytes)).find(({ id }) => id in WIDE);
  return wide && encodingNamed(wide.name);
}

/** The text around the bytes that are not ASCII, since only they tell anything. */
function evidence(bytes: Buffer): Buffer {
  const text = bytes.toString("latin1");
  let [sample, end] = ["", 0];
  for (const { index, 0: rest } of text.matchAll(/[\x80-\xff][ -\xff]*/g)) {
    const lead = /[ -~]*$/.exec(text.slice(Math.max(end, index - 40), index))?.[0] ?? "";
    // The line break also keeps a text that begins with "BM" from being taken for a bitmap.
    sample += `\n${lead}${rest.slice(0, SAMPLE_BYTES)}`;
    end = index + rest.length;
    if (sample.length > SAMPLE_BYTES) break;
  }
  return Buffer.from(sample, "latin1");
}

/** The likeliest encoding of text that is not valid UTF-8. */
export async function guessEncoding(bytes: Buffer): Promise<Guess> {
  const sample = evidence(bytes);
  const asUtf8 = UTF8.decode(sample);
  // Legacy text is valid UTF-8 only here and there; this much of it means UTF-8 with a few damaged bytes.
  if (count(asUtf8, /[^\0-\x7f\uFFFD]/gu) >= 2 * count(asUtf8, /\uFFFD/g))
    return { encoding: UTF8, unsure: false };

  const readings = await Promise.all(
    (await candidatesFor(sample)).map(async (candidate) => {
      const encoding = await encodingNamed(candidate.name);
      return { ...candidate, encoding, text: encoding.decode(sample) };
    }),
  );
  const raw = sample.toString("latin1");
  const telling = count(raw, /[\x80-\xff]/g);
  // jschardet takes no hint, so the machine's language, and then the order of `NAMES`, decide among its best.
  const isTiny = telling <= TINY.beyondAscii && sample.length <= TINY.bytes;
  // Four in a row are no western word.
  const isPossible = (id: string) => isTiny && !(id === "cp1252" && /[\x80-\xff]{4}/.test(raw));
  const best = readings.filter(({ id, share }) => share >= (isPossible(id) ? TINY.share : 0.999));
  const spoken = new Intl.Collator().resolvedOptions().locale.split("-")[0];
  const chosen =
    best.find(({ language }) => language === spoken && spoken !== "en") ??
    best.find(({ text }) => !/\p{Co}/u.test(text)) ??
    best[0];
  if (!chosen) return { encoding: await encodingNamed(USUAL.cp1252), unsure: true };

  const contested = readings.some(
    ({ id, share, text }) => share >= CLOSE && (id in USUAL || chosen.id in RARE) && text !== chosen.text,
  );
  // Programs that read GBK do not read the longer characters of its superset.
  const gbk = chosen.id === "gb18030" && !/[\x81-\xfe]\d[\x81-\xfe]\d/.test(bytes.toString("latin1"));
  return {
    encoding: gbk ? await encodingNamed("gbk") : chosen.encoding,
    unsure: telling < ENOUGH_BYTES || chosen.confidence < POOR || contested,
  };
}
