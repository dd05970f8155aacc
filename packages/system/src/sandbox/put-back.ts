// Giving the owner back what was set aside.
import { randomUUID } from "node:crypto";
import {
  chmodSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { basename, join } from "node:path";
import { inParent, type PinnedFolder } from "../disk/pinned-folder.ts";
import { pacer, walkFolders } from "../disk/walk.ts";
import type { JobStore } from "../jobs/store.ts";
import { areSame, contentsOf, type Part } from "./contents.ts";
import { admit } from "./make-way.ts";
import { entryFor, identityOf, setAside, type SetAsideEntry } from "./set-aside.ts";

export { contentsOf, MAX_BYTES } from "./contents.ts";

function make(at: string, { kind, mode, bytes }: Part, flag: "wx" | "r+"): void {
  if (kind === "link") return symlinkSync(bytes, at);
  if (kind === "file") writeFileSync(at, bytes, { flag, mode: 0o600 });
  else if (flag === "wx") mkdirSync(at);
  chmodSync(at, kind === "file" ? mode : mode | 0o700);
}

/** A command may have changed the renamed entry since it was shown, or hold it open. So it is written anew. */
async function writeDraft(
  folder: PinnedFolder,
  name: string,
  { path, hidden }: SetAsideEntry,
  parts: Part[],
  jobs: JobStore,
): Promise<void> {
  const [draft, [top, ...inner]] = [folder.pinnedPath(name), parts];
  if (top?.kind === "link") {
    make(draft.at, top, "wx");
    const identity = identityOf(draft.at);
    if (areSame(parts, contentsOf(draft.real))) await admit([{ path, identity, hidden }], jobs);
  } else if (top) {
    if (top.kind === "file") writeFileSync(draft.at, "", { flag: "wx", mode: 0o600 });
    else mkdirSync(draft.at);
    await admit([{ path, blankAt: draft.real, hidden }], jobs);
    folder.verify();
    make(draft.at, top, "r+");
    for (const part of inner) make(join(draft.at, part.path), part, "wx");
  }
}

/** Any change gives a file, or the folder that it is in, a later ctime. */
async function requireUnchanged({ aside, identity, changedMs = 0 }: SetAsideEntry): Promise<void> {
  const changed = new Error("it was changed after it was set aside");
  if (identity === undefined || identityOf(aside) !== identity) throw changed;
  const visit = (path: string) => {
    const stats = lstatSync(path);
    if (stats.ctimeMs > changedMs) throw changed;
    return stats.isDirectory() ? path : undefined;
  };
  const list = (folder: string) => readdirSync(folder).map((name) => join(folder, name));
  if (visit(aside)) await walkFolders(aside, pacer(new AbortController().signal), list, visit);
}

/**
 * Gives an entry its name back: with `parts`, exactly as it was shown, and otherwise as it was when it was set aside.
 * Whatever has the name by now is set aside in its turn, and is given if the owner may want it.
 */
export async function putBack(
  entry: SetAsideEntry,
  parts: Part[] | undefined,
  jobs: JobStore,
): Promise<SetAsideEntry | undefined> {
  const { path, aside, hidden, hasStandIn } = entry;
  return inParent(path, {}, async (folder, name) => {
    const remove = (each: string) => rmSync(folder.at(each), { recursive: true, force: true });
    const isCopy = (real: string) => parts !== undefined && areSame(parts, contentsOf(real));
    const source = parts ? `.${randomUUID()}.set-aside${hidden ? "-secret" : ""}` : basename(aside);
    let displaced: SetAsideEntry | undefined;
    try {
      if (parts) await writeDraft(folder, source, entry, parts, jobs);
      else {
        await requireUnchanged(entry);
        await admit([{ path, filledAt: aside, hidden }], jobs);
        await requireUnchanged(entry);
      }
      if (folder.look(name)) displaced = entryFor(entry, await setAside(entry));
      folder.verify();
      renameSync(folder.at(source), folder.at(name));
    } finally {
      if (parts) remove(source);
    }
    if (isCopy(aside)) remove(basename(aside));
    if (!displaced || !isCopy(displaced.aside)) return hasStandIn ? undefined : displaced;
    remove(basename(displaced.aside));
    return undefined;
  });
}
