import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { counted, posixLine } from "@tool-host/core";
import { type CheckResult, type DoctorRun, fault, fileError, fine, note } from "@tool-host/platform";
import { messageOf, systemCode } from "@tool-host/protocol";
import { moveAside, regainAccess } from "@tool-host/system";
import type { SnapshotHost } from "./host.ts";
import { catalogIn, SnapshotDirectory } from "./store/catalog.ts";
import { storeFault } from "./store/health.ts";
import { isSound, PACK_NAME, readRows } from "./store/pack.ts";

const namesIn = (folder: string, pattern: RegExp) =>
  existsSync(folder) ? readdirSync(folder).filter((name) => pattern.test(name)) : [];

/** Every byte of the snapshots is read, and they can be many gigabytes. */
const CHECK_SECONDS = 600;

/** The store's lock is not taken, so a pack may be collected meanwhile. */
async function damageOf(pack: string, signal: AbortSignal): Promise<"index" | "content" | undefined> {
  try {
    const rows = readRows(pack);
    return !rows ? "index" : (await isSound(pack, rows, signal)) ? undefined : "content";
  } catch (error) {
    if (systemCode(error) === "ENOENT") return undefined;
    throw error;
  }
}

async function checkStore(directory: SnapshotDirectory, signal: AbortSignal): Promise<CheckResult> {
  const { root, snapshots } = directory.catalog.read();
  const line = (...words: string[]) => posixLine(["tool-host", "snapshot", ...words, "--workspace", root]);
  const packAt = (name: string) => join(directory.folder, "packs", name);
  const broken = (pack: string, how: string, fix: string) =>
    fault(
      `Some snapshots of ${root} cannot be restored: ${pack} is ${how}.`,
      `Import an export if you have one. ${fix}`,
    );
  const anew = "To take a whole snapshot anew:";
  for (const pack of namesIn(packAt(""), PACK_NAME).map(packAt)) {
    const damage = await damageOf(pack, signal);
    if (damage === "index") return broken(pack, "damaged", `${anew} ${moveAside(pack)} && ${line("create")}`);
    if (damage)
      return broken(pack, "damaged", `To repair it from the files that are still there: ${line("create")}`);
  }
  const found = storeFault(directory);
  if (found?.kind === "pack-missing") return broken(found.pack, "missing", `${anew} ${line("create")}`);
  if (found?.kind === "contents-lost")
    return fault(
      `Some older contents in the snapshots of ${root} were damaged, and the folder no longer has them.`,
      `Import an export if you have one. Undo names each file that it cannot bring back. To start afresh: ${line("delete", "--all")}`,
    );
  if (found)
    return note(
      `The latest snapshot of ${root} lacks ${found.count} of its entries.`,
      line("show", found.snapshot),
    );
  return fine(`${root} has ${counted(snapshots.length, "snapshot")}.`);
}

/** What is read of a store, each before what lies in it. */
function* partsOf(folder: string): Generator<string> {
  const packs = join(folder, "packs");
  yield* [folder, catalogIn(folder, "").path, packs];
  for (const name of namesIn(packs, PACK_NAME)) yield join(packs, name);
}

async function checkStores(home: string, snapshotsFolder: string, signal: AbortSignal) {
  const results: CheckResult[] = [];
  const unreadable = (error: unknown, folder: string) => {
    const fix =
      regainAccess(home, partsOf(folder)) ??
      `Restore a copy. To go on without those snapshots: ${moveAside(folder)}`;
    results.push(fault(messageOf(error), fix));
  };
  for (const directory of SnapshotDirectory.all(snapshotsFolder, unreadable))
    try {
      results.push({ ...(await checkStore(directory, signal)), subject: directory.root });
    } catch (error) {
      const fix = regainAccess(home, partsOf(directory.folder));
      if (fix === undefined) throw error;
      results.push({ ...fault(fileError(error, directory.folder).message, fix), subject: directory.root });
    }
  return results;
}

/** Checks each catalog, and all that is in each pack. */
export async function checkSnapshots(doctor: DoctorRun, { snapshotsFolder }: SnapshotHost): Promise<void> {
  await doctor.check({ id: "snapshots", seconds: CHECK_SECONDS }, async (signal) => {
    const results = await checkStores(doctor.home, snapshotsFolder, signal);
    if (doctor.config.get("snapshots") === "off")
      results.push(note("Snapshots are off, so nothing can be undone.", "tool-host config unset snapshots"));
    return results.length > 0 ? results : fine("Snapshots are on.");
  });
}
