import { rm } from "node:fs/promises";
import { outputOf, SYSTEM_ONLY } from "../processes/system-programs.ts";

/** Removes a folder that sandboxed programs wrote in. Go, for one, leaves folders that cannot be emptied as they are. */
export async function removeFolder(path: string): Promise<void> {
  const remove = () => rm(path, { recursive: true, force: true });
  await remove().catch(async () => {
    await outputOf("chmod", ["-R", "u+rwX", path], SYSTEM_ONLY).catch(() => undefined);
    await remove();
  });
}
