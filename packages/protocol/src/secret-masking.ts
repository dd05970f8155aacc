import { namesSecret, PROGRAM_WITH_SECRET, SECRET_OPTIONS, SECRET_SHAPES } from "./secret-shapes.ts";
import { ShellText } from "./shell-text.ts";

export const HIDDEN = "[hidden]";

/** From where to where. */
type Span = [number, number];

/** More than any token has. */
const MAX_VALUE = 16_384;
/** No shell reads any of these as syntax. */
const INERT = /[^\s'"`$;&|<>()\\]*/y;
/** In quotes, punctuation belongs to a password, until it begins to look like a command with arguments. */
const IN_QUOTES = /^[^]*?(?=\$[({]|[`\n\r]|[<>]\(|[;&|](?:\s|[^\s;&|]*\s)|$)/;
const NOT_SECRET = /^(?:true|false|null|none|yes|no|on|off|\d|bearer|basic|\[hidden[\]-].*|)$/i;
const PATH = /^(?:~|\.{0,2}\/|[A-Z]:$)|\.(?:sh|py|js|exe|so|pem|key|json|txt)$/;
const RANDOM = /^(?=.*\d)(?=.*[a-z])(?=.*[A-Z])[\w+/=]{32,}$/;

/** `NAME=`, `name = `, `"name": `, `Name: `, `--name ` and `set name `. */
const LABEL =
  /(?<![\w-])([\w-]{2,80})(?:\\?["']?(?:=(?!=)| {1,16}= {0,4}(?![= ])|: {1,16}|:(?![/:]))| {1,4}(?![-= ]))/g;
const SCHEME = /(?:bearer|basic|token|api-?key|digest|negotiate|ntlm|oauth|bot|ssws|splunk) /iy;
const LINE_OR_QUOTE = /(?:^|\n) {0,8}\S{0,80}[\s>*+-]{0,40}$|["'{,] ?$/;
const BEARER = /\bBearer (?=[\w.~+/=-]{8})/g;
const SQL_PASSWORD = /\b(?:password|identified by) (?=')/gi;
const PIPED =
  /\b(?:echo(?: -n)?|printf(?: ["']?%s["']?)?) (?=\S{1,256} ?\| ?(?:sudo )?(?:docker|podman|helm registry|gh auth) login )|\b(?:docker|podman|helm registry|gh auth) login [^\n;|&<]{0,160}<<< ?/g;
const URL_LOGIN = /:\/\/[^\s:/@]{0,256}:(?=([^\s/]{1,256})@)/g;
const NEXT_COOKIE = /; ?[\w.-]+=/y;
const ARGUMENTS = /(?:\\\n|'[^'\n]{0,512}'|"[^"\n]{0,512}"|[^\n;&|]){0,1024}/y;
const PRIVATE_KEY = /-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,10}-----([^]*?)(?:-----END |$)/g;
const KEY_LINE = /(?<![\\A-Za-z\d+/])[A-Za-z\d+/]+=*|(?<=\\n)[A-Za-z\d+/]+=*/g;

function read(pattern: RegExp, text: string, at: number): string {
  pattern.lastIndex = at;
  return pattern.exec(text)?.[0] ?? "";
}

/** Finds the secrets of one text. */
class Finder {
  readonly spans: Span[] = [];
  private readonly shell: ShellText;

  constructor(private readonly text: string) {
    this.shell = new ShellText(text);
    for (const shape of SECRET_SHAPES)
      for (const { 0: found, index } of text.matchAll(shape)) this.spans.push([index, index + found.length]);
    this.findLabelled();
    this.findOptions();
    this.findPrivateKeys();
    for (const pattern of [BEARER, SQL_PASSWORD, PIPED])
      for (const { 0: label, index } of text.matchAll(pattern)) this.takeValue(index + label.length);
    for (const { 0: login, 1: password = "", index } of text.matchAll(URL_LOGIN)) {
      const start = index + login.length;
      this.spans.push([start, this.endOfLiteral(start, start + password.length)]);
    }
  }

  private findLabelled(): void {
    const { text, shell } = this;
    let done = 0;
    for (const { 0: label, 1: name = "", index } of text.matchAll(LABEL)) {
      if (index < done || !namesSecret(name)) continue;
      const [sign, before, start] = [label.slice(name.length), shell.before(index), index + label.length];
      const isQuoted = /^\\?["']/.test(text.slice(start, start + 2));
      // Prose has such words too.
      if (sign.trim() === "" && !name.startsWith("-") && !/\bset [^\s]{0,80}$/.test(before)) continue;
      if (sign.startsWith(":") && !isQuoted && !LINE_OR_QUOTE.test(before)) continue;
      if (sign === ":" && !isQuoted && !/["']$/.test(before)) continue;
      // PowerShell runs what it assigns, and the others are the names of programs.
      if ((/\$(?:env:)?$/.test(before) && !isQuoted) || /(?:\/|alias[. ])$/.test(before)) continue;
      done = this.takeValue(start + (sign.includes(":") ? read(SCHEME, text, start).length : 0), name);
      if (/cookie/i.test(name))
        for (let next; (next = read(NEXT_COOKIE, text, done));) done = this.takeValue(done + next.length);
    }
  }

  private findOptions(): void {
    const { text } = this;
    const done = new Map<RegExp, number>();
    for (const { 0: name, index } of text.matchAll(PROGRAM_WITH_SECRET)) {
      const from = index + name.length;
      for (const { program, option, user } of SECRET_OPTIONS) {
        if (!program.test(name) || index < (done.get(option) ?? 0)) continue;
        const words = read(ARGUMENTS, text, from);
        done.set(option, from + words.length);
        for (const found of words.matchAll(option)) {
          const start = from + found.index + found[0].length;
          if (!user) this.takeValue(start);
          const login = user ? read(/["']?[^\s:'"]{0,256}:/y, text, start) : "";
          if (login) this.takeValue(start + login.length, "", this.shell.endOfData(start + login.length));
        }
      }
    }
  }

  /** Line by line, since a command could stand between the two marks. */
  private findPrivateKeys(): void {
    for (const { 0: whole, 1: body = "", index } of this.text.matchAll(PRIVATE_KEY)) {
      const from = index + whole.indexOf(body);
      for (const { 0: line, index: at } of body.matchAll(KEY_LINE))
        if (line.endsWith("=") || (line.length >= 20 && /[A-Z]/.test(line)))
          this.spans.push([from + at, from + at + line.length]);
    }
  }

  /** Hides the value at `at`, unless it may run or names a file. Gives where it ends. */
  private takeValue(at: number, variable = "", until?: number): number {
    const { text, shell } = this;
    if (read(/\$'(?!\$)/y, text, at)) return this.takeValue(at + 2, variable);
    const quote = read(/\\?["']/y, text, at);
    const start = at + quote.length;
    const close = quote === "" ? until : text.indexOf(quote, start);
    const end = this.endOfLiteral(start, close === -1 ? undefined : close);
    const value = text.slice(start, end);
    const use = shell.useOf(variable);
    const mayRun =
      (text[at - 1] === " " && shell.isProgramAt(at)) ||
      (quote === "" && text[end] === "(") ||
      shell.isEchoedToShell(at) ||
      use === "code" ||
      (use === "argument" && !/^\S*\d\S*$/.test(value));
    if (!mayRun && !NOT_SECRET.test(value) && (!PATH.test(value) || RANDOM.test(value)))
      this.spans.push(quote !== "" && end === close ? [at, end + quote.length] : [start, end]);
    return end;
  }

  /** How far from `start`, and up to `close`, the text is surely no code. */
  private endOfLiteral(start: number, close: number | undefined): number {
    const { text } = this;
    const endOfData = close === undefined ? undefined : this.shell.endOfData(start);
    if (close === undefined || endOfData === undefined || close > endOfData)
      return start + read(INERT, text.slice(start, close ?? start + MAX_VALUE), 0).length;
    const literal = IN_QUOTES.exec(text.slice(start, close))?.[0] ?? "";
    // Double quotes still expand a variable.
    const expansion = text[endOfData] === '"' ? literal.search(/\$\w/) : -1;
    return start + (expansion < 0 ? literal.length : expansion);
  }
}

/** Replaces each span. Spans that overlap or touch become one, and so leave nothing of each other. */
function strikeOut(text: string, spans: Span[], mark = HIDDEN): string {
  let [shown, at] = ["", -1];
  for (const [start, end] of spans.filter(([start, end]) => start < end).sort(([a], [b]) => a - b)) {
    if (start > at) shown += text.slice(Math.max(0, at), start) + mark;
    at = Math.max(at, end);
  }
  return shown + text.slice(Math.max(0, at));
}

/**
 * `text` for a record, without the literal secrets that their names or looks give away. A record is also how an owner
 * learns what ran, so syntax, programs and paths stay, whatever they are called. It takes linear time.
 */
export const maskSecrets = (text: string) => maskSecretsAs(HIDDEN, text);

export const maskSecretsAs = (mark: string, text: string) => strikeOut(text, new Finder(text).spans, mark);

/** The ways in which a known secret may come back: as it is, without `Bearer`, in JSON, in a URL or in base64. */
export function spellingsOf(secret: string, shortest: number): string[] {
  const bytes = Buffer.from(secret);
  const spellings = [
    secret,
    secret.replace(/^\w+ /, ""),
    JSON.stringify(secret).slice(1, -1),
    encodeURIComponent(bytes.toString()),
    bytes.toString("base64").replace(/=+$/, ""),
  ];
  return secret.length < shortest ? [] : spellings.filter(({ length }) => length >= shortest);
}

/** `text` without any of `pieces`, none of which is empty. */
export function hideAll(text: string, pieces: Iterable<string>): string {
  const spans: Span[] = [];
  for (const piece of pieces)
    for (let at = text.indexOf(piece); at >= 0; at = text.indexOf(piece, at + 1))
      spans.push([at, at + piece.length]);
  return strikeOut(text, spans);
}
