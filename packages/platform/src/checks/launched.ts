import { readFileSync } from "node:fs";
import { isAbsolute } from "node:path";
import type { AutostartEntry } from "../autostart/index.ts";

const captures = (text: string, pattern: RegExp) =>
  [...text.matchAll(pattern)].map(([whole, inner]) => inner ?? whole);
const unescaped = (text: string) => text.replace(/\\(.)/g, "$1");

/** For each kind of entry, the words in its text. */
const READERS: Record<AutostartEntry["method"], (text: string) => string[]> = {
  systemd: (text) =>
    captures(/^ExecStart=(.*)/m.exec(text)?.[1] ?? "", /"((?:\\.|[^"\\])*)"|\S+/g).map((word) =>
      unescaped(word).replace(/([%$])\1/g, "$1"),
    ),
  xdg: (text) =>
    captures(unescaped(/^Exec=(.*)/m.exec(text)?.[1] ?? ""), /"((?:\\.|[^"\\])*)"|\S+/g).map((word) =>
      unescaped(word).replaceAll("%%", "%"),
    ),
  launchd: (text) =>
    captures(/<array>(.*?)<\/array>/s.exec(text)?.[1] ?? "", /<string>(.*?)<\/string>/g).map((word) =>
      word.replace(/&#(\d+);/g, (_, code: string) => String.fromCharCode(Number(code))),
    ),
  "run-key": (text) =>
    captures(text, /^env\("TOOL_HOST_WORD_\d+"\) = (".*");/gm).map((word) => String(JSON.parse(word))),
};

/** The files that an autostart entry runs. An upgrade of Node often moves one. */
export function launchedBy({ method, path }: Pick<AutostartEntry, "method" | "path">): string[] {
  return READERS[method](readFileSync(path, "utf8")).filter((word) => isAbsolute(word));
}
