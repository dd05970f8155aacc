import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { lstatSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { HostState } from "@tool-host/host";
import { loadSnapshots } from "@tool-host/snapshots";
import { endVisit } from "../../packages/snapshots/src/record.ts";
import { withStore } from "../../packages/snapshots/src/store/store.ts";
import * as upkeep from "../../packages/snapshots/src/upkeep.ts";
import { pair } from "./pair.ts";
import { afterTest, scratch } from "./scratch.ts";

export const snapshots = await loadSnapshots();

/** Every entry under `dir` with its kind, mode and content, by the bytes of its path. */
export function fingerprint(dir: string, path = "", all: Record<string, string> = {}) {
  const at = Buffer.concat([Buffer.from(dir), Buffer.from(path, "latin1")]);
  const stats = lstatSync(at);
  const content = stats.isFile() ? createHash("sha1").update(readFileSync(at)).digest("hex") : "";
  all[path] = `${stats.mode.toString(8)} ${stats.isSymbolicLink() ? readlinkSync(at, "latin1") : content}`;
  if (stats.isDirectory())
    for (const name of readdirSync(at, "latin1")) fingerprint(dir, `${path}/${name}`, all);
  return all;
}

/** Runs a bash script in `cwd`, wholly as the user that this process acts as. */
export function bash(cwd: string, script: string) {
  const [uid, env] = [process.geteuid(), { PATH: process.env.PATH, HOME: cwd }];
  if (uid === process.getuid()) return execFileSync("bash", ["-ec", script], { cwd, env }).toString();
  process.seteuid(0);
  try {
    return execFileSync("bash", ["-ec", script], { cwd, env, uid, gid: process.getegid() }).toString();
  } finally {
    process.seteuid(uid);
  }
}

/** A folder that `script` fills, and its store, with no host. Visits begin and end by the host's own code. */
export function folderWithStore(script = "", { root = scratch(), home = scratch() } = {}) {
  const state = new HostState(home);
  const sh = (line: string) => bash(root, line);
  sh(script);
  const chore = { state, root, signal: new AbortController().signal };
  async function begin() {
    let opened;
    await upkeep.begin(
      chore,
      { id: "a", name: "agent" },
      (visit, tracker) => (opened = { ...visit, tracker }),
    );
    afterTest(() => opened.tracker.close());
    return opened;
  }
  const end = ({ tracker, ...visit }) => (
    tracker.close(),
    withStore(state, { root }, (store) => endVisit(store, visit))
  );
  return {
    root,
    state,
    sh,
    begin,
    end,
    directory: snapshots.folderAt(state, root),
    take: () => snapshots.createSnapshot(state, { root }),
    restore: (id: string, ...paths: string[]) => snapshots.restore(state, { root, id, paths }),
    /** A whole visit in which the agent runs `line`. Gives its id. */
    async visit(line: string) {
      const visit = await begin();
      await visit.tracker.setAuthor("command");
      sh(line);
      await visit.tracker.setAuthor("owner");
      await end(visit);
      return visit.id;
    },
  };
}

/** A paired host with an agent at work on it. A call that fails throws. */
export async function visiting(options = {}) {
  const rig = await pair(options);
  const talk = await rig.connect();
  async function call(tool, input) {
    const result = await talk.call(tool, input);
    if (!result.ok) throw new Error(`${tool}: ${result.error.message}`);
    return result;
  }
  return {
    ...rig,
    talk,
    call,
    exec: (command) => call("Exec", { command }),
    write: (path, content) => call("WriteFile", { path, content }),
    remove: (...paths) => call("DeleteFiles", { paths, recursive: true }),
    undo: async (...args) => JSON.parse(await rig.host.ok("undo", "--yes", "--json", ...args)),
    reverse: ({ safety }) => rig.host.ok("snapshot", "restore", safety, "--yes"),
    sh: (line) => bash(rig.dir, line),
  };
}

/** The paths that a restore did not put back, each with why. */
export const leftAlone = ({ changes }) =>
  Object.fromEntries(
    changes
      .filter(({ verdict }) => verdict !== "restore" && verdict !== "unneeded")
      .map(({ path, verdict, omission }) => [path, omission ?? verdict]),
  );
