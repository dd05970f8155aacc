import { hash } from "node:crypto";
import { chmodSync, mkdirSync, statSync, utimesSync } from "node:fs";
import { type CallContext, formatBytes, type LeaseContext } from "@tool-host/core";
import { type Pipe, systemCode } from "@tool-host/protocol";
import { isUnchanged, pacer, PinnedFolder, writeWhole } from "@tool-host/system";
import { type Imposed, imposedBy, trySetting } from "./attributes.ts";
import type { Comparison, WantedFile } from "./compare.ts";
import { checksumMismatch, destinationChanged } from "./errors.ts";
import { type Tally, totalOf } from "./half.ts";
import { LargeReceiver, type Verified } from "./large-file.ts";
import type { Tree } from "./tree.ts";
import { DIGEST_BYTES, type Entry, LANE, LaneReader, misspoken, sendPages, SMALL_BYTES } from "./wire.ts";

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
  private readonly large: LargeReceiver;
  private imposed: Imposed | undefined;
  private done = 0;
  private total = 0;
  private reportedAt = -Infinity;

  constructor(private readonly at: Reception) {
    this.data = new LaneReader(at.pipe, LANE.data);
    this.large = new LargeReceiver(at.tree, at.pipe, this.data, (bytes) => this.advance(bytes));
    this.pace = pacer(at.context.signal);
  }

  /** Resolves to how many bytes of file data crossed the link. */
  async run({ jobs, newFolders }: Comparison): Promise<number> {
    const { tree, pipe, context } = this.at;
    this.total = totalOf(jobs.map(({ entry }) => entry)).bytes;
    const replaced = jobs
      .filter(({ replaces }) => replaces)
      .map(({ entry: [path] }) => tree.locate(path).real);
    await context.recorder.foresee(replaced);
    this.advance(0);
    const wanted = jobs.map(({ index, blocks }) => [index, blocks]);
    await sendPages(pipe, LANE.wanted, wanted);
    // The sender needs these as it goes, so they are made beside the receiving. If that fails, no more data will come.
    this.large.describeOldCopies(jobs).catch((error: unknown) => this.data.fail(error));

    for (const folder of newFolders) await this.makeFolder(folder);
    for (const job of jobs) await this.receiveFile(job);
    if (this.data.hasMore) throw misspoken("sent more than it announced");
    // Last, because writing into a folder changes its time, and its mode may forbid that.
    for (const [path, , mode, mtime] of newFolders.toReversed()) await this.setFolder(path, mode, mtime);
    return this.data.received;
  }

  private async receiveFile(job: WantedFile): Promise<void> {
    const { lease, tree, context, tally } = this.at;
    const [path, , mode, mtime] = job.entry;
    const size = job.entry[1] ?? 0;
    const shown = tree.shown(path);
    const write = async ({ content, sha256 }: Verified) => {
      const replaces = job.replaces && tree.look(path);
      if (!isUnchanged(job.replaces, replaces)) throw destinationChanged(shown);
      const { folder, name } = tree.reach(path, { create: context.recorder.madeFolder });
      // A file that was private stays so. Whoever could read it may come to run it.
      const before = replaces?.mode ?? PERMISSIONS;
      const allowed = before | ((before & 0o044) >> 2) | 0o700;
      const file = {
        folder,
        name,
        shown,
        content,
        sha256,
        replaces,
        mode: mode & PERMISSIONS & allowed,
        mtime: new Date(mtime),
      };
      await writeWhole(lease, Object.assign(file, (this.imposed ??= imposedBy(lease, folder))), context);
    };
    try {
      if (size > SMALL_BYTES) await this.large.receive(job, write);
      else await write(await this.verifiedWhole(size, shown));
    } catch (error) {
      throw tree.errorAt(path, error);
    }
    [tally.files, tally.bytes] = [tally.files + 1, tally.bytes + size];
    await this.pace();
  }

  private async verifiedWhole(size: number, shown: string): Promise<Verified> {
    const bytes = await this.data.exactly(size);
    const sha256 = hash("sha256", bytes);
    if (sha256 !== (await this.data.exactly(DIGEST_BYTES)).toString("hex")) throw checksumMismatch(shown);
    this.advance(size);
    return { content: [bytes], sha256: () => sha256 };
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

  private advance(bytes: number): void {
    this.done += bytes;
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
