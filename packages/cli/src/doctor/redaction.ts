import { existsSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, isAbsolute } from "node:path";
import { unescape } from "node:querystring";
import { HIDDEN, SECRET_NAME } from "@tool-host/agent";
import { visible } from "@tool-host/protocol";

/** Hiding anything shorter would garble ordinary words. */
const SHORTEST = 4;
/** A program may cut a secret short as it repeats it, so this much of one counts as all of it. */
const TELLING = 12;

const literally = (text: string) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");

/** The ways in which a value may come back: as it is, without `Bearer`, in JSON, in a URL or in base64. */
function spellingsOf(value: string): string[] {
  const bytes = Buffer.from(value);
  const spellings = [
    value,
    value.replace(/^\w+ /, ""),
    JSON.stringify(value).slice(1, -1),
    encodeURIComponent(bytes.toString()),
    bytes.toString("base64").replace(/=+$/, ""),
  ];
  return value.length < SHORTEST ? [] : spellings.filter(({ length }) => length >= SHORTEST);
}

/** Marks every match before it replaces any, so that secrets which overlap leave nothing of each other. */
function strikeOut(text: string, pieces: Iterable<string>): string {
  const struck = new Uint8Array(text.length);
  for (const piece of pieces)
    for (let at = text.indexOf(piece); at >= 0; at = text.indexOf(piece, at + 1))
      struck.fill(1, at, at + piece.length);
  return text.replace(/[^]/g, (unit, at: number) => (struck[at] ? (struck[at - 1] ? "" : HIDDEN) : unit));
}

function secretsIn(env: NodeJS.ProcessEnv): string[] {
  return Object.entries(env).flatMap(([name, value = ""]) => {
    if (/_proxy$/i.test(name)) {
      const [, login = "", password = ""] = /^(?:\w+:\/\/)?([^:]*:(.*))@/s.exec(value) ?? [];
      return [login, password].flatMap((part) => [part, unescape(part)]);
    }
    // A short value of such a name is a switch, such as `true`; and a path only says where a secret is.
    const isPlain = value.length < 8 || (isAbsolute(value) && existsSync(value));
    return SECRET_NAME.test(name) && !isPlain ? value.trim() : [];
  });
}

function homePattern(): RegExp | undefined {
  const home = homedir();
  if (dirname(home) === home) return undefined;
  const paths = [home, ...(existsSync(home) ? [realpathSync(home)] : [])].map(literally).join("|");
  return new RegExp(`(?:(?<![\\w.~/-])|(?<=file://))('?)(?:${paths})(?:([/\\\\])|(?![\\w-]|\\.\\w))`, "g");
}

/** Makes text safe to paste into a public bug report. */
export class Redaction {
  private readonly secrets = secretsIn(process.env);
  private readonly home = homePattern();

  hide(secret: string): void {
    this.secrets.push(secret);
  }

  quote(text: string, given: string[]): string {
    const pieces = [...given, ...this.secrets].flatMap(spellingsOf).flatMap((spelling) => {
      const count = Math.max(1, spelling.length - TELLING + 1);
      return Array.from({ length: count }, (_, at) => spelling.slice(at, at + TELLING));
    });
    return strikeOut(text, new Set(pieces));
  }

  /** In a `command`, the `~` stays outside a path's quotes, where a shell expands it. */
  apply(text: string, { command = false } = {}): string {
    const plain = strikeOut(text, this.secrets.flatMap(spellingsOf))
      .replace(/(?<=\w:\/\/)[^\s/]*@/g, `${HIDDEN}@`)
      .replace(/(\w:\/\/[^\s?#]*[?#])\S+/g, `$1${HIDDEN}`)
      .replace(/(?<=\/i\/)[0-9a-f]{20}|\bthk_\w+/g, HIDDEN);
    const shortened = (_: string, quote: string, slash = "") =>
      command && quote && slash ? `~${slash}${quote}` : `${quote}~${slash}`;
    return visible(this.home ? plain.replace(this.home, shortened) : plain);
  }
}
