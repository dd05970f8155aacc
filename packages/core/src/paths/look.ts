import { accessSync, type Dirent, lstatSync, readdirSync, readlinkSync, type Stats } from "node:fs";
import { orUndefined } from "@tool-host/protocol";

// Looking at the disk by path, where what cannot be seen counts as absent. None of these throws, or pins a folder.

export function look(path: string): Stats | undefined {
  return orUndefined(() => lstatSync(path, { throwIfNoEntry: false }));
}

export function entriesIn(folder: string): Dirent[] {
  return orUndefined(() => readdirSync(folder, { withFileTypes: true })) ?? [];
}

export function targetOf(link: string): string | undefined {
  return orUndefined(() => readlinkSync(link));
}

export function mayAccess(path: string, mode: number): boolean {
  try {
    accessSync(path, mode);
    return true;
  } catch {
    return false;
  }
}
