import { type ChildProcess, spawn } from "node:child_process";
import { readFileSync, realpathSync, rmdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { hasDied, makePrivateFolder, processMark, withFileErrors, withLock } from "@tool-host/platform";
import { orUndefined, unlessMissing } from "@tool-host/protocol";
import { OWN_FOLDER, type Setup } from "../clients/client.ts";

/**
 * Cleans up when launch is killed, which closes its input. Each line names the processes to end. `$0` is the folder, and
 * the arguments are what to remove from it. Windows ends a process's children by itself.
 */
const WATCHDOG = `while read -r line; do running=$line; done
for each in $running; do kill -s TERM -- "$each"; done
rm -rf -- "$@"; rmdir -- "$0"`;

export function writeSetup(folder: string, { files, links = {} }: Pick<Setup, "files" | "links">): void {
  const placeFor = (name: string) => (makePrivateFolder(dirname(join(folder, name))), join(folder, name));
  withFileErrors(folder, () => {
    for (const [name, content] of Object.entries(files))
      writeFileSync(placeFor(name), content, { mode: 0o600 });
    for (const [name, target] of Object.entries(links)) symlinkSync(target, placeFor(name), "junction");
  });
}

const HOLDER_FILE = `${OWN_FOLDER}/holder`;

function isHeld(folder: string): boolean {
  const mark = unlessMissing(() => readFileSync(join(folder, HOLDER_FILE), "utf8"));
  return mark !== undefined && !hasDied(mark);
}

/**
 * The folder in which a client runs. Clients keep their history by folder, so a place has the same one each time.
 * Only launch's own files are ever removed from it: the person may have had the client save one there.
 */
export class SessionFolder {
  private readonly running = new Set<number>();
  private readonly watchdog: ChildProcess | undefined;

  private constructor(
    readonly path: string,
    private readonly own: string[],
  ) {
    if (process.platform === "win32") return;
    this.watchdog = spawn("/bin/sh", ["-c", WATCHDOG, path, ...own], {
      cwd: "/",
      detached: true,
      stdio: ["pipe", "ignore", "ignore"],
    });
    for (const each of [this.watchdog, this.watchdog.stdin]) each?.on("error", () => undefined);
  }

  /** Takes `first`, or while other sessions have that, a numbered one. `writes` is as in `Launcher`. */
  static open(first: string, writes: string[]): Promise<SessionFolder> {
    return withLock(first, () => {
      let folder = first;
      for (let number = 2; isHeld(folder); number++) folder = `${first}.${number}`;
      const path = realpathSync(makePrivateFolder(folder));
      const own = [...writes, OWN_FOLDER].map((name) => join(path, name));
      for (const each of own) rmSync(each, { recursive: true, force: true });
      writeSetup(path, { files: { [HOLDER_FILE]: processMark() } });
      return new SessionFolder(path, own);
    });
  }

  /** Has a process, or with a negative id its group, ended if launch is killed. Returns a function that calls this off. */
  endsWithLaunch(id: number): () => void {
    const tell = () => void this.watchdog?.stdin?.write(`${[...this.running].join(" ")}\n`);
    this.running.add(id);
    tell();
    return () => (this.running.delete(id), tell());
  }

  close(): void {
    for (const each of this.own) rmSync(each, { recursive: true, force: true, maxRetries: 3 });
    orUndefined(() => rmdirSync(this.path));
    this.watchdog?.kill();
  }
}
