// The packages that cannot be bundled. The build lists them in dist/, with their hashes from the lockfile.
import { execFile } from "node:child_process";
import { cpSync, existsSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { basename, join } from "node:path";
import { promisify } from "node:util";
import { messageOf, ToolHostError } from "@tool-host/protocol";
import { filesOf } from "./archive.ts";

interface NativePackages {
  direct: string[];
  /** Those and all that they depend on. */
  locked: Record<string, { version: string; integrity: string }>;
}

/** What `npm run` passes down would send this install elsewhere, or leave the binaries out. */
const INHERITED = /^npm_config_(global|prefix|local_prefix|location|omit|dry_run|force)$/i;
const NPM_FLAGS =
  "--libc=glibc --include=optional --ignore-scripts --no-bin-links --no-audit --no-fund --prefer-offline";

const isForMusl = (name: string) => /-musl$|-linuxmusl-/.test(name);
const readJson = (...path: string[]): unknown => JSON.parse(readFileSync(join(...path), "utf8"));

/** Files in those packages that tool-host never loads: sources, other builds, and Playwright's own tools. */
const UNUSED = [
  /\.(d\.[cm]?ts|map|cc|hh?)$/,
  /\/musl_\w+\//,
  /^libheif-js\/(libheif\/.*\.js|libheif-wasm\/(libheif\.(js|wasm)|libheif-bundle\.mjs))$/,
  /^playwright-core\/lib\/vite\//,
];

function removeUnused(folder: string, target: string): void {
  const [modules, system] = [join(folder, "node_modules"), target.replace("win32", "windows").split("-")[0]];
  const isOtherTray = (path: string) => path.startsWith("systray2/traybin/") && !path.includes(`_${system}_`);
  for (const path of filesOf(modules))
    if (isOtherTray(path) || UNUSED.some((pattern) => pattern.test(path))) rmSync(join(modules, path));
}

function wantedFor(root: string, target: string) {
  const lists = readJson(root, "dist/native-packages.json") as Record<"linux" | "other", NativePackages>;
  const { direct, locked } = lists[target.startsWith("linux") ? "linux" : "other"];
  const binaries = Object.keys(locked).filter((name) => name.includes(`-${target}`) && !isForMusl(name));
  return { direct, locked, binaries };
}

/** Copies those that the program at `root` runs with. False, with nothing copied, unless they are all that `target` needs. */
export function copyOwnPackages(root: string, folder: string, target: string): boolean {
  const { direct, binaries } = wantedFor(root, target);
  const found = new Map<string, string>();
  const follow = (name: string, from: string) => {
    const places = createRequire(join(from, "package.json")).resolve.paths(name) ?? [];
    const place = places.map((each) => join(each, name)).find((each) => existsSync(each));
    if (place === undefined || found.has(name) || isForMusl(name)) return;
    const real = realpathSync(place);
    found.set(name, real);
    const needs = readJson(real, "package.json") as Record<string, object | undefined>;
    for (const each of Object.keys({ ...needs.dependencies, ...needs.optionalDependencies }))
      follow(each, real);
  };
  for (const name of direct) follow(name, root);
  if (![...direct, ...binaries].every((name) => found.has(name))) return false;
  const filter = (path: string) => basename(path) !== "node_modules";
  for (const [name, real] of found)
    cpSync(real, join(folder, "node_modules", name), { recursive: true, dereference: true, filter });
  removeUnused(folder, target);
  return true;
}

/** Has npm put those for `target` into `folder`, and checks each against its hash. */
export async function fetchPackages(root: string, folder: string, target: string): Promise<void> {
  const { direct, locked, binaries } = wantedFor(root, target);
  const pinned = (names: string[]) => Object.fromEntries(names.map((name) => [name, locked[name]?.version]));
  const wish = { dependencies: pinned(direct), overrides: pinned(Object.keys(locked)) };
  writeFileSync(join(folder, "package.json"), JSON.stringify(wish));

  const [os = "", cpu = ""] = target.split("-");
  await promisify(execFile)("npm", ["install", `--os=${os}`, `--cpu=${cpu}`, ...NPM_FLAGS.split(" ")], {
    cwd: folder,
    env: Object.fromEntries(Object.entries(process.env).filter(([name]) => !INHERITED.test(name))),
    shell: process.platform === "win32",
  }).catch((error: unknown) => {
    const problem =
      /^npm (?:error|ERR!) (?!code|syscall|errno)(.*)/m.exec(messageOf(error))?.[1] ?? messageOf(error);
    throw new ToolHostError(
      "FileIoError",
      `npm could not fetch the packages for ${target} (${problem}). Check that npm is installed and reaches its registry.`,
    );
  });

  const record = join(folder, "node_modules/.package-lock.json");
  const { packages } = readJson(record) as {
    packages: Record<string, { version: string; integrity?: string }>;
  };
  const installed = new Set<string>();
  for (const [path, { version, integrity }] of Object.entries(packages)) {
    const name = path.split("node_modules/").at(-1) ?? "";
    if (!integrity || locked[name]?.integrity !== integrity)
      throw new ToolHostError(
        "ChecksumMismatch",
        `npm gave a ${name}@${version} that is not the one that tool-host was built with. Check npm's registry.`,
      );
    // An npm that does not know --libc takes both builds. Official Node is built for glibc.
    if (isForMusl(name)) rmSync(join(folder, path), { recursive: true });
    else installed.add(name);
  }
  // The binaries are optional dependencies, which npm skips in silence when it cannot get them.
  const missing = binaries.find((name) => !installed.has(name));
  if (missing !== undefined)
    throw new ToolHostError(
      "FileNotFound",
      `npm did not get ${missing}. Check the network, and use npm 10 or later.`,
    );
  // These name the registry that was used.
  for (const path of [record, join(folder, "package-lock.json")]) rmSync(path, { force: true });
  removeUnused(folder, target);
}
