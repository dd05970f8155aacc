import { once } from "node:events";
import { createServer, type Server } from "node:net";
import { join } from "node:path";
import { allowsSomeSite, type LeaseContext } from "@tool-host/core";
import type { Launch } from "../processes/child.ts";
import { groupLives } from "../processes/tree.ts";
import type { Driver, WrapOptions, Wrapped } from "./driver.ts";
import { ancestorsOf, foldersToPin, type Layer, type SandboxView } from "./layers.ts";
import { SiteProxy } from "../sites/proxy.ts";
import { NPM_SETTINGS, PIP_SETTINGS } from "./registries.ts";
import { SANDBOX_EXEC } from "./support.ts";
import { STAND_IN } from "./temporary-folder.ts";

const quoted = (text: string) => `"${text.replace(/["\\]/g, "\\$&")}"`;
const literals = (paths: Iterable<string>) => [...paths].map((path) => `(literal ${quoted(path)})`).join(" ");
const services = (names: string[]) => names.map((name) => `(global-name ${quoted(name)})`).join(" ");

/** Accounts, logging and time zones. Not the keychain, the pasteboard, the window server or Launch Services. */
const SERVICES = [
  ...["com.apple.system.opendirectoryd.libinfo", "com.apple.system.opendirectoryd.membership"],
  ...["com.apple.system.logger", "com.apple.logd", "com.apple.system.notification_center"],
];
const DEVICES = ["null", "zero", "random", "urandom", "tty", "dtracehelper"].map((name) => `/dev/${name}`);

const BASE = [
  "(version 1)",
  "(deny default)",
  "(allow process-fork process-exec)",
  "(allow signal process-info* (target same-sandbox))",
  // The rest would give the arguments and variables of other processes.
  '(allow sysctl-read (sysctl-name-prefix "hw.") (sysctl-name-prefix "machdep.cpu.") (sysctl-name-prefix "kern.os")' +
    ' (sysctl-name "kern.version" "kern.hostname" "kern.argmax" "kern.maxfilesperproc" "kern.usrstack64" "vm.loadavg"))',
  "(allow ipc-posix-sem)",
  `(allow mach-lookup ${services(SERVICES)})`,
  `(allow file-read* file-write-data file-ioctl ${literals(DEVICES)} (subpath "/dev/fd"))`,
  '(allow file-ioctl (regex #"^/dev/ttys[0-9]+$"))',
  '(allow file-read* (literal "/"))',
];

const GPU = [
  '(allow iokit-open (iokit-user-client-class "AGXDeviceUserClient" "IOSurfaceRootUserClient" "IOAccelerator"))',
  "(allow iokit-get-properties)",
  `(allow mach-lookup ${services(["com.apple.MTLCompilerService"])})`,
];

/** It checks certificates for Go and others. It also fetches whatever address one names, and so is a way past the proxy. */
const TRUST = `(allow mach-lookup ${services(["com.apple.trustd.agent"])})`;

function rulesFor({ path, access, folder }: Layer): string[] {
  const place = `(${folder ? "subpath" : "literal"} ${quoted(path)})`;
  return [
    `(${access === "hidden" ? "deny" : "allow"} file-read* file-map-executable ${place})`,
    `(${access === "write" ? "allow" : "deny"} file-write* file-link ${place})`,
  ];
}

/** The Seatbelt profile for a view. Of the rules that match, the last holds. */
export function seatbeltProfile(
  { layers, links, temporary, gpu }: SandboxView,
  proxyPort: number | undefined,
  hasSites = false,
): string {
  const all: Layer[] = [...layers, { path: temporary, access: "write", folder: true }];
  const writable = all.filter(({ access }) => access === "write");
  const shown = [...all.filter(({ access }) => access !== "hidden"), ...links];
  const ways = new Set([...links.map(({ path }) => path), ...shown.flatMap(({ path }) => ancestorsOf(path))]);
  const pinned = writable.flatMap((layer) => [layer.path, ...foldersToPin(layers, layer)]);
  return [
    ...BASE,
    ...(gpu ? GPU : []),
    ...all.flatMap(rulesFor),
    `(allow file-read-metadata ${literals(ways)})`,
    `(deny file-write-unlink ${literals(pinned)})`,
    ...(proxyPort === undefined ? [] : [`(allow network-outbound (remote tcp "localhost:${proxyPort}"))`]),
    ...(hasSites ? [TRUST] : []),
  ].join("\n");
}

async function openProxy(server: Server): Promise<SiteProxy> {
  await once(server.listen(0, "127.0.0.1"), "listening");
  return new SiteProxy(server);
}

export class Seatbelt implements Driver {
  readonly system = [
    ...["/usr", "/bin", "/sbin", "/etc", "/opt", "/Library", "/Applications/Xcode.app"],
    ...["/System/Library", "/System/Cryptexes", "/System/Volumes/Preboot/Cryptexes"],
    ...["/var/select", "/var/db/timezone", "/var/db/xcode_select_link"],
  ];
  private readonly server = createServer().on("error", () => undefined);
  private proxy: Promise<SiteProxy> | undefined;

  constructor(private readonly lease: LeaseContext) {}

  async wrap(launch: Launch, view: SandboxView, { gate }: WrapOptions): Promise<Wrapped> {
    const proxy = await (this.proxy ??= openProxy(this.server));
    const inHome = (name: string) => join(view.temporary, STAND_IN, name);
    // Seatbelt cannot put one folder in another's place, so programs are told where to write.
    const env = {
      ...launch.env,
      ...proxy.admit(gate),
      TMPDIR: view.temporary,
      XDG_CACHE_HOME: inHome(".cache"),
      GOCACHE: inHome(".cache/go-build"),
      npm_config_cache: inHome(".npm"),
      npm_config_userconfig: inHome(NPM_SETTINGS),
      PIP_CONFIG_FILE: inHome(PIP_SETTINGS),
      GIT_CONFIG_GLOBAL: inHome(".gitconfig"),
    };
    const hasSites = launch.confinement && allowsSomeSite(launch.confinement.policy, this.lease.config);
    const args = ["-p", seatbeltProfile(view, proxy.port, hasSites), launch.program, ...launch.args];
    return {
      launch: { program: SANDBOX_EXEC, args, folder: launch.folder, env },
      lingers: groupLives,
      release: () => undefined,
    };
  }

  async close(): Promise<void> {
    (await this.proxy?.catch(() => undefined))?.close();
    this.server.close();
  }
}
