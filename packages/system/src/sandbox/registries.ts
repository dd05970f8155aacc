// Package managers keep their registry's address beside its password, in files that the sandbox hides. Without the
// address they would turn to the public registry, and install a stranger's package in place of a private one.
import { homedir } from "node:os";
import { join } from "node:path";
import { locateEntry, look, pathJudge, type PolicyContext, readGitFile, realPath } from "@tool-host/core";
import { orUndefined } from "@tool-host/protocol";
import { addToStandIn } from "./temporary-folder.ts";

/** Where the addresses go, from the stand-in for the home folder. */
export const [NPM_SETTINGS, PIP_SETTINGS] = [".npmrc", ".config/pip/pip.conf"];

const NPM_KEY = /^[ \t]*((?:@[\w.-]+:)?registry)[ \t]*=(.*)$/gm;
/** A value goes on in lines that are indented and set nothing themselves. */
const PIP_KEY = /^[ \t]*((?:extra[-_])?index[-_]url)[ \t]*[=:](.*(?:\r?\n[ \t]+\w+:\/\/.*)*)$/gm;

/** Some registries take their token as a part of the path. */
const looksRandom = (part: string) => /^(?=.*\d|.*[a-z].*[A-Z].*[A-Z])[\w=+.%-]{16,}$/.test(part);

/** An address without what could be a secret. One that cannot be read becomes one that leads nowhere. */
function publicPart(address: string): string {
  const url = orUndefined(() => new URL(address));
  if (!url || !/^https?:$/.test(url.protocol) || /[${}]/.test(url.host)) return "https://hidden.invalid/";
  return url.origin + (url.pathname.split("/").some(looksRandom) ? "/" : url.pathname);
}

/** The lines of `text` that name a registry, with nothing but the addresses. */
function addressesIn(text: string, key: RegExp): string[] {
  const settings = new Map<string, string>();
  for (const [, name = "", value = ""] of text.replaceAll("\uFEFF", "").matchAll(key)) {
    const addresses = value.replace(/\s[;#].*/g, "").match(/[^\s"']+/g) ?? [];
    const spelled = name.startsWith("@") ? name : name.replaceAll("_", "-");
    if (addresses.length > 0) settings.set(spelled, addresses.map(publicPart).join(" "));
  }
  return [...settings].map(([name, addresses]) => `${name}=${addresses}\n`);
}

export const npmRegistries = (text: string) => addressesIn(text, NPM_KEY).join("");
export const pipIndexes = (text: string) => ["[global]\n", ...addressesIn(text, PIP_KEY)].join("");

/** Gives a lease's commands the owner's and the project's registries, except from a file that a rule keeps from them. */
export function installRegistries(temporary: string, policy: PolicyContext): void {
  const allows = pathJudge(policy, { rulesOnly: true });
  const inHome = (name: string) => orUndefined(() => realPath(join(homedir(), name))) ?? [];
  const read = (files: string[]) =>
    files
      .filter((path) => look(path)?.isFile() && allows("read", locateEntry(policy.root, path)))
      .map((path) => readGitFile(path).toString())
      .join("\n");
  addToStandIn(
    temporary,
    NPM_SETTINGS,
    npmRegistries(read([inHome(NPM_SETTINGS), join(policy.root, ".npmrc")].flat())),
  );
  addToStandIn(temporary, PIP_SETTINGS, pipIndexes(read([".pip/pip.conf", PIP_SETTINGS].flatMap(inHome))));
}
