// What git would ignore in a tree. git itself is not asked, since a repository's settings can run programs.
import { hash } from "node:crypto";
import { closeSync, constants, readFileSync } from "node:fs";
import { join } from "node:path";
import { gitFolderOf, indexStamp, look, shownPath, trackedIn } from "@tool-host/core";
import { decodeSettings, withFileErrors } from "@tool-host/platform";
import { orUndefined, ToolHostError } from "@tool-host/protocol";
import { bytesOf, repositoryOf } from "@tool-host/system";
import ignore, { type Ignore } from "ignore";
import { parentOf, pathIn } from "./names.ts";
import type { Tree } from "./tree.ts";

export const IGNORE_FILE = ".gitignore";
const MAX_FILE_BYTES = 1024 * 1024;
const HELD_MS = 60_000;

/** A whole name, an extension or `.env*`. Trying these can confirm a guess at a hidden name, but cannot spell one out. */
export const SPELLS_NOTHING = /^(\*\*\/)?([^*?[{(]+|\*\.\w+|\.env\.?\*)$/;

/** The ignore files between a repository's top and a folder in it. */
export interface OuterRules {
  /** The folder's path in the repository. */
  folder: string;
  /** The text of each, from the top down. */
  files: string[];
}

/** All the patterns that hold in one folder. They are in one list, since an inner file may take back an outer one's. As in git, they match bytes. */
interface Rules {
  key: string;
  all: Ignore;
  /** Only those that spell nothing. */
  plain: Ignore;
}

/** Rules remember their answers, which is most of the work of the next scan. */
const held = new Map<string, Rules>();

/** A line of the ignore file in `folder`, as it would be written at the top. */
function fromTop(line: string, folder: string): string {
  if (folder === "") return line;
  const [not, pattern] = line.startsWith("!") ? ["!", line.slice(1)] : ["", line];
  const isAnchored = /\/./s.test(pattern.replace(/ +$/, ""));
  const rest = isAnchored ? pattern.replace(/^\//, "") : `**/${pattern.replace(/^\\(?=[#!])/, "")}`;
  return `${not}/${folder.replace(/[\\*?[\]]/g, "\\$&")}/${rest}`;
}

function withFile(outer: Rules | undefined, folder: string, text: string): Rules | undefined {
  const key = hash("sha256", `${outer?.key ?? ""}\0${folder}\0${text}`);
  let rules = held.get(key);
  if (rules) return rules;
  const lines = text.split(/\r?\n/).filter((line) => !/^(#|!?\/? *$)/.test(line));
  if (lines.length === 0) return outer;
  const listOf = (earlier: Ignore | undefined, own: string[]) =>
    ignore({ ignorecase: process.platform !== "linux", allowRelativePaths: true })
      .add(earlier ?? [])
      .add(own.map((line) => bytesOf(fromTop(line, folder))));
  const plain = lines.filter((line) => !line.startsWith("!") && SPELLS_NOTHING.test(line));
  rules = { key, all: listOf(outer?.all, lines), plain: listOf(outer?.plain, plain) };
  if (held.size === 0) setTimeout(() => held.clear(), HELD_MS).unref();
  held.set(key, rules);
  return rules;
}

/** git takes any bytes, so a comment in an old encoding is no error. */
const textOf = (bytes: Buffer) => orUndefined(() => decodeSettings(bytes)) ?? bytes.toString();

/** One that cannot be read is an error, since it may be what keeps secrets from being copied. */
function holdsRules(real: string, shown: string): boolean {
  const stats = look(real);
  if (stats?.isFile() && stats.size > MAX_FILE_BYTES)
    throw new ToolHostError("LimitExceeded", `${shown} is over 1 MiB. Make it shorter.`);
  return stats?.isFile() ?? false;
}

function rulesOf({ folder, files }: OuterRules): Rules | undefined {
  const names = folder.split("/");
  return files.reduce<Rules | undefined>(
    (outer, text, depth) => withFile(outer, names.slice(0, depth).join("/"), text),
    undefined,
  );
}

/** None for a folder that its repository ignores, since whoever names that one means what is in it. */
export function outerRulesOf(real: string): OuterRules | undefined {
  const repository = repositoryOf(real);
  if (repository === undefined || repository === real) return undefined;
  const folder = shownPath(repository, real);
  const files = folder.split("/").map((_, depth, names) => {
    const path = join(repository, ...names.slice(0, depth), IGNORE_FILE);
    return holdsRules(path, path) ? textOf(withFileErrors(path, () => readFileSync(path))) : "";
  });
  return rulesOf({ folder, files })?.all.ignores(bytesOf(`${folder}/`)) ? undefined : { folder, files };
}

/** The files below `real` that its repository tracks, and the folders above them. */
function trackedBelow(real: string): Set<string> {
  const [repository, paths] = [repositoryOf(real), new Set<string>()];
  if (repository === undefined) return paths;
  const start = repository === real ? "" : `${shownPath(repository, real)}/`;
  for (const { path } of trackedIn(gitFolderOf(repository))) {
    if (!path.startsWith(start)) continue;
    for (let each = path.slice(start.length); each !== "" && !paths.has(each); each = parentOf(each))
      paths.add(each);
  }
  return paths;
}

function indexStampOf(real: string): string {
  const repository = repositoryOf(real);
  return repository === undefined ? "" : indexStamp(gitFolderOf(repository));
}

/** What a folder's repository tracks. The index is read when first asked about, and again once it has changed. */
export class Tracking {
  private known: { stamp: string; paths: Set<string> } | undefined;

  constructor(private readonly real: string) {}

  now(): (path: string) => boolean {
    let stamp: string | undefined;
    return (path) => {
      stamp ??= indexStampOf(this.real);
      if (this.known?.stamp !== stamp) this.known = { stamp, paths: trackedBelow(this.real) };
      return this.known.paths.has(path);
    };
  }
}

/** Each ignore file is read once, so make one for each scan. */
export class GitIgnore {
  /** The paths so far that a pattern matches, but that git tracks and so does not ignore. */
  readonly exceptions = new Set<string>();
  private readonly byFolder = new Map<string, Rules | undefined>();
  private readonly start: string;
  private tracked: Set<string> | undefined;

  /** `given` are exceptions that another copy of the tree has. */
  constructor(
    private readonly tree: Tree,
    private readonly outer = outerRulesOf(tree.top.real),
    private readonly given: ReadonlySet<string> = new Set(),
  ) {
    this.start = outer ? `${outer.folder}/` : "";
  }

  ignores(path: string, isFolder: boolean): boolean {
    if (!this.matches("all", path, isFolder) || this.given.has(path)) return false;
    if (!(this.tracked ??= trackedBelow(this.tree.top.real)).has(path)) return true;
    this.exceptions.add(path);
    return false;
  }

  plainlyIgnores(path: string, isFolder: boolean): boolean {
    return this.matches("plain", path, isFolder);
  }

  /** Differs whenever the patterns that hold in `folder` do. */
  termsIn(folder: string): string {
    return `${this.start}\0${this.rulesIn(folder)?.key ?? ""}`;
  }

  /** Differs whenever the exceptions may. */
  tracking(): string {
    return hash("sha256", [indexStampOf(this.tree.top.real), ...this.given].join("\0"), "base64url");
  }

  private matches(list: "all" | "plain", path: string, isFolder: boolean): boolean {
    return (
      this.rulesIn(parentOf(path))?.[list].ignores(bytesOf(this.start + (isFolder ? `${path}/` : path))) ??
      false
    );
  }

  private rulesIn(folder: string): Rules | undefined {
    if (this.byFolder.has(folder)) return this.byFolder.get(folder);
    const outer = folder === "" ? this.outer && rulesOf(this.outer) : this.rulesIn(parentOf(folder));
    const text = this.read(pathIn(folder, IGNORE_FILE));
    const rules =
      text === undefined ? outer : withFile(outer, (this.start + folder).replace(/\/$/, ""), text);
    this.byFolder.set(folder, rules);
    return rules;
  }

  private read(path: string): string | undefined {
    const { tree } = this;
    if (!holdsRules(tree.locate(path).real, tree.shown(path))) return undefined;
    let fd: number | undefined;
    try {
      const { folder, name } = tree.reach(path);
      return textOf(readFileSync((fd = folder.openEntry(name, constants.O_RDONLY))));
    } catch (error) {
      throw tree.errorAt(path, error);
    } finally {
      if (fd !== undefined) closeSync(fd);
    }
  }
}
