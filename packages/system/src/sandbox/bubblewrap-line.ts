import { existsSync, readdirSync, readFileSync } from "node:fs";
import { posixLine } from "@tool-host/core";
import { expandHome } from "@tool-host/platform";
import { orUndefined, ToolHostError } from "@tool-host/protocol";
import type { Launch } from "../processes/child.ts";
import type { Environment } from "../processes/login-shell.ts";
import { openMasters } from "../processes/pty-masters.ts";
import { machineShell } from "../processes/shell.ts";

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

/**
 * Where a view is built. Nothing needs it there, and it is in no folder that is mounted again later: that mount would
 * bring a copy of the whole view, so that each would double the number of mounts.
 */
export const STAGING = "/sys";

/** What lies around a view: the machine's files, from which bubblewrap and `mount` are run and locks are taken. */
export const SURROUNDINGS = [
  ...["--ro-bind", "/", "/", "--bind", "/proc", "/proc", "--dev-bind", "/dev", "/dev"],
  ...["--ro-bind-try", "/dev/shm", "/dev/shm", "--tmpfs", STAGING],
];

export const nsenter = () => [systemProgram("nsenter") ?? "nsenter", "--preserve-credentials"];

/** What sets one command apart from the others of its lease, and takes root's rights away again. */
export const isolation = () => [
  ...["--unshare-user", "--unshare-pid", "--unshare-ipc", "--unshare-uts", "--unshare-cgroup-try"],
  ...["--uid", `${process.getuid?.()}`, "--gid", `${process.getgid?.()}`, "--cap-drop", "ALL"],
];

/**
 * bubblewrap's options as it reads them from a file. There the command's variables are on no command line, and none
 * (LD_LIBRARY_PATH) steers a program outside the sandbox.
 */
export function hiddenArguments(mounts: string[], env: Environment): string {
  const variables = Object.entries(env).flatMap((each) => ["--setenv", ...each]);
  const words = [...isolation(), ...mounts, "--clearenv", ...variables];
  // It would end its word, and what follows would be an option.
  if (words.some((word) => word.includes("\0")))
    throw new ToolHostError("InvalidInput", "A variable cannot hold a NUL character.");
  return `${words.join("\0")}\0`;
}

interface BubblewrapOptions {
  /** The words that run it. */
  bubblewrap: string[];
  /** Where it writes the id of the sandbox's first process, and reads `hiddenArguments` and `seccompFilter`. */
  files: { info: string; args: string; filter: string };
  command: string[];
  onPty: boolean;
  /** Ctrl-C reaches bubblewrap as well as the command, and must not end it. */
  ignoreKeys: boolean;
}

const O_CLOEXEC = 0o2000000;
let hasInherited: boolean | undefined;

/** Whether a child would get descriptors of this process's, which would lead out of the sandbox. */
function leaksDescriptors(): boolean {
  const isPassedOn = (fd: string) => {
    const info = orUndefined(() => readFileSync(`/proc/self/fdinfo/${fd}`, "latin1"));
    return info !== undefined && !(parseInt(/^flags:\s*(\d+)/m.exec(info)?.[1] ?? "0", 8) & O_CLOEXEC);
  };
  if (openMasters.size > 0) return true;
  return (hasInherited ??= readdirSync("/proc/self/fd").some((fd) => Number(fd) > 2 && isPassedOn(fd)));
}

/** How to start bubblewrap: through bash where descriptors must be closed, and on a PTY, which can be given none. */
export function bubblewrapLine(options: BubblewrapOptions): Pick<Launch, "program" | "args" | "files"> {
  const { bubblewrap, files, command, onPty, ignoreKeys } = options;
  const [program = "", ...args] = [
    ...bubblewrap,
    "--info-fd",
    "3",
    "--args",
    "4",
    "--seccomp",
    "5",
    "--",
    ...command,
  ];
  if (!onPty && !leaksDescriptors())
    return {
      program,
      args,
      files: [
        [files.info, "w"],
        [files.args, "r"],
        [files.filter, "r"],
      ],
    };
  const script = [
    ...(ignoreKeys ? ["trap '' INT QUIT"] : []),
    "for fd in /proc/self/fd/*; do fd=${fd##*/}; ((fd < 3)) || exec {fd}<&-; done",
    `exec "$@" 3>${posixLine([files.info])} 4<${posixLine([files.args])} 5<${posixLine([files.filter])}`,
  ].join("; ");
  return { program: machineShell(), args: ["--norc", "-c", script, "sandbox", program, ...args] };
}
