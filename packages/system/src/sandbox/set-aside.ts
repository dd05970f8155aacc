// Renaming a protected entry out of the way, and the list of those that the owner may yet want to keep.
import { renameSync } from "node:fs";
import { dirname, join } from "node:path";
import { look } from "@tool-host/core";
import { StateFile } from "@tool-host/platform";
import { systemCode } from "@tool-host/protocol";
import * as z from "zod";
import { inParent, type PinnedFolder } from "../disk/pinned-folder.ts";
import type { Guarded } from "./scan.ts";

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
      const aside = `${name.slice(0, 60)}${count > 1 ? `.${count}` : ""}.set-aside${hidden ? "-secret" : ""}`;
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

/** For one workspace. A flood does not push out what came before it. */
const MAX_LISTED = 20;

const SetAsideEntry = z.object({
  root: z.string(),
  path: z.string(),
  /** The path that it has now. */
  aside: z.string(),
  hidden: z.boolean(),
  at: z.iso.datetime(),
});
export type SetAsideEntry = z.infer<typeof SetAsideEntry>;

const FORMAT = { version: 1, schema: z.object({ entries: z.array(SetAsideEntry) }) };

/** It outlives commands, leases and the host, and a job's supervisor adds to it while no host runs. */
export class SetAsideList {
  /** Each is called when this process has added to a list. */
  static readonly listeners = new Set<() => void>();
  private readonly file: StateFile<z.infer<typeof FORMAT.schema>>;

  constructor(stateFolder: string) {
    this.file = new StateFile(join(stateFolder, "host", "set-aside.json"), FORMAT, () => ({ entries: [] }));
  }

  read(): readonly SetAsideEntry[] {
    return this.file.read().entries;
  }

  async add(added: readonly SetAsideEntry[]): Promise<void> {
    await this.file.update(({ entries }) => {
      for (const entry of added)
        if (entries.filter(({ root }) => root === entry.root).length < MAX_LISTED) entries.push(entry);
    });
    for (const listener of SetAsideList.listeners) listener();
  }

  remove({ aside, at }: SetAsideEntry): Promise<void> {
    return this.file.update((list) => {
      list.entries = list.entries.filter((each) => each.aside !== aside || each.at !== at);
    });
  }
}
