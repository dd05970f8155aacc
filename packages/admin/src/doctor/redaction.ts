import { existsSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, isAbsolute } from "node:path";
import { unescape } from "node:querystring";
import { HIDDEN, hideAll, maskSecrets, SECRET_NAME, spellingsOf, visible } from "@tool-host/protocol";

/** Hiding anything shorter would garble ordinary words. */
const SHORTEST = 4;
/** A program may cut a secret short as it repeats it, so this much of one counts as all of it. */
const TELLING = 12;

const literally = (text: string) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");

const spellings = (secret: string) => spellingsOf(secret, SHORTEST);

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
    const pieces = [...given, ...this.secrets].flatMap(spellings).flatMap((spelling) => {
      const count = Math.max(1, spelling.length - TELLING + 1);
      return Array.from({ length: count }, (_, at) => spelling.slice(at, at + TELLING));
    });
    return hideAll(text, new Set(pieces));
  }

  /** In a `command`, the `~` stays outside a path's quotes, where a shell expands it. */
  apply(text: string, { command = false } = {}): string {
    const plain = maskSecrets(hideAll(text, this.secrets.flatMap(spellings)))
      .replace(/(?<=\w:\/\/)[^\s/]*@/g, `${HIDDEN}@`)
      .replace(/\w:\/\/\S+/g, (url) => url.replace(/(?<=[?#]).+/, HIDDEN))
      .replace(/(?<=\/i\/)[0-9a-f]{20}|\bthk_\w+/g, HIDDEN);
    const shortened = (_: string, quote: string, slash = "") =>
      command && quote && slash ? `~${slash}${quote}` : `${quote}~${slash}`;
    return visible(this.home ? plain.replace(this.home, shortened) : plain);
  }
}
