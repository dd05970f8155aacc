import { chmodSync, lstatSync, mkdirSync, readlinkSync, symlinkSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { replaceFile } from "@tool-host/platform";
import { removeEntry } from "../autostart/starter.ts";
import type { InstallLayout } from "./layout.ts";

const linkPath = () => join(homedir(), ".local/bin/tool-host");
const scriptPath = ({ root }: InstallLayout) => join(root, "tool-host");

export const shellLine = (words: string[]) =>
  words.map((word) => `'${word.replaceAll("'", "'\\''")}'`).join(" ");

export function writeScript(path: string, words: string[]): void {
  replaceFile(path, `#!/bin/sh\nexec ${shellLine(words)} "$@"\n`);
  chmodSync(path, 0o755);
}

function ownerOfLink(layout: InstallLayout): "nobody" | "us" | "another" {
  const found = lstatSync(linkPath(), { throwIfNoEntry: false });
  if (!found) return "nobody";
  return found.isSymbolicLink() && readlinkSync(linkPath()) === scriptPath(layout) ? "us" : "another";
}

/** Puts `tool-host` where a user's own commands go, unless another has the name. No shell profile is edited. */
export function addShellCommand(layout: InstallLayout): string[] {
  const [link, script, owner] = [linkPath(), scriptPath(layout), ownerOfLink(layout)];
  writeScript(script, layout.program);
  if (owner === "another")
    return [`${link} is not this installation's, and was left alone. In a terminal, use ${script}.`];
  if (owner === "nobody") {
    mkdirSync(dirname(link), { recursive: true });
    symlinkSync(script, link);
  }
  return process.env.PATH?.split(delimiter).includes(dirname(link))
    ? []
    : [`To use tool-host in a terminal, add ${dirname(link)} to PATH.`];
}

export function removeShellCommand(layout: InstallLayout): void {
  if (ownerOfLink(layout) === "us") removeEntry(linkPath());
  removeEntry(scriptPath(layout));
}
