import { createHash } from "node:crypto";
import { existsSync, rmSync, statSync } from "node:fs";
import { basename, dirname, join, posix } from "node:path";
import { type AgentState, loadAgentFiles } from "@tool-host/agent";
import { builtinTools } from "@tool-host/capabilities";
import { AddedPlugins, listPlugin, maxPluginBytes, packBundle } from "@tool-host/capabilities/plugins";
import { isWithin, realPath } from "@tool-host/core";
import { hubSettingsFile } from "@tool-host/hub";
import { expandHome } from "@tool-host/platform";
import { messageOf, toName, uniqueName } from "@tool-host/protocol";
import type { ExternalCopy } from "./archive.ts";
import { namesIn } from "./layout.ts";
import type { PathMap } from "./path-map.ts";
import { filesAt, type SourceFile } from "./sources.ts";

// Plugins, more folders of skills and the hub's TLS files lie outside the state folder. An export holds copies, and an
// import uses one only where the original has not come along. So it never writes outside the state folder.

const PLACES = { plugin: "agent/plugins", skills: "agent/skills/.moved", tls: "hub/tls" };
const NOUNS = { plugin: "plugin", skills: "folder of skills", tls: "TLS file" };

export async function findExternalFiles(state: AgentState, skip: (path: string) => void) {
  const { skillFoldersIn } = await loadAgentFiles();
  const [external, sources, leftOut] = [[] as ExternalCopy[], [] as SourceFile[], [] as string[]];
  const include = (kind: ExternalCopy["kind"], from: string, list: (to: string) => SourceFile[]) => {
    const place = join(state.home, PLACES[kind]);
    if (isWithin(place, realPath(from)) || external.some((other) => other.from === from)) return;
    const taken = [...namesIn(place), ...external.map(({ to }) => posix.basename(to))];
    const to = `${PLACES[kind]}/${uniqueName(toName(basename(from), kind).replace(/^\.+/, "_"), taken)}`;
    try {
      statSync(from);
      const files = list(to);
      for (const file of files) sources.push(file);
      if (files.length > 0) external.push({ kind, from, to });
    } catch (error) {
      leftOut.push(`The ${NOUNS[kind]} ${from} could not be read: ${messageOf(error)}`);
    }
  };
  for (const { path } of new AddedPlugins(state, builtinTools).list())
    include("plugin", path, (to) =>
      listPlugin(path, state.config.get(maxPluginBytes)).files.map((file) => ({
        name: `${to}/${file.path}`,
        path: join(path, file.path),
      })),
    );
  for (const directory of state.config.get("skillFolders").map(expandHome))
    include("skills", directory, (to) =>
      skillFoldersIn(directory).flatMap(({ entry, path }) => [
        ...filesAt({ name: `${to}/${entry}`, path }, skip),
      ]),
    );
  const { tls } = hubSettingsFile(state.home).read().settings;
  for (const path of tls ? [tls.cert, tls.key] : []) include("tls", path, (name) => [{ name, path }]);
  return { external, sources, leftOut };
}

async function fingerprintOf(folder: string): Promise<string | undefined> {
  const hash = createHash("sha256");
  try {
    for await (const piece of packBundle(listPlugin(folder, Infinity))) hash.update(piece);
    return hash.digest("hex");
  } catch {
    return undefined;
  }
}

/** Drops the copies in `stage` that are not needed. Gives where the others will be, by the original's mapped path. */
export async function placeExternalFiles(all: ExternalCopy[], map: PathMap, stage: string, home: string) {
  const [copies, notes] = [new Map<string, string>(), [] as string[]];
  for (const { kind, from, to } of all) {
    const [here, copy] = [map.path(from), join(stage, to)];
    // What lies in the state folder is about to be replaced.
    const isThere = map.isLocal(here) && existsSync(here) && !isWithin(home, realPath(here));
    if (isThere && (kind !== "plugin" || (await fingerprintOf(here)) === (await fingerprintOf(copy)))) {
      rmSync(copy, { recursive: true, force: true });
      if (namesIn(dirname(copy)).length === 0) rmSync(dirname(copy), { recursive: true, force: true });
      continue;
    }
    copies.set(here, join(home, to));
    const more = kind === "tls" ? " Nothing renews that copy." : "";
    notes.push(
      `The ${NOUNS[kind]} ${here} ${isThere ? "differs from the exported one" : "is not here"}, so its copy in ${join(home, to)} is used.${more}`,
    );
  }
  return { copies, notes };
}
