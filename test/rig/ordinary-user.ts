import { execFileSync, spawnSync } from "node:child_process";
import { copyFileSync, cpSync, realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import { CLI, type Machine, Running } from "./machine.ts";

const NOBODY = 65_534;

/** A Node that the user `id` can run: this one, or a copy in `folder` when it lies in somebody's private home. */
export function nodeFor(id: number | undefined, folder: string) {
  if (spawnSync(process.execPath, ["--version"], { uid: id, gid: id }).status === 0) return process.execPath;
  const copy = join(folder, "node");
  copyFileSync(process.execPath, copy);
  return copy;
}

/**
 * Installs the built program in the home folder of `machine`, and runs it from there. When the tests run as root, it
 * runs as `nobody`. Returns a function that gives that user the machine's files and `folders`, whoever wrote them.
 */
export function asOrdinaryUser(machine: Machine, folders: string[]) {
  const [repository, packages] = [dirname(dirname(CLI)), join(machine.env.HOME, ".local/lib/node_modules")];
  const installed = join(packages, "tool-host");
  for (const name of ["dist", "package.json"])
    cpSync(join(repository, name), join(installed, name), {
      recursive: true,
      filter: (path) => !path.endsWith(".tmp"), // Another test's process is writing its bytecode there.
    });
  for (const name of ["@lydell/node-pty", "@napi-rs/xattr", "koffi", "sharp"]) {
    // pnpm keeps what a package needs beside it.
    const addOns = realpathSync(join(repository, "node_modules", name)).slice(0, -name.length);
    cpSync(addOns, join(installed, "node_modules"), { recursive: true, dereference: true });
  }

  const id = process.getuid() === 0 ? NOBODY : undefined;
  const account = { id, node: nodeFor(id, machine.root), cli: join(installed, "dist/cli.js") };
  machine.account = account;
  // Only its own user finds a resident.
  machine.defer(() => new Running(["resident", "stop"], { env: machine.env }, account).exited);
  return () => void (id && execFileSync("chown", ["-hR", `${id}:${id}`, machine.root, ...folders]));
}
