import { dirname, join } from "node:path";
import { type CallContext, counted, isWithin, look, realPath, shownPath } from "@tool-host/core";
import { systemCode, visible } from "@tool-host/protocol";
import {
  type Cursor,
  type FileFilter,
  listedPaths,
  mayShowEntry,
  Misnamed,
  pacer,
  type Passed,
  type RipgrepOptions,
  trackedAmong,
  TrustedDisks,
  under,
  unlistedNote,
  walkFolders,
  walking,
  withCursor,
} from "@tool-host/system";
import { nonFilesIn } from "./non-files.ts";

const MAX_NAMED = 10;

/** For each reason: what its paths are called, what became of them, and how to include them. */
const WORDS = {
  ignored: ["ignored path", "Skipped", "Pass `includeIgnored` to search ignored folders and files too."],
  git: ["path", "Skipped git's own data in", "Name it in `path` to search it."],
  link: ["symbolic link", "Did not follow", "Name one in `path` to search where it leads."],
  special: ["special file", "Skipped", "Only a command can use a FIFO, a socket or a device."],
  binary: ["binary file", "Skipped", 'Pass `encoding`, such as "latin1", to search binary files as text.'],
  unreadable: ["path", "Could not read", "ReadFile of one gives the cause."],
  document: ["document", "Could not read", "ReadFile of one gives the cause, such as a password."],
  scanned: ["document", "Found pages with no text in", "ReadFile shows those as pictures."],
  unsure: ["file", "May have misread", "The encoding is unsure: name it in `encoding`."],
  large: ["large file", "Skipped", "Search without `multiline`, or use a command."],
  "long-line": [
    "file",
    "Searched very long lines in parts, in",
    "A match that spans two parts is missed: use a command for that.",
  ],
} as const;

type Reason = keyof typeof WORDS;

interface Group {
  why: Reason;
  count: number;
  /** The first few. A folder's ends in a slash. */
  paths: string[];
  /** For each of those, the pages that are meant. */
  pages?: string[];
}

/** Folders come first, and then what is nearest the top. */
const rank = (path: string) => (path.endsWith("/") ? 0 : 1000) + path.split("/").length;

/** What a search passed over. It tells only of what a listing would show, so it is the same without what policy hides. */
export class Skipped {
  private readonly reasons = new Map<string, Reason>();
  /** By shown path. */
  private readonly pages = new Map<string, string>();

  constructor(
    private readonly root: string,
    private readonly filter: FileFilter | undefined,
    readonly context: CallContext,
  ) {}

  add(why: Reason, real: string, pages?: string): void {
    if (pages !== undefined) this.pages.set(shownPath(this.root, real), pages);
    this.reasons.set(real, why);
  }

  /** For a result's text and data. `emptyIn` is the folder, if a search of one found nothing. */
  async report(emptyIn?: string): Promise<{ notes: (string | false)[]; data: { skipped?: Group[] } }> {
    const { root, context } = this;
    const [misnamed, pace] = [new Misnamed(), pacer(context.signal)];
    const found = new Map<Reason, Set<string>>();
    await withCursor(async (cursor) => {
      // `examine` may add to it.
      for (const real of this.reasons.keys()) {
        await pace();
        const { why, path } = this.examine(real, cursor, misnamed) ?? {};
        if (why && path) found.set(why, (found.get(why) ?? new Set<string>()).add(path));
      }
    });
    const groups = (Object.keys(WORDS) as Reason[]).flatMap((why): Group[] => {
      const paths = [...(found.get(why) ?? [])].sort((a, b) => rank(a) - rank(b) || (a < b ? -1 : 1));
      const named = paths.slice(0, MAX_NAMED);
      const pages = why === "scanned" && { pages: named.map((path) => this.pages.get(path) ?? "") };
      return paths.length > 0 ? [{ why, count: paths.length, paths: named, ...pages }] : [];
    });
    const hidden = emptyIn !== undefined && unlistedNote(emptyIn, context);
    return {
      notes: [await misnamed.note(root, context), ...groups.map(sentence), hidden],
      data: groups.length > 0 ? { skipped: groups } : {},
    };
  }

  /** ripgrep walks by path, so each entry is looked at again through its pinned folder. */
  private examine(real: string, cursor: Cursor, misnamed: Misnamed) {
    const { root, filter, context } = this;
    const wanted = filter?.accepts(real) ?? true;
    try {
      const stats = cursor.stats(real);
      const isLink = stats.isSymbolicLink();
      const mayHoldMore = () => stats.isDirectory() || (isLink && look(realPath(real))?.isDirectory());
      if (!(wanted || mayHoldMore()) || !mayShowEntry(real, isLink, context)) return undefined;
      const path = shownPath(root, real) + (stats.isDirectory() ? "/" : "");
      return { why: this.reasons.get(real), path };
    } catch (error) {
      if (!wanted || !context.mayRead(real)) return undefined;
      misnamed.consider(real);
      // A folder that can be listed but not entered.
      if (systemCode(error) === "EACCES") this.add("unreadable", dirname(real));
      return undefined;
    }
  }
}

function sentence({ why, count, paths, pages }: Group): string {
  const [noun, what, next] = WORDS[why];
  const more = count > paths.length ? ", …" : "";
  const named = paths.map(
    (path, at) =>
      visible(path) + (pages ? ` (${/\D/.test(pages[at] ?? "") ? "pages" : "page"} ${pages[at]})` : ""),
  );
  return `${what} ${counted(count, noun)}: ${named.join(", ")}${more}. ${next}`;
}

export interface Walk {
  folder: string;
  includeIgnored: boolean;
  skipped: Skipped;
  signal: AbortSignal;
}

/** The files under a folder that ripgrep lists when given `args`, in batches. Policy has not been asked about them. */
export async function* listed(
  args: string[],
  { folder, includeIgnored, signal }: Walk,
  onPassed?: RipgrepOptions["onPassed"],
): AsyncGenerator<string[]> {
  const all = [...args, ...(includeIgnored ? ["--no-ignore"] : []), ...walking(folder)];
  for await (const names of listedPaths(all, { cwd: folder, signal, onPassed }))
    // Each starts with "./". With `--count`, the number and line break of the one before come first.
    yield names.map((name) => under(folder, name.slice(name.indexOf(".") + 2)));
}

/**
 * As `listed`, and then the files that ripgrep has no opinion of: tracked ones that git's rules ignore, and those that
 * it would not search. All else that it passed over goes to `skipped`.
 */
export async function* walk(args: string[], where: Walk): AsyncGenerator<string[]> {
  const { folder, skipped, signal } = where;
  const passed = new Map<string, Passed>();
  yield* listed(args, where, (why, name) => {
    const real = join(folder, name);
    if (isWithin(folder, real)) passed.set(real, why);
  });
  const having = (wanted: Passed) => [...passed].flatMap(([real, why]) => (why === wanted ? real : []));

  const tracked = await trackedAmong(having("ignored"), signal);
  for (const [real, why] of passed)
    if (why !== "unsearched" && !tracked.has(real)) skipped.add(why === "hidden" ? "ignored" : why, real);
  await noteSpecialFiles(where, passed);
  yield [...tracked];
  yield having("unsearched");
}

/** ripgrep says nothing of a link to a folder, so the folders that it entered are listed once more. */
function noteSpecialFiles({ folder, skipped, signal }: Walk, passed: Map<string, Passed>) {
  const disks = new TrustedDisks();
  const list = (each: string) => nonFilesIn(each, disks);
  return walkFolders(folder, pacer(signal), list, (entry, parent) => {
    const real = under(parent, entry.name);
    if (passed.has(real)) return undefined;
    if (!entry.isDirectory()) skipped.add(entry.isSymbolicLink() ? "link" : "special", real);
    return entry.isDirectory() ? real : undefined;
  });
}
