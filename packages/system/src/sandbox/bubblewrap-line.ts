import { existsSync } from "node:fs";
import { posixLine } from "@tool-host/core";
import { expandHome } from "@tool-host/platform";
import type { Environment } from "../processes/login-shell.ts";
import { type Invocation, machineShell } from "../processes/shell.ts";

/** System call numbers, and the kernel's name for the calling convention that they belong to. */
const ARCHITECTURES = {
  x64: { id: 0xc000003e, clone: 56, unshare: 272, socket: 41, addKey: 248 },
  arm64: { id: 0xc00000b7, clone: 220, unshare: 97, socket: 198, addKey: 217 },
};
const [IO_URING_SETUP, CLONE3, FIRST_X32] = [425, 435, 0x40000000];
const [CLONE_NEWUSER, AF_VSOCK] = [0x10000000, 40];

const [LOAD, IF_EQUAL, IF_AT_LEAST, IF_ANY_BIT, RETURN] = [0x20, 0x15, 0x35, 0x45, 0x06];
/** Offsets in `struct seccomp_data`. */
const [NUMBER, CONVENTION, FIRST_ARGUMENT] = [0, 4, 16];
const [ALLOW, EPERM, ENOSYS] = [0x7fff0000, 0x50001, 0x50026];

/** `struct sock_filter`: the operation, how many to skip if its test holds and if not, and its operand. */
type Instruction = [code: number, ifTrue: number, ifFalse: number, operand: number];

const load = (offset: number): Instruction => [LOAD, 0, 0, offset];
const answer = (value: number): Instruction => [RETURN, 0, 0, value];
const when = (test: number, operand: number, then: Instruction[]): Instruction[] => [
  [test, 0, then.length, operand],
  ...then,
];
const refusingArgument = (test: number, operand: number) => [
  load(FIRST_ARGUMENT),
  ...when(test, operand, [answer(EPERM)]),
  answer(ALLOW),
];

/**
 * Closes what namespaces leave open: the kernel's keyrings, sockets to a virtual machine's host, and new user
 * namespaces, in which a masked file could be renamed. A filter cannot see the arguments of clone3 or io_uring, so
 * those seem absent, and programs use the older calls. Undefined on a processor whose numbers are not known here.
 */
export function seccompFilter(architecture: string): Buffer | undefined {
  if (architecture !== "x64" && architecture !== "arm64") return undefined;
  const calls = ARCHITECTURES[architecture];
  const [addKey, requestKey, keyctl] = [calls.addKey, calls.addKey + 1, calls.addKey + 2];
  const program: Instruction[] = [
    load(CONVENTION),
    [IF_EQUAL, 1, 0, calls.id],
    answer(ENOSYS),
    load(NUMBER),
    ...when(IF_AT_LEAST, FIRST_X32, [answer(ENOSYS)]),
    ...[addKey, requestKey, keyctl, CLONE3, IO_URING_SETUP].flatMap((call) =>
      when(IF_EQUAL, call, [answer(ENOSYS)]),
    ),
    ...[calls.clone, calls.unshare].flatMap((call) =>
      when(IF_EQUAL, call, refusingArgument(IF_ANY_BIT, CLONE_NEWUSER)),
    ),
    ...when(IF_EQUAL, calls.socket, refusingArgument(IF_EQUAL, AF_VSOCK)),
    answer(ALLOW),
  ];
  const bytes = Buffer.alloc(8 * program.length);
  program.forEach(([code, ifTrue, ifFalse, operand], index) => {
    bytes.writeUInt16LE(code, 8 * index);
    bytes.set([ifTrue, ifFalse], 8 * index + 2);
    bytes.writeUInt32LE(operand, 8 * index + 4);
  });
  return bytes;
}

/** Never the PATH, which may lead into a workspace. */
const PROGRAM_FOLDERS = ["/usr/bin", "/bin", "/usr/local/bin", "/run/current-system/sw/bin"];

export const systemProgram = (name: string) =>
  PROGRAM_FOLDERS.map((folder) => `${folder}/${name}`).find((path) => existsSync(path));

/** `chosen` is the setting `sandbox.bubblewrap`. */
export const bubblewrapPath = (chosen: string) =>
  chosen === "" ? systemProgram("bwrap") : expandHome(chosen);

/** In such a user namespace the user is root, and so may mount. It gives no right over anything outside. */
export const AS_ROOT = ["--unshare-user", "--uid", "0", "--gid", "0"];

export const nsenter = () => [systemProgram("nsenter") ?? "nsenter", "--preserve-credentials"];

/** What sets one command apart from the others of its lease, and takes root's rights away again. */
export const isolation = () => [
  ...["--unshare-user", "--unshare-pid", "--unshare-ipc", "--unshare-uts", "--unshare-cgroup-try"],
  ...["--uid", `${process.getuid?.()}`, "--gid", `${process.getgid?.()}`, "--cap-drop", "ALL"],
];

/** Descriptors for mounts are numbered from here, above any that bash takes for itself. */
export const FIRST_SOURCE_FD = 100;
const VARIABLE_PREFIX = "SANDBOX_";

interface BubblewrapOptions {
  bubblewrap: string;
  /** Its arguments, which end in the command. */
  args: string[];
  env: Environment;
  /** A program that enters a network of the lease's and runs what follows. Without it the sandbox gets an empty one. */
  through?: string[];
  /** Files to open as the descriptors from `FIRST_SOURCE_FD` on. */
  sources: string[];
  /** Where bubblewrap writes the id of the sandbox's first process. */
  infoFile: string;
  /** Ctrl-C reaches bubblewrap as well as the command, and must not end it. */
  ignoreKeys?: boolean;
}

/**
 * How to start bubblewrap: through bash, since a PTY can be given no descriptors. The command's variables travel under
 * other names, so that none (LD_LIBRARY_PATH) steers a program outside the sandbox, and no value is on a command line.
 */
export function bubblewrapLine(options: BubblewrapOptions): Invocation & { env: Environment } {
  const filter = seccompFilter(process.arch)?.toString("hex").replace(/../g, "\\x$&") ?? "";
  const variables = `for name in \${!${VARIABLE_PREFIX}@}; do printf '%s\\0' --setenv "\${name#${VARIABLE_PREFIX}}" "\${!name}"; done`;
  const sources = options.sources.map((path, index) => `${FIRST_SOURCE_FD + index}<${posixLine([path])}`);
  const script = [
    ...(options.ignoreKeys ? ["trap '' INT QUIT"] : []),
    // Whatever this process inherited itself would lead out of the sandbox.
    "for fd in /proc/self/fd/*; do fd=${fd##*/}; ((fd < 3)) || exec {fd}<&-; done",
    `exec 8< <(${variables}) 9< <(printf '${filter}')`,
    `exec "$@" 7>${posixLine([options.infoFile])} ${sources.join(" ")}`,
  ].join("; ");
  const flags = [
    ...isolation(),
    ...(options.through ? [] : ["--unshare-net"]),
    ...["--info-fd", "7", "--clearenv", "--args", "8", "--seccomp", "9"],
  ];
  const command = [...(options.through ?? []), options.bubblewrap, ...flags, ...options.args];
  return {
    program: machineShell(),
    args: ["--norc", "-c", script, "sandbox", ...command],
    env: Object.fromEntries(
      Object.entries(options.env).map(([name, value]) => [VARIABLE_PREFIX + name, value]),
    ),
  };
}
