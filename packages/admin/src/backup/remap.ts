import { existsSync, readFileSync, renameSync, statSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { effectKinds } from "@tool-host/capabilities";
import { isWithin, realPath, ruleSchema } from "@tool-host/core";
import { hubSettingsFile } from "@tool-host/hub";
import { parseState, writeState } from "@tool-host/platform";
import { orUndefined, ToolHostError } from "@tool-host/protocol";
import { SnapshotDirectory } from "@tool-host/snapshots";
import { describeEndpoint, McpEndpoint } from "@tool-host/system";
import * as z from "zod";
import { snapshotDirectoriesIn } from "./capture.ts";
import { namesIn } from "./layout.ts";
import type { PathMap } from "./path-map.ts";
import { remapRules } from "./rules.ts";

// Every place where state holds a path. The schemas here name only those fields: `checkState` then reads all of it.

const Words = z.array(z.string());
const Pairings = z.looseObject({
  pairings: z.array(
    z.looseObject({ workspaces: z.array(z.looseObject({ id: z.string(), path: z.string() })) }),
  ),
});
const Policy = z.looseObject({ rules: z.array(ruleSchema(effectKinds)) });
const Plugins = z.looseObject({
  plugins: z.array(z.looseObject({ path: z.string(), settings: z.record(z.string(), z.unknown()) })),
});
const Endpoint = z.looseObject({
  command: z.string().optional(),
  args: Words.optional(),
  cwd: z.string().optional(),
});
const Servers = z.looseObject({
  servers: z.array(z.looseObject({ endpoint: Endpoint, credentials: z.record(z.string(), z.string()) })),
});
const Names = z.record(z.string(), z.string());
const SharedServers = z.looseObject({
  servers: z.array(z.looseObject({ id: z.string(), shown: z.string(), values: Names, variables: Names })),
});
const Desktops = z.looseObject({ pairings: Names });
const Conversation = z.looseObject({ workspace: z.string().optional(), holder: z.string().optional() });

export interface Remapping {
  /** The folder that holds the unpacked state, and the one that it is meant for. */
  stage: string;
  home: string;
  map: PathMap;
  /** The export's copies of external files that stand in for paths here. */
  copies: Map<string, string>;
  /** The agent's secrets. An MCP server's variables are among them, and may be paths. */
  secrets: Record<string, string>;
  /** The same of the host, where a shared server's whole command is among them. */
  hostSecrets: Record<string, string>;
}

export interface MovedWorkspace {
  id: string;
  from: string;
  path: string;
  exists: boolean;
}

/** The file keeps its owner's comments, and its time, by which conversations are sorted. */
async function edit<T extends object>(path: string, schema: z.ZodType<T>, change: (value: T) => unknown) {
  if (!existsSync(path)) return;
  const [format, bytes, { mtime }] = [{ version: 1, schema }, readFileSync(path), statSync(path)];
  const value = parseState(path, bytes, format);
  const before = JSON.stringify(value);
  await change(value);
  if (JSON.stringify(value) === before) return;
  writeState(path, value, format, bytes);
  utimesSync(path, new Date(), mtime);
}

/** Shared folders and plugins are stored as where their links lead. */
const realHere = (map: PathMap, path: string) => (map.isLocal(path) ? realPath(path) : path);

function remapSetting(key: string, value: unknown, { map, copies }: Remapping, notes: string[]): unknown {
  const list = Words.safeParse(value).data;
  if (list && ["skillFolders", "sandbox.read", "sandbox.write"].includes(key))
    return list.flatMap((stored) => {
      const mapped = map.path(stored);
      const path = (key === "skillFolders" ? copies.get(map.full(mapped)) : undefined) ?? mapped;
      if (/^[/~]/.test(path) || (key === "skillFolders" && map.isLocal(path))) return [path];
      notes.push(`${stored} was taken out of the setting ${key}, which cannot hold it on this system.`);
      return [];
    });
  if (list && key.startsWith("lsp.")) return list.map((word) => map.word(word));
  if (typeof value !== "string") return value;
  if (key.startsWith("hook."))
    return map.line(value, (path) =>
      notes.push(`The setting ${key} keeps an old path, since ${path} needs other quotes. Set it again.`),
    );
  if (key === "sandbox.bubblewrap") return map.here.platform === "win32" ? value : map.path(value);
  return key.startsWith("env.set.") ? map.word(value) : value;
}

/** `values` are the names of its variables among the `secrets`. */
function remapServer(
  endpoint: z.infer<typeof Endpoint>,
  values: string[],
  secrets: Remapping["secrets"],
  map: PathMap,
): void {
  if (endpoint.command === undefined) return;
  endpoint.command = map.path(endpoint.command);
  endpoint.cwd &&= map.path(endpoint.cwd);
  endpoint.args &&= endpoint.args.map((word) => map.word(word));
  for (const name of values) if (Object.hasOwn(secrets, name)) secrets[name] = map.word(secrets[name] ?? "");
}

async function remapSharedServers({ stage, map, hostSecrets }: Remapping): Promise<void> {
  await edit(join(stage, "host", "mcp-servers.json"), SharedServers, ({ servers }) => {
    for (const server of servers) {
      const endpoint = orUndefined(() => McpEndpoint.parse(JSON.parse(hostSecrets[server.id] ?? "")));
      if (!endpoint) continue;
      remapServer(
        endpoint,
        Object.values(server.values).concat(Object.values(server.variables)),
        hostSecrets,
        map,
      );
      hostSecrets[server.id] = JSON.stringify(endpoint);
      server.shown = describeEndpoint(endpoint);
    }
  });
}

async function remapAgent({ stage, map, copies, secrets }: Remapping): Promise<void> {
  await edit(join(stage, "agent", "plugins.json"), Plugins, ({ plugins }) => {
    for (const plugin of plugins) {
      const path = map.path(plugin.path);
      plugin.path = copies.get(path) ?? realHere(map, path);
      for (const [key, value] of Object.entries(plugin.settings))
        if (typeof value === "string") plugin.settings[key] = map.word(value);
    }
  });
  await edit(join(stage, "agent", "mcp-servers.json"), Servers, ({ servers }) => {
    for (const { endpoint, credentials } of servers) {
      remapServer(endpoint, Object.values(credentials), secrets, map);
    }
  });
  const history = join(stage, "agent", "history");
  for (const name of namesIn(history).filter((each) => each.endsWith(".json")))
    await edit(join(history, name), Conversation, (saved) => {
      saved.workspace &&= realHere(map, map.path(saved.workspace));
      delete saved.holder;
    });
}

/** A store is named after its folder's path. They go by way of other names, since two may change places. */
async function remapSnapshots({ stage, map }: Remapping): Promise<void> {
  const folder = join(stage, "host", "snapshots");
  const moves = snapshotDirectoriesIn(stage).map((old) => ({
    old,
    now: new SnapshotDirectory(folder, realHere(map, map.path(old.root))),
  }));
  for (const { old } of moves) renameSync(old.folder, `${old.folder}.part`);
  for (const { old, now } of moves) {
    if (existsSync(now.folder))
      throw new ToolHostError(
        "InvalidInput",
        `Nothing was imported, since the snapshots of two folders would both belong to ${now.root}. Map them apart.`,
      );
    renameSync(`${old.folder}.part`, now.folder);
    // The store is now that of whatever folder is at its new path.
    await now.catalog.update((catalog) => Object.assign(catalog, { root: now.root, identity: undefined }));
  }
}

/** Rewrites the state in `stage` for this machine. */
export async function remap(remapping: Remapping) {
  const { stage, home, map, copies } = remapping;
  const [workspaces, notes] = [[] as MovedWorkspace[], [] as string[]];
  await edit(join(stage, "host", "pairings.json"), Pairings, ({ pairings }) => {
    for (const workspace of pairings.flatMap((pairing) => pairing.workspaces)) {
      const { id, path: from } = workspace;
      const path = (workspace.path = realHere(map, map.path(from)));
      // A path of another system would be read as relative to wherever the host is started.
      if (!map.isLocal(path) || isWithin(home, path))
        throw new ToolHostError(
          "InvalidInput",
          `Nothing was imported, since the workspace ${id} cannot be at ${path} here. Say where it is: --map "${from}=FOLDER".`,
        );
      const exists = existsSync(join(path, "/"));
      if (!workspaces.some((other) => other.id === id && other.from === from))
        workspaces.push({ id, from, path, exists });
    }
  });
  await edit(join(stage, "host", "policy.json"), Policy, async (policy) => {
    const moved = await remapRules(policy.rules, [...new Set(workspaces.map(({ from }) => from))], map, home);
    policy.rules = moved.rules;
    notes.push(...moved.notes);
  });
  await edit(join(stage, "host", "desktops.json"), Desktops, (desktops) => {
    const kept = Object.entries(desktops.pairings).filter(([, kind]) => kind !== "screen");
    if (kept.length < Object.keys(desktops.pairings).length)
      notes.push(
        "This machine's screen is not shared, as the old one's was. To share it: tool-host desktop on",
      );
    desktops.pairings = Object.fromEntries(kept);
  });
  await edit(join(stage, "config.json"), z.record(z.string(), z.unknown()), (config) => {
    for (const [key, value] of Object.entries(config))
      config[key] = remapSetting(key, value, remapping, notes);
  });
  const hub = hubSettingsFile(stage);
  if (hub.readStored())
    await hub.update(({ settings: { tls } }) => {
      for (const file of ["cert", "key"] as const)
        if (tls) tls[file] = copies.get(map.path(tls[file])) ?? map.path(tls[file]);
    });
  await remapAgent(remapping);
  await remapSharedServers(remapping);
  await remapSnapshots(remapping);
  return { workspaces, notes };
}
