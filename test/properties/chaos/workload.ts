import { createHash } from "node:crypto";
import { readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { writeFiles } from "../../rig/scratch.ts";
import type { Dice } from "./dice.ts";

const SMALL_FILES = 12;
const LARGE_BYTES = 1024 * 1024;
const COUNT_ALOUD = "n=0; until [ -e stop ]; do n=$((n + 1)); echo $n; sleep 0.02; done; echo $n > printed";
/** These say that a call was never sent. Any other failure fails the test. */
const UNSENT = ["HostOffline", "HubUnavailable"];

/** The lines 1 to `last`. */
export const numbers = (last: number) => Array.from({ length: last }, (_, at) => `${at + 1}\n`).join("");

function hashesOf(dir: string) {
  const files = readdirSync(dir, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const hash = (path) => createHash("sha256").update(readFileSync(path)).digest("hex");
  const paths = files.map(({ parentPath, name }) => join(parentPath, name));
  return Object.fromEntries(paths.map((path) => [path.slice(dir.length), hash(path)]));
}

/** Three jobs that one conversation does side by side, without a pause. */
export class Workload {
  lines = 0;
  output = "";
  trees = 0;
  refused = 0;
  /** How often each job had a call open when the link was lost. */
  readonly resumed = { lines: 0, output: 0, trees: 0 };
  private readonly finished = { lines: 0, output: 0, trees: 0 };
  private stopping = false;

  constructor(
    private readonly talk,
    private readonly remoteDir: string,
    private readonly dice: Dice,
  ) {}

  /** Works until `harm` is over. Rejects as soon as either fails. */
  async during(harm: () => Promise<void>) {
    const stop = () => {
      this.stopping = true;
      writeFiles(this.remoteDir, { stop: "" });
    };
    await Promise.all([harm().then(stop), this.append(), this.read(), this.transfer()]).finally(stop);
  }

  /** Waits until each job has finished one more call. */
  progress() {
    const before = { ...this.finished };
    const stuck = () => Object.keys(before).filter((job) => this.finished[job] === before[job]);
    return expect.poll(stuck, { interval: 5, timeout: 60_000 }).toEqual([]);
  }

  private async append() {
    while (!this.stopping) await this.call("lines", "Exec", { command: `echo ${++this.lines} >> lines` });
  }

  private async read() {
    let data = await this.call("output", "Exec", { command: COUNT_ALOUD, runInBackground: true });
    for (this.output = data.output; data.status === "running"; this.output += data.output)
      data = await this.call("output", "WriteStdin", { sessionId: data.sessionId, yieldTimeMs: 40 });
  }

  /** Each round replaces files on the way up, and makes new ones on the way down. */
  private async transfer() {
    const [source, back] = ["source", "back"].map((name) => join(this.talk.localDir, name));
    const large = this.dice.bytes(LARGE_BYTES);
    while (!this.stopping) {
      this.dice.bytes(LARGE_BYTES / 4).copy(large, this.dice.below(LARGE_BYTES));
      writeFiles(source, { large });
      for (let file = 0; file < SMALL_FILES; file++)
        writeFiles(source, { [`${file % 3}/${file}`]: this.dice.bytes(1 + this.dice.below(8192)) });
      rmSync(back, { recursive: true, force: true });
      for (const [direction, localPath, copy] of [
        ["upload", source, join(this.remoteDir, "tree")],
        ["download", back, back],
      ]) {
        await this.call("trees", "RemoteToolHost.Transfer", {
          direction,
          localPath,
          remotePath: "tree",
          overwrite: true,
        });
        expect(hashesOf(copy)).toEqual(hashesOf(source));
        this.trees++;
      }
    }
  }

  private async call(job: string, tool: string, input: object) {
    const onProgress = ({ kind }) => kind === "reconnected" && this.resumed[job]++;
    for (; ; this.refused++) {
      const { ok, data, error } = await this.talk.call(tool, input, { onProgress });
      if (ok) return (this.finished[job]++, data);
      if (this.stopping || !UNSENT.includes(error.code))
        throw new Error(`${tool}: ${error.code}: ${error.message}`);
    }
  }
}
