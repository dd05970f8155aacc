import { spawnSync } from "node:child_process";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";

/** What `npm run` passes down would send this install elsewhere, or leave the binaries out. */
const INHERITED = /^npm_config_(global|prefix|local_prefix|location|omit|dry_run|force)$/i;

const isForMusl = (name) => /-musl$|-linuxmusl-/.test(name);

/** These packages and all that they depend on, as `[name, version]`. */
function closureOf(lock, packages) {
  const found = new Map(packages);
  for (const [name, version] of found) {
    const { dependencies, optionalDependencies } = lock.snapshots[`${name}@${version}`];
    for (const needed of Object.entries({ ...dependencies, ...optionalDependencies })) found.set(...needed);
  }
  return [...found];
}

/** pnpm notes a package's peers in brackets after its version. */
const pinned = (packages) =>
  Object.fromEntries(packages.map(([name, version]) => [name, version.split("(")[0]]));

/** Has npm put the packages that cannot be bundled into `folder`: those for `target`, exactly as in the lockfile. */
export function addNativePackages(root, folder, target) {
  const lock = parse(readFileSync(join(root, "pnpm-lock.yaml"), "utf8"));
  const own = lock.importers["."];
  // The one optional package is used only on Linux.
  const wanted = { ...own.dependencies, ...(target.startsWith("linux") && own.optionalDependencies) };
  const direct = Object.entries(wanted).map(([name, { version }]) => [name, version]);
  const [dependencies, overrides] = [direct, closureOf(lock, direct)].map(pinned);
  writeFileSync(join(folder, "package.json"), JSON.stringify({ dependencies, overrides }));

  const [os, cpu] = target.split("-");
  const flags =
    "--libc=glibc --include=optional --ignore-scripts --no-bin-links --no-audit --no-fund --prefer-offline";
  const { status } = spawnSync("npm", ["install", `--os=${os}`, `--cpu=${cpu}`, ...flags.split(" ")], {
    cwd: folder,
    env: Object.fromEntries(Object.entries(process.env).filter(([name]) => !INHERITED.test(name))),
    stdio: ["ignore", "ignore", 2],
    shell: process.platform === "win32",
  });
  if (status !== 0)
    throw new Error("Could not get the native packages. Fix what npm reported above, and run this again.");

  const record = join(folder, "node_modules/.package-lock.json");
  const installed = [];
  for (const [path, { version, integrity }] of Object.entries(
    JSON.parse(readFileSync(record, "utf8")).packages,
  )) {
    const name = path.split("node_modules/").at(-1);
    if (!integrity || lock.packages[`${name}@${version}`]?.resolution.integrity !== integrity)
      throw new Error(
        `npm gave a ${name}@${version} that is not the one in pnpm-lock.yaml. Check npm's registry.`,
      );
    // An npm that does not know --libc takes both builds. Official Node is built for glibc.
    if (isForMusl(name)) rmSync(join(folder, path), { recursive: true });
    else installed.push(name);
  }
  // The binaries are optional dependencies, which npm skips in silence when it cannot get them.
  for (const name of Object.keys(overrides)) {
    if (name.includes(`-${target}`) && !isForMusl(name) && !installed.includes(name))
      throw new Error(`npm did not get ${name}. Check the network, and use npm 10 or later.`);
  }
  // These name the registry that was used.
  for (const path of [record, join(folder, "package-lock.json")]) rmSync(path, { force: true });
}
