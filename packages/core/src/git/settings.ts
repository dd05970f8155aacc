import { dirname, resolve } from "node:path";
import { expandHome } from "@tool-host/platform";
import { readGitFile } from "./read-file.ts";

/** Includes may go round in a circle, or fan out without end. */
const MAX_FILES = 100;
/** A section's header, a setting, or a comment, as in git-config(1). No part can fail once begun, so it takes linear time. */
const TOKEN =
  /\[([\w-]*)(?:"(?:\\.|[^"\\\n])*"?|[^\]\n"])*\]?|([a-z][\w-]*)[ \t]*(?:=((?:\\\r?\n|\\.|[^\n\\])*))?|[#;].*/gi;

export interface GitSetting {
  /** In lower case, and without the subsection: `filter.clean`. */
  key: string;
  value: string;
}

function unquoted(raw: string): string {
  const [text = ""] = /^(?:\\[^]|"(?:\\[^]|[^"\\])*"|[^#;"\\])*/.exec(raw) ?? [];
  return text.trim().replace(/\\\r?\n|\\(.)|"/g, "$1");
}

/**
 * The settings in a file and in those that it includes, whatever the condition. The value of `include.path` is the
 * whole path of such a file, which need not exist.
 */
export function settingsIn(file: string, read = new Set<string>()): GitSetting[] {
  if (read.has(file) || read.add(file).size > MAX_FILES) return [];
  const settings: GitSetting[] = [];
  let section = "";
  for (const [, header, name, raw] of readGitFile(file).toString().matchAll(TOKEN)) {
    section = header ?? section;
    if (name === undefined || raw === undefined) continue;
    const [key, value] = [`${section}.${name}`.toLowerCase(), unquoted(raw)];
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
