// A resident takes on a client's arguments, variables, folder, streams and signals. What a running process cannot take
// on, or has built into its links, makes up its kind, and it serves only clients of that kind.
import { readFileSync, readlinkSync, statSync } from "node:fs";
import { getPriority } from "node:os";
import { attempt } from "./roster.ts";

/** Read once by the loader, by Node, or by the libraries in it. Other programs keep secrets under the same prefixes. */
const START_VARIABLES =
  /^(NODE|UV|OPENSSL|SSL_CERT|LD|DYLD|LC|ICU)_(?!.*(TOKEN|PASSWORD|SECRET))|^(HOME|LANG|TZ|TZDIR|DEBUG|RES_OPTIONS|LOCALDOMAIN|HOSTALIASES)$/;
/** These decide how a link is dialled and which keys are at hand. On macOS, rights go by the terminal's program. */
const LINK_VARIABLES = /_proxy$|^(TOOL_HOST_CREDENTIALS|DBUS_SESSION_BUS_ADDRESS|__CFBundleIdentifier)$/i;

const variables = (names: RegExp) => Object.entries(process.env).filter(([name]) => names.test(name));

/** All that a resident is started with, so that it holds no client's secrets between commands. */
export const startVariables = () => Object.fromEntries(variables(START_VARIABLES));

/** Changes when the program or Node is rebuilt, upgraded or removed. */
export function buildOf(program: string): string {
  const stamps = [program, process.execPath].map((path) => {
    const found = attempt(() => statSync(path));
    return [path, found?.ino, found?.size, found?.mtimeMs];
  });
  return stamps.join();
}

const readOwn = (name: string) => attempt(() => readFileSync(`/proc/self/${name}`, "utf8"));

/** What Linux lets this process see and do. A container or a service must not share a resident with a terminal. */
function confinement(): unknown[] {
  if (process.platform !== "linux") return [];
  return [
    ["mnt", "net", "pid", "user", "uts"].map((name) => attempt(() => readlinkSync(`/proc/self/ns/${name}`))),
    readOwn("status")?.match(/^(Cap\w+|Seccomp\w*|Cpus_allowed):.*/gm),
    ["cgroup", "limits", "attr/current"].map(readOwn),
    attempt(() => statSync("/").ino),
  ];
}

/** Whether something shapes this process that its kind cannot tell, or that a resident would not be started with. */
export function isOneOfAKind(): boolean {
  const { NODE_OPTIONS = "" } = process.env;
  return (
    // Flags for Node, such as a profiler's, are about this process.
    process.execArgv.length > 0 ||
    // Code that is loaded into it, as by proxychains, reads variables and files of its own.
    /(^|[\s"])(-r|--(require|import|inspect|(experimental-)?loader))/.test(NODE_OPTIONS) ||
    variables(/^(LD_PRELOAD|DYLD_INSERT_LIBRARIES)$/).some(([, libraries]) => libraries) ||
    // A resident starts in another folder.
    variables(/^(NODE_EXTRA_CA_CERTS|SSL_CERT_(FILE|DIR)|OPENSSL_CONF)$/).some(
      ([, path]) => path && !path.startsWith("/"),
    ) ||
    // Every sandbox sets this, and nothing shows the rules that Landlock or seccomp holds it to.
    /^NoNewPrivs:\s*1/m.test(readOwn("status") ?? "")
  );
}

/** 64 bits, of two multiplicative hashes. Loading node:crypto would add a tenth to a client's time. */
function digest(text: string): string {
  let [high, low] = [0x811c9dc5, 0x9e3779b9];
  for (let at = 0; at < text.length; at++) {
    high = Math.imul(high ^ text.charCodeAt(at), 0x01000193);
    low = Math.imul(low ^ high ^ (low >>> 15), 0x85ebca6b);
  }
  return `${(high >>> 0).toString(16)}-${(low >>> 0).toString(16)}`;
}

export function kindOf(program: string, home: string): string {
  const umask = process.umask(0o077);
  process.umask(umask);
  const user = [process.getuid?.(), process.getegid?.(), process.getgroups?.(), umask, getPriority()];
  const shaping = [...variables(START_VARIABLES), ...variables(LINK_VARIABLES)].map(String).sort();
  return digest(JSON.stringify([home, buildOf(program), process.version, user, shaping, confinement()]));
}
