import { createHash, hash } from "node:crypto";
import { chmodSync, mkdirSync, statSync, utimesSync } from "node:fs";
import { type CallContext, formatBytes, type LeaseContext } from "@tool-host/core";
import { type Pipe, systemCode, ToolHostError } from "@tool-host/protocol";
import { isUnchanged, type OpenFile, pacer, PinnedFolder, writeWhole } from "@tool-host/system";
import { type Imposed, imposedBy, trySetting } from "./attributes.ts";
import { describeBlocks, receiveChunks } from "./blocks.ts";
import type { Comparison, Job } from "./compare.ts";
import type { Tally } from "./tally.ts";
import { Tree } from "./tree.ts";
import {
  DIGEST_BYTES,
  type Entry,
  LANE,
  LaneReader,
  LaneWriter,
  misspoken,
  sendPages,
  SMALL_BYTES,
} from "./wire.ts";

const REPORT_MS = 100;
/** Set-id and sticky bits are never taken from the other end. */
const PERMISSIONS = 0o777;
/** A new folder gets this bit from a shared folder above it, and keeps it. */
const INHERITS_GROUP = 0o2000;

export interface Reception {
  lease: LeaseContext;
  tree: Tree;
  entries: readonly Entry[];
  pipe: Pipe;
  context: CallContext;
  /** Kept up to date, so that it is right whenever this fails. */
  tally: Tally;
}

/** Writes what was found to be missing: each file is checked against its SHA-256 and then renamed into place. */
export class Receiver {
  private readonly data: LaneReader;
  private readonly pace: () => Promise<void>;
  private imposed: Imposed | undefined;
  /** Of the file that was verified last. */
  private sha256 = "";
  private done = 0;
  private total = 0;
  private reportedAt = -Infinity;

  constructor(private readonly at: Reception) {
    this.data = new LaneReader(at.pipe, LANE.data);
    this.pace = pacer(at.context.signal);
  }

  /** Resolves to how many bytes of file data crossed the link. */
  async run({ jobs, newFolders }: Comparison): Promise<number> {
    this.total = jobs.reduce((sum, job) => sum + this.entryOf(job).size, 0);
    const replaced = jobs.filter(({ replaces }) => replaces);
    await this.at.context.recorder.foresee(
      replaced.map((job) => this.at.tree.locate(this.entryOf(job).path).real),
    );
    this.report();
    await sendPages(
      this.at.pipe,
      LANE.wanted,
      jobs.map(({ index, blocks }) => [index, blocks]),
    );
    // The sender needs these as it goes, so they are made beside the receiving. If that fails, no more data will come.
    this.describeOldCopies(jobs).catch((error: unknown) => this.data.fail(error));

    for (const folder of newFolders) await this.makeFolder(folder);
    for (const job of jobs) await this.receiveFile(job);
    if (this.data.hasMore) throw misspoken("sent more than it announced");
    // Last, because writing into a folder changes its time, and its mode may forbid that.
    for (const [path, , mode, mtime] of newFolders.toReversed()) await this.setFolder(path, mode, mtime);
    return this.data.received;
  }

  private entryOf({ index }: Job) {
    const [path = "", size, mode = 0, mtime = 0] = this.at.entries[index] ?? [];
    return { path, size: size ?? 0, mode: mode & PERMISSIONS, mtime: new Date(mtime) };
  }

  private async describeOldCopies(jobs: readonly Job[]): Promise<void> {
    const [tree, out] = [new Tree(this.at.tree.top), new LaneWriter(this.at.pipe, LANE.blocks)];
    try {
      for (const job of jobs.filter(({ blocks }) => blocks > 0)) {
        await tree.withFile(this.entryOf(job).path, (old) =>
          describeBlocks(this.requireSeen(job, old), job.blocks, out),
        );
      }
    } finally {
      tree.close();
    }
  }

  private requireSeen(job: Job, old: OpenFile): OpenFile {
    if (isUnchanged(job.replaces, old.stats)) return old;
    throw this.changed(job);
  }

  private changed(job: Job): ToolHostError {
    const shown = this.at.tree.shown(this.entryOf(job).path);
    return new ToolHostError(
      "FileChanged",
      `Another program changed ${shown} during the transfer, and its version was kept.`,
    );
  }

  private async receiveFile(job: Job): Promise<void> {
    const { lease, tree, context, tally } = this.at;
    const { path, size, mode, mtime } = this.entryOf(job);
    const shown = tree.shown(path);
    const write = async (old?: OpenFile) => {
      const content =
        size <= SMALL_BYTES
          ? [await this.verifiedWhole(size, shown)]
          : this.verified(receiveChunks(size, job.blocks, old, this.data), shown);
      const replaces = job.replaces && tree.look(path);
      if (!isUnchanged(job.replaces, replaces)) throw this.changed(job);
      const { folder, name } = tree.reach(path, { create: context.recorder.madeFolder });
      // A file that was private stays so. Whoever could read it may come to run it.
      const before = replaces?.mode ?? PERMISSIONS;
      const allowed = before | ((before & 0o044) >> 2) | 0o700;
      const file = {
        folder,
        name,
        shown,
        content,
        sha256: () => this.sha256,
        replaces,
        mode: mode & allowed,
        mtime,
      };
      await writeWhole(lease, Object.assign(file, (this.imposed ??= imposedBy(lease, folder))), context);
    };
    try {
      await (job.blocks > 0 ? tree.withFile(path, (old) => write(this.requireSeen(job, old))) : write());
    } catch (error) {
      throw tree.errorAt(path, error);
    }
    [tally.files, tally.bytes] = [tally.files + 1, tally.bytes + size];
    await this.pace();
  }

  private async *verified(chunks: AsyncIterable<Buffer>, shown: string): AsyncGenerator<Buffer> {
    const digest = createHash("sha256");
    for await (const chunk of chunks) {
      digest.update(chunk);
      yield chunk;
      this.done += chunk.length;
      this.report();
    }
    await this.requireDigest(digest.digest("hex"), shown);
  }

  private async verifiedWhole(size: number, shown: string): Promise<Buffer> {
    const bytes = await this.data.exactly(size);
    await this.requireDigest(hash("sha256", bytes), shown);
    this.done += size;
    this.report();
    return bytes;
  }

  private async requireDigest(found: string, shown: string): Promise<void> {
    this.sha256 = found;
    if (found === (await this.data.exactly(DIGEST_BYTES)).toString("hex")) return;
    throw new ToolHostError(
      "ChecksumMismatch",
      `What arrived for ${shown} does not match its size and SHA-256, so it was not stored.`,
    );
  }

  private async makeFolder([path, , mode]: Entry): Promise<void> {
    try {
      const { madeFolder } = this.at.context.recorder;
      const { folder, name } = this.at.tree.reach(path, { create: madeFolder });
      mkdirSync(folder.at(name), (mode & PERMISSIONS) | 0o700);
      madeFolder(folder.pinnedPath(name));
    } catch (error) {
      if (systemCode(error) !== "EEXIST") throw this.at.tree.errorAt(path, error);
    }
    // The umask is undone at once, because a second run would take this for a folder that was always here.
    await this.setFolder(path, mode | 0o700);
  }

  private async setFolder(path: string, mode: number, mtime?: number): Promise<void> {
    try {
      PinnedFolder.open(this.at.tree.locate(path).real).use((folder) => {
        const itself = folder.at(".");
        if (mtime !== undefined) trySetting(() => utimesSync(itself, new Date(), new Date(mtime)));
        trySetting(() => chmodSync(itself, (mode & PERMISSIONS) | (statSync(itself).mode & INHERITS_GROUP)));
      });
    } catch (error) {
      throw this.at.tree.errorAt(path, error);
    }
    await this.pace();
  }

  private report(): void {
    if (performance.now() - this.reportedAt < REPORT_MS) return;
    this.reportedAt = performance.now();
    const { done, total } = this;
    this.at.context.progress({
      kind: "transfer",
      message: `${formatBytes(done)} of ${formatBytes(total)}`,
      done,
      total,
      detail: { ...this.at.tally },
    });
  }
}
