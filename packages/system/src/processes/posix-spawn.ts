import { constants } from "node:fs";
import { getSystemErrorName } from "node:util";
import { isMainThread } from "node:worker_threads";
import { REINSTALL } from "@tool-host/platform";
import { messageOf, orUndefined, ToolHostError } from "@tool-host/protocol";
import { loadKoffi } from "../disk/libc.ts";
import type { Exit, Launch } from "./child.ts";
import { openMasters } from "./pty-masters.ts";
import { exitBySignal } from "./signals.ts";

// On Linux, Node.js starts a child by forking this whole process, which takes longer than a shell needs for a short
// command. It also gives the child sockets for pipes, on which `echo > /dev/stderr` fails, and reports one that a
// real-time signal ended as a success. The C library has none of these faults.

/** The numbers are the same in glibc and musl, on every processor that Node.js runs on. */
const [SETSIGDEF, SETSIGMASK, SETSID] = [0x04, 0x08, 0x80];
const [O_CLOEXEC, WNOHANG, ENOEXEC] = [0o2000000, 1, 8];
const OPEN_FLAGS = { r: constants.O_RDONLY, w: constants.O_WRONLY | constants.O_CREAT | constants.O_TRUNC };

/** Not `env -C`, which takes a program whose path holds a `=` for a variable. */
const ENTER_FOLDER = 'cd "$0" && unset OLDPWD && exec "$@"';

/** More than `sigset_t`, `posix_spawnattr_t` or `posix_spawn_file_actions_t` takes. */
const opaque = (fill = 0) => Buffer.alloc(1024, fill);

/** A worker thread gets no signals. In the main one, the timer only keeps the process alive and makes up for a lost listener. */
const COLLECT_EVERY_MS = isMainThread ? 5_000 : 5;

function bindLibc() {
  const koffi = loadKoffi();
  const libc = koffi.load(null);
  const bind = (name: string, ...parameters: string[]) =>
    libc.func(name, "int", parameters) as (...args: unknown[]) => number;
  const [pointer, text, texts] = ["void *", "const char *", "const char **"];
  const attributes = opaque();
  bind("posix_spawnattr_init", pointer)(attributes);
  check(bind("posix_spawnattr_setflags", pointer, "short")(attributes, SETSID | SETSIGDEF | SETSIGMASK));
  // Not `sigfillset`, which leaves out the library's own signals. The child would then ignore those.
  bind("posix_spawnattr_setsigdefault", pointer, pointer)(attributes, opaque(0xff));
  bind("posix_spawnattr_setsigmask", pointer, pointer)(attributes, opaque());
  return {
    attributes,
    errno: () => koffi.errno(),
    pipe2: bind("pipe2", pointer, "int"),
    close: bind("close", "int"),
    waitpid: bind("waitpid", "int", pointer, "int"),
    spawn: bind("posix_spawn", pointer, text, pointer, pointer, texts, texts),
    init: bind("posix_spawn_file_actions_init", pointer),
    destroy: bind("posix_spawn_file_actions_destroy", pointer),
    addDup2: bind("posix_spawn_file_actions_adddup2", pointer, "int", "int"),
    addOpen: bind("posix_spawn_file_actions_addopen", pointer, "int", text, "int", "unsigned int"),
    addClose: bind("posix_spawn_file_actions_addclose", pointer, "int"),
    /** glibc has it from 2.29 on. */
    addChdir: orUndefined(() => bind("posix_spawn_file_actions_addchdir_np", pointer, text)),
  };
}

/** These functions give the number of their error. */
function check(errno: number): void {
  if (errno === 0) return;
  const code = getSystemErrorName(-errno);
  throw Object.assign(new Error(code), { code });
}

/** Starts children with `posix_spawn`, and collects them. libuv collects only its own. */
class PosixSpawner {
  private readonly libc = bindLibc();
  private readonly actions = opaque();
  private readonly results = new Int32Array(2);
  private readonly children = new Map<number, (exit: Exit) => void>();
  private timer: NodeJS.Timeout | undefined;

  constructor() {
    if (isMainThread) process.on("SIGCHLD", () => this.collect());
  }

  /** No child inherits an end that it is not given. */
  pipe(): { reader: number; writer: number } {
    if (this.libc.pipe2(this.results, O_CLOEXEC) !== 0) check(this.libc.errno());
    const [reader = -1, writer = -1] = this.results;
    return { reader, writer };
  }

  /** For an end of a pipe. In a worker thread, `node:fs` warns of closing what it has not opened. */
  close(fd: number): void {
    this.libc.close(fd);
  }

  /** The child leads a new session, with no signal ignored or blocked. A gap in `stdio` is /dev/null. */
  spawn(launch: Launch, stdio: (number | undefined)[]): { pid: number; exit: Promise<Exit> } {
    const { libc, actions, results } = this;
    const { program, args, folder, files = [] } = launch;
    const env = Object.entries(launch.env).map(([name, value]) => `${name}=${value}`);
    // C would take it for the end of the text.
    if ([program, folder, ...args, ...env].some((text) => text.includes("\0")))
      throw new ToolHostError("InvalidInput", "A command's words and variables cannot hold a NUL character.");
    check(libc.init(actions));
    try {
      for (const [to, from] of stdio.entries())
        check(
          from === undefined
            ? libc.addOpen(actions, to, "/dev/null", OPEN_FLAGS.r, 0)
            : libc.addDup2(actions, from, to),
        );
      for (const master of openMasters) check(libc.addClose(actions, master));
      for (const [at, [path, flags]] of files.entries())
        check(libc.addOpen(actions, stdio.length + at, path, OPEN_FLAGS[flags], 0o666));
      check(libc.addChdir?.(actions, folder) ?? 0);
      const through = libc.addChdir ? [] : ["/bin/sh", "-c", ENTER_FOLDER, folder];
      const run = (...words: string[]) =>
        libc.spawn(results, words[0], actions, libc.attributes, [...words, ...args, null], [...env, null]);
      const errno = run(...through, program);
      // As `execvp` does with a script that names no interpreter.
      check(errno === ENOEXEC ? run("/bin/sh", program) : errno);
    } finally {
      libc.destroy(actions);
    }
    const [pid = -1] = results;
    this.timer ??= setInterval(() => this.collect(), COLLECT_EVERY_MS);
    return { pid, exit: new Promise((resolve) => this.children.set(pid, resolve)) };
  }

  private collect(): void {
    for (const [pid, resolve] of this.children) {
      const found = this.libc.waitpid(pid, this.results, WNOHANG);
      if (found === 0) continue;
      this.children.delete(pid);
      const [status = 0] = this.results;
      const signal = status & 0x7f;
      // Other native code has collected it, and nothing says that it succeeded.
      if (found !== pid) resolve({ code: 1 });
      else resolve(signal === 0 ? { code: (status >> 8) & 0xff } : exitBySignal(signal));
    }
    if (this.children.size > 0) return;
    clearInterval(this.timer);
    this.timer = undefined;
  }
}

let spawner: PosixSpawner | undefined;

/** For Linux only. Node.js does not stand in for a missing add-on, since it would report some failures as successes. */
export function posixSpawner(): PosixSpawner {
  try {
    return (spawner ??= new PosixSpawner());
  } catch (error) {
    const [cause] = messageOf(error).split("\n");
    throw new ToolHostError(
      "FileIoError",
      `The add-on koffi, which starts programs, did not load (${cause}). ${REINSTALL}`,
    );
  }
}
