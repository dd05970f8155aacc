import { readSync } from "node:fs";

const BYTES = Buffer.allocUnsafe(1 << 16);

/** A list of mounts in /proc as it is now, one character for each byte. It is read for every command, so it stays open. */
export function readMountTable(fd: number): string {
  let table = "";
  for (let count; (count = readSync(fd, BYTES, { position: table.length })) > 0;)
    table += BYTES.toString("latin1", 0, count);
  return table;
}

/** A path as such a list and fstab spell it. */
export const asMountField = (path: string) =>
  path.replace(/[ \t\n\\]/g, (each) => `\\${each.charCodeAt(0).toString(8).padStart(3, "0")}`);
