import { dirname, resolve } from "node:path";
import { expandHome } from "@tool-host/platform";
import { keyOfEntry, parseGitConfig } from "./config-file.ts";
import { readGitFile } from "./read-file.ts";

/** Includes may go round in a circle, or fan out without end. */
const MAX_FILES = 100;

export interface GitSetting {
  /** In lower case, and without the subsection: `filter.clean`. */
  key: string;
  value: string;
}

/**
 * The settings in a file and in those that it includes, whatever the condition. The value of `include.path` is the
 * whole path of such a file, which need not exist.
 */
export function settingsIn(file: string, read = new Set<string>()): GitSetting[] {
  if (read.has(file) || read.add(file).size > MAX_FILES) return [];
  const settings: GitSetting[] = [];
  for (const entry of parseGitConfig(readGitFile(file).toString()).entries) {
    const [key, value] = [keyOfEntry(entry), entry.value];
    if (value === undefined) continue;
    if (key === "include.path" || key === "includeif.path") {
      const included = resolve(dirname(file), expandHome(value));
      settings.push({ key: "include.path", value: included });
      for (const setting of settingsIn(included, read)) settings.push(setting);
    } else {
      settings.push({ key, value });
    }
  }
  return settings;
}
