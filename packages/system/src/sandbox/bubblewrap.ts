import { spawnSync } from "node:child_process";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import type { LeaseContext } from "@tool-host/core";
import { orUndefined, ToolHostError } from "@tool-host/protocol";
import type { Launch } from "../processes/child.ts";
import { MARK_VARIABLE } from "../processes/tree.ts";
import {
  bubblewrapLine,
  bubblewrapPath,
  hiddenArguments,
  seccompFilter,
  STAGING,
  systemProgram,
} from "./bubblewrap-line.ts";
import type { Driver, WrapOptions, Wrapped } from "./driver.ts";
import { accessTo, type SandboxView } from "./layers.ts";
import { MountNamespace, TOP } from "./mount-namespace.ts";
import { MountedView } from "./mounted-view.ts";
import { commandMounts } from "./mounts.ts";
import { type Network, openNetwork } from "./network.ts";
import { hasProcesses, processesOf } from "./process-control.ts";
import { SiteProxy } from "../sites/proxy.ts";

let keysRestorer: string[] | undefined;

/** The words that let a program take Ctrl-C again, which no shell can do. None where `env` is too old. */
function restoringKeys(): string[] {
  const [program, option] = [systemProgram("env") ?? "", "--default-signal=INT,QUIT"];
  return (keysRestorer ??= spawnSync(program, [option], { env: {} }).status === 0 ? [program, option] : []);
}

const FILTER_FILE = `${STAGING}/filter`;

/** Equal for two views that have the same mounts. */
function keyOf({ layers, links, home, gpu }: SandboxView): string {
  return JSON.stringify([layers.map(({ path, access, link }) => [path, access, link]), links, home, gpu]);
}

/** The mounts of a view are made once, and each command that has that view starts in a copy of them. */
export class Bubblewrap implements Driver {
  readonly system = [
    ...["/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc", "/opt"],
    ...["/nix/store", "/gnu/store", "/run/current-system", "/run/opengl-driver"],
  ];
  private proxy: SiteProxy | undefined;
  private network: Promise<Network> | undefined;
  /** The latest for each key. */
  private readonly latest = new Map<string, Promise<MountedView>>();
  private readonly views = new Set<MountedView>();

  constructor(private readonly lease: LeaseContext) {}

  async wrap(launch: Launch, view: SandboxView, { onPty, gate, end }: WrapOptions): Promise<Wrapped> {
    const bubblewrap = bubblewrapPath(this.lease.config.get("sandbox.bubblewrap"));
    if (bubblewrap === undefined)
      throw new ToolHostError(
        "SandboxUnavailable",
        "bubblewrap is gone. The machine's owner can install it again.",
      );
    const mounted = await this.mounted(view, bubblewrap);
    const { space } = mounted;
    const [info, args] = [space.at(space.unusedPath()), space.at(space.unusedPath())];
    const filter = space.at(FILTER_FILE);
    let known: number | undefined;
    const first = () =>
      (known ??=
        orUndefined(() => Number(/"child-pid": (\d+)/.exec(readFileSync(info, "utf8"))?.[1])) || undefined);

    const keys = onPty && !launch.program.includes("=") ? restoringKeys() : [];
    // Without these, programs use their usual places in the home folder, which have stand-ins.
    const isUseless = (name: string, value: string) =>
      /^XDG_(RUNTIME_DIR|\w+_HOME)$/.test(name) && accessTo(view.layers, value) === "hidden";
    const env = Object.fromEntries(Object.entries(launch.env).filter((each) => !isUseless(...each)));
    const mounts = commandMounts(view, TOP, onPty);
    const variables = { ...env, TMPDIR: "/tmp", ...this.proxy?.admit(gate) };
    writeFileSync(args, hiddenArguments([...mounts, "--chdir", launch.folder], variables));
    const line = bubblewrapLine({
      bubblewrap: [...space.through, bubblewrap],
      files: { info, args, filter },
      command: [...keys, launch.program, ...launch.args],
      onPty,
      ignoreKeys: keys.length > 0,
    });
    const leave = mounted.enter({ first, end });
    const lingers = () => hasProcesses(first());
    return {
      launch: { ...line, folder: "/", env: { [MARK_VARIABLE]: env[MARK_VARIABLE] ?? "" }, lingers },
      processes: () => processesOf(first()),
      protect: (masks) => mounted.protect(masks),
      lingers,
      release() {
        if (!mounted.isClosed) for (const path of [info, args]) rmSync(path, { force: true });
        leave();
      },
    };
  }

  async close(): Promise<void> {
    await Promise.allSettled(this.latest.values());
    for (const view of this.views) view.close();
    const network = await this.network?.catch(() => undefined);
    this.proxy?.close();
    network?.close();
  }

  private async mounted(view: SandboxView, bubblewrap: string): Promise<MountedView> {
    const key = keyOf(view);
    for (;;) {
      const earlier = this.latest.get(key);
      const found = await earlier?.catch(() => undefined);
      if (found?.isAsBuilt()) return found;
      if (this.latest.get(key) !== earlier) continue;
      const mounting = this.mount(
        view,
        bubblewrap,
        () => this.latest.get(key) === mounting && this.latest.delete(key),
      );
      this.latest.set(key, mounting);
      return mounting;
    }
  }

  private async mount(view: SandboxView, bubblewrap: string, onClose: () => void): Promise<MountedView> {
    const { through } = await (this.network ??= this.openNetwork(bubblewrap));
    const space = await MountNamespace.open(view, bubblewrap, through);
    writeFileSync(space.at(FILTER_FILE), seccompFilter(process.arch) ?? "");
    const mounted = await MountedView.in(space, view.layers);
    this.views.add(mounted);
    void mounted.closed.then(() => (this.views.delete(mounted), onClose()));
    return mounted;
  }

  private async openNetwork(bubblewrap: string): Promise<Network> {
    try {
      const network = await openNetwork(bubblewrap, this.lease);
      this.proxy = new SiteProxy(network.server, network.loopback);
      return network;
    } catch (error) {
      this.network = undefined;
      throw error;
    }
  }
}
