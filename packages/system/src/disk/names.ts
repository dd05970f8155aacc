import { type Dirent, existsSync } from "node:fs";
import { basename, dirname, extname, join } from "node:path";
import { type ReadContext, type Located, looksOf, shownPath } from "@tool-host/core";
import { fileError } from "@tool-host/platform";
import { closest, ToolHostError, visible } from "@tool-host/protocol";
import { listPinned, mayShow } from "./listing.ts";

/** What a listing shows in place of bytes that are not UTF-8. The name that results opens nothing. */
const REPLACEMENT = "\uFFFD";
const MAX_NAMED = 5;
const WAY_OUT = "Use a command, with a wildcard in place of \uFFFD, to read or rename it.";

/** The entry at or above `real` whose stored name is not UTF-8, if its folder's listing would show it. */
async function misnamed(real: string, context: ReadContext): Promise<string | undefined> {
  if (!real.includes(REPLACEMENT) || existsSync(real)) return undefined;
  const [folder, name] = [dirname(real), basename(real)];
  if (!existsSync(folder)) return misnamed(folder, context);
  const entries = name.includes(REPLACEMENT) ? await listPinned(folder).catch(() => []) : [];
  return entries.some((entry) => entry.name === name && mayShow(folder, entry, context)) ? real : undefined;
}

/** The error for a path that is missing only because it has such a name in it. */
async function misnamedError(real: string, root: string, context: ReadContext) {
  const entry = await misnamed(real, context);
  if (entry === undefined) return undefined;
  return new ToolHostError(
    "NameRefused",
    `The name of ${visible(shownPath(root, entry))} is not UTF-8, so file tools cannot open it. ${WAY_OUT}`,
  );
}

/** The first few files that a search had to pass over for their names. */
export class Misnamed {
  private readonly suspects = new Set<string>();

  /** `real` is one that the search wanted, and that policy lets it read. */
  consider(real: string): void {
    if (this.suspects.size < MAX_NAMED && real.includes(REPLACEMENT) && !existsSync(real))
      this.suspects.add(real);
  }

  async note(root: string, context: ReadContext): Promise<string | false> {
    const entries = await Promise.all([...this.suspects].map((real) => misnamed(real, context)));
    const names = [...new Set(entries)].flatMap((real) => (real ? visible(shownPath(root, real)) : []));
    return (
      names.length > 0 &&
      `What has a name that is not UTF-8 was skipped, such as ${names.sort().join(", ")}. ${WAY_OUT}`
    );
  }
}

/** Typos are looked for by edit distance, which is too slow for more names than this. */
const MAX_COMPARED = 5_000;

/** A name with an extension is a file's, however near a folder's name is to it. */
const couldBe = (typed: string, entry: Dirent) =>
  !entry.isDirectory() || extname(typed) === "" || extname(entry.name) !== "";

/** The path that `real` would be with each missing name put right, if that exists and may be shown. */
async function meant(real: string, context: ReadContext, typos: boolean): Promise<string | undefined> {
  if (dirname(real) === real) return undefined;
  const folder = existsSync(dirname(real)) ? dirname(real) : await meant(dirname(real), context, typos);
  if (folder === undefined) return undefined;
  const entries = await listPinned(folder).catch(() => []);
  const typed = looksOf(basename(real));
  const twin = entries.find((entry) => looksOf(entry.name) === typed && mayShow(folder, entry, context));
  if (twin) return join(folder, twin.name);
  if (!typos) return undefined;
  const shown = entries
    .slice(0, MAX_COMPARED)
    .filter((entry) => couldBe(typed, entry) && mayShow(folder, entry, context));
  const names = new Map(shown.map(({ name }) => [looksOf(name), name]));
  const near = closest(typed, names.keys());
  return near === undefined ? undefined : join(folder, names.get(near) ?? near);
}

/** As `fileError`, and for a missing file it suggests the one that was probably meant. */
export async function explain(
  error: unknown,
  path: Located,
  root: string,
  context: ReadContext,
): Promise<ToolHostError> {
  const failure = fileError(error, visible(path.shown));
  if (failure.code !== "FileNotFound") return failure;
  const unopenable = await misnamedError(path.real, root, context);
  if (unopenable) return unopenable;
  const other = await meant(path.real, context, true);
  if (other === undefined || other === path.real) return failure;
  const suggestion = shownPath(root, other);
  const message = `${visible(path.shown)} does not exist. Did you mean ${visible(suggestion)}?`;
  return new ToolHostError("FileNotFound", message, { suggestion });
}

/** As `explain`, for the `path` of a search. One that is missing may be a glob, which belongs in `argument`. */
export async function explainSearch(
  error: unknown,
  path: Located,
  argument: string,
  root: string,
  context: ReadContext,
): Promise<ToolHostError> {
  const failure = await explain(error, path, root, context);
  if (failure.code !== "FileNotFound" || !/[*?{]/.test(path.shown)) return failure;
  return new ToolHostError(
    "FileNotFound",
    `${visible(path.shown)} does not exist, and \`path\` takes no glob. Put the glob in \`${argument}\`.`,
  );
}

/** Refuses to create a file that could not be told from one that is there. */
export async function refuseTwin(path: Located, root: string, context: ReadContext): Promise<void> {
  // Plain names are spared the listing, which would make filling a large folder quadratic.
  if (/^[\w./-]*$/.test(path.shown)) return;
  const unopenable = await misnamedError(path.real, root, context);
  if (unopenable) throw unopenable;
  const twin = await meant(path.real, context, false);
  if (twin === undefined || twin === path.real) return;
  const suggestion = shownPath(root, twin);
  throw new ToolHostError(
    "NameRefused",
    `${path.shown} only looks like the existing ${visible(suggestion)}. Use that exact name, or a distinct one.`,
    { suggestion },
  );
}

/** Refuses a new path that Windows would read as a device or a stream, or store under another name. */
export function requireStorable(path: Pick<Located, "real" | "shown">, platform = process.platform): void {
  if (platform !== "win32") return;
  const names = path.real.replace(/^[a-z]:/i, "").split(/[\\/]/);
  const bad = names.find((name) =>
    /[<>:"|?*\p{Cc}]|[. ]$|^(con|prn|aux|nul|(com|lpt)[\d¹²³]) *(\.|$)/iu.test(name),
  );
  if (bad === undefined) return;
  throw new ToolHostError(
    "NameRefused",
    `${path.shown} cannot be made: Windows cannot store the name ${visible(bad)}. Choose another.`,
  );
}
