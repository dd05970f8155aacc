import { execFileSync } from "node:child_process";
import { truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { TestContext } from "vitest";
import { lacks, needs } from "./programs.ts";
import { afterTest, scratch } from "./scratch.ts";

function mount(context: TestContext, ...args: string[]) {
  const dir = scratch();
  try {
    execFileSync(needs(context, "mount"), [...args, dir], { stdio: "pipe" });
  } catch {
    lacks(context, `the right to mount ${args[1]}`);
  }
  afterTest(() => execFileSync("umount", ["--lazy", dir]));
  return dir;
}

/** A real disk that holds `mebibytes`. */
export const smallDisk = (context: TestContext, mebibytes: number) =>
  mount(context, "-t", "tmpfs", "-o", `size=${mebibytes}m`, "tmpfs");

/** A real disk that ignores case, formatted as memory cards are. */
export function caseBlindDisk(context: TestContext) {
  const image = join(scratch(), "exfat.img");
  writeFileSync(image, "");
  truncateSync(image, 8 * 2 ** 20);
  execFileSync(needs(context, "mkfs.exfat"), [image]);
  needs(context, "mount.exfat-fuse");
  return mount(context, "-t", "exfat-fuse", "-o", "loop", image);
}

/** A folder as one more machine has it mounted. As over NFS, the files are shared, and a socket in it is not. */
export function networkMount(context: TestContext, folder: string) {
  needs(context, "bindfs");
  return mount(context, "-t", "fuse.bindfs", "-o", "attr_timeout=0,entry_timeout=0", folder);
}
