import { spawnSync } from "node:child_process";
import { closeSync, constants, existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { type LeaseContext, look } from "@tool-host/core";
import { ToolHostError } from "@tool-host/protocol";
import { inParent } from "../disk/pinned-folder.ts";
import type { Launch } from "../processes/child.ts";
import { MARK_VARIABLE } from "../processes/tree.ts";
import { bubblewrapLine, bubblewrapPath, systemProgram } from "./bubblewrap-line.ts";
import type { Driver, Wrapped } from "./driver.ts";
import { accessTo, isMask, type View } from "./layers.ts";
import { mountsFor } from "./mounts.ts";
import { type Network, openNetwork } from "./network.ts";
import { DomainProxy } from "./proxy.ts";

let keysRestorer: string[] | undefined;

/** The words that let a program take Ctrl-C again, which no shell can do. None where `env` is too old. */
function restoringKeys(): string[] {
  const [program, option] = [systemProgram("env") ?? "", "--default-signal=INT,QUIT"];
  return (keysRestorer ??= spawnSync(program, [option], { env: {} }).status === 0 ? [program, option] : []);
}

/** The sandbox's first process takes over whatever a command leaves behind, and ends with the last of them. */
function hasProcesses(infoFile: string): boolean {
  try {
    const [, first] = /"child-pid": (\d+)/.exec(readFileSync(infoFile, "utf8")) ?? [];
    if (first === undefined || !existsSync(`/proc/${first}/root`)) return false;
    const children = `/proc/${first}/task/${first}/children`;
    return !existsSync(children) || readFileSync(children, "utf8") !== "";
  } catch {
    return false;
  }
}

export class Bubblewrap implements Driver {
  readonly system = [
    ...["/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc", "/opt"],
    ...["/nix/store", "/gnu/store", "/run/current-system", "/run/opengl-driver"],
  ];
  proxy: DomainProxy | undefined;
  private network: Promise<Network | undefined> | undefined;
  private count = 0;

  constructor(private readonly lease: LeaseContext) {}

  async wrap(launch: Launch, view: View, { onPty }: { onPty: boolean }): Promise<Wrapped> {
    const bubblewrap = bubblewrapPath(this.lease.config.get("sandbox.bubblewrap"));
    if (bubblewrap === undefined)
      throw new ToolHostError(
        "SandboxUnavailable",
        "bubblewrap is gone. The machine's owner can install it again.",
      );
    const network = await this.networkFor(bubblewrap);
    const mounts = mountsFor(view);
    for (const name of mounts.inTemporary) {
      const path = join(view.temporary, name);
      if (look(path)?.isSymbolicLink()) rmSync(path, { force: true });
    }

    const held: number[] = [];
    const infoFile = join(this.lease.folder, `sandbox-${++this.count}.json`);
    const release = () => {
      for (const fd of held.splice(0)) closeSync(fd);
      rmSync(infoFile, { force: true });
    };
    try {
      for (const path of mounts.sources)
        held.push(await inParent(path, {}, (folder, name) => folder.openEntry(name, constants.O_RDONLY)));
    } catch (error) {
      release();
      throw error;
    }

    const keys = onPty && !launch.program.includes("=") ? restoringKeys() : [];
    // Without these, programs use their usual places in the home folder, which have stand-ins.
    const isUseless = (name: string, value: string) =>
      /^XDG_(RUNTIME_DIR|\w+_HOME)$/.test(name) && accessTo(view.layers, value) === "hidden";
    const env = Object.fromEntries(Object.entries(launch.env).filter((each) => !isUseless(...each)));
    const line = bubblewrapLine({
      bubblewrap,
      args: [...mounts.args, "--chdir", launch.folder, "--", ...keys, launch.program, ...launch.args],
      env: { ...env, TMPDIR: "/tmp", ...this.proxy?.variables() },
      through: network?.through,
      sources: held.map((fd) => `/proc/${process.pid}/fd/${fd}`),
      infoFile,
      ignoreKeys: keys.length > 0,
    });
    return {
      launch: { ...line, folder: "/", env: { ...line.env, [MARK_VARIABLE]: env[MARK_VARIABLE] ?? "" } },
      masks: view.layers.filter((layer) => isMask(layer) && !layer.volatile).map(({ path }) => path),
      lingers: () => hasProcesses(infoFile),
      release,
    };
  }

  async close(): Promise<void> {
    const network = await this.network?.catch(() => undefined);
    this.proxy?.close();
    network?.close();
  }

  /** A lease's only command has nobody to share a network with, and needs one only for the proxy. */
  private async networkFor(bubblewrap: string): Promise<Network | undefined> {
    const { oneCall, config } = this.lease;
    if (oneCall && config.get("sandbox.domains").length === 0) return this.network;
    return (this.network ??= openNetwork(bubblewrap).then((network) => {
      if (network) this.proxy = new DomainProxy(network.server, config);
      return network;
    }));
  }
}
