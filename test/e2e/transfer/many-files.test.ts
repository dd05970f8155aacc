import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { MessagePort, type Worker } from "node:worker_threads";
import { afterAll, describe, expect, test, vi } from "vitest";
import { smallDisk } from "../../rig/disks.ts";
import { codeOf, pair, sharedByFile } from "../../rig/pair.ts";
import { needs } from "../../rig/programs.ts";
import { afterTest, readTree, scratch, writeFiles } from "../../rig/scratch.ts";

const { defer, cleanUp } = sharedByFile();
afterAll(cleanUp);
let usual;

const threads: Worker[] = [];
process.on("worker", (thread) => threads.push(thread));

/** Enough of them for a second thread, and for many packets. */
const FILES: Record<string, string> = Object.fromEntries(
  Array.from({ length: 1500 }, (_, at) => [`d${at % 3}/e${at % 2}/f${at}`, `${at},`.repeat(at % 900)]),
);
const source = scratch(FILES, defer);
const FOLDERS = [...new Set(Object.keys(FILES).map((path) => path.slice(0, 5)))];

const isTemporary = (path: string) => path.includes(".tool-host-");
const namesIn = (folder: string) => fs.readdirSync(folder, { recursive: true }) as string[];

/** Runs `act` once, when something temporary appears in `folder`. */
function onTemporary(folder: string, act: () => unknown) {
  const watcher = fs.watch(folder, (_, name) => isTemporary(name ?? "") && (watcher.close(), act()));
  afterTest(() => watcher.close());
}

/** The receiver shares this thread, so a watcher's callback comes in the middle of its work. */
async function pull(localPath: string, options?) {
  const talk = await (usual ??= pair({ mode: "full", defer }).then(({ connect }) =>
    connect({ onApproval: () => true }),
  ));
  return talk.call(
    "RemoteToolHost.Transfer",
    { direction: "download", localPath, remotePath: source },
    options,
  );
}

/** What is in `folder` is whole, is what the failure counts, and is all that there is. */
function expectExact(folder: string, { detail }, owners = {}) {
  const found = readTree(folder);
  expect(found).toMatchObject(owners);
  const arrived = Object.entries(found).filter(([path]) => !(path in owners));
  expect(arrived.filter(([path, text]) => text !== FILES[path])).toEqual([]);
  expect(detail).toMatchObject({
    files: arrived.length,
    bytes: arrived.reduce((sum, [, text]) => sum + text.length, 0),
  });
  expect(namesIn(folder).filter(isTemporary)).toEqual([]);
  return arrived.length;
}

describe.each(["new", "new in one that is there", "there already"])(
  "many files, whose folders are %s,",
  (kind) => {
    /** `busy` is where the first temporary name appears. */
    function destination(parent = scratch()) {
      const to = join(parent, "copy");
      if (kind === "new") return { parent, to, busy: parent };
      const folders = kind === "there already" ? FOLDERS : [""];
      for (const folder of folders) fs.mkdirSync(join(to, folder), { recursive: true });
      return { parent, to, busy: join(to, folders[0]) };
    }

    test.runIf(process.platform !== "win32")("get their modes and times, whatever the umask", async () => {
      const { parent, to } = destination();
      const paths = Object.keys(FILES);
      for (const [at, path] of paths.entries()) {
        fs.chmodSync(join(source, path), [0o666, 0o400, 0o755][at % 7] ?? 0o644);
        fs.utimesSync(join(source, path), 1e9 + at, 1e9 + at);
      }
      expect((await pull(to)).data).toMatchObject({ files: paths.length });
      const factsIn = (top: string) =>
        paths.map((path) => fs.statSync(join(top, path))).map(({ mode, mtimeMs }) => [mode, mtimeMs]);
      expect(factsIn(to)).toEqual(factsIn(source));
      expect(readTree(to)).toEqual(FILES);
      expect(fs.readdirSync(parent)).toEqual(["copy"]);
    });

    test.runIf(process.platform === "linux")("inherit a shared folder's group and ACL", async (context) => {
      const shared = scratch();
      const group = process.getuid() === 0 ? 4321 : (process.getgroups().at(-1) ?? process.getgid());
      fs.chownSync(shared, process.getuid(), group);
      fs.chmodSync(shared, 0o2775);
      execFileSync(needs(context, "setfacl"), ["-d", "-m", "u:4322:rwx", shared]);
      const { to } = destination(shared);
      await pull(to);
      const [folder, file] = [join(to, "d2/e1"), join(to, "d2/e1/f5")];
      const paths = [to, ...namesIn(to).map((path) => join(to, path))];
      expect(new Set(paths.map((path) => fs.statSync(path).gid))).toEqual(new Set([group]));
      expect(fs.statSync(folder).mode & 0o2000).toBe(0o2000);
      const aclOf = (path: string) => execFileSync(needs(context, "getfacl"), ["-cnp", path]).toString();
      expect([aclOf(folder), aclOf(file)]).toEqual([
        expect.stringContaining("default:user:4322:rwx"),
        expect.stringContaining("user:4322:rwx"),
      ]);
    });

    test("do not replace a file that appears meanwhile", async () => {
      const { parent, to, busy } = destination();
      const owners = { "d2/e1/f5": "mine" };
      onTemporary(busy, () => writeFiles(to, owners));
      const { error } = await pull(to);
      expect(error.code).toBe("FileChanged");
      expect(expectExact(to, error, owners)).toBeGreaterThan(0);
      expect(fs.readdirSync(parent)).toEqual(["copy"]);
    });

    test("are counted exactly after a cancel, and skipped the next time", async () => {
      const [{ to, busy }, cancel] = [destination(), new AbortController()];
      onTemporary(busy, () => cancel.abort());
      const { error } = await pull(to, { signal: cancel.signal });
      expect(error.code).toBe("Cancelled");
      const skipped = expectExact(to, error);
      expect((await pull(to)).data).toMatchObject({ skipped, files: 1500 - skipped });
    });

    test("leave no part of a file on a disk that is full", async (context) => {
      const { parent, to } = destination(smallDisk(context, 2));
      const { error } = await pull(to);
      expect(error.code).toBe("DiskFull");
      expect(expectExact(to, error)).toBeGreaterThan(0);
      expect(fs.readdirSync(parent)).toEqual(["copy"]);
    });

    test.runIf(process.platform === "linux")(
      "follow neither a folder that is moved nor a link in its place",
      async () => {
        const [around, elsewhere] = [scratch(), scratch()];
        fs.mkdirSync(join(around, "parent"));
        const { parent, to, busy } = destination(join(around, "parent"));
        let before: string[] = [];
        onTemporary(busy, () => {
          fs.renameSync(parent, join(around, "moved"));
          fs.symlinkSync(elsewhere, parent);
          before = namesIn(join(around, "moved")).filter((path) => !isTemporary(path));
        });
        expect(codeOf(await pull(to))).not.toBe("ok");
        expect(namesIn(elsewhere)).toEqual([]);
        expect(namesIn(join(around, "moved")).sort()).toEqual(before.sort());
      },
    );
  },
);

test("many files join a folder of their name that appears meanwhile", async () => {
  const parent = scratch();
  onTemporary(parent, () => writeFiles(parent, { "copy/d1/mine": "mine" }));
  expect((await pull(join(parent, "copy"))).data).toMatchObject({ files: 1500 });
  expect(readTree(join(parent, "copy"))).toEqual({ ...FILES, "d1/mine": "mine" });
  expect(fs.readdirSync(parent)).toEqual(["copy"]);
});

test.runIf(process.platform === "linux" && availableParallelism() > 1)(
  "a writing thread that ends leaves no part of a file, and the next transfer finishes the job",
  async () => {
    const { postMessage } = MessagePort.prototype;
    let isLost = false;
    const spy = vi.spyOn(MessagePort.prototype, "postMessage");
    afterTest(() => spy.mockRestore());
    // The thread gets no run from here on, and ends.
    spy.mockImplementation(function (message, ...more) {
      if (!String(message?.[0]?.[0]).startsWith("/proc/self/fd/"))
        return postMessage.call(this, message, ...more);
      isLost = true;
      for (const thread of threads) void thread.terminate();
    });
    // A thread that has only just been started may not be given any.
    let to: string, error;
    do ({ error } = await pull((to = join(scratch(), "copy"))));
    while (!isLost && !error);
    spy.mockRestore();
    expect(error).toMatchObject({ code: "FileIoError", message: expect.stringContaining("thread") });
    const skipped = expectExact(to, error);
    expect(fs.readdirSync(join(to, ".."))).toEqual(["copy"]);
    expect((await pull(to)).data).toMatchObject({ skipped, files: 1500 - skipped });
  },
);

test("a host that is killed while it fills a new folder cleans up, and undo takes back all that came", async () => {
  const { agent, host, dir, serving } = await pair({ mode: "full" });
  const killed = new Promise((resolve) => onTemporary(dir, () => resolve(serving.stop("SIGKILL"))));
  const first = agent.start(["push", source, "box:copy"]);
  await killed;
  await host.serve();
  await first.exited;
  await agent.ok("push", source, "box:copy");
  expect(fs.readdirSync(dir)).toEqual(["copy"]);
  expect(readTree(join(dir, "copy"))).toEqual(FILES);

  writeFiles(dir, { "copy/d0/mine": "mine" });
  await host.run(["undo", "--yes"]);
  expect(namesIn(dir).sort()).toEqual(["copy", join("copy", "d0"), join("copy", "d0", "mine")]);
});
