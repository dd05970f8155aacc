// Lists the packages that cannot be bundled, so that an installed program can fetch and check those of another system.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";

function listOf(lock, direct) {
  const found = new Map(Object.entries(direct).map(([name, { version }]) => [name, version]));
  const locked = {};
  for (const [name, withPeers] of found) {
    const { dependencies, optionalDependencies } = lock.snapshots[`${name}@${withPeers}`];
    for (const needed of Object.entries({ ...dependencies, ...optionalDependencies })) found.set(...needed);
    // pnpm notes a package's peers in brackets after its version.
    const [version] = withPeers.split("(");
    locked[name] = { version, integrity: lock.packages[`${name}@${version}`].resolution.integrity };
  }
  return { direct: Object.keys(direct), locked };
}

export function nativePackagesOf(root) {
  const lock = parse(readFileSync(join(root, "pnpm-lock.yaml"), "utf8"));
  const { dependencies, optionalDependencies } = lock.importers["."];
  // The one optional package is used only on Linux.
  return {
    linux: listOf(lock, { ...dependencies, ...optionalDependencies }),
    other: listOf(lock, dependencies),
  };
}
