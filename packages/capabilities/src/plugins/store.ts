import { existsSync, readdirSync, readFileSync, renameSync, rmSync, statSync, utimesSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import {
  type Config,
  fileError,
  hasDied,
  makePrivateFolder,
  parseState,
  processMark,
  withLock,
  writeState,
} from "@tool-host/platform";
import {
  type Failure,
  Fingerprint,
  hasCode,
  orUndefined,
  randomId,
  ToolHostError,
} from "@tool-host/protocol";
import * as z from "zod";
import { type BuiltinTools, manifestBeside } from "./manifest.ts";
import { maxPluginBytes } from "./settings.ts";
import { Bundle, readBundle, tooLarge } from "./unpack.ts";

const MAX_KEPT = 64;
/** The store holds this many times `maxPluginBytes`. */
const ROOM = 4;

/** On the agent's machine, `stamp` is the state of the folder that it was packed from. */
const KeptBundle = Bundle.extend({ stamp: z.string().optional() });
export type KeptBundle = z.infer<typeof KeptBundle>;

/** No code has run, so the call may be made again once the bundle is there. */
export const bundleMissing = () =>
  new ToolHostError("PluginFailed", "The plugin's bundle is missing or damaged here. Call again.", {
    bundleMissing: true,
  });

export const isBundleMissing = ({ detail }: Failure) => detail?.bundleMissing === true;

/** Checked bundles, each as an archive and a note of what is in it. It is a cache: whatever is lost is sent again. */
export class BundleStore {
  private readonly format: { version: number; schema: z.ZodType<KeptBundle> };

  constructor(
    private readonly folder: string,
    private readonly config: Config,
    readonly builtin: BuiltinTools,
  ) {
    this.format = { version: 1, schema: KeptBundle.extend({ manifest: manifestBeside(builtin) }) };
  }

  get maxBytes(): number {
    return this.config.get(maxPluginBytes);
  }

  pathOf(fingerprint: string): string {
    return join(this.folder, `${Fingerprint.parse(fingerprint)}.tar`);
  }

  find(fingerprint: string): KeptBundle | undefined {
    return orUndefined(() => {
      if (!existsSync(this.pathOf(fingerprint))) return undefined;
      const note = this.noteOf(fingerprint);
      const kept = parseState(note, readFileSync(note), this.format);
      return kept.fingerprint === fingerprint ? kept : undefined;
    });
  }

  /** The one that was added or loaded last comes first. */
  list(): KeptBundle[] {
    return this.archives().flatMap(({ fingerprint }) => this.find(fingerprint) ?? []);
  }

  /** Keeps the archive that `source` gives, if it is sound and has the fingerprint that was announced. */
  async add(source: AsyncIterable<Buffer>, told: { fingerprint?: string; stamp?: string }) {
    const partial = join(this.folder, `${processMark()}-${randomId(4)}.part`);
    try {
      makePrivateFolder(this.folder);
      await writeFile(partial, limited(source, this.maxBytes), { mode: 0o600, flag: "wx" });
      const kept = { ...(await readBundle(partial, this.builtin)), stamp: told.stamp };
      if ((told.fingerprint ?? kept.fingerprint) !== kept.fingerprint)
        throw new ToolHostError(
          "ChecksumMismatch",
          "The plugin's bundle did not arrive as announced. Try again.",
        );
      await withLock(this.folder, () => {
        renameSync(partial, this.pathOf(kept.fingerprint));
        writeState(this.noteOf(kept.fingerprint), kept, this.format);
        this.makeRoom();
      });
      return kept;
    } catch (error) {
      throw fileError(error, "The plugin's bundle");
    } finally {
      rmSync(partial, { force: true });
    }
  }

  /** Fills the new folder `into` with the bundle's files. If this rejects, nothing there may be run. */
  async unpack({ fingerprint }: Bundle, into: string): Promise<Bundle> {
    const path = this.pathOf(fingerprint);
    const found = await readBundle(path, this.builtin, into).catch((error: unknown) => {
      if (hasCode(error, "DiskFull", "FileIoError", "FileExists")) throw error;
    });
    if (found?.fingerprint !== fingerprint) {
      this.remove(fingerprint);
      throw bundleMissing();
    }
    utimesSync(path, new Date(), new Date());
    return found;
  }

  remove(fingerprint: string): void {
    for (const path of [this.pathOf(fingerprint), this.noteOf(fingerprint)]) rmSync(path, { force: true });
  }

  private noteOf(fingerprint: string): string {
    return join(this.folder, `${fingerprint}.json`);
  }

  private archives() {
    const names = existsSync(this.folder) ? readdirSync(this.folder) : [];
    const found = names.flatMap((name) => {
      const fingerprint = /^([0-9a-f]{64})\.tar$/.exec(name)?.[1];
      const stats = statSync(join(this.folder, name), { throwIfNoEntry: false });
      return fingerprint !== undefined && stats ? { fingerprint, stats } : [];
    });
    return found.sort((a, b) => b.stats.mtimeMs - a.stats.mtimeMs);
  }

  /** Drops the bundles that were used longest ago, and what a killed process was writing. */
  private makeRoom(): void {
    for (const name of readdirSync(this.folder))
      if (name.endsWith(".part") && hasDied(name)) rmSync(join(this.folder, name), { force: true });
    let room = ROOM * this.maxBytes;
    for (const [newer, { fingerprint, stats }] of this.archives().entries())
      if ((room -= stats.size) < 0 || newer >= MAX_KEPT) this.remove(fingerprint);
  }
}

async function* limited(source: AsyncIterable<Buffer>, maxBytes: number): AsyncGenerator<Buffer> {
  let bytes = 0;
  for await (const chunk of source) {
    if ((bytes += chunk.length) > maxBytes) throw tooLarge(maxBytes);
    yield chunk;
  }
}
