import { readdir, rm } from "node:fs/promises";
import { join } from "node:path";
import { hasDied } from "@tool-host/platform";
import { removeLeftoverFiles } from "./disk/temporary-files.ts";
import { endLeftoverProcesses } from "./processes/tree.ts";
import { removeTemporaryFolder } from "./sandbox/temporary-folder.ts";

/** Cleans up after the leases of processes that were killed before they could close them. */
export async function sweepLeases(leasesFolder: string): Promise<void> {
  const names = await readdir(leasesFolder).catch(() => []);
  for (const name of names.filter(hasDied)) {
    const folder = join(leasesFolder, name);
    try {
      await endLeftoverProcesses(folder);
      await removeLeftoverFiles(folder);
      await removeTemporaryFolder(folder);
      await rm(folder, { recursive: true, force: true });
    } catch {
      // Its records stay for the next start. They must not keep this one from serving.
    }
  }
}
