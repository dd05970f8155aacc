import { createHash } from "node:crypto";
import { readdirSync, readFileSync, rmSync, utimesSync } from "node:fs";
import { basename, join } from "node:path";
import { expect } from "vitest";
import { writeFiles } from "../../rig/scratch.ts";
import type { Dice } from "./dice.ts";

/** Enough for the hash index to keep the tree. */
const SMALL_FILES = 18;
const LARGE_BYTES = 1024 * 1024;
const LONG_AGO = new Date("2020-01-01");
const COUNT_ALOUD = "n=0; until [ -e stop ]; do n=$((n + 1)); echo $n; sleep 0.02; done; echo $n > printed";
/** These say that a call was never sent. Any other failure fails the test. */
const UNSENT = ["HostOffline", "HubUnavailable"];

/** The lines 1 to `last`. */
export const numbers = (last: number) => Array.from({ length: last }, (_, at) => `${at + 1}\n`).join("");

const nameOf = (file: number) => `${file % 3}/${file}`;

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
  readonly rounds = { changing: 0, unchanged: 0, disguised: 0 };
  refused = 0;
  /** How often each job had a call open when the link was lost. */
  readonly resumed = { lines: 0, output: 0, trees: 0, large: 0 };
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

  /** One more transfer, beside the three jobs. */
  copy(input: object) {
    return this.call("large", "RemoteToolHost.Transfer", input);
  }

  private async append() {
    while (!this.stopping) await this.call("lines", "Exec", { command: `echo ${++this.lines} >> lines` });
  }

  private async read() {
    let data = await this.call("output", "Exec", { command: COUNT_ALOUD, runInBackground: true });
    for (this.output = data.output; data.status === "running"; this.output += data.output)
      data = await this.call("output", "WriteStdin", { sessionId: data.sessionId, yieldTimeMs: 40 });
  }

  private async transfer() {
    const large = this.dice.bytes(LARGE_BYTES);
    const steady = this.placesOf("steady");
    for (let file = 0; file < SMALL_FILES; file++) this.disguise(steady.source, file);
    await this.roundTrip(steady);
    for (let round = 0; !this.stopping; round++) {
      if (round % 2 === 0) await this.changingRound(large);
      else if (round % 4 === 1) await this.disguisedRound(steady);
      else await this.unchangedRound(steady);
    }
  }

  /** Replaces files on the way up, and makes new ones on the way down. */
  private async changingRound(large: Buffer) {
    const places = this.placesOf("changing");
    this.dice.bytes(LARGE_BYTES / 4).copy(large, this.dice.below(LARGE_BYTES));
    writeFiles(places.source, { large });
    for (let file = 0; file < SMALL_FILES; file++)
      writeFiles(places.source, { [nameOf(file)]: this.dice.bytes(1 + this.dice.below(8192)) });
    rmSync(places.back, { recursive: true, force: true });
    await this.roundTrip(places);
    this.rounds.changing++;
  }

  private async unchangedRound(places) {
    expect(await this.roundTrip(places)).toEqual([0, 0]);
    this.rounds.unchanged++;
  }

  /** One file changes in one of the three places. Files take turns, so each has been still for long. */
  private async disguisedRound(places) {
    const place = this.dice.pick({ source: 1, remote: 1, back: 1 });
    this.disguise(places[place], this.rounds.disguised % SMALL_FILES);
    expect(await this.roundTrip(places)).toEqual({ source: [1, 1], remote: [1, 0], back: [0, 1] }[place]);
    this.rounds.disguised++;
  }

  /** Gives a file new bytes, under the same inode, size and mtime. */
  private disguise(dir: string, file: number) {
    writeFiles(dir, { [nameOf(file)]: this.dice.bytes(1024) });
    utimesSync(join(dir, nameOf(file)), LONG_AGO, LONG_AGO);
  }

  private placesOf(name: string) {
    const [source, back] = [name, `${name}-back`].map((each) => join(this.talk.localDir, each));
    return { source, remote: join(this.remoteDir, name), back };
  }

  /** Copies up and then down, and gives how many files each copy wrote. */
  private async roundTrip({ source, remote, back }) {
    const written = [];
    for (const [direction, localPath, copy] of [
      ["upload", source, remote],
      ["download", back, back],
    ]) {
      const input = { direction, localPath, remotePath: basename(remote), overwrite: true };
      written.push((await this.call("trees", "RemoteToolHost.Transfer", input)).files);
      expect(hashesOf(copy)).toEqual(hashesOf(source));
      this.trees++;
    }
    return written;
  }

  private async call(job: string, tool: string, input: object) {
    const onProgress = ({ kind }) => kind === "reconnected" && this.resumed[job]++;
    for (; ; this.refused++) {
      const { ok, data, error } = await this.talk.call(tool, input, { onProgress });
      if (ok && job in this.finished) this.finished[job]++;
      if (ok) return data;
      if (this.stopping || !UNSENT.includes(error.code))
        throw new Error(`${tool}: ${error.code}: ${error.message}`);
    }
  }
}
