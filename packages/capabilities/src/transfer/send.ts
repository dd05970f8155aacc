import { createHash, hash } from "node:crypto";
import { defineTool, describeFiles, type Effect, mayHoldSecret, pathList } from "@tool-host/core";
import { type Pipe, ToolHostError } from "@tool-host/protocol";
import { CHUNK_BYTES, isCutShort, type OpenFile, pacer } from "@tool-host/system";
import * as z from "zod";
import { sendChunk } from "./blocks.ts";
import { sendCard, type SendFields } from "./cards.ts";
import { compressing } from "./compression.ts";
import { COMMON, requirePipe, requireWithinLimit, type Side, totalOf } from "./half.ts";
import { Tree } from "./tree.ts";
import { walk } from "./walk.ts";
import {
  type Entry,
  Index,
  LANE,
  LaneReader,
  LaneWriter,
  misspoken,
  receivePages,
  sendPages,
  SMALL_BYTES,
  Wanted,
} from "./wire.ts";

/** The half of a transfer that reads. It can be asked only for what it announced, which is what policy judged. */
export const sendHalf = (side: Side) =>
  defineTool({
    ...COMMON,
    name: "Transfer.Send",
    input: z.object({
      path: z.string().min(1),
      exclude: z.array(z.string().max(1024)).max(1000).default([]),
      compress: z.boolean().default(false),
    }),
    readOnly: true,
    attempt: ({ path }, lease) => ({
      effects: [{ kind: "read", path: lease.locate(path, { follow: false }) }],
    }),

    async plan({ path, exclude, compress }, lease, planning) {
      const { pipe } = planning;
      const tree = new Tree(lease.locate(path, { follow: false }));
      const { entries, judged, withheld, problem } = await walk(tree, exclude, planning);
      const { files, bytes } = totalOf(entries);
      const isFolder = entries[0] && entries[0][1] === null;
      const requireSendable = (found: { entries: Entry[]; problem?: unknown }) => {
        if (found.problem !== undefined) throw found.problem as Error;
        if (side === "host") requireWithinLimit(lease, totalOf(found.entries).bytes);
      };
      return {
        // The caller hears this before the answer, so it tells nothing of what was found.
        summary: `Copy ${tree.top.shown} to the other machine`,
        card: sendCard.of({ path: tree.top.shown, isFolder, amount: { files, bytes }, withheld }),
        async rehearse(rehearsal) {
          try {
            requireSendable({ entries, problem });
          } catch (error) {
            if (rehearsal.isOwners) throw error;
            // That may be because of something hidden, so it counts only if it is still so without that.
            const again = { signal: rehearsal.signal, policy: planning.policy };
            requireSendable(await walk(tree, exclude, again, (each) => rehearsal.sees(each)));
          }
          return { inspect: () => inspect(tree, entries, lease.root, rehearsal.signal) };
        },
        effects: {
          *[Symbol.iterator](): Iterator<Effect> {
            for (const below of judged)
              yield { kind: "read", path: Object.assign(tree.locate(below), { found: below !== "" }) };
          },
        },
        async run(context) {
          requireSendable({ entries, problem });
          const out = compress ? compressing(requirePipe(pipe)) : requirePipe(pipe);
          await new Sender(tree, entries, out, context.signal).run().finally(() => tree.close());
          return { text: `Offered ${describeFiles(files, bytes)}.`, data: { withheld } };
        },
      };
    },
  });

/** For the owner's card: the files in a folder that would leave, and those of them that may be secrets. */
async function inspect(
  tree: Tree,
  entries: readonly Entry[],
  root: string,
  signal: AbortSignal,
): Promise<Partial<SendFields>> {
  const inside = entries.flatMap(([path, size]) => (path === "" || size === null ? [] : path));
  const secrets: string[] = [];
  await isCutShort(signal, async (pace) => {
    for (const path of inside) {
      await pace();
      if (mayHoldSecret(tree.locate(path), root)) secrets.push(path);
    }
  });
  return { inside: pathList(inside), secrets: pathList(secrets) };
}

const changed = (shown: string) =>
  new ToolHostError("FileChanged", `${shown} changed during the transfer, so it was not copied.`);

/** For a file that does not end where its size says. Those under /proc and /sys never do. */
function missized(file: OpenFile, shown: string): ToolHostError {
  if (file.hasChanged()) return changed(shown);
  return new ToolHostError(
    "NotAFile",
    `${shown} is not as long as the system says, so it was not copied. Save it to a regular file first, or exclude it.`,
  );
}

class Sender {
  private readonly pace: () => Promise<void>;
  private readonly data: LaneWriter;
  private readonly theirBlocks: LaneReader;

  constructor(
    private readonly tree: Tree,
    private readonly entries: readonly Entry[],
    private readonly pipe: Pipe,
    private readonly signal: AbortSignal,
  ) {
    this.pace = pacer(signal);
    this.data = new LaneWriter(pipe, LANE.data);
    this.theirBlocks = new LaneReader(pipe, LANE.blocks);
  }

  async run(): Promise<void> {
    await sendPages(this.pipe, LANE.listing, this.entries);

    const digests = new LaneWriter(this.pipe, LANE.digests);
    for (const index of await receivePages(this.pipe, LANE.compare, Index)) {
      const sha256 = await this.withUnchanged(index, (file) => file.sha256(this.signal));
      await digests.write(Buffer.from(sha256, "hex"));
    }
    await digests.flush();

    try {
      for (const [index, blocks] of await receivePages(this.pipe, LANE.wanted, Wanted)) {
        // The digest is the receiver's leave to commit, so it goes only for a file that stayed the same throughout.
        const digest = await this.withUnchanged(index, (file, shown) => this.sendFile(file, shown, blocks));
        await this.data.write(digest);
      }
    } finally {
      await this.data.flush().catch(() => undefined); // The files before a failure still arrive.
    }
  }

  private async sendFile(file: OpenFile, shown: string, blocks: number): Promise<Buffer> {
    if (file.stats.size === 0 && (await file.read(0, 1)).length > 0) throw missized(file, shown);
    if (file.stats.size <= SMALL_BYTES) {
      const bytes = await file.read(0, file.stats.size);
      if (bytes.length < file.stats.size) throw missized(file, shown);
      await this.data.write(bytes);
      return Buffer.from(hash("sha256", bytes), "hex");
    }
    const digest = createHash("sha256");
    for (let position = 0; position < file.stats.size; position += CHUNK_BYTES) {
      const length = Math.min(CHUNK_BYTES, file.stats.size - position);
      const chunk = await file.read(position, length);
      if (chunk.length < length) throw missized(file, shown);
      digest.update(chunk);
      await sendChunk(chunk, position, blocks, this.theirBlocks, this.data);
      await this.pace();
    }
    return digest.digest();
  }

  /** Reads a file that must be as it was announced, both before and after. */
  private async withUnchanged<T>(index: number, read: (file: OpenFile, shown: string) => Promise<T>) {
    const [path, size, , mtime] = this.entries[index] ?? [];
    if (path === undefined || size === null) throw misspoken("asked for a file that was not announced");
    const shown = this.tree.shown(path);
    await this.pace();
    return this.tree.withFile(path, async (file) => {
      if (file.stats.size !== size || file.stats.mtimeMs !== mtime) throw changed(shown);
      const result = await read(file, shown);
      if (file.hasChanged()) throw changed(shown);
      return result;
    });
  }
}
