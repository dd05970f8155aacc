import { existsSync, rmdirSync, rmSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, relative, resolve } from "node:path";
import { realPath } from "@tool-host/core";
import { hostEvents, HostState } from "@tool-host/host";
import {
  Credentials,
  expandHome,
  type Finding,
  isSwapping,
  makePrivateFolder,
  resolveHome,
  SealedFile,
  type Sealing,
  swapState,
  withFileErrors,
} from "@tool-host/platform";
import { messageOf, orUndefined, throwIfAborted, ToolHostError, uniqueName } from "@tool-host/protocol";
import { type Diagnosis, runDoctor } from "../doctor/doctor.ts";
import { exclusively } from "../processes.ts";
import { ROLES } from "../roles.ts";
import { type ExportManifest, KIND, unpack } from "./archive.ts";
import { placeExternalFiles } from "./external-files.ts";
import { isStateTop, namesIn, REPLACED } from "./layout.ts";
import { expandOn, PathMap, type PathPair } from "./path-map.ts";
import { remap } from "./remap.ts";
import { requireStopped } from "./running.ts";
import { checkState, findMissing } from "./validate.ts";

// The new state is built and checked in a folder of its own, which then takes the old one's place in one step.
// That folder is inside the state folder, for a dry run too, since no tool can read keys and history there.

const STAGE = "import.part";

export interface ImportOptions extends Omit<Sealing, "kind"> {
  pairs: PathPair[];
  dryRun?: boolean;
}

/** The state folder, the pairs that were asked for, and the home folder unless those cover it. */
function mapFor({ platform, userHomes, stateFolders }: ExportManifest, home: string, typed: PathPair[]) {
  const old = { platform, home: userHomes[0] ?? "" };
  const here = { platform: process.platform, home: homedir() };
  const asked = typed.map(({ from, to }) => ({
    from: expandOn(old, from),
    to: realPath(resolve(expandHome(to))),
  }));
  const given = new PathMap(old, here, asked);
  const homes = userHomes.filter(
    (from) => from !== "/" && !asked.some((pair) => given.below(pair.from, from)),
  );
  const pairs = [
    ...stateFolders.map((from) => ({ from, to: home })),
    ...asked,
    ...homes.map((from) => ({ from, to: realPath(homedir()) })),
  ];
  return { asked, map: new PathMap(old, here, pairs) };
}

async function build(sealed: SealedFile, stage: string, home: string, { pairs, dryRun }: ImportOptions) {
  const wanted = (name: string) => !dryRun || !/^(host\/snapshots\/.*\.pack$|hub\/downloads\/)/.test(name);
  const { manifest, ...totals } = await unpack(sealed.records(), stage, wanted);
  const { asked, map } = mapFor(manifest, home, pairs);
  const { copies, notes: copied } = await placeExternalFiles(manifest.carried, map, stage, home);
  const { agent: secrets = {}, host: hostSecrets = {} } = manifest.secrets;
  const { workspaces, notes } = await remap({ stage, home, map, copies, secrets, hostSecrets });
  await checkState(stage);
  const unused = asked.filter((pair) => !map.used.has(pair));
  const outcome = {
    from: { machine: manifest.machine, exportedAt: manifest.exportedAt },
    roles: ROLES.filter((role) => existsSync(join(stage, role))),
    ...totals,
    maps: map.pairs.filter((pair) => map.used.has(pair) && pair.from !== pair.to),
    workspaces,
    remarks: [
      ...unused.map(({ from }) => `--map ${from} changed nothing: the export holds no path that begins so.`),
      ...copied,
      ...notes,
      ...(await findMissing(stage, home, map, workspaces)),
    ],
    leftOut: manifest.leftOut,
  };
  return { outcome, secrets: manifest.secrets };
}

/** A fault of a staged file is a fault of the export, and no one can repair it where it lies. */
function ofExport(error: unknown, stage: string): unknown {
  if (!(error instanceof ToolHostError) || error.code === "DiskFull" || !error.message.includes(stage))
    return error;
  const fault = messageOf(error.cause ?? error).replaceAll(join(stage, "/"), "");
  return new ToolHostError(error.code, `Nothing was imported. In the export, ${fault}`);
}

/** Deletes a state that is not in use, with its secrets in the credential store, which nothing else names. */
async function discard(folder: string): Promise<void> {
  for (const role of ROLES) {
    const credentials = new Credentials(join(folder, role));
    await Promise.resolve()
      .then(() => credentials.delete(...credentials.names()))
      .catch(() => undefined);
  }
  rmSync(folder, { recursive: true, force: true });
}

/** Puts the state in `from` in place, and gives the folder that keeps what was there, if anything was. */
async function putInPlace(home: string, from: string): Promise<string | undefined> {
  await requireStopped(home);
  const outgoing = namesIn(home).filter(isStateTop);
  const incoming = namesIn(from).filter(isStateTop);
  const time = new Date().toISOString().slice(0, 19).replaceAll(":", "-");
  const keepIn =
    outgoing.length > 0 ? join(REPLACED, uniqueName(time, namesIn(join(home, REPLACED)))) : undefined;
  swapState(home, { outgoing, keepIn, from: relative(home, from), incoming });
  return keepIn && join(home, keepIn);
}

/** Runs `work` while no other import does. A state folder that was made for nothing, and so is empty, is removed again. */
async function alone<T>(home: string, work: () => Promise<T>): Promise<T> {
  const isNew = !existsSync(home);
  const busy = `Another import into ${home} is running. Wait for it to end.`;
  try {
    return await exclusively(join(home, "import.sock"), busy, async () => {
      resolveHome(home); // An import may have been killed in its swap since this command began.
      return work();
    });
  } finally {
    if (isNew) orUndefined(() => rmdirSync(home));
  }
}

async function importInto(sealed: SealedFile, home: string, options: ImportOptions) {
  await discard(join(home, STAGE));
  const stage = makePrivateFolder(join(home, STAGE));
  try {
    const { outcome, secrets } = await build(sealed, stage, home, options);
    if (options.dryRun) return { ...outcome, replaced: undefined };
    for (const role of ROLES) {
      const notify = (notice: string) => outcome.remarks.push(notice.replace(stage, () => home));
      const credentials = new Credentials(join(stage, role), notify);
      for (const [name, secret] of Object.entries(secrets[role] ?? {})) await credentials.add(name, secret);
    }
    const { machine, exportedAt } = outcome.from;
    const event = hostEvents.imported.of({ machine, exportedAt, maps: outcome.maps });
    if (outcome.roles.includes("host")) await new HostState(stage).audit.tryAppend(event);
    throwIfAborted(options.signal);
    return { ...outcome, replaced: await putInPlace(home, stage) };
  } catch (error) {
    throw ofExport(error, stage);
  } finally {
    // A swap that was begun needs the stage, and the next command completes it.
    if (!isSwapping(home)) await discard(stage);
  }
}

/** Lets the command fail before it asks for a passphrase. */
export async function requireImportable(home: string, file: string, dryRun: boolean): Promise<void> {
  if (!withFileErrors(file, () => statSync(file).isFile()))
    throw new ToolHostError("NotAFile", `${file} is not a file. Name an export.`);
  if (!dryRun) await requireStopped(home);
}

export async function importMachine(spelledHome: string, file: string, options: ImportOptions) {
  const home = realPath(spelledHome);
  const sealed = await SealedFile.open(file, { ...options, kind: KIND });
  return alone(home, () => importInto(sealed, home, options)).finally(() => sealed.close());
}

/** Neither hub nor host can be running just after an import. */
const isAboutStarting = ({ id, subject }: Finding) =>
  id === "host.running" || id === "hub.running" || (id === "hub.reach" && subject === "local");

export async function checkAfterImport(home: string): Promise<Diagnosis> {
  const found = await runDoctor(home);
  const findings = found.findings.map((each) =>
    each.level === "problem" && isAboutStarting(each) ? { ...each, level: "note" as const } : each,
  );
  return { ...found, findings, ok: findings.every(({ level }) => level !== "problem") };
}

/** Whether `path` is a folder in which an import kept what it replaced. */
export const isReplaced = (home: string, path: string) =>
  dirname(realPath(path)) === join(realPath(home), REPLACED) && existsSync(join(path, "/"));

/** Puts such a folder's state back as it was, and in turn keeps what that replaces. */
export const restoreReplaced = (home: string, path: string) =>
  alone(realPath(home), () => putInPlace(realPath(home), realPath(path)));

/** Deletes such a folder for good. Its secrets are read first, so that a locked store stops this and keeps none. */
export const discardReplaced = (home: string, path: string) =>
  alone(realPath(home), async () => {
    for (const role of ROLES) {
      const [kept, used] = [new Credentials(join(path, role)), new Credentials(join(home, role))];
      if (kept.accounts().some((account) => used.accounts().includes(account)))
        throw new ToolHostError(
          "FileInUse",
          `The ${role} here uses keys that ${path} names too, so nothing was deleted. Remove only the folder, by hand.`,
        );
      for (const name of kept.names()) await kept.get(name);
    }
    await discard(realPath(path));
  });
