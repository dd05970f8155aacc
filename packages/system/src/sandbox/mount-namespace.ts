import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, constants, openSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { isWithin, look } from "@tool-host/core";
import { ToolHostError, visible, within } from "@tool-host/protocol";
import { asMountField, readMountTable } from "../disk/mount-table.ts";
import { O_PATH } from "../disk/pinned-folder.ts";
import { coverForMasters } from "../processes/pty-masters.ts";
import { firstLineOf } from "../processes/system-programs.ts";
import { STAGING, SURROUNDINGS, systemProgram } from "./bubblewrap-line.ts";
import type { SandboxView } from "./layers.ts";
import { CLOSED_DEVICE, mountsFor } from "./mounts.ts";

const START_MS = 20_000;

/** In memory, like all in `STAGING`. What takes the place of a hidden folder, and of a hidden file. */
export const [EMPTY_FOLDER, CLOSED_FILE] = [`${STAGING}/empty`, `${STAGING}/closed`];
/** The view's root. */
export const TOP = `${STAGING}/view`;

/** A mount to make. A number is a descriptor from `hold`, which no rename or link can redirect. */
export type Bind = [source: number | string, target: number | string];

/** A line of /proc/PID/mountinfo. */
export interface Mount {
  /** As a sandbox sees it. */
  path: string;
  readOnly: boolean;
}

const unescaped = (field: string) =>
  field.replace(/\\([0-7]{3})/g, (_, code: string) => String.fromCharCode(parseInt(code, 8)));

/**
 * A mount namespace with a view built at `TOP`, which commands take as their root. What is mounted there later reaches
 * those that run. No process stays behind: descriptors keep it alive.
 */
export class MountNamespace {
  /** The words that run a program inside, as root. */
  readonly through: string[];
  private readonly fds: { space: number; root: number; table: number };
  private count = 0;

  private constructor(pid: number, through: string[]) {
    const open = (name: string) => openSync(`/proc/${pid}/${name}`, "r");
    this.fds = { space: open("ns/mnt"), root: open("root"), table: open("mountinfo") };
    this.through = [...through, `--mount=/proc/${process.pid}/fd/${this.fds.space}`];
  }

  /** `through` runs a program in the lease's own namespaces. */
  static async open(view: SandboxView, bubblewrap: string, through: string[]): Promise<MountNamespace> {
    const { args, inTemporary } = mountsFor(view, TOP);
    for (const path of inTemporary.map((name) => join(view.temporary, name)))
      if (look(path)?.isSymbolicLink()) rmSync(path, { force: true });
    const [program = "", ...words] = [
      ...[...through, bubblewrap, ...SURROUNDINGS, "--ro-bind", CLOSED_DEVICE, CLOSED_FILE],
      ...["--tmpfs", EMPTY_FOLDER, "--remount-ro", EMPTY_FOLDER, ...args],
      ...["--cap-drop", "ALL", "/bin/sh", "-c", "echo $$; read line"],
    ];
    const child = spawn(program, words, {
      cwd: "/",
      env: {},
      detached: true,
      stdio: ["pipe", "pipe", "pipe", ...coverForMasters()],
    });
    const complaint = child.stderr && text(child.stderr);
    try {
      const pid = await within(START_MS, firstLineOf(child, "")).catch(async () => {
        throw unavailable((await complaint) ?? "");
      });
      if (pid === undefined) throw unavailable("bubblewrap did not answer");
      const made = new MountNamespace(Number(pid), through);
      const failure = await made.mount(["--make-rshared", TOP]);
      if (failure === undefined) return made;
      made.close();
      throw unavailable(failure);
    } finally {
      child.stdin?.destroy();
    }
  }

  /** A path by which any program of this user reaches `path` inside. */
  at(path: string): string {
    return `/proc/${process.pid}/fd/${this.fds.root}${path}`;
  }

  /** A new path in memory, which no command sees. */
  unusedPath(): string {
    return `${STAGING}/${++this.count}`;
  }

  /** A descriptor for the entry at `path` inside, reached through no link. The caller closes it. */
  hold(path: string): number {
    let fd = this.fds.root;
    for (const name of path.split("/").slice(1)) {
      const outer = fd;
      try {
        fd = openSync(`/proc/self/fd/${outer}/${name}`, O_PATH | constants.O_NOFOLLOW);
      } finally {
        if (outer !== this.fds.root) closeSync(outer);
      }
    }
    return fd;
  }

  /** The kernel's list of the mounts here. It changes when one is lost, and when what is mounted is moved or deleted. */
  table(): string {
    return readMountTable(this.fds.table);
  }

  /** Those of the view. */
  mounts(): Mount[] {
    return this.table()
      .split("\n")
      .flatMap((line) => {
        const [, , , , point = "/", options = ""] = line.split(" ");
        const path = Buffer.from(unescaped(point), "latin1").toString();
        const readOnly = options.startsWith("ro");
        return isWithin(TOP, path) ? { path: path.slice(TOP.length) || "/", readOnly } : [];
      });
  }

  /** Tries them all, in order and with one process. Each is as read-only as its source. Only `mounts` tells which were made. */
  async bind(binds: readonly Bind[]): Promise<void> {
    if (binds.length === 0) return;
    const covers = coverForMasters();
    const fds = binds.flat().filter((each) => typeof each === "number");
    const name = (each: number | string) =>
      typeof each === "string"
        ? asMountField(each)
        : `/proc/self/fd/${3 + covers.length + fds.indexOf(each)}`;
    const list = this.unusedPath();
    writeFileSync(this.at(list), binds.map((each) => `${each.map(name).join(" ")} none rbind\n`).join(""));
    await this.mount(["--all", "--fstab", list], [...covers, ...fds]);
    rmSync(this.at(list));
  }

  close(): void {
    for (const fd of Object.values(this.fds)) closeSync(fd);
  }

  /** Gives what went wrong, if anything. */
  private async mount(args: string[], fds = coverForMasters()): Promise<string | undefined> {
    const [program = "", ...words] = this.through;
    const mount = systemProgram("mount") ?? "mount";
    const child = spawn(program, [...words, mount, "--no-mtab", "--no-canonicalize", ...args], {
      cwd: "/",
      // Only the older system call takes a descriptor's path as its target.
      env: { LIBMOUNT_FORCE_MOUNT2: "always" },
      detached: true,
      stdio: ["ignore", "ignore", "pipe", ...fds],
    });
    const [[status], complaint] = await Promise.all([
      once(child, "close") as Promise<unknown[]>,
      child.stderr && text(child.stderr),
    ]);
    return status === 0 ? undefined : (complaint ?? "");
  }
}

export function unavailable(cause: string): ToolHostError {
  const [line = ""] = cause.trim().split("\n");
  return new ToolHostError(
    "SandboxUnavailable",
    `Nothing was run: the sandbox could not be set up (${visible(line)}). Try again, or use unsandboxed to ask the owner to run it outside.`,
  );
}
