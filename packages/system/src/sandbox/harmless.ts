import { closeSync, constants, fstatSync, readFileSync } from "node:fs";
import { basename, dirname } from "node:path";
import { entriesIn, look } from "@tool-host/core";
import { inParent, type PinnedFolder } from "../disk/pinned-folder.ts";
import type { Guarded } from "./scan.ts";

const ASIDE = /\.set-aside(-secret)?$/;
const MAX_CONFIG_BYTES = 64 * 1024;

/** What `git init` and `git clone` write. None of it names a program, or another file to read. */
const PLAIN_SETTINGS: Record<string, RegExp | undefined> = {
  core: /^(repositoryformatversion|filemode|bare|logallrefupdates|ignorecase|precomposeunicode|symlinks)$/,
  extensions: /^(objectformat|refstorage)$/,
  remote: /^(url|fetch|tagopt|mirror)$/,
  branch: /^(remote|merge)$/,
  user: /^(name|email)$/,
};

export function isPlainGitConfig(text: string): boolean {
  let allowed: RegExp | undefined;
  return text.split("\n").every((line) => {
    const [, section] = /^\[([a-z]+)(?: "[\w./-]+")?\]$/.exec(line) ?? [];
    if (section !== undefined) return (allowed = PLAIN_SETTINGS[section]) instanceof RegExp;
    const [, key = "", value = ""] = /^\t(\w+) = ([^\\\p{Cc}]*)$/u.exec(line) ?? [];
    return line === "" || (allowed?.test(key.toLowerCase()) === true && !/::|^"?-/.test(value));
  });
}

function readSmall(folder: PinnedFolder, name: string): string {
  const fd = folder.openEntry(name, constants.O_RDONLY);
  try {
    const stats = fstatSync(fd);
    // With a second name, it could be changed while this one is read-only.
    if (!stats.isFile() || stats.size > MAX_CONFIG_BYTES || stats.nlink > 1)
      throw new Error("It is not plain.");
    return readFileSync(fd, "utf8");
  } finally {
    closeSync(fd);
  }
}

/** Whether a new entry can stay: it has been set aside already, or is part of a new repository and runs nothing. */
export async function isHarmless({ path, byShape, bySettings, rawName }: Guarded): Promise<boolean> {
  if (ASIDE.test(path) && !rawName && !bySettings) return true;
  if (!byShape && basename(dirname(path)) !== ".git") return false;
  if (basename(path) === "hooks")
    return (
      look(path)?.isDirectory() === true && entriesIn(path).every(({ name }) => name.endsWith(".sample"))
    );
  return basename(path) === "config" && inParent(path, {}, readSmall).then(isPlainGitConfig, () => false);
}
