import { hash } from "node:crypto";
import { dirname } from "node:path";
import { type CallContext, formatBytes, type LeaseContext } from "@tool-host/core";
import type { Pipe } from "@tool-host/protocol";
import { inParent, isUnchanged, pacer, type PinnedFolder, writeWhole } from "@tool-host/system";
import { type Imposed, imposedBy, PERMISSIONS } from "./attributes.ts";
import { type Batch, type Destination, NewFiles, NewTrees, Replacements, type SmallFile } from "./batches.ts";
import type { Comparison, WantedFile } from "./compare.ts";
import { checksumMismatch, destinationChanged } from "./errors.ts";
import { FileWriter } from "./file-writer.ts";
import { type Tally, totalOf } from "./half.ts";
import { LargeReceiver, type Verified } from "./large-receiver.ts";
import { storeLink } from "./links.ts";
import { NewFolders } from "./new-folders.ts";
import { Staging } from "./staging.ts";
import type { Tree } from "./tree.ts";
import {
  DIGEST_BYTES,
  type Entry,
  isVoid,
  LANE,
  LaneReader,
  misspoken,
  sendPages,
  SMALL_BYTES,
} from "./wire.ts";

const REPORT_MS = 100;
/** A batch takes files for this long, so a kill loses no more work than that. */
const BATCH_MS = 2000;
/** A longer path might pass macOS's limit of 1,024 bytes in a staging folder. */
const MAX_STAGED_PATH_BYTES = 900;

export interface Reception {
  lease: LeaseContext;
  tree: Tree;
  pipe: Pipe;
  context: CallContext;
  /** Kept up to date, so that it is right whenever this fails. */
  tally: Tally;
  /** By how many bytes the files may have grown, in all, since they were announced. */
  growth: number;
  /** Files get the very mode and time that their entries have, whatever they replace and whenever they were sent. */
  isExact?: boolean;
  /** As in `EntryChange`. */
  isInRun?: boolean;
  /** Told of each file once it is verified and in place. */
  onStored?: (job: WantedFile, sha256: string) => void;
  onLinked?: (path: string) => void;
}

const sizeOf = ({ entry }: WantedFile) => entry[1] ?? 0;

/** Writes what was found to be missing: each file is checked against its SHA-256 before it comes into place. */
export class Receiver {
  /** The paths of the files that did not arrive, because they changed on the way. */
  readonly unsteady: string[] = [];
  /** Small files that are no longer as they were announced. They come again at the end. */
  private readonly later: WantedFile[] = [];
  private readonly data: LaneReader;
  private readonly pace: () => Promise<void>;
  private readonly large: LargeReceiver;
  private imposed: Imposed | undefined;
  private done = 0;
  private total = 0;
  private reportedAt = -Infinity;

  constructor(private readonly at: Reception) {
    this.data = new LaneReader(at.pipe, LANE.data);
    this.large = new LargeReceiver(at, this.data, (bytes) => this.advance(bytes));
    this.pace = pacer(at.context.signal);
  }

  /** Resolves to how many bytes of file data crossed the link. */
  async run({ jobs, newFolders, links }: Pick<Comparison, "jobs" | "newFolders" | "links">): Promise<number> {
    const { lease, tree, pipe, context } = this.at;
    this.total = totalOf(jobs.map(({ entry }) => entry)).bytes;
    const replaced = jobs
      .filter(({ replaces }) => replaces)
      .map(({ entry: [path] }) => tree.locate(path).real);
    await context.recorder.foresee(replaced);
    this.advance(0);
    // Like files come together, so that none cuts a batch short.
    const small = jobs.filter((job) => sizeOf(job) <= SMALL_BYTES);
    const batched = [...small.filter((job) => !job.replaces), ...small.filter((job) => job.replaces)];
    const large = jobs.filter((job) => sizeOf(job) > SMALL_BYTES);
    const bases = this.large.expect(large);
    const wanted = [
      ...batched.map(({ index }) => [index, 0]),
      ...large.map(({ index }, at) => [index, bases[at]]),
    ];
    await sendPages(pipe, LANE.wanted, wanted);
    this.large.describeAhead();

    const folders = new NewFolders(tree, newFolders, context.recorder);
    const { addAll } = context.recorder;
    if (addAll) await this.receiveInBatches(batched, this.destination(folders, addAll, batched));
    await folders.makeRest(this.pace);
    for (const job of addAll ? [] : batched) {
      const file = await this.nextSmall(job);
      if (file) await this.storeSmall(file);
    }
    await this.receiveLarge([...large, ...this.later]);
    if (this.data.hasMore) throw misspoken("sent more than it announced");
    // They come last, so that no file could be written through one.
    for (const link of links) {
      await storeLink(lease, tree, link, context);
      this.at.onLinked?.(link.path);
      await this.pace();
    }
    await folders.finish(this.pace);
    return this.data.received;
  }

  private destination(
    folders: NewFolders,
    addAll: Destination["addAll"],
    jobs: readonly WantedFile[],
  ): Destination {
    const { lease, tree, context } = this.at;
    return {
      lease,
      tree,
      folders,
      recorder: context.recorder,
      addAll,
      writer: new FileWriter(jobs.filter((job) => !job.replaces).length),
      imposedIn: this.imposedIn,
      onStored: this.count,
    };
  }

  private async receiveInBatches(jobs: readonly WantedFile[], to: Destination): Promise<void> {
    const mayStage = this.mayStage(jobs);
    let [batch, until] = [undefined as Batch | undefined, 0];
    const commit = () => {
      const full = batch;
      batch = undefined;
      return full?.commit();
    };
    try {
      for (const job of jobs) {
        if (batch && (!batch.takes(job) || performance.now() > until)) await commit();
        const file = await this.nextSmall(job);
        if (!file) continue;
        try {
          if (!batch) [batch, until] = [this.batchFor(job, to, mayStage), performance.now() + BATCH_MS];
          await batch.add(file);
        } catch (error) {
          throw to.tree.errorAt(job.entry[0], error);
        }
      }
    } catch (error) {
      await commit()?.catch(() => undefined); // The files before a failure still arrive.
      throw error;
    }
    await commit();
  }

  private batchFor({ entry: [path], replaces }: WantedFile, to: Destination, mayStage: boolean): Batch {
    if (replaces) return new Replacements(this.storeSmall);
    const missing = to.folders.missingAbove(path);
    if (missing[0] && mayStage) return new NewTrees(to, missing[0][0]);
    for (const folder of missing) to.folders.make(folder);
    return new NewFiles(to);
  }

  /** Whether new folders may be filled under a longer path. */
  private mayStage(jobs: readonly WantedFile[]): boolean {
    const room = MAX_STAGED_PATH_BYTES - Buffer.byteLength(this.at.tree.top.real);
    return jobs.every(({ entry: [path] }) => 3 * path.length <= room || Buffer.byteLength(path) <= room);
  }

  private async receiveLarge(jobs: readonly WantedFile[]): Promise<void> {
    let staging: Staging | undefined;
    try {
      for (const job of jobs) {
        const folder = dirname(this.at.tree.locate(job.entry[0]).real);
        if (staging?.parent.real !== folder) {
          const earlier = staging;
          staging = this.stagingIn(folder, job);
          earlier?.close();
        }
        const store = (sent: WantedFile, file: Verified) =>
          this.store(
            this.at.isExact ? { ...sent, entry: sent.entry.with(3, job.entry[3]) as Entry } : sent,
            file,
            staging,
          );
        if (!(await this.large.receive(job, store))) this.unsteady.push(job.entry[0]);
        await this.pace();
      }
    } finally {
      staging?.close();
    }
  }

  /** None for a recorder that has each file covered where it lies: inside a hidden folder it would get no cover. */
  private stagingIn(folder: string, { entry: [path] }: WantedFile): Staging | undefined {
    const { lease, tree, context } = this.at;
    if ("beforeFill" in context.recorder) return undefined;
    try {
      return new Staging(lease, folder, { create: context.recorder.madeFolder });
    } catch (error) {
      throw tree.errorAt(path, error);
    }
  }

  private async nextSmall(job: WantedFile): Promise<SmallFile | undefined> {
    await this.pace();
    const size = sizeOf(job);
    const signed = await this.data.exactly(size + DIGEST_BYTES);
    const bytes = signed.subarray(0, size);
    const sha256 = hash("sha256", bytes);
    if (sha256 !== signed.toString("hex", size)) {
      if (!isVoid(signed.subarray(size))) throw checksumMismatch(this.at.tree.shown(job.entry[0]));
      return void this.later.push({ ...job, reusable: 0 });
    }
    this.advance(size);
    return { job, bytes, sha256 };
  }

  private readonly storeSmall = ({ job, bytes, sha256 }: SmallFile) =>
    this.store(job, { content: [bytes], sha256: () => sha256 });

  /** Writes one file by itself. Several may be under way, so each pins its own folder. */
  private async store(job: WantedFile, verified: Verified, staging?: Staging): Promise<void> {
    const { lease, tree, context } = this.at;
    const [path, , mode, mtime] = job.entry;
    const shown = tree.shown(path);
    try {
      await inParent(tree.locate(path).real, { create: context.recorder.madeFolder }, (folder, name) => {
        const replaces = job.replaces && folder.look(name);
        if (!isUnchanged(job.replaces, replaces)) throw destinationChanged(shown);
        // A file that was private stays so. Whoever could read it may come to run it.
        const before = replaces && !this.at.isExact ? replaces.mode : PERMISSIONS;
        const allowed = before | ((before & 0o044) >> 2) | 0o700;
        const file = {
          ...verified,
          folder,
          name,
          shown,
          replaces,
          filledIn: staging?.folder,
          isInRun: this.at.isInRun,
        };
        const attributes = { mode: mode & PERMISSIONS & allowed, mtime: new Date(mtime) };
        return writeWhole(lease, { ...file, ...attributes, ...this.imposedIn(folder) }, context);
      });
    } catch (error) {
      throw tree.errorAt(path, error);
    }
    this.count(job, verified.sha256());
  }

  private readonly imposedIn = (folder: PinnedFolder) => (this.imposed ??= imposedBy(this.at.lease, folder));

  private readonly count = (job: WantedFile, sha256: string): void => {
    const { tally, onStored } = this.at;
    tally.files++;
    tally.bytes += sizeOf(job);
    onStored?.(job, sha256);
  };

  private advance(bytes: number): void {
    this.done = Math.min(this.total, this.done + bytes);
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
