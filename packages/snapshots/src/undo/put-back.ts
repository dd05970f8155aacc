import { createHash } from "node:crypto";
import * as fs from "node:fs";
import type { Version } from "@tool-host/core";
import { fileError } from "@tool-host/platform";
import { systemCode, ToolHostError } from "@tool-host/protocol";
import {
  fileIdentity,
  type Journal,
  LARGE_BYTES,
  PinnedFolder,
  type RawFolder,
  readAttributes,
  retryWhileInUse,
  tryLink,
  writeAttributes,
} from "@tool-host/system";
import { namesIn, removeEntry, removeTemporaries, temporaryName } from "../disk/folders.ts";
import { baseOf, isPlainName, nameOf, parentOf, shownPath } from "../disk/names.ts";
import { FolderStack, modeOf, READ_WRITE } from "../disk/permissions.ts";
import type { SnapshotDirectory } from "../store/catalog.ts";
import { type Contents, isFolder, type VersionRef } from "./contents.ts";
import type { Step } from "./judge.ts";
import { lookIn } from "./live.ts";

const CREATE = fs.constants.O_WRONLY | fs.constants.O_CREAT | fs.constants.O_EXCL;
const SET_ID_BITS = 0o6000;

/** Whether what is there must go first, because no rename can put the other in its place. */
const needsRemoval = ({ before, now }: Step) =>
  now !== undefined && (!before || isFolder(before) !== isFolder(now));

const isFull = (error: unknown) => ["ENOSPC", "EDQUOT"].includes(systemCode(error) ?? "");

/** Gives a new entry its owner and group where that is allowed. Gives the mode that is then safe for it. */
function own(
  made: fs.Stats,
  { uid, gid, mode }: VersionRef,
  chown: (uid: number, gid: number) => void,
): number {
  try {
    if (made.uid !== uid || made.gid !== gid) chown(uid, gid);
    return mode;
  } catch {
    return made.isFile() ? mode & ~SET_ID_BITS : mode;
  }
}

/** Without its ACL, a file's mode could let in its whole group. */
const withAttributes = (at: fs.PathLike, { attributes }: VersionRef, mode: number, now?: VersionRef) =>
  writeAttributes(at, attributes ?? now?.attributes ?? readAttributes(at)) ? mode : mode & ~0o070;

/**
 * Carries out the steps of a plan. Each entry appears whole, by a rename, and only in place of exactly what the plan's
 * `now` holds. That is kept in the restore's own journal first, and nothing is ever written through a link or a hard link.
 */
class PutBack {
  private readonly folders: FolderStack;
  /** The files that have been kept under another name already, by their identity, and how many names each had until then. */
  private readonly secured = new Map<string, { kept: string; names: number }>();
  /** The folders from which whatever a killed restore left has been removed. */
  private readonly swept = new Set<string>();

  constructor(
    private readonly directory: SnapshotDirectory,
    private readonly contents: Contents,
    private readonly journal: Journal,
  ) {
    this.folders = new FolderStack(directory, READ_WRITE);
  }

  /** Keeps a file that was moved, before it loses the name that it has now. */
  async secure(version: VersionRef, path: string): Promise<void> {
    const [folder, name] = await this.reach(path);
    const now = lookIn(folder, name);
    if (!now || fileIdentity(now) !== fileIdentity(version)) throw changed(path);
    const names = this.secured.get(fileIdentity(now))?.names ?? folder.look(name)?.nlink ?? 1;
    const kept = await this.keep(folder, name, now);
    this.secured.set(fileIdentity(now), { kept, names });
    version.file = this.journal.keptAt(kept);
  }

  async remove({ path, now }: Step): Promise<void> {
    const [folder, name] = await this.reach(path);
    await this.change(folder, path, now, undefined, () => removeEntry(folder, name));
  }

  async make(step: Step, version: VersionRef): Promise<void> {
    if (isFolder(version) && isFolder(step.now)) return this.setMode(step, version);
    const [folder, name] = await this.reach(step.path);
    const temporary = temporaryName(this.directory);
    let now = needsRemoval(step) ? undefined : step.now;
    try {
      if (version.kind === "link") this.makeLink(folder, temporary, version);
      else if (version.kind === "folder") this.makeFolder(folder, temporary, version);
      else
        await this.makeFile(folder, temporary, version, step.now).catch(async (error: unknown) => {
          if (!isFull(error) || !now) throw error;
          // On a full disk, the only room is that of the file that is to be replaced.
          await this.remove(step);
          now = undefined;
          await this.makeFile(folder, temporary, version, step.now);
        });
      const after = { ...lookIn(folder, temporary), sha256: version.sha256 } as Version;
      await this.change(folder, step.path, now, after, () =>
        fs.renameSync(folder.at(temporary), folder.at(name)),
      );
    } catch (error) {
      if (folder.look(temporary)) removeEntry(folder, temporary);
      throw error;
    }
  }

  close(): Promise<void> {
    return this.folders.leave();
  }

  private async reach(path: string): Promise<[folder: RawFolder, name: string]> {
    const names = path.slice(baseOf(path).length).split("/");
    if (!names.every((name) => isPlainName(name)))
      throw new ToolHostError(
        "NameRefused",
        `${shownPath(path)} has a name that this system cannot hold.`,
      ).explained({
        en: "This computer does not allow its name.",
        zh: "这台电脑不允许使用它的名称。",
      });
    const folder = await this.folders.enter(parentOf(path));
    if (!this.swept.has(folder.real)) removeTemporaries(this.directory, folder, await namesIn(folder));
    this.swept.add(folder.real);
    return [folder, nameOf(path)];
  }

  private async keep(folder: RawFolder, name: string, now: VersionRef): Promise<string> {
    const kept = this.secured.get(fileIdentity(now))?.kept;
    return kept ?? this.journal.keep(folder.at(name), fs.lstatSync(folder.at(name)), { open: now.open });
  }

  /** Runs `act`, which turns `planned` into `after`, unless something else is there by now. */
  private async change(
    folder: RawFolder,
    path: string,
    planned: VersionRef | undefined,
    after: VersionRef | undefined,
    act: () => void,
  ) {
    const { journal, contents } = this;
    const before = lookIn(folder, nameOf(path));
    const isAsPlanned = isFolder(planned) ? isFolder(before) : await this.isUntouched(planned, before);
    if (!isAsPlanned) throw changed(path);
    if (before?.kind === "file") before.kept = await this.keep(folder, nameOf(path), before);
    journal.add({ path, time: Date.now(), before, after });
    await retryWhileInUse(shownPath(path), contents.signal, () => {
      folder.verify();
      act();
    }).catch((error: unknown) => {
      journal.add({ path, time: Date.now(), isVoid: true });
      throw error;
    });
  }

  private async isUntouched(planned: VersionRef | undefined, now: VersionRef | undefined): Promise<boolean> {
    if (!planned || !now) return planned === now;
    if (fileIdentity(planned) !== fileIdentity(now) || planned.mode !== now.mode) return false;
    // Two writes within a tick of the disk's clock leave the same time.
    if (planned.sha256 === undefined || now.size > LARGE_BYTES) return true;
    return planned.sha256 === (await this.contents.sha256(now));
  }

  private async setMode({ path, now }: Step, version: VersionRef): Promise<void> {
    if (path === "") await this.folders.leave();
    const [parent, name = ""] = path === "" ? [] : await this.reach(path);
    const folder = parent ? parent.child(name) : PinnedFolder.openRaw(this.directory.root);
    folder.use(() => {
      folder.verify();
      this.journal.add({ path, time: Date.now(), before: now, after: { ...version, kept: undefined } });
      const { attributes, mode } = version;
      folder.chmod(parent && attributes ? withAttributes(parent.at(name), version, mode) : mode);
    });
  }

  /** A kept file that is large, or cannot be copied, is itself given its name back. */
  private async makeFile(folder: RawFolder, name: string, version: VersionRef, now?: VersionRef) {
    const kept = this.contents.keptFileOf(version);
    /** `names`: it may have this many. With more, it would become one file with a copy that stays. */
    const relink = (names = Infinity) => {
      const stats = kept === undefined ? undefined : fs.lstatSync(kept, { throwIfNoEntry: false });
      return !!kept && stats?.ino === version.inode && stats.nlink <= names && tryLink(kept, folder.at(name));
    };
    if (version.size > LARGE_BYTES && relink(this.secured.get(fileIdentity(version))?.names ?? 1)) return;
    await this.copyFile(folder, name, version, now).catch((error: unknown) => {
      fs.rmSync(folder.at(name), { force: true });
      if (systemCode(error) === undefined || !relink()) throw error;
    });
  }

  private async copyFile(folder: RawFolder, name: string, version: VersionRef, now?: VersionRef) {
    const [fd, digest] = [folder.openUnverified(name, CREATE, 0o600), createHash("sha256")];
    try {
      for (const chunk of this.contents.read(version)) {
        fs.writeFileSync(fd, chunk);
        digest.update(chunk);
        await this.contents.pace();
      }
      version.sha256 = digest.digest("hex");
      const owned = own(fs.fstatSync(fd), version, (uid, gid) => fs.fchownSync(fd, uid, gid));
      const mode = withAttributes(folder.at(name), version, owned, now);
      if (modeOf(fs.fstatSync(fd)) !== mode) fs.fchmodSync(fd, mode);
      // Content that replaces other content must look new, or builds would keep what they made from that.
      const { mtime } = version;
      if (now?.kind !== "file" || now.sha256 === version.sha256)
        fs.futimesSync(fd, new Date(), mtime < 0 ? new Date(mtime / 1000) : (mtime + 0.25) / 1e6);
    } finally {
      fs.closeSync(fd);
    }
  }

  private makeLink(folder: RawFolder, name: string, version: VersionRef): void {
    fs.symlinkSync(this.contents.bytes(version), folder.at(name));
    own(fs.lstatSync(folder.at(name)), version, (uid, gid) => fs.lchownSync(folder.at(name), uid, gid));
  }

  private makeFolder(parent: RawFolder, name: string, version: VersionRef): void {
    fs.mkdirSync(parent.at(name), 0o700);
    parent.child(name).use((folder) => {
      const owned = own(folder.stats(), version, (uid, gid) => fs.lchownSync(parent.at(name), uid, gid));
      const mode = withAttributes(parent.at(name), version, owned);
      if (modeOf(folder.stats()) !== mode) folder.chmod(mode);
    });
  }
}

const changed = (path: string) =>
  new ToolHostError("FileChanged", `${shownPath(path)} changed just now, and was left as it is.`).explained({
    en: "It changed just now, and was left as it is.",
    zh: "它刚刚又有改动，因此保持现状。",
  });

const noWayBack = (from: string) =>
  new ToolHostError("FileIoError", `It cannot go back to ${shownPath(from)}.`).explained({
    en: `It was moved here, and cannot go back to “${shownPath(from)}”.`,
    zh: `它是被移到这里的，无法移回“${shownPath(from)}”。`,
  });

/**
 * Does what `steps` say, and records it in `journal`. Resolves to why each path failed that did. Removals go first, which
 * frees the names that a disk cannot tell from the ones that come back.
 */
export async function putBack(
  directory: SnapshotDirectory,
  contents: Contents,
  journal: Journal,
  steps: readonly Step[],
) {
  const [disk, problems] = [new PutBack(directory, contents, journal), new Map<string, ToolHostError>()];
  const due = steps.filter(({ verdict }) => verdict === "restore");
  const attempt = async ({ path, from }: Step, work: () => Promise<void>) => {
    if (from !== undefined && problems.has(from)) problems.set(path, noWayBack(from));
    await contents.pace();
    if (problems.has(path)) return;
    await work().catch((cause: unknown) => {
      const error = fileError(cause, shownPath(path));
      if (error.code === "Cancelled") throw cause;
      problems.set(path, error);
    });
  };
  try {
    for (const step of due) {
      const { before } = step;
      const livesAt = before?.livesAt;
      if (before && livesAt !== undefined) await attempt(step, () => disk.secure(before, livesAt));
    }
    for (const step of due.toReversed()) if (needsRemoval(step)) await attempt(step, () => disk.remove(step));
    for (const step of due) {
      const { before } = step;
      if (before) await attempt(step, () => disk.make(step, before));
    }
  } finally {
    await disk.close();
    journal.close();
  }
  return problems;
}
