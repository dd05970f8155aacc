import { constants, existsSync, type Stats } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, isAbsolute, join, resolve } from "node:path";
import {
  entriesIn,
  floats,
  isLive,
  isWithin,
  type LinkedRule,
  look,
  mayAccess,
  type PolicyContext,
  realPath,
  splitRule,
  termsOf,
} from "@tool-host/core";
import { type Config, expandHome, makePrivateFolder } from "@tool-host/platform";
import type { Launch } from "../processes/child.ts";
import { type Access, accessTo, type Layer, type SandboxView, stack, trace, type Traced } from "./layers.ts";
import { byPolicy, type Guarded, isSettled, Scanner } from "./scan.ts";

/** What shows a folder to be an installation and no more: conda, a venv, Node.js, a JDK, Go, CUDA, a version manager. */
const MARKS = [
  ...["conda-meta", "pyvenv.cfg", "include/node", "jmods", "lib/jvm.cfg", "pkg/tool", "nvvm"],
  ...["Cellar", "shims", "tools/image", "install/global"],
];
/** What the programs in any other `bin` need beside it. Not `share`: in ~/.local that is every program's data. */
const COMPANIONS = ["lib", "lib64", "libexec"];

/** The folders that the programs in the real folder `bin` run from. */
function installationOf(bin: string, home: string): string[] {
  const prefix = dirname(bin);
  if (isWithin(prefix, home)) return [];
  if (basename(prefix) === "node_modules") return [prefix];
  if (prefix !== join(home, ".local") && MARKS.some((mark) => existsSync(join(prefix, mark))))
    return [prefix];
  return basename(bin) === "bin" ? COMPANIONS.map((name) => join(prefix, name)) : [];
}

/** A program that is a link, as pipx and npm make them, needs its package. */
function homeOfProgram(real: string, home: string): string[] {
  const [packages] = /^.*?\/node_modules(?=\/)/.exec(real) ?? [];
  return packages === undefined ? installationOf(dirname(real), home) : [packages];
}

interface Search {
  env: Record<string, string>;
  home: string;
  /** Folders that every sandbox has anyway. */
  system: readonly string[];
  writable: readonly string[];
}

/** What the programs on the PATH need in order to run. Never the home folder, or one above it. */
function findToolchains({ env, home, system, writable }: Search): Traced[] {
  const found = new Map<string, Traced | undefined>();
  /** Gives the real path, if there is more to find from it. */
  const add = (path: string): string | undefined => {
    if (found.has(path)) return undefined;
    const traced = trace(path, writable);
    const usable = traced && !isWithin(traced.real, home) ? traced : undefined;
    found.set(path, usable);
    return usable && !system.some((folder) => isWithin(folder, usable.real)) ? usable.real : undefined;
  };

  add(join(home, ".tool-versions"));
  const bins = (env.PATH ?? "").split(":").filter(isAbsolute);
  for (const bin of bins.flatMap((each) => add(each) ?? [])) {
    installationOf(bin, home).forEach(add);
    for (const entry of entriesIn(bin)) {
      if (entry.name === "rustup") add(env.RUSTUP_HOME ?? join(home, ".rustup"));
      const link = join(bin, entry.name);
      if (!entry.isSymbolicLink() || trace(link, writable)?.folder !== false) continue;
      const real = mayAccess(link, constants.X_OK) ? add(link) : undefined;
      if (real !== undefined) homeOfProgram(real, home).forEach(add);
    }
  }
  return [...found.values()].filter((traced) => traced !== undefined);
}

/** Hidden even where the owner shows or shares a folder above them. */
const PRIVATE_IN_HOME = [
  ...[".local/share/keyrings", ".local/share/kwalletd", "Library/Keychains", ".Xauthority"],
  ...[".config/gcloud", ".config/gh", ".docker/config.json", ".kube/config"],
];
const PRIVATE = [
  ...["/etc/shadow", "/etc/shadow-", "/etc/gshadow", "/etc/gshadow-"],
  ...["/etc/ssl/private", "/Library/Keychains"],
  ...(process.getuid?.() === 0 ? ["/etc/ssh"] : []),
  ...["/run/user", "/run/dbus", "/tmp/.X11-unix", `/tmp/tool-host-${process.getuid?.() ?? 0}`],
];

/** A command of a host that runs as root has no privileges, but still owns the machine's keys and passwords. */
const systemSettings = new Scanner(realPath("/etc"), (path) => {
  const stats = look(path);
  const forOthers = stats?.isDirectory() ? constants.S_IXOTH : constants.S_IROTH;
  return { hidden: stats !== undefined && (stats.mode & forOthers) === 0, locked: false };
});

async function onlyForRoot(added: readonly Traced[], root: string): Promise<Guarded[]> {
  if (process.getuid?.() !== 0) return [];
  const wanted = [root, ...added.map(({ real }) => real)].filter((path) => isWithin(realPath("/etc"), path));
  return (await systemSettings.scan()).guarded
    .filter(({ path }) => !wanted.some((each) => isWithin(each, path)))
    .map((entry) => ({ ...entry, volatile: true }));
}

const TOOLCHAINS_KEPT_MS = 5_000;
let latest: { key: string; until: number; found: Traced[] } | undefined;

function toolchains(search: Search): Traced[] {
  const key = JSON.stringify([search.env.PATH, search.env.RUSTUP_HOME, search.home, search.writable]);
  if (latest?.key !== key || performance.now() > latest.until)
    latest = { key, until: performance.now() + TOOLCHAINS_KEPT_MS, found: findToolchains(search) };
  return latest.found;
}

/** The layer that guards an entry. For a link it is on where the link leads, if that is in the workspace. */
export function maskFor({ path, hidden, locked, volatile }: Guarded, root: string): Layer[] {
  if (!hidden && !locked) return [];
  const real = look(path)?.isSymbolicLink() ? trace(path, [])?.real : path;
  if (real === undefined || (real !== path && (real === root || !isWithin(root, real)))) return [];
  const stats = look(real);
  if (!stats) return [];
  const readable = !hidden && (stats.isFile() || stats.isDirectory()) && mayAccess(real, constants.R_OK);
  return [{ path: real, access: readable ? "read" : "hidden", folder: stats.isDirectory(), volatile }];
}

const MAX_LISTINGS = 200;
const listings = new Map<string, { stamp: string; found: Guarded[] }>();

/** Among a folder's own entries. A folder of programs has hundreds, so one that has not changed is not read again. */
function guardedIn(folder: string, policy: PolicyContext): Guarded[] {
  const stats = look(folder);
  if (!stats?.isDirectory()) return [];
  const stamp = [stats.ino, stats.ctimeMs, termsOf(policy)].join();
  const known = listings.get(folder);
  if (known?.stamp === stamp) return known.found;
  const classify = byPolicy(policy);
  const found = entriesIn(folder).flatMap(({ name }) => {
    const path = join(folder, name);
    const { hidden, locked, committable = false } = classify(path);
    return path !== policy.root && (hidden || locked || committable)
      ? { path, hidden, locked: locked || committable }
      : [];
  });
  if (listings.size >= MAX_LISTINGS) listings.clear();
  if (isSettled(stats)) listings.set(folder, { stamp, found });
  return found;
}

/** What the owner's rules name in so many words, wherever it is, and what their wildcards match outside the workspace. */
async function guardedByRules(policy: PolicyContext, shown: readonly Layer[]): Promise<Guarded[]> {
  const { root, rules, now } = policy;
  const classify = byPolicy(policy, { rulesOnly: true });
  const found: Guarded[] = [];
  for (const rule of rules as readonly LinkedRule[]) {
    if (rule.kind !== "path" || rule.decision === "allow" || !isLive(rule, now)) continue;
    // Names at any depth are looked for in the workspace alone, and never in a toolchain.
    const from = floats(rule) ? root : (rule.from ?? root);
    const start = trace(resolve(from, splitRule(rule).fixed), [])?.real;
    if (start === undefined) continue;
    const own = classify(start);
    if (own.hidden || own.locked) found.push({ path: start, ...own });
    if (isWithin(root, start)) continue;
    for (const { path, access } of shown) {
      const top = isWithin(start, path) ? path : isWithin(path, start) ? start : root;
      if (top !== root && (rule.access !== "write" || access === "write"))
        found.push(...(await Scanner.shared(top, termsOf(policy), classify).scan()).guarded);
    }
  }
  return found;
}

interface Sources {
  launch: Launch;
  policy: PolicyContext;
  config: Config;
  /** The operating system's own programs, libraries and settings. */
  system: readonly string[];
  temporary: string;
  /** What was found in the workspace. */
  guarded: readonly Guarded[];
}

export async function composeView(sources: Sources): Promise<SandboxView> {
  const { launch, policy, config, temporary } = sources;
  const { root, stateFolder } = policy;
  const home = realPath(homedir());
  // Most of these paths begin alike.
  const seen = new Map<string, Stats | undefined>();
  const lookOnce = (path: string) => (seen.has(path) ? seen : seen.set(path, look(path))).get(path);
  const follow = (paths: readonly string[], writable: string[]) =>
    paths.flatMap((path) => trace(expandHome(path), writable, lookOnce) ?? []);
  const writable = [root, ...follow(config.get("sandbox.write"), [root]).map(({ real }) => real)];
  const system = follow(sources.system, []);
  const search = { env: launch.env, home, system: system.map(({ real }) => real), writable };

  const layersOf = (access: Access, places: Traced[]) =>
    places.map(({ real, folder }): Layer => ({ path: real, access, folder }));
  const outsideState = (places: Traced[]) => places.filter(({ real }) => !isWithin(stateFolder, real));
  const reading = outsideState([
    ...toolchains(search),
    ...follow([process.execPath, ...config.get("sandbox.read")], writable),
  ]).filter(({ real }) => !writable.includes(real));
  const writing = outsideState(follow(config.get("sandbox.write"), writable));
  const changing = launch.readOnly ? "read" : "write";
  const shown = stack([
    ...layersOf("read", [...system, ...reading]),
    ...layersOf(changing, [...writing, ...follow([root], [])]),
  ]);

  const granted = [...reading, ...writing];
  const homeIsShown = granted.some(({ real }) => isWithin(real, home)) || isWithin(root, home);
  // Added folders and toolchains can be vast, so only their own entries, and the home folder's, are judged by name.
  const added = granted.filter(({ real }) => !search.system.some((each) => isWithin(each, real)));
  const entries = [...added.map(({ real }) => real), ...(homeIsShown ? [home] : [])]
    .filter((folder) => !isWithin(root, folder))
    .flatMap((folder) => guardedIn(folder, policy));
  const others = [...(await guardedByRules(policy, shown)), ...(await onlyForRoot(granted, root))];
  const masks = [...sources.guarded, ...entries, ...others]
    .filter(({ path, hidden, locked }) => hidden || (locked && accessTo(shown, path) === "write"))
    .flatMap((guarded) => maskFor(guarded, root));

  const secrets = [stateFolder, ...PRIVATE, ...PRIVATE_IN_HOME.map((name) => join(home, name))];
  const hidden = follow(homeIsShown || home === "/" ? secrets : [home, ...secrets], []).filter(
    ({ real }) => !search.system.includes(real) && mayAccess(real, constants.R_OK),
  );
  // Results name the files of long output, which a model then searches. A job outlives them.
  const hasSpill = launch.typed !== undefined && dirname(policy.spillFolder) === dirname(temporary);
  const readable = [...(launch.readable ?? []), ...(hasSpill ? [makePrivateFolder(policy.spillFolder)] : [])];
  const layers = stack([
    ...layersOf("read", [...system, ...reading, ...follow(readable, [])]),
    ...layersOf("write", follow(launch.writable ?? [], [])),
    ...shown,
    ...masks,
    ...layersOf("hidden", hidden),
  ]);
  const links = [...system, ...granted, ...follow([homedir()], writable)].flatMap((each) => each.links);
  return { layers, links, home, temporary, gpu: config.get("sandbox.gpu") };
}
