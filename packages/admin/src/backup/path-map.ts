import { posix, win32 } from "node:path";
import { ToolHostError } from "@tool-host/protocol";

/** One of the two machines, as far as its paths go. */
export interface System {
  platform: string;
  /** The user's home folder. */
  home: string;
}

export interface PathPair {
  from: string;
  to: string;
}

export const pathsOf = ({ platform }: System) => (platform === "win32" ? win32 : posix);

export const isAbsoluteOn = ({ platform }: System, path: string) =>
  platform === "win32" ? /^([a-z]:([\\/]|$)|[\\/]{2}[^\\/])/i.test(path) : path.startsWith("/");

const slashedOn = ({ platform }: System, path: string) =>
  platform === "win32" ? path.replaceAll("\\", "/") : path;

export const expandOn = (side: System, path: string) =>
  /^~($|[/\\])/.test(path) ? pathsOf(side).join(side.home, path.slice(1)) : path;

/** Reads `OLD=NEW`. Either may hold `=` too, so the one that counts is the first that a full path follows. */
export function splitPair(typed: string): PathPair {
  const full = typed.search(/=(?=[/\\~]|\.\.?[/\\]|[a-z]:[/\\])/i);
  const at = full < 0 ? typed.indexOf("=") : full;
  const [from, to] = [typed.slice(0, Math.max(0, at)), typed.slice(at + 1)];
  if (/^([/\\~]|[a-z]:)/i.test(from) && to !== "") return { from, to };
  throw new ToolHostError(
    "InvalidInput",
    `--map ${typed} is not OLD=NEW. Give the full path on the old machine and the path here, as in --map /srv/app=/data/app.`,
  );
}

/** Where the old machine's paths are on the new one. The longest prefix counts, in whole names, and the first of equals. */
export class PathMap {
  readonly pairs: PathPair[];
  /** The pairs that have changed or confirmed a path so far. */
  readonly used = new Set<PathPair>();

  constructor(
    readonly old: System,
    readonly here: System,
    pairs: PathPair[],
  ) {
    const isFirst = (pair: PathPair) =>
      pairs.find(({ from }) => this.below(from, pair.from)?.length === 0) === pair;
    this.pairs = pairs
      .filter(isFirst)
      .sort((a, b) => this.namesOf(b.from).length - this.namesOf(a.from).length);
  }

  /** Whether `path` has the form of a full path on the new machine. */
  isLocal(path: string): boolean {
    return isAbsoluteOn(this.here, path);
  }

  /** A path of the new machine, without its `~`. */
  full(path: string): string {
    return expandOn(this.here, path);
  }

  /** The names that lead from `folder` to `path` on the old machine, if any do. */
  below(folder: string, path: string): string[] | undefined {
    if (!isAbsoluteOn(this.old, path) || !isAbsoluteOn(this.old, folder)) return undefined;
    const fold = (name = "") => (this.old.platform === "win32" ? name.toLowerCase() : name).normalize("NFC");
    const [prefix, names] = [this.namesOf(folder), this.namesOf(path)];
    return prefix.every((name, at) => fold(name) === fold(names[at]))
      ? names.slice(prefix.length)
      : undefined;
  }

  /** Anything but a full path under a prefix stays as it is, and so does a `~` that still says the right thing. */
  path(stored: string): string {
    const full = expandOn(this.old, stored);
    for (const pair of this.pairs) {
      const names = this.below(pair.from, full);
      if (!names) continue;
      this.used.add(pair);
      if (pair.from === pair.to && full === stored) return stored;
      // A last `/` or `/.` means something to programs such as rsync, and to a command rule.
      const [, slash = "", dot = ""] = /(\/)(\.?)$/.exec(slashedOn(this.old, full)) ?? [];
      const mapped = pathsOf(this.here).join(pair.to, ...names, slash) + dot;
      return mapped === expandOn(this.here, stored) ? stored : mapped;
    }
    return stored;
  }

  /** What a full path on the new machine may have been on the old one. */
  origins(path: string): string[] {
    const back = new PathMap(this.here, this.old, []);
    const found = this.pairs.flatMap(({ from, to }) => {
      const names = back.below(to, path);
      return names ? [{ from, names }] : [];
    });
    const fewest = Math.min(...found.map(({ names }) => names.length));
    const nearest = found.filter(({ names }) => names.length === fewest);
    return found.length > 0
      ? nearest.map(({ from, names }) => pathsOf(this.old).join(from, ...names))
      : [path];
  }

  /** Maps the paths in one argument or value, such as `--root=/a` or `/a:/b`. */
  word(stored: string): string {
    // A folder's own name may hold a separator.
    const whole = /[:;,=]([/~]|[a-z]:)/i.test(stored) ? stored : this.path(stored);
    if (whole !== stored) return whole;
    const paths =
      this.old.platform === "win32" ? /(?<=^|[;,=])([a-z]:|[\\/~])[^:;,=]*/gi : /(?<=^|[:;,=])[/~][^:;,=]*/g;
    return stored.replace(paths, (path, ...found) => {
      const before = stored.slice(0, Number(found.at(-2)));
      if (!path.startsWith("//") || !before.endsWith(":")) return this.path(path);
      return before.endsWith("file:") ? `//${this.path(path.slice(2))}` : path;
    });
  }

  /** Maps the paths in a shell line, but for those that would need other quotes. `onKept` is given where they lead. */
  line(stored: string, onKept: (mapped: string) => void): string {
    return stored.replace(/"[^"]*"|'[^']*'|[^\s"'<>|&;()]+/g, (token) => {
      const quote = /^["']/.exec(token)?.[0] ?? "";
      const word = token.slice(quote.length, token.length - quote.length);
      const mapped = this.word(word);
      if (mapped === word) return token;
      const special = { "": /[^\p{L}\p{N}_@%+=:,./\\~-]/gu, '"': /["$`]/g, "'": /'/g }[quote];
      const count = (text: string) => (special && text.match(special)?.length) ?? 0;
      if (count(mapped) <= count(word)) return quote + mapped + quote;
      onKept(mapped);
      return token;
    });
  }

  private namesOf(path: string): string[] {
    return posix.normalize(slashedOn(this.old, path)).split("/").filter(Boolean);
  }
}
