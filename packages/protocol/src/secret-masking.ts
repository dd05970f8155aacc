import { ShellText } from "./shell-text.ts";

// How a secret is told from other text, where nothing says which is which. Every pattern here runs in linear time.

/** Broad, for a whole variable or field, where hiding too much costs nothing. */
export const SECRET_NAME =
  /key|token|secret|passw|passphrase|auth(?!ors?(\b|_))|credential|cookie|(\b|_)(pat|pass|pwd?|dsn|sig|signature)(\b|_)/i;
export const URL_PASSWORD = /(?<=:\/\/[^\s:/@]{0,256}:)[^\s/]+(?=@)/g;

const SECRET_WORD =
  /^(?:.*(?:token|secret|password|passwd|passphrase)|(?:api|access|secret|private|auth|master|license)?key|(?:db|ssh|store|key)?pass|o?auth|authorization|credentials?|cookie|pat|pwd?|dsn|sig|signature)\d*$/;
/** With one of these, a name is for a switch, a program, or the place of a secret. */
const OTHER_WORD =
  /^(?:no|use|with|skip|ask|askpass|file|path|dir|cmd|command|exec|helper|hook|program|script|sock|stdin|env|name|type|url|public|sort)$/;

/** Narrow, for a name within a text: `dbPassword` and `--api-key`, but not `max_tokens` or `--password-file`. */
export function namesSecret(name: string): boolean {
  if (!SECRET_NAME.test(name) && !/pass$/i.test(name)) return false;
  const words = name
    .replace(/(?<=[a-z])(?=[A-Z])/g, "_")
    .toLowerCase()
    .split(/[-_]/);
  return words.some((word) => SECRET_WORD.test(word)) && !words.some((word) => OTHER_WORD.test(word));
}

/** Starts that vendors give their tokens, as the rules of gitleaks and other public scanners list them. */
const STARTS = `
  thk_ sk- [sr]k_(?:live|test|prod)_ whsec_ gh[pousr]_ github_pat_ gl(?:pat|ptt|rt|dt|cbt|oas|agent|ft)- glsa_ glc_
  xox[a-z][-.] xapp- AIza ya29\\. GOCSPX- SG\\. pypi-Ag do[opr]_v1_ shp(?:at|ca|pa|ss)_ hv[sbr]\\. dp\\.(?:pt|st)\\. lin_api_
  PMAK- sntry[su]_ sq0(?:atp|csp)- pscale_(?:tkn|pw|oauth)_ rubygems_ dckr_pat_ tskey- xkeysib- pplx- ATATT3 ops_eyJ
  AGE-SECRET-KEY-1 CLOJARS_ NRAK- eyJ[\\w-]{8,512}\\.`;
/** These also start ordinary names, such as `npm_config_cache`. */
const SHORT_STARTS = "hf_ npm_ gsk_ r8_ xai- ntn_ sbp_ dapi key- AKCp LTAI ABSK";

const anyOf = (list: string) => `(?:${list.trim().split(/\s+/).join("|")})`;

/** Each match is a secret by its own look. One that follows a folder is a file's name, and so may be a program's. */
const SECRET_SHAPES = [
  new RegExp(
    `(?<![\\w.-]|[^/]/)(?:${anyOf(STARTS)}[\\w.-]{12,}|${anyOf(SHORT_STARTS)}[A-Za-z\\d]{20,}|(?:AKIA|ASIA|ABIA|ACCA)[A-Z\\d]{12,})`,
    "g",
  ),
  /(?<=:\/\/)[\w-]{20,}(?=@)/g,
  /(?<=hooks\.slack\.com\/(?:services|workflows|triggers)\/)[\w/]{20,}/g,
  /(?<=discord(?:app)?\.com\/api\/webhooks\/\d{1,24}\/)[\w-]{20,}/g,
  /(?<=api\.telegram\.org\/bot)\d{5,16}:[\w-]{20,}/g,
  /(?<=\/i\/[\da-f]{20}#)[\w.-]+/g,
];

/** Options and words that one program takes a secret after. With `user`, a name and a colon come first. */
const SECRET_OPTIONS: { program: RegExp; option: RegExp; user?: boolean }[] = [
  { program: /^(?:mysql|mariadb|7z)/, option: / -p(?=\S)/g },
  { program: /^curl$/, option: / (?:-[a-zA-Z]{0,8}[uU] ?|--(?:proxy-)?user[ =])/g, user: true },
  { program: /^curl$/, option: / -b /g },
  { program: /^https?$/, option: / -a /g, user: true },
  { program: /^sshpass$/, option: /^ -p ?/g },
  { program: /^(?:login|mongo)/, option: / -p /g },
  { program: /^redis-cli$/, option: / -a /g },
  { program: /^(?:zip|unzip|sqlcmd)$/, option: / -P ?/g },
  { program: /^ldap/, option: / -w /g },
  { program: /^openssl$/, option: / -k | pass:/g },
];
const PROGRAM_WITH_SECRET =
  /(?<![\w.-])(?:(?:mysql|mariadb|mongo|ldap)[a-z-]{0,10}|7z[az]?|curl|https?|sshpass|login|redis-cli|zip|unzip|sqlcmd|openssl)(?= )/g;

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

/** `matchAll` copies its pattern first, which takes longer than learning that a short text has no match. */
const matchesIn = (text: string, pattern: RegExp) => (text.search(pattern) < 0 ? [] : text.matchAll(pattern));

/** Finds the secrets of one text. */
class Finder {
  readonly spans: Span[] = [];
  private readonly shell: ShellText;

  constructor(private readonly text: string) {
    this.shell = new ShellText(text);
    for (const shape of SECRET_SHAPES)
      for (const { 0: found, index } of matchesIn(text, shape))
        this.spans.push([index, index + found.length]);
    this.findLabelled();
    this.findOptions();
    this.findPrivateKeys();
    for (const pattern of [BEARER, SQL_PASSWORD, PIPED])
      for (const { 0: label, index } of matchesIn(text, pattern)) this.takeValue(index + label.length);
    for (const { 0: login, 1: password = "", index } of matchesIn(text, URL_LOGIN)) {
      const start = index + login.length;
      this.spans.push([start, this.endOfLiteral(start, start + password.length)]);
    }
  }

  private findLabelled(): void {
    const { text, shell } = this;
    let done = 0;
    for (const { 0: label, 1: name = "", index } of matchesIn(text, LABEL)) {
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
    for (const { 0: name, index } of matchesIn(text, PROGRAM_WITH_SECRET)) {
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
    for (const { 0: whole, 1: body = "", index } of matchesIn(this.text, PRIVATE_KEY)) {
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

/** What `maskSecrets` would hide. */
export const secretsIn = (text: string) =>
  new Finder(text).spans.map((span) => text.slice(...span).replace(/^(\\?["'])(.*)\1$/s, "$2"));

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
