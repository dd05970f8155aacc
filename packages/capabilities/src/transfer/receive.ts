import { createHash, hash } from "node:crypto";
import { chmodSync, mkdirSync, statSync, utimesSync } from "node:fs";
import {
  type CallContext,
  defineTool,
  describeFiles,
  type Effect,
  formatBytes,
  grouped,
  type LeaseContext,
  type Located,
  pathList,
  type Rehearsal,
  runsByItself,
} from "@tool-host/core";
import { type Output, type Pipe, systemCode, toFailure, ToolHostError, visible } from "@tool-host/protocol";
import { isUnchanged, type OpenFile, pacer, PinnedFolder, trees, writeWhole } from "@tool-host/system";
import * as z from "zod";
import { type Imposed, imposedBy, trySetting } from "./attributes.ts";
import { describeBlocks, receiveChunks } from "./blocks.ts";
import { type Arrivals, receiveCard, type ReceiveFields } from "./cards.ts";
import { compare, type Comparison, fetchDigests, lookAll, type WantedFile } from "./compare.ts";
import { expanding } from "./compression.ts";
import { SenderDigests } from "./digests.ts";
import { COMMON, requirePipe, requireWithinLimit, type Side, type Tally, totalOf } from "./half.ts";
import { requireDistinct, requireHoldable, requireTree } from "./names.ts";
import { Tree } from "./tree.ts";
import {
  DIGEST_BYTES,
  Entry,
  LANE,
  LaneReader,
  LaneWriter,
  misspoken,
  receivePages,
  sendPages,
  SMALL_BYTES,
} from "./wire.ts";

const MAX_LISTED = 1000;
/** How many new files, and how many replaced ones, history names. */
const RECORDED_PATHS = 100;

/** The half of a transfer that writes. It trusts nothing in the listing, and writes only names that are in it. */
export const receiveHalf = (side: Side) =>
  defineTool({
    ...COMMON,
    name: "Transfer.Receive",
    input: z.object({
      path: z.string().min(1),
      overwrite: z.boolean().default(false),
      dryRun: z.boolean().default(false),
    }),
    readOnly: false,
    attempt: ({ path }, lease) => ({
      effects: [{ kind: "write", path: lease.locate(path, { follow: false }) }],
    }),

    async plan({ path, overwrite, dryRun }, lease, { signal, pipe: raw }) {
      const pipe = raw && expanding(raw);
      const tree = new Tree(lease.locate(path, { follow: false }));
      // With no sender, as in `policy check`, the destination itself is all that is known.
      const entries: Entry[] = pipe ? await receivePages(pipe, LANE.listing, Entry) : [["", 0, 0, 0]];
      const { files, bytes } = totalOf(entries);
      requireTree(entries);
      if (pipe && entries[0]?.[1] !== null && /[/\\]$/.test(path)) {
        throw new ToolHostError(
          "InvalidInput",
          "The destination ends in a slash, but the source is a file. A path names the exact destination, so add the file's name to it.",
        );
      }
      if (side === "host") requireWithinLimit(lease, bytes);
      // Without overwrite, a file that is there must be read to tell whether it is in the way.
      const present = overwrite ? new Set<number>() : await filesPresent(tree, entries, signal);
      const theirs = pipe && new SenderDigests(pipe);
      const fields: ReceiveFields = {
        path: tree.top.shown,
        isFolder: entries[0]?.[1] === null,
        amount: { files, bytes },
        overwrite,
        dryRun,
      };
      /** The files that the owner's card has said may be replaced, if it has been shown. */
      let told: Set<number> | undefined;
      return {
        summary: `${dryRun ? "Check, without writing, a copy of" : "Receive"} ${describeFiles(files, bytes)} at ${destination(tree)}${overwrite ? ", replacing what differs" : ""}`,
        card: receiveCard.of(fields),
        async rehearse(rehearsal) {
          if (!theirs) return {};
          const comparison = await rehearse({ top: tree.top, entries, overwrite, theirs, side }, rehearsal);
          if (dryRun) return {};
          const { jobs, uncompared } = comparison;
          const atRisk = [...jobs.filter(({ replaces }) => replaces), ...(overwrite ? uncompared : [])];
          return {
            destroys: atRisk.map(({ entry: [path] }) => tree.locate(path).real),
            inspect(): Arrivals {
              told = new Set(atRisk.map(({ index }) => index));
              const selfRunning = jobs.filter(({ entry: [path] }) => runsByItself(tree.locate(path).real));
              return { ...arrivalsOf(comparison), selfRunning: pathList(pathsOf(selfRunning)) };
            },
          };
        },
        effects: {
          *[Symbol.iterator](): Iterator<Effect> {
            for (const [index, [below]] of entries.entries()) {
              yield { kind: "write", path: tree.locate(below) };
              if (present.has(index)) yield { kind: "read", path: tree.locate(below) };
            }
          },
        },
        async run(context) {
          const tally = { files: 0, bytes: 0, skipped: 0 };
          try {
            const at = { lease, tree, entries, pipe: requirePipe(pipe), context, tally };
            requireHoldable(tree, entries);
            requireDistinct(lease, tree, entries);
            const comparison = await compare(
              tree,
              entries,
              overwrite,
              theirs ?? new SenderDigests(at.pipe),
              context,
            );
            if (told) requireTold(tree, comparison, told);
            Object.assign(fields, arrivalsOf(comparison, RECORDED_PATHS));
            return await receive(at, comparison, dryRun);
          } catch (error) {
            const { code, message, detail } = toFailure(tree.errorAt("", error));
            throw new ToolHostError(code, message, { ...detail, ...tally });
          } finally {
            tree.close();
          }
        },
      };
    },
  });

async function filesPresent(tree: Tree, entries: readonly Entry[], signal: AbortSignal) {
  const [present, pace] = [new Set<number>(), pacer(signal)];
  try {
    for (const { index, stats } of lookAll(tree, entries)) {
      if (stats?.isFile()) present.add(index);
      await pace();
    }
  } catch {
    // The same error comes again once the call is permitted, and may be told then.
  } finally {
    tree.close();
  }
  return present;
}

interface Offer {
  top: Located;
  entries: readonly Entry[];
  overwrite: boolean;
  theirs: SenderDigests;
  side: Side;
}

/** It has a tree of its own, since the owner's rehearsal may outlast its question. */
async function rehearse(
  { top, entries, overwrite, theirs, side }: Offer,
  rehearsal: Rehearsal,
): Promise<Comparison> {
  const tree = new Tree(top);
  try {
    requireHoldable(tree, entries);
    if (!rehearsal.isOwners) await fetchDigests(tree, entries, theirs, rehearsal, side);
    return await compare(tree, entries, overwrite, theirs, rehearsal);
  } catch (error) {
    throw tree.errorAt("", error);
  } finally {
    tree.close();
  }
}

const pathsOf = (jobs: readonly WantedFile[]) => jobs.map(({ entry: [path] }) => path);

function arrivalsOf({ jobs, uncompared, skipped }: Comparison, most?: number): Arrivals {
  return {
    added: pathList(pathsOf(jobs.filter(({ replaces }) => !replaces)), most),
    replaced: pathList(pathsOf(jobs.filter(({ replaces }) => replaces)), most),
    uncompared: uncompared.length > 0 ? pathList(pathsOf(uncompared), most) : undefined,
    identical: skipped,
  };
}

/** A yes to a card that names the files to be replaced is no yes to any other. */
function requireTold(tree: Tree, { jobs }: Comparison, told: ReadonlySet<number>): void {
  const other = jobs.find(({ index, replaces }) => replaces && !told.has(index));
  if (other) throw trees.changedSinceJudged(tree.locate(other.entry[0]));
}

async function receive(at: Reception, comparison: Comparison, dryRun: boolean): Promise<Output> {
  const { tree, pipe, tally } = at;
  tally.skipped = comparison.skipped;
  if (dryRun) {
    await sendPages(pipe, LANE.wanted, []);
    return dryRunResult(tree, comparison);
  }
  const sentBytes = await new Receiver(at).run(comparison);
  return {
    text: `Copied ${describeFiles(tally.files, tally.bytes)} to ${destination(tree)}.${skippedNote(tally.skipped)}`,
    data: { ...tally, sentBytes },
  };
}

const destination = ({ top }: Tree) => (top.shown === "." ? "the workspace" : top.shown);

const skippedNote = (skipped: number) => (skipped > 0 ? ` Identical and skipped: ${grouped(skipped)}.` : "");

function dryRunResult(tree: Tree, { jobs, skipped }: Comparison): Output {
  const { files, bytes } = totalOf(jobs.map(({ entry }) => entry));
  const changes = jobs.slice(0, MAX_LISTED).map(({ entry: [path], replaces }) => ({
    path: tree.shown(path),
    action: replaces ? "replace" : "create",
  }));
  const lines = [
    ...changes.map(({ action, path }) => `${action} ${visible(path)}`),
    ...(files > changes.length ? [`and ${grouped(files - changes.length)} more`] : []),
    `Would copy ${describeFiles(files, bytes)} to ${destination(tree)}.${skippedNote(skipped)}`,
  ];
  return { text: lines.join("\n"), data: { files, bytes, skipped, dryRun: true, changes } };
}

const REPORT_MS = 100;
/** Set-id and sticky bits are never taken from the other end. */
const PERMISSIONS = 0o777;
/** A new folder gets this bit from a shared folder above it, and keeps it. */
const INHERITS_GROUP = 0o2000;

interface Reception {
  lease: LeaseContext;
  tree: Tree;
  entries: readonly Entry[];
  pipe: Pipe;
  context: CallContext;
  /** Kept up to date, so that it is right whenever this fails. */
  tally: Tally;
}

/** Writes what was found to be missing: each file is checked against its SHA-256 and then renamed into place. */
class Receiver {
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
    const { tree, pipe, context } = this.at;
    this.total = totalOf(jobs.map(({ entry }) => entry)).bytes;
    const replaced = jobs
      .filter(({ replaces }) => replaces)
      .map(({ entry: [path] }) => tree.locate(path).real);
    await context.recorder.foresee(replaced);
    this.report();
    const wanted = jobs.map(({ index, blocks }) => [index, blocks]);
    await sendPages(pipe, LANE.wanted, wanted);
    // The sender needs these as it goes, so they are made beside the receiving. If that fails, no more data will come.
    this.describeOldCopies(jobs).catch((error: unknown) => this.data.fail(error));

    for (const folder of newFolders) await this.makeFolder(folder);
    for (const job of jobs) await this.receiveFile(job);
    if (this.data.hasMore) throw misspoken("sent more than it announced");
    // Last, because writing into a folder changes its time, and its mode may forbid that.
    for (const [path, , mode, mtime] of newFolders.toReversed()) await this.setFolder(path, mode, mtime);
    return this.data.received;
  }

  private async describeOldCopies(jobs: readonly WantedFile[]): Promise<void> {
    const [tree, out] = [new Tree(this.at.tree.top), new LaneWriter(this.at.pipe, LANE.blocks)];
    try {
      for (const job of jobs.filter(({ blocks }) => blocks > 0))
        await tree.withFile(job.entry[0], (old) =>
          describeBlocks(this.requireSeen(job, old), job.blocks, out),
        );
    } finally {
      tree.close();
    }
  }

  private requireSeen(job: WantedFile, old: OpenFile): OpenFile {
    if (isUnchanged(job.replaces, old.stats)) return old;
    throw this.changed(job);
  }

  private changed({ entry: [path] }: WantedFile): ToolHostError {
    return new ToolHostError(
      "FileChanged",
      `Another program changed ${this.at.tree.shown(path)} during the transfer, and its version was kept.`,
    );
  }

  private async receiveFile(job: WantedFile): Promise<void> {
    const { lease, tree, context, tally } = this.at;
    const [path, , mode, mtime] = job.entry;
    const size = job.entry[1] ?? 0;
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
        mode: mode & PERMISSIONS & allowed,
        mtime: new Date(mtime),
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
