import { dirname, join } from "node:path";
import { entriesIn, isWithin } from "@tool-host/core";
import { FIRST_SOURCE_FD } from "./bubblewrap-line.ts";
import { accessTo, foldersToPin, type Layer, type View } from "./layers.ts";
import { HOME_FOLDERS, STAND_IN } from "./temporary-folder.ts";

const GPU_DEVICE = /^(nvidia|dri$|kfd$|dxg$)/;

export interface Mounts {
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
function homeFolders({ layers, links, home }: View): { scratch: string[]; links: View["links"] } {
  const taken = [...layers, ...links].map(({ path }) => path).filter((path) => isWithin(home, path));
  const [scratch, linked]: [string[], View["links"]] = [[], []];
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
export function mountsFor(view: View): Mounts {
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
  const devices = gpu ? entriesIn("/dev").filter(({ name }) => GPU_DEVICE.test(name)) : [];
  const machine = gpu ? "/sys" : "/sys/devices/system/cpu";

  const steps: [path: string, args: string[]][] = [
    ["/proc", ["--proc", "/proc"]],
    [
      "/dev",
      ["--dev", "/dev", ...devices.flatMap(({ name }) => ["--dev-bind", `/dev/${name}`, `/dev/${name}`])],
    ],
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
