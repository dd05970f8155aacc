import { constants, existsSync } from "node:fs";
import { basename, dirname, isAbsolute, join } from "node:path";
import { entriesIn, isWithin, mayAccess } from "@tool-host/core";
import { trace, type Traced } from "./trace.ts";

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

export interface Search {
  env: Record<string, string>;
  home: string;
  /** Folders that every sandbox has anyway. */
  system: readonly string[];
  writable: readonly string[];
}

/** What the programs on the PATH need in order to run. Never the home folder, or one above it. */
export function findToolchains({ env, home, system, writable }: Search): Traced[] {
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
      if (
        !entry.isSymbolicLink() ||
        trace(link, writable)?.folder !== false ||
        !mayAccess(link, constants.X_OK)
      )
        continue;
      const real = add(link);
      if (real !== undefined) homeOfProgram(real, home).forEach(add);
    }
  }
  return [...found.values()].filter((traced) => traced !== undefined);
}
