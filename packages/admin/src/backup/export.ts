import { existsSync, statSync } from "node:fs";
import { homedir, hostname } from "node:os";
import { join, relative, sep } from "node:path";
import { AgentState, loadAgentFiles } from "@tool-host/agent";
import { counted, formatBytes, realPath } from "@tool-host/core";
import { hostEvents, HostState } from "@tool-host/host";
import { requirePlaceFor, type Sealing, writeSealed } from "@tool-host/platform";
import { messageOf, orUndefined, throwIfAborted, ToolHostError } from "@tool-host/protocol";
import { loadSnapshots } from "@tool-host/snapshots";
import { autostartCommand, autostartEntries } from "../autostart/autostart.ts";
import { ROLES } from "../roles.ts";
import { type ExportManifest, KIND, pack } from "./archive.ts";
import { captureState, coreFiles, pinSnapshots, snapshotDirectoriesIn, stateFiles } from "./capture.ts";
import { findExternalFiles } from "./external-files.ts";
import { isAudit, isCore, isSnapshots, isStateTop, namesIn, REPLACED } from "./layout.ts";
import { jobsIn } from "./running.ts";
import { filesAt, opened } from "./sources.ts";
import { checkState } from "./validate.ts";

export interface ExportOptions extends Omit<Sealing, "kind"> {
  overwrite?: boolean;
  snapshots?: boolean;
  /** For tests: see `writeSealed`. */
  cost?: number;
}

/** Lets the command fail before it asks for a passphrase. A damaged file is best repaired on the machine that has it. */
export async function requireExportable(home: string, file: string, overwrite?: boolean): Promise<void> {
  requirePlaceFor(file, overwrite);
  if (isStateTop(relative(realPath(home), realPath(file)).split(sep)[0] ?? ""))
    throw new ToolHostError("InvalidInput", `${file} is among the files to export. Choose another place.`);
  if (coreFiles(home).length === 0 && namesIn(join(home, "agent")).length === 0)
    throw new ToolHostError("FileNotFound", `There is nothing to export in ${home}. Check TOOL_HOST_HOME.`);
  await checkState(home);
}

/** What no archive can hold, and what this one does not. */
async function findLeftOut(host: HostState, agent: AgentState, withSnapshots: boolean): Promise<string[]> {
  const { Providers } = await loadAgentFiles();
  const { home } = host;
  const providers = new Providers(agent.folder);
  const keys = providers.names().flatMap((name) => {
    // One whose variable holds no address throws, and is not in use.
    const { source, keyEnv } = orUndefined(() => providers.get(name)) ?? {};
    return source === "default" ? [] : (keyEnv ?? []);
  });
  const packs = withSnapshots ? [] : filesAt({ name: "host/snapshots", path: host.snapshotsFolder });
  const bytes = [...packs].reduce(
    (sum, { path }) => sum + (statSync(path, { throwIfNoEntry: false })?.size ?? 0),
    0,
  );
  const { running: jobs, ended } = await jobsIn(home);
  const starting = await autostartEntries().catch(() => []);
  const others = namesIn(home).filter((name) => !isStateTop(name) && !/^import\.|\.(lock|new)$/.test(name));
  return [
    "Running terminals and waiting approvals.",
    host.livePairings().length > 0 && "The files in the workspaces. Copy those yourself.",
    jobs.length > 0 && `${counted(jobs.length, "running job")}: ${jobs.join(", ")}. Start them again.`,
    ended > 0 &&
      `The output of ${counted(ended, "ended job")}. To keep one, save it with tool-host jobs logs.`,
    bytes > 0 && `Snapshots for undo (${formatBytes(bytes)}). To move them too, export with --snapshots.`,
    keys.length > 0 &&
      `Keys of providers, which are in the environment. Set ${[...new Set(keys)].join(", ")}.`,
    ...starting.map(({ role }) => `Starting ${role} at sign-in. Run ${autostartCommand("install", role)}.`),
    ...others.map(
      (name) =>
        `${join(home, name)}, which is ${name === REPLACED ? "what earlier imports replaced" : "not state"}.`,
    ),
  ].filter((line) => line !== false);
}

/** In a copy of its folder every file is new, so undo could not tell an open visit's changes from later ones. */
async function endVisits(host: HostState, signal?: AbortSignal): Promise<string[]> {
  const { settleVisit } = await loadSnapshots();
  const leftOut: string[] = [];
  for (const { root } of snapshotDirectoriesIn(host.home)) {
    const lost = `The end of the latest visit to ${root}, which undo needs`;
    try {
      const open = await settleVisit(host, { root, signal });
      if (open)
        leftOut.push(
          `${lost}: ${existsSync(root) ? `${open.agent.name} is still at work` : "the folder is not there"}${open.lacksSnapshot ? "" : `. To go back to before it: tool-host snapshot restore ${open.before}`}`,
        );
    } catch (error) {
      throwIfAborted(signal);
      leftOut.push(`${lost}: ${messageOf(error)}`);
    }
  }
  return leftOut;
}

export async function exportMachine(spelledHome: string, file: string, options: ExportOptions) {
  const host = new HostState(spelledHome);
  const { home } = host;
  const agent = new AgentState(home, () => undefined);
  const skipped: string[] = [];
  const skip = (path: string) =>
    skipped.push(`${path}, which is no plain file, or is a link that leads elsewhere.`);
  const { external, sources, leftOut: unread } = await findExternalFiles(agent, skip);
  const rest = [...stateFiles(home, (name) => !isSnapshots(name) && !isAudit(name), skip)].filter(
    ({ name }) => !isCore(name),
  );
  const leftOut = [...(await findLeftOut(host, agent, options.snapshots === true)), ...unread, ...skipped];
  if (options.snapshots) leftOut.push(...(await endVisits(host, options.signal)));
  if (existsSync(host.audit.path)) await host.audit.tryAppend(hostEvents.exportBegan.of({ file }));
  const { core, secrets, pinned } = await captureState(host, options.signal);
  try {
    if (options.snapshots) await pinSnapshots(host, pinned, options.signal);
    const manifest: ExportManifest = {
      exportedAt: new Date().toISOString(),
      machine: hostname(),
      platform: process.platform,
      userHomes: [...new Set([homedir(), realPath(homedir())])],
      stateFolders: [...new Set([spelledHome, home])],
      secrets,
      carried: external,
      leftOut,
    };
    function* entries() {
      yield* [...core, ...pinned];
      yield* opened([...rest, ...sources]);
    }
    const totals = { files: 0, bytes: 0 };
    const bytes = await writeSealed(file, pack(manifest, entries(), totals), { ...options, kind: KIND });
    const roles = ROLES.filter((role) => [...core, ...rest].some(({ name }) => name.startsWith(`${role}/`)));
    return { file, roles, files: totals.files, bytes, leftOut };
  } finally {
    for (const each of pinned) each.close();
  }
}
