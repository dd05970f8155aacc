// Renaming a protected entry out of the way, and the list of those that the owner may yet want to keep.
import { renameSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { entriesIn, look } from "@tool-host/core";
import { StateFile } from "@tool-host/platform";
import { randomId, systemCode } from "@tool-host/protocol";
import * as z from "zod";
import { inParent, type PinnedFolder } from "../disk/pinned-folder.ts";
import type { Guarded } from "./scan.ts";

const MAX_STEM = 60;

/** The same through a rename, and another for a file that is given an old one's inode. */
export function identityOf(path: string): string | undefined {
  const stats = look(path);
  return stats && `${stats.dev} ${stats.ino} ${stats.birthtimeMs}`;
}

/** Lets the owner into a folder again, which a command may have closed to keep what is in it from being found. */
export function reopen(path: string): Promise<boolean> {
  return inParent(join(path, "entry"), {}, (folder) => {
    folder.chmod((look(path)?.mode ?? 0) | 0o700);
    return true;
  }).catch(() => false);
}

/** Renames an entry so that no program takes it up, and gives its new name. A secret stays one. */
export async function setAside({ path, hidden, rawName }: Omit<Guarded, "locked">): Promise<string> {
  const rename = (folder: PinnedFolder, name: string) => {
    for (let count = 1; ; count++) {
      const aside = `${name.slice(0, MAX_STEM)}${count > 1 ? `.${count}` : ""}.set-aside${hidden ? "-secret" : ""}`;
      if (look(folder.at(aside))) continue;
      const from = rawName
        ? Buffer.concat([Buffer.from(folder.at("x").slice(0, -1)), rawName])
        : folder.at(name);
      renameSync(from, folder.at(aside));
      return aside;
    }
  };
  return inParent(path, {}, rename).catch(async (error: unknown) => {
    if (systemCode(error) !== "EACCES" || !(await reopen(dirname(path)))) throw error;
    return inParent(path, {}, rename);
  });
}

/** Whether the entry that was at `path` with this identity has been renamed by `setAside`. */
export function wasSetAside(path: string, identity: string | undefined): boolean {
  const [folder, stem] = [dirname(path), basename(path).slice(0, MAX_STEM)];
  return entriesIn(folder).some(
    ({ name }) =>
      name.startsWith(stem) && name.includes(".set-aside") && identityOf(join(folder, name)) === identity,
  );
}

const SetAsideEntry = z.object({
  path: z.string(),
  /** The path that it has now. */
  aside: z.string(),
  hidden: z.boolean(),
  /** Its identity and ctime once it was renamed. */
  identity: z.string().optional(),
  changedMs: z.number().optional(),
  /** Something of this program's has taken its name. */
  hasStandIn: z.boolean().optional(),
});
export type SetAsideEntry = z.infer<typeof SetAsideEntry>;

/** For an entry that has just been given `name`. */
export function entryFor({ path, hidden }: Pick<Guarded, "path" | "hidden">, name: string): SetAsideEntry {
  const aside = join(dirname(path), name);
  return { path, aside, hidden, identity: identityOf(aside), changedMs: look(aside)?.ctimeMs };
}

/** What the owner keeps or declines with one answer. */
const SetAsideGroup = z.object({
  id: z.string(),
  root: z.string(),
  at: z.iso.datetime(),
  entries: z.array(SetAsideEntry),
});
export type SetAsideGroup = z.infer<typeof SetAsideGroup>;

const FORMAT = { version: 1, schema: z.object({ groups: z.array(SetAsideGroup) }) };

/** More than this at once, as from a clone or a flood, make one group. */
const MAX_APART = 3;
/** For one workspace. The oldest makes room, since the owner has been told of that one. */
const MAX_GROUPS = 10;
/** As many as a sandbox can guard. */
const MAX_IN_GROUP = 1_000;

/** It outlives commands, leases and the host, and a job's supervisor adds to it while no host runs. */
export class SetAsideList {
  /** Each is called when this process has added to a list. */
  static readonly listeners = new Set<() => void>();
  private readonly file: StateFile<z.infer<typeof FORMAT.schema>>;

  constructor(stateFolder: string) {
    this.file = new StateFile(join(stateFolder, "host", "set-aside.json"), FORMAT, () => ({ groups: [] }));
  }

  read(): readonly SetAsideGroup[] {
    return this.file.read().groups;
  }

  async add(root: string, added: readonly SetAsideEntry[]): Promise<void> {
    if (added.length === 0) return;
    const grouped = added.length > MAX_APART ? [added.slice(0, MAX_IN_GROUP)] : added.map((entry) => [entry]);
    const at = new Date().toISOString();
    await this.file.update((list) => {
      const all = [...list.groups, ...grouped.map((entries) => ({ id: randomId(8), root, at, entries }))];
      const oldest = all.filter((group) => group.root === root).slice(0, -MAX_GROUPS);
      list.groups = all.filter((group) => !oldest.includes(group));
    });
    for (const listener of SetAsideList.listeners) listener();
  }

  remove(id: string): Promise<void> {
    return this.file.update((list) => {
      list.groups = list.groups.filter((group) => group.id !== id);
    });
  }
}
