// The syntax of git-config(1), with where each part stands, so that a file can be edited and keep its comments.

const HEADER = String.raw`\[([a-zA-Z\d.-]+)(?:[ \t\r]+"((?:\\[^\n]|[^"\\\n])*)")?\]`;
const ESCAPE = String.raw`\\(?:\r?\n|[ntb"\\])`;
/** It ends with its line, or where a comment begins outside quotes. */
const VALUE = String.raw`(?:${ESCAPE}|"(?:${ESCAPE}|[^"\\\n])*"|[^#;"\\\n])*`;
const SETTING = String.raw`([a-zA-Z][a-zA-Z\d-]*)(?:[ \t]*=(${VALUE})|(?=[ \t]*\r?\n))`;
/** One of those, a comment, or the rest of a line that git would stop at. It takes linear time. */
const TOKEN = new RegExp(String.raw`${HEADER}|${SETTING}|[#;][^\n]*|([^ \t\r\n][^\n]*)`, "g");
const VALUE_PART = /\\(\r?\n|.)|"|[^"\\ \t\r]+|[ \t\r]+/g;
const ESCAPES: Record<string, string | undefined> = { n: "\n", t: "\t", b: "\b", '"': '"', "\\": "\\" };
/** As text, or as bytes. */
const BYTE_ORDER_MARK = /^(\uFEFF|\xEF\xBB\xBF)/;

export interface Span {
  start: number;
  end: number;
}

export interface ConfigSection {
  /** In lower case. */
  section: string;
  subsection: string | undefined;
}

export interface ConfigEntry extends ConfigSection, Span {
  /** In lower case. */
  variable: string;
  /** A variable without one is true. */
  value: string | undefined;
}

export interface GitConfig {
  headers: (ConfigSection & Span)[];
  entries: ConfigEntry[];
  /** Otherwise git refuses the file, and the lines that it would stop at are left out. */
  isValid: boolean;
}

/** Without the subsection: `filter.clean`. */
export const keyOfEntry = ({ section, variable }: ConfigEntry) => `${section}.${variable}`;

/** Gives the value, and how much of `raw` it takes up. Space counts only between other parts, or in quotes. */
function readValue(raw: string): { value: string; length: number } {
  let [value, length, space, quoted] = ["", 0, "", false];
  for (const { 0: part, 1: escaped, index } of raw.matchAll(VALUE_PART)) {
    if (!quoted && /^[ \t\r]/.test(part)) {
      space = value === "" ? "" : part;
      continue;
    }
    if (part === '"') quoted = !quoted;
    value += space + (part === '"' ? "" : escaped === undefined ? part : (ESCAPES[escaped] ?? ""));
    [space, length] = ["", index + part.length];
  }
  return { value, length };
}

/** `[a.B]` is an old way to write `[a "b"]`. */
function readHeader(name: string, quoted: string | undefined): ConfigSection {
  const [section = "", ...rest] = name.toLowerCase().split(".");
  if (quoted !== undefined) rest.push(quoted.replace(/\\([^])/g, "$1"));
  return { section, subsection: rest.length > 0 ? rest.join(".") : undefined };
}

export function parseGitConfig(text: string): GitConfig {
  const config: GitConfig = { headers: [], entries: [], isValid: !text.includes("\0") };
  let within: ConfigSection = { section: "", subsection: undefined };
  // git reads a file as if a line ended with it.
  const source = `${text.replace(BYTE_ORDER_MARK, (mark) => " ".repeat(mark.length))}\n`;
  for (const match of source.matchAll(TOKEN)) {
    const [token, header, subsection, variable, rest, stray] = match;
    const span = { start: match.index, end: match.index + token.length };
    if (stray !== undefined) config.isValid = false;
    if (header !== undefined) config.headers.push({ ...(within = readHeader(header, subsection)), ...span });
    if (variable === undefined) continue;
    const entry: ConfigEntry = { ...within, ...span, variable: variable.toLowerCase(), value: undefined };
    if (rest !== undefined) {
      const { value, length } = readValue(rest);
      [entry.value, entry.end] = [value, span.end - rest.length + length];
    }
    config.entries.push(entry);
  }
  return config;
}
