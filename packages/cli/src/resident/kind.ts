// A resident takes on a client's arguments, variables, folder, streams and signals. What a running process cannot take
// on, or has built into its links, makes up its kind, and it serves only clients of that kind.
import { readFileSync, readlinkSync, statSync } from "node:fs";
import { attempt } from "./roster.ts";

/** Read as a process starts: by the loader, by Node, or by the libraries in it. */
const START_VARIABLES = /^(NODE|UV|OPENSSL|SSL_CERT|LD|DYLD|LC|ICU)_|^(HOME|LANG|TZ|DEBUG)$/;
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

/** What Linux lets this process see and do. A sandbox, a container or a service must not share a resident with a terminal. */
function confinement(): unknown[] {
  if (process.platform !== "linux") return [];
  const read = (name: string) => attempt(() => readFileSync(`/proc/self/${name}`, "utf8"));
  const niceness = read("stat")?.split(") ").at(-1)?.split(" ")[16];
  return [
    ["mnt", "net", "pid", "user", "uts"].map((name) => attempt(() => readlinkSync(`/proc/self/ns/${name}`))),
    read("status")?.match(/^(Cap\w+|NoNewPrivs|Seccomp\w*|Cpus_allowed):.*/gm),
    ["cgroup", "limits", "attr/current"].map(read),
    niceness,
    attempt(() => statSync("/").ino),
  ];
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
  const user = [process.getuid?.(), process.getegid?.(), process.getgroups?.(), umask];
  const shaping = [...variables(START_VARIABLES), ...variables(LINK_VARIABLES)].map(String).sort();
  return digest(JSON.stringify([home, buildOf(program), process.version, user, shaping, confinement()]));
}
