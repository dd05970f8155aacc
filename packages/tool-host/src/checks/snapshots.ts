import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { type Exam, fault, fileError, fine, note, type Remark } from "@tool-host/platform";
import { messageOf, systemCode } from "@tool-host/protocol";
import { moveAside, posixLine, regainAccess } from "@tool-host/tools";
import { catalogIn, Shelf } from "../snapshots/store/catalog.ts";
import { PACK_NAME, readRows } from "../snapshots/store/pack.ts";
import type { HostState } from "../state/host-state.ts";

const namesIn = (folder: string, pattern: RegExp) =>
  existsSync(folder) ? readdirSync(folder).filter((name) => pattern.test(name)) : [];

/** The store's lock is not taken, so a pack may be collected meanwhile. */
function isDamaged(pack: string): boolean {
  try {
    return readRows(pack) === undefined;
  } catch (error) {
    if (systemCode(error) === "ENOENT") return false;
    throw error;
  }
}

function remarkOn({ folder, catalog }: Shelf): Remark {
  const { root, snapshots, packs = [] } = catalog.read();
  const line = (...words: string[]) => posixLine(["tool-host", "snapshot", ...words, "--workspace", root]);
  const packAt = (name: string) => join(folder, "packs", name);
  const damaged = namesIn(packAt(""), PACK_NAME).map(packAt).find(isDamaged);
  const lost = packs.find((name) => !existsSync(packAt(name)) && catalog.read().packs?.includes(name));
  if (damaged !== undefined || lost !== undefined) {
    const aside = damaged === undefined ? "" : `${moveAside(damaged)} && `;
    return fault(
      `Some snapshots of ${root} cannot be restored: ${damaged ?? packAt(lost ?? "")} is ${damaged ? "damaged" : "missing"}.`,
      `Import an export if you have one. To take a whole snapshot anew: ${aside}${line("create")}`,
    );
  }
  const { id = "", uncovered = 0 } = snapshots.at(-1) ?? {};
  if (uncovered > 0)
    return note(`The latest snapshot of ${root} lacks ${uncovered} of its entries.`, line("show", id));
  return fine(`${root} has ${snapshots.length} ${snapshots.length === 1 ? "snapshot" : "snapshots"}.`);
}

/** What is read of a store, each before what lies in it. */
function* partsOf(folder: string): Generator<string> {
  const packs = join(folder, "packs");
  yield* [folder, catalogIn(folder, "").path, packs];
  for (const name of namesIn(packs, PACK_NAME)) yield join(packs, name);
}

function remarksOn(home: string, snapshotsFolder: string): Remark[] {
  const remarks: Remark[] = [];
  const unreadable = (error: unknown, folder: string) => {
    const fix =
      regainAccess(home, partsOf(folder)) ??
      `Restore a copy. To go on without those snapshots: ${moveAside(folder)}`;
    remarks.push(fault(messageOf(error), fix));
  };
  for (const shelf of Shelf.all(snapshotsFolder, unreadable))
    try {
      remarks.push({ ...remarkOn(shelf), subject: shelf.root });
    } catch (error) {
      const fix = regainAccess(home, partsOf(shelf.folder));
      if (fix === undefined) throw error;
      remarks.push({ ...fault(fileError(error, shelf.folder).message, fix), subject: shelf.root });
    }
  return remarks;
}

/** Checks each catalog, and the index of each pack. The contents are checked when they are restored. */
export async function checkSnapshots(exam: Exam, { snapshotsFolder }: HostState): Promise<void> {
  await exam.check({ id: "snapshots" }, () => {
    const remarks = remarksOn(exam.home, snapshotsFolder);
    if (exam.config.get("snapshots") === "off")
      return [
        ...remarks,
        note("Snapshots are off, so nothing can be undone.", "tool-host config unset snapshots"),
      ];
    return remarks.length > 0 ? remarks : fine("Snapshots are on.");
  });
}
