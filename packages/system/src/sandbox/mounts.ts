// bubblewrap's arguments for a view.
import { dirname, join } from "node:path";
import { entriesIn, isWithin } from "@tool-host/core";
import {
  accessTo,
  foldersToPin,
  isFleeting,
  isLock,
  type Layer,
  type SandboxView,
  type Symlink,
  topInTmp,
} from "./layers.ts";
import { HOME_FOLDERS, STAND_IN } from "./temporary-folder.ts";

/**
 * What takes a hidden file's place. Devices do not work on such a mount, so it cannot be opened, and is not taken for an
 * empty file. Not /dev/null: whoever watched the file would hear of every write there.
 */
export const CLOSED_DEVICE = "/dev/full";

const GPU_DEVICE = /^(nvidia|dri$|kfd$|dxg$)/;

/** A /dev for a sandbox whose root is `top`. */
function devices(top: string, gpu: boolean): string[] {
  const gpus = gpu ? entriesIn("/dev").filter(({ name }) => GPU_DEVICE.test(name)) : [];
  const bind = (path: string) => ["--dev-bind", path, top + path];
  return ["--dev", `${top}/dev`, ...gpus.flatMap(({ name }) => bind(`/dev/${name}`))];
}

/**
 * Makes the view in `top` one command's root. A whole /dev takes long to make, so only a terminal gets one. Other
 * commands share the view's, which is read-only, and get a /dev/shm of their own.
 */
export function commandMounts({ layers, gpu }: SandboxView, top: string, onPty: boolean): string[] {
  const own = onPty ? "/dev" : "/dev/shm";
  const covered = layers.filter(
    ({ path, within }) => isWithin(own, path) && !isWithin(own, within?.path ?? "/"),
  );
  return [
    ...["--dev-bind", top, "/", "--proc", "/proc", ...(onPty ? devices("", gpu) : ["--tmpfs", own])],
    ...covered.flatMap(({ path }) => ["--dev-bind", top + path, path]),
  ];
}

/** Where programs keep caches in a home folder: a link into the temporary folder, unless something is shown there. */
function homeFolders({ layers, links, home }: SandboxView): { scratch: string[]; links: Symlink[] } {
  const taken = [...layers, ...links].map(({ path }) => path).filter((path) => isWithin(home, path));
  const [scratch, linked]: [string[], Symlink[]] = [[], []];
  for (const name of [...HOME_FOLDERS, ".gitconfig", ".npmrc"]) {
    const path = join(home, name);
    if (accessTo(layers, path) !== "hidden" || taken.includes(path)) continue;
    if (taken.some((each) => isWithin(path, each))) scratch.push(path);
    else linked.push({ path, target: `/tmp/${STAND_IN}/${name}` });
  }
  // Nothing can be made below a link that leads to a read-only place.
  const inHome = links.filter(({ path }) => isWithin(home, path));
  return { scratch, links: linked.filter(({ path }) => !inHome.some((link) => isWithin(link.path, path))) };
}

interface Mounts {
  args: string[];
  /** Names in the temporary folder that are mounted on. */
  inTemporary: string[];
}

/**
 * Builds a view in the folder `top`. It starts empty, since a socket can be used even on a read-only mount. Locks are left
 * out: bubblewrap goes by names, and a running command could swap one for a link, and so have its own file mounted anywhere.
 */
export function mountsFor(view: SandboxView, top: string): Mounts {
  const { layers, home, temporary, gpu } = view;
  const inHome = homeFolders(view);
  const byPath = new Map([...view.links, ...inHome.links].map((link) => [link.path, link]));
  const links = [...byPath.values()].filter(({ path }) => accessTo(layers, dirname(path)) === "hidden");
  const rootIsShown = layers.some(({ path }) => path === "/");
  const sealed = ["/dev"];
  const scratch = (path: string) => ["--tmpfs", top + path];
  const empty = (path: string) => (sealed.push(path), scratch(path));
  const bind = (how: string, source: string, path = source) => [how, source, top + path];

  const mount = (layer: Layer): string[] => {
    const { path, access, folder } = layer;
    // Like a lock it is mounted afterwards: bubblewrap would make it anew if it had gone.
    if (isFleeting(layer)) return [];
    if (access === "hidden") return folder ? empty(path) : bind("--ro-bind", CLOSED_DEVICE, path);
    if (access === "read") return isLock(layer) ? [] : bind("--ro-bind", path);
    // A folder's name is held by any mount on it, even a covered one. Covered, it does not split the disk for `rename`.
    const pins = foldersToPin(layers, layer).flatMap(scratch);
    return [...(pins.length > 0 ? [...bind("--bind", path), ...pins] : []), ...bind("--bind", path)];
  };

  // Commands can write in /tmp, so the way to anything below it is made on a mount of its own.
  const ownTmp = accessTo(layers, "/tmp") === "hidden" || rootIsShown;
  const places = [home, ...[...layers, ...links].map(({ path }) => path)];
  const tops = new Set(ownTmp ? places.flatMap((path) => topInTmp(path) ?? []) : []);
  const isOwn = (path: string) => layers.some((layer) => layer.path === path) || byPath.has(path);

  const steps: [path: string, args: string[]][] = [
    ["/", rootIsShown ? [] : empty("/")],
    ["/proc", scratch("/proc")],
    ["/dev", devices(top, gpu)],
    ["/sys", bind("--ro-bind-try", gpu ? "/sys" : "/sys/devices/system/cpu")],
    ["/tmp", ownTmp ? bind("--bind", temporary, "/tmp") : []],
  ];
  for (const each of tops) if (!isOwn(each)) steps.push([each, empty(each)]);
  for (const layer of layers) steps.push([layer.path, mount(layer)]);
  for (const path of inHome.scratch) steps.push([path, scratch(path)]);
  for (const { path, target } of links) steps.push([path, ["--symlink", target, top + path]]);
  return {
    args: [
      ...steps.sort(([a], [b]) => a.length - b.length).flatMap(([, args]) => args),
      ...sealed.flatMap((path) => ["--remount-ro", top + path]),
    ],
    inTemporary: [...tops].map((each) => each.slice("/tmp/".length)),
  };
}
