import { isRecord } from "@tool-host/core";
import { decodeSettings, lineAt, misspeltKey } from "@tool-host/platform";
import { isScalar, parseDocument } from "yaml";
import { MAX_NAME_CHARACTERS } from "./sources.ts";

export interface SkillFile {
  name: string | undefined;
  description: string;
  /** Its author keeps it out of the list that models get. */
  unlisted: boolean;
  instructions: string;
}

/** The limit of the Agent Skills format. */
const MAX_DESCRIPTION_CHARACTERS = 1024;

const UNLISTED = "disable-model-invocation";
/** Any other key is another program's, and is passed over. */
const KEYS = ["name", "description", UNLISTED];

const OPENING = /^\s*---[ \t]*\n/;
const CLOSING = /^(?:---|\.\.\.)[ \t]*$/m;

/** People write `description: Use when: ...`, which is not YAML, and other programs accept it. */
function readLoosely(header: string): Record<string, string> {
  const fields = [...header.matchAll(/^([\w-]+)[ \t]*:(.*(?:\n+[ \t]+.*)*)/gm)];
  const plain = (value: string) =>
    value
      .replace(/^\s*[>|][+-]?[ \t]*\n/, "")
      .trim()
      .replace(/^(["'])(.*)\1$/s, "$2");
  return Object.fromEntries(fields.map(([, key = "", value = ""]) => [key, plain(value)]));
}

function fieldsOf(header: string): Map<string, string> {
  // In the failsafe schema every value is text, so that a skill may be called `2048` or `no`.
  const document = parseDocument(header, { schema: "failsafe", logLevel: "silent" });
  let strict: unknown;
  try {
    if (document.errors.length === 0) strict = document.toJS();
  } catch {
    // A value that begins with `*` is taken for an alias.
  }
  const loose = readLoosely(header);
  const fields = Object.entries(isRecord(strict) ? strict : loose).map(([key, value]) => {
    const node = document.get(key, true);
    // YAML would end `Fixes issue #12` at the `#`.
    const isProse = key.toLowerCase() === "description" && isScalar(node) && node.type === "PLAIN";
    const whole = isProse && !/^#(\s|$)/.test(loose[key] ?? "") ? loose[key] : undefined;
    const text = whole ?? (typeof value === "string" ? value : (loose[key] ?? ""));
    return [key.toLowerCase(), text.replace(/\s+/g, " ").trim()] as const;
  });
  return new Map(fields.filter(([, text]) => text !== ""));
}

/** No line of a header: not blank or indented, and no field, heading, comment, fence or row of dashes. */
const PROSE = /^(?![\w-]+[ \t]*:|[\s#`+<–—-]|$)/m;
const FIELD = `^[ \\t]*(${KEYS.join("|")})[ \\t]*:`;

/** Where one of our fields stands before any prose. `Description:` is prose too, unless a `---` follows. */
function strayField(text: string): RegExpExecArray | null {
  const lead = text.slice(0, PROSE.exec(text)?.index);
  return new RegExp(FIELD, CLOSING.test(lead) ? "im" : "m").exec(lead);
}

/** The first line of prose, or else the first heading. */
function openingOf(instructions: string): string {
  const lines = instructions.split("\n").filter((line) => line.trim() !== "");
  return (lines.find((line) => !line.startsWith("#")) ?? lines[0] ?? "").replace(/^#+/, "").trim();
}

/** Reads a SKILL.md as editors save it. An error gives the line and the cause. */
export function parseSkillFile(bytes: Buffer): SkillFile {
  const text = decodeSettings(bytes).replace(/\r\n?/g, "\n");
  const opening = OPENING.exec(text)?.[0];
  const rest = text.slice(opening?.length);
  const closing = opening === undefined ? undefined : CLOSING.exec(rest);
  const start = opening?.length ?? 0;
  const refuse = (offset: number, cause: string) => new Error(`line ${lineAt(text, offset)}: ${cause}`);
  if (text.includes("\0")) throw refuse(text.indexOf("\0"), "it is not text. Save it as UTF-8");
  if (closing === null) throw refuse(start - 1, "no later --- line closes this one");
  const stray = opening === undefined ? strayField(text) : null;
  if (stray) throw refuse(stray.index, "this is a header's field, so the file's first line must be ---");
  const header = rest.slice(0, closing?.index ?? 0);
  const keys = new Map<string, number>();
  for (const { 1: typed = "", index } of header.matchAll(/^["']?([\w-]+)["']?[ \t]*:/gm)) {
    const key = typed.toLowerCase();
    if (keys.has(key) && KEYS.includes(key)) throw refuse(start + index, `the key ${key} stands twice`);
    keys.set(key, start + index);
  }
  const refuseKey = (key: string, cause: string) => refuse(keys.get(key) ?? start, cause);
  const typo = misspeltKey([...keys.keys()], KEYS);
  if (typo) throw refuseKey(typo.key, typo.problem);
  const fields = fieldsOf(header);
  const unlisted = (fields.get(UNLISTED) ?? "false").replace(/ #.*/, "");
  if (!/^(true|yes|on|false|no|off)$/i.test(unlisted))
    throw refuseKey(UNLISTED, `${UNLISTED} must be true or false`);
  const instructions = rest.slice(closing ? closing.index + closing[0].length : 0).trim();
  const description = fields.get("description") ?? openingOf(instructions);
  if (description === "") throw refuse(0, "it has neither a description nor instructions");
  const name = fields.get("name");
  if ((name?.length ?? 0) > MAX_NAME_CHARACTERS)
    throw refuseKey("name", `its name is over ${MAX_NAME_CHARACTERS} characters`);
  return {
    name,
    description: Array.from(description).slice(0, MAX_DESCRIPTION_CHARACTERS).join(""),
    unlisted: /^(true|yes|on)$/i.test(unlisted),
    instructions,
  };
}
