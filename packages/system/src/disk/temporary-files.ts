import { hash, randomUUID } from "node:crypto";
import { appendFileSync, readdirSync, rmdirSync, unlinkSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { basename, join } from "node:path";
import type { LeaseContext, Resource } from "@tool-host/core";
import { makePrivateFolder } from "@tool-host/platform";
import { PinnedFolder } from "./pinned-folder.ts";

const RECORD = "written-folders";
/** Forgetting a folder only makes it stand in the record twice. */
const MAX_REMEMBERED = 10_000;

/** git puts a lock beside the sandbox's copy of its settings. */
const TEMPORARY_NAME = /^\.tool-host-([0-9a-f]{12})-[0-9a-f-]{36}(\.staging)?\.tmp(\.lock)?$/;

/** Policy cannot tell what a temporary file is a copy of, so its name is random and no tool shows it. */
export const isTemporary = (name: string) => TEMPORARY_NAME.test(name);

/** Whether it is that of a folder in which entries wait for their own names. Policy lists it as a secret. */
export const isStaging = (name: string) => name.endsWith(".staging.tmp") && isTemporary(name);

const markOf = (leaseFolder: string) => hash("sha256", basename(leaseFolder)).slice(0, 12);

/** Names a lease's temporary files. Each name bears the lease's mark, so only their folders need recording. */
export class TemporaryFiles implements Resource {
  private readonly recorded = new Set<string>();
  private readonly mark: string;

  constructor(private readonly lease: Pick<LeaseContext, "folder">) {
    this.mark = markOf(lease.folder);
  }

  /** A fresh name in `folder`, which `removeLeftoverFiles` will find from now on. */
  nameIn(folder: PinnedFolder, { isStaging = false } = {}): string {
    if (!this.recorded.has(folder.real)) {
      if (this.recorded.size >= MAX_REMEMBERED) this.recorded.clear();
      // The separator comes first, so that an entry cut short by a full disk does not spoil the next.
      appendFileSync(join(makePrivateFolder(this.lease.folder), RECORD), `\0${folder.real}`);
      this.recorded.add(folder.real);
    }
    return `.tool-host-${this.mark}-${randomUUID()}${isStaging ? ".staging" : ""}.tmp`;
  }

  /** A write that ends in any way but a kill removes its own file. */
  close(): Promise<void> {
    return Promise.resolve();
  }
}

/** Removes a temporary file or folder, if it is there. No link in it is followed, even one that appears meanwhile. */
export function removeTemporary(folder: PinnedFolder, name: string): void {
  const stats = folder.look(name);
  if (!stats) return;
  if (!stats.isDirectory()) return unlinkSync(folder.at(name));
  folder.child(name).use((inner) => {
    for (const each of readdirSync(inner.at("."))) removeTemporary(inner, each);
  });
  rmdirSync(folder.at(name));
}

/** Removes the temporary files of the lease that had `leaseFolder`, and nobody else's. */
export async function removeLeftoverFiles(leaseFolder: string): Promise<void> {
  const record = await readFile(join(leaseFolder, RECORD), "utf8").catch(() => "");
  const mark = markOf(leaseFolder);
  for (const real of new Set(record.split("\0").filter(Boolean))) {
    try {
      PinnedFolder.open(real).use((folder) => {
        for (const name of readdirSync(folder.at(".")))
          if (TEMPORARY_NAME.exec(name)?.[1] === mark) removeTemporary(folder, name);
      });
    } catch {
      // The folder is gone, out of reach or a link by now. The others are still cleaned.
    }
  }
}
