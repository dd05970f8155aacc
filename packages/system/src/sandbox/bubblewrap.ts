import { spawnSync } from "node:child_process";
import { closeSync, constants, existsSync, readFileSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { entriesIn, isWithin, type LeaseContext, look } from "@tool-host/core";
import { ToolHostError, within } from "@tool-host/protocol";
import { inParent } from "../disk/pinned-folder.ts";
import type { Launch } from "../processes/child.ts";
import { MARK_VARIABLE } from "../processes/tree.ts";
import { bubblewrapLine, bubblewrapPath, FIRST_SOURCE_FD, systemProgram } from "./bubblewrap-line.ts";
import type { Driver, Wrapped } from "./driver.ts";
import { accessTo, foldersToPin, isMask, type Layer, type SandboxView, type Symlink } from "./layers.ts";
import { type Network, openNetwork } from "./network.ts";
import { DomainProxy } from "./proxy.ts";
import { HOME_FOLDERS, STAND_IN } from "./temporary-folder.ts";

const GPU_DEVICE = /^(nvidia|dri$|kfd$|dxg$)/;

interface Mounts {
  args: string[];
  /** The paths that `args` expects as open descriptors. A command could swap these for links while they are mounted. */
  sources: string[];
  /** Names in the temporary folder that are mounted on. */
  inTemporary: string[];
}

/** A folder's name is held by any mount on it, even a covered one. Covered, it does not split the disk for `rename`. */
function writable(layer: Layer, layers: Layer[]): string[] {
  const bind = ["--bind", layer.path, layer.path];
  const pins = foldersToPin(layers, layer).flatMap((path) => ["--tmpfs", path]);
  return pins.length > 0 ? [...bind, ...pins, ...bind] : bind;
}

/** Where programs keep caches in a home folder: a link into the temporary folder, unless something is shown there. */
function homeFolders({ layers, links, home }: SandboxView): { scratch: string[]; links: Symlink[] } {
  const taken = [...layers, ...links].map(({ path }) => path).filter((path) => isWithin(home, path));
  const [scratch, linked]: [string[], Symlink[]] = [[], []];
  for (const name of [...HOME_FOLDERS, ".gitconfig"]) {
    const path = join(home, name);
    if (accessTo(layers, path) !== "hidden" || taken.includes(path)) continue;
    if (taken.some((each) => isWithin(path, each))) scratch.push(path);
    else linked.push({ path, target: `/tmp/${STAND_IN}/${name}` });
  }
  // Nothing can be made below a link that leads to a read-only place.
  const inHome = links.filter(({ path }) => isWithin(home, path));
  return { scratch, links: linked.filter(({ path }) => !inHome.some((link) => isWithin(link.path, path))) };
}

/** bubblewrap's arguments for a view. The root starts empty, since a socket can be used even on a read-only mount. */
function mountsFor(view: SandboxView): Mounts {
  const { layers, home, temporary, gpu } = view;
  const inHome = homeFolders(view);
  const byPath = new Map([...view.links, ...inHome.links].map((link) => [link.path, link]));
  const links = [...byPath.values()].filter(({ path }) => accessTo(layers, dirname(path)) === "hidden");
  const sources: string[] = [];
  const rootIsShown = layers.some(({ path }) => path === "/");
  const sealed = rootIsShown ? [] : ["/"];
  const empty = (path: string) => (sealed.push(path), ["--tmpfs", path]);

  const mount = (layer: Layer): string[] => {
    const { path, access, folder, within } = layer;
    if (access === "write") return writable(layer, layers);
    // Devices do not work on such a mount, so this file cannot be opened, and is not taken for an empty one.
    if (access === "hidden") return folder ? empty(path) : ["--ro-bind", "/dev/null", path];
    if (within?.access !== "write") return ["--ro-bind", path, path];
    return ["--ro-bind-fd", `${FIRST_SOURCE_FD + sources.push(path) - 1}`, path];
  };

  // Commands can write in /tmp, so the way to anything below it is made on a mount of its own.
  const ownTmp = accessTo(layers, "/tmp") === "hidden" || rootIsShown;
  const places = [home, ...[...layers, ...links].map(({ path }) => path)];
  const tops = new Set(ownTmp ? places.flatMap((path) => /^\/tmp\/[^/]+/.exec(path) ?? []) : []);
  const isOwn = (path: string) => layers.some((layer) => layer.path === path) || byPath.has(path);
  const gpus = gpu ? entriesIn("/dev").filter(({ name }) => GPU_DEVICE.test(name)) : [];
  const devices = gpus.flatMap(({ name }) => ["--dev-bind", `/dev/${name}`, `/dev/${name}`]);
  const machine = gpu ? "/sys" : "/sys/devices/system/cpu";

  const steps: [path: string, args: string[]][] = [
    ["/proc", ["--proc", "/proc"]],
    ["/dev", ["--dev", "/dev", ...devices]],
    [machine, ["--ro-bind-try", machine, machine]],
    ["/tmp", ownTmp ? ["--bind", temporary, "/tmp"] : []],
  ];
  for (const top of tops) if (!isOwn(top)) steps.push([top, empty(top)]);
  for (const layer of layers) steps.push([layer.path, mount(layer)]);
  for (const path of inHome.scratch) steps.push([path, ["--tmpfs", path]]);
  for (const { path, target } of links) steps.push([path, ["--symlink", target, path]]);
  return {
    args: [
      ...steps.sort(([a], [b]) => a.length - b.length).flatMap(([, args]) => args),
      ...sealed.flatMap((path) => ["--remount-ro", path]),
    ],
    sources,
    inTemporary: [...tops].map((top) => top.slice("/tmp/".length)),
  };
}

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

  async wrap(launch: Launch, view: SandboxView, onPty: boolean): Promise<Wrapped> {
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
      this.proxy = new DomainProxy(network.server, config);
      return network;
    }));
  }
}
