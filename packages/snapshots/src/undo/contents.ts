import { createHash } from "node:crypto";
import { constants, existsSync, openSync } from "node:fs";
import type { Version } from "@tool-host/core";
import { hasCode, systemCode, ToolHostError } from "@tool-host/protocol";
import { ACL_NAMES, ANY_MODE, fileIdentity, LARGE_BYTES, pacer } from "@tool-host/system";
import { CHUNK_BYTES, readChunks, readContent } from "../store/content.ts";
import type { Objects } from "../store/objects.ts";

/** A version, and where its content is if that is anywhere. */
export interface VersionRef extends Version {
  /** Its name among a store's objects. */
  hash?: string;
  /** The kept file, by its whole path. */
  file?: string;
  /** The path at which this very file is now, having been moved there. */
  livesAt?: string;
  /** Of a file that was moved and not copied: its `hash`, if the checkpoint before the move has it. */
  findHash?: () => string | undefined;
  /** Set on what is on the disk now. It works until the next look at the disk. */
  open?: () => number;
}

export const isFolder = (version: Pick<Version, "kind"> | undefined) => version?.kind === "folder";

/** Of an entry that snapshots do not look into, nothing is known but that it is there. */
export const isOpaque = (version: Version | undefined) =>
  version?.kind === "excluded" || version?.kind === "mount" || version?.kind === "deep";

function haveSameAcl({ attributes: a }: Version, { attributes: b }: Version): boolean {
  return !a || !b || ACL_NAMES.every((name) => a[name] === b[name]);
}

/** Reads and compares versions, wherever their contents are. The agent's own machine has no `objects`. */
export class Contents {
  readonly pace: () => Promise<void>;

  /** The kept files that have been seen to be there. */
  private readonly present = new Set<string>();

  constructor(
    readonly signal: AbortSignal,
    readonly objects?: Objects,
  ) {
    this.pace = objects ? () => objects.pace() : pacer(signal);
  }

  /** Whether it could be made again. */
  has(version: VersionRef): boolean {
    if (version.kind !== "file" && version.kind !== "link") return version.kind === "folder";
    const isElsewhere = version.target !== undefined || version.livesAt !== undefined;
    return isElsewhere || this.keptFileOf(version) !== undefined || this.storedAs(version) !== undefined;
  }

  keptFileOf({ file }: VersionRef): string | undefined {
    if (file === undefined || !(this.present.has(file) || existsSync(file))) return undefined;
    this.present.add(file);
    return file;
  }

  *read(version: VersionRef): Generator<Buffer> {
    const [{ objects }, { target, open, size }] = [this, version];
    const [file, hash] = [this.keptFileOf(version), this.storedAs(version)];
    if (target !== undefined) yield Buffer.from(target, "latin1");
    else if (open) yield* readChunks(open());
    else if (file !== undefined) yield* readChunks(openSync(file, constants.O_RDONLY));
    else if (objects && hash !== undefined) yield* readContent(objects, { hash, size });
    else
      throw new ToolHostError("FileNotFound", "No copy of it was kept.").explained({
        en: "No copy of it was kept.",
        zh: "没有保存它的副本。",
      });
  }

  bytes(version: VersionRef): Buffer {
    return Buffer.concat([...this.read(version)]);
  }

  /** Whether nothing is known to differ in the entry itself. What a folder holds is compared by itself. */
  async same(a: VersionRef | undefined, b: VersionRef | undefined): Promise<boolean> {
    if (!a || !b || a === b) return a === b;
    if (isOpaque(a) || isOpaque(b)) return true;
    if (a.kind === "unreadable" || b.kind === "unreadable") return a.mode === b.mode && a.mtime === b.mtime;
    if (a.kind !== b.kind) return false;
    if (a.kind === "special" || (a.kind === "folder" && [a.mode, b.mode].includes(ANY_MODE))) return true;
    if (a.kind !== "link" && (a.mode !== b.mode || !haveSameAcl(a, b))) return false;
    if (a.kind === "folder") return true;
    if (a.size !== b.size) return false;
    if (a.hash !== undefined && b.hash !== undefined) return a.hash === b.hash;
    if (a.size > LARGE_BYTES && fileIdentity(a) === fileIdentity(b)) return true;
    const isKnown = (each: VersionRef) =>
      each.sha256 !== undefined || each.open !== undefined || this.has(each);
    const digests = isKnown(a) && isKnown(b) ? [await this.sha256(a), await this.sha256(b)] : [undefined];
    return digests.includes(undefined) ? a.mtime === b.mtime : digests[0] === digests[1];
  }

  /** Undefined if it cannot be read. */
  async sha256(version: VersionRef): Promise<string | undefined> {
    if (version.sha256 !== undefined) return version.sha256;
    const digest = createHash("sha256");
    try {
      for (const chunk of this.read(version)) {
        digest.update(chunk);
        await this.pace();
      }
    } catch (error) {
      if (systemCode(error) === undefined && !hasCode(error, "ChecksumMismatch", "FileNotFound")) throw error;
      return undefined;
    }
    return (version.sha256 = digest.digest("hex"));
  }

  /** Up to one chunk, an object's name is its SHA-256, so a snapshot may have what a tool wrote. */
  private storedAs({ hash, sha256, size }: VersionRef): string | undefined {
    if (hash !== undefined) return hash;
    return size <= CHUNK_BYTES && sha256 !== undefined && this.objects?.has(sha256) ? sha256 : undefined;
  }
}
