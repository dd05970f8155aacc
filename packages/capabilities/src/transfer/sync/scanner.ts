// Reads one side's folder, and tells what has changed in it since it last told.
import { hash } from "node:crypto";
import { fchmodSync, fstatSync, type Stats } from "node:fs";
import { type CallContext, type LeaseContext, look } from "@tool-host/core";
import { orUndefined, type Pipe, throwIfAborted, ToolHostError } from "@tool-host/protocol";
import {
  bytesOf,
  folderIdentity,
  HashIndex,
  hasStamp,
  isTemporary,
  mayShowEntry,
  pacer,
  PinnedFolder,
  stampOfEntries,
  type Touched,
  TrustedDisks,
  type Watcher,
} from "@tool-host/system";
import { Absences, UNSEEN } from "../absences.ts";
import { withTrialFile } from "../attributes.ts";
import { hashFile } from "../digests.ts";
import { IGNORE_FILE } from "../gitignore.ts";
import { targetInside } from "../links.ts";
import type { Mounts } from "../mounts.ts";
import { isPlain, parentOf, pathIn } from "../names.ts";
import type { Selection } from "../selection.ts";
import type { Tree } from "../tree.ts";
import { MAX_ENTRIES, tooManyEntries } from "../wire.ts";
import { type FolderMemo, FolderMemos } from "./folder-memos.ts";
import {
  ABSENT,
  digestOf,
  fileState,
  folderState,
  HIDDEN_NAME,
  HOLDS_HIDDEN,
  isFolder,
  isLink,
  isUnseen,
  linkState,
  type State,
  States,
  statesIn,
  unseenState,
} from "./states.ts";
import { Teller } from "./teller.ts";
import type { Note } from "./wire.ts";

/** How many entries are taken between two looks at the clock. */
const STEPS = 64;
/** The heap that an entry takes for as long as the session lasts. */
const ENTRY_WEIGHT = 300;
/** A file this large that changed a moment ago is probably still being written, and would be read in vain. */
const BUSY_BYTES = 64 * 2 ** 20;
const BUSY_MS = 2000;

const LEADS_OUT = unseenState(UNSEEN.link);

export interface Surroundings {
  lease: LeaseContext;
  tree: Tree;
  context: CallContext;
  pipe: Pipe;
  mounts: Mounts;
  watcher: Watcher | undefined;
  /** On the agent's machine, which remembers what it has ignored. */
  notesIgnored: boolean;
  isDryRun: boolean;
}

/** What a side holds from one scan to the next. */
export class Memory {
  /** What the agent has been told. */
  readonly told = new States();
  /** Whether the disk keeps modes, once there is a folder to tell by. */
  keepsModes: boolean | undefined;
  /** Once a scan has needed them. */
  hashes: HashIndex | undefined;
  memos: FolderMemos | undefined;
  /** The most entries that one scan has had. */
  entries = 0;
}

function keepsModes({ lease, tree, isDryRun }: Surroundings, { dev }: Stats): boolean {
  if (process.platform === "win32") return false;
  if (new TrustedDisks().has(dev, tree.top.real)) return true;
  const sticks = (fd: number) =>
    [0o640, 0o705].every((mode) => (fchmodSync(fd, mode), (fstatSync(fd).mode & 0o777) === mode));
  const tryOut = () => PinnedFolder.open(tree.top.real).use((folder) => withTrialFile(lease, folder, sticks));
  return !isDryRun && orUndefined(tryOut) === true;
}

/** One look at the disk. `read` and then `changes` make a scan. */
export class Scan {
  /** A large file was left for a later scan. */
  hasPutOff = false;
  /** The text of each folder that was read whole. */
  readonly folders = new Map<string, string>();
  private readonly singles = new Map<string, State | undefined>();
  private readonly notes: Note[] = [];
  private readonly pace: () => Promise<void>;
  private count = 0;
  private isPatient = false;

  private readonly disks = new TrustedDisks();
  /** Loaded only when a folder has changed. */
  private hashes: HashIndex | undefined;
  /** Only in a scan of everything. */
  private memos: FolderMemos | undefined;
  private tracking: string | undefined;

  constructor(
    private readonly at: Surroundings,
    private readonly memory: Memory,
    readonly selection: Selection,
  ) {
    this.pace = pacer(at.context.signal);
  }

  /** A disk that is not trusted may number its folders anew each time it is mounted. */
  top(): Note {
    const { real, shown } = this.at.tree.top;
    const stats = look(real);
    if (!stats) return ["top", "", ABSENT];
    if (!stats.isDirectory())
      throw new ToolHostError("NotAFile", `${shown} is not a folder. To copy one file, use push or pull.`);
    this.memory.keepsModes ??= keepsModes(this.at, stats);
    const identity = new TrustedDisks().has(stats.dev, real) ? folderIdentity(real) : "";
    return ["top", hash("sha256", `${real}\0${identity}`), folderState(this.modeOf(stats))];
  }

  /** Reads all, or only what is `touched`. With `isPatient`, it puts off large files that are being written. */
  async read(touched: Touched | undefined, isPatient: boolean): Promise<void> {
    const [{ tree }, { memory }] = [this.at, this];
    this.isPatient = isPatient;
    const isFirst = !memory.memos;
    if (!touched) this.memos = memory.memos ??= await FolderMemos.open(this.at.lease, tree.top.real);
    // A watch's first change must not wait for it.
    if (this.at.watcher) await this.index();
    try {
      const stats = this.top()[2] === ABSENT ? undefined : look(tree.top.real);
      if (!stats) this.folders.set("", "");
      else await (touched ? this.readTouched("", stats, touched) : this.readFolder("", stats));
    } catch (error) {
      if (orUndefined(() => this.top()[2]) !== ABSENT) throw tree.errorAt("", error);
      // The folder went while it was read, which is no different from having gone before.
      for (const found of [this.folders, this.singles]) found.clear();
      this.folders.set("", "");
    } finally {
      tree.close();
    }
    if (touched) return;
    // To write them again for a few files would cost an idle watch more than its scans do.
    if (isFirst || !this.at.watcher) this.save();
    this.at.pipe.keep?.(ENTRY_WEIGHT * Math.max(0, this.count - memory.entries));
    memory.entries = Math.max(memory.entries, this.count);
  }

  /** How what was read differs from what has been told. `doubted` are folders that may have gone with no word of a parent's. */
  async changes(doubted: readonly string[] = []): Promise<Note[]> {
    const [{ tree, mounts, context }, { folders, singles, notes }] = [this.at, this];
    const absences = new Absences(tree, this.selection, mounts, (real) => context.mayRead(real));
    const teller = new Teller(this.memory.told, tree, absences, notes, this.pace);
    await teller.tellAll(folders, singles, doubted).finally(() => tree.close());
    for (const path of this.selection.git?.exceptions ?? []) notes.push(["tracked", path, ""]);
    return [...notes, this.top()];
  }

  /** Of a folder's text, as it was read. */
  digestOf(folder: string): string {
    const [text = "", memo] = [this.folders.get(folder), this.memos?.get(folder)];
    return memo?.text === text ? memo.digest : digestOf(text);
  }

  /** Of what `stats` are of. A folder is not read. */
  async stateOf(path: string, stats: Stats): Promise<State> {
    const { tree, context } = this.at;
    if (stats.isFile()) {
      const hashes = await this.index();
      const sha256 = hashes.get(path, stats) ?? (await hashFile(tree, hashes, path, context.signal));
      return fileState(this.modeOf(stats), stats.size, sha256);
    }
    if (stats.isDirectory()) return folderState(this.modeOf(stats));
    if (!stats.isSymbolicLink()) return unseenState(UNSEEN.special);
    const target = targetInside(tree, path);
    // As in a listing, a link is also judged by where it leads.
    if (target !== undefined && !mayShowEntry(tree.locate(path).real, true, context))
      return unseenState(UNSEEN.policy);
    return target === undefined ? LEADS_OUT : linkState(target);
  }

  modeOf({ mode }: Pick<Stats, "mode">): number | undefined {
    return this.memory.keepsModes === false ? undefined : mode;
  }

  private save(): void {
    const { folders } = this;
    this.memos?.save(folders);
    this.hashes?.save(this.count, function* () {
      for (const [folder, text] of folders) for (const [name] of statesIn(text)) yield pathIn(folder, name);
    });
  }

  private async index(): Promise<HashIndex> {
    const { memory } = this;
    memory.hashes ??= await HashIndex.open(this.at.lease, this.at.tree.top.real);
    return (this.hashes ??= memory.hashes.reopen());
  }

  private async readFolder(folder: string, stats: Stats): Promise<void> {
    const { tree, context, watcher } = this.at;
    const { real } = tree.locate(folder);
    watcher?.watch(bytesOf(folder), bytesOf(real), stats);
    const memos = this.disks.has(stats.dev, real) ? this.memos : undefined;
    if (await this.recallFolder(folder, stats, memos?.get(folder))) return;

    const hashes = await this.index();
    const { names, paths } = hashes.entriesOf(folder, stats);
    // This comes first, so that whatever changes from now on spoils it.
    const stamp = memos && stampOfEntries(real, stats, names);
    const [hidden, parts] = [new Set(context.unreadableIn(real, names)), [] as string[]];
    const [reread, notes] = [[] as FolderMemo["reread"], [] as Note[]];
    if ([...hidden].some((name) => this.isMissed(name, pathIn(folder, name))))
      parts.push(HIDDEN_NAME, HOLDS_HIDDEN);
    let [isSure, isMatched] = [!this.hasPutOff, false];
    for (let at = 0; at < names.length; at++) {
      const [name = "", path = ""] = [names[at], paths[at]];
      if (this.count++ % STEPS === 0) await this.step();
      if (hidden.size > 0 && hidden.has(name)) continue;
      const found = this.recall(hashes, path) ?? (await this.readEntry(name, path, stats, notes));
      if (this.selection.git?.exceptions.has(path)) notes.push(["tracked", path, ""]);
      if (!found) isMatched = true;
      else if (isUnseen(found)) isSure &&= found === LEADS_OUT;
      else if (isFolder(found) || isLink(found)) reread.push([name, found]);
      if (found) parts.push(name, found);
    }
    const text = parts.join("\0");
    this.folders.set(folder, text);
    for (const note of notes) this.notes.push(note);
    if (!stamp || !isSure || this.hasPutOff || !hasStamp(stats, look(real) ?? stats)) return;
    const tracking = isMatched || notes.length > 0 ? this.trackingNow() : undefined;
    memos.set(folder, {
      names: names.join("/"),
      stamp,
      terms: this.termsIn(folder, [...hidden]),
      tracking,
      text,
      digest: digestOf(text),
      reread,
      notes,
    });
  }

  /** Takes the folder to be as `memo` has it, if that is sure. Its folders and links are still read. */
  private async recallFolder(folder: string, stats: Stats, memo: FolderMemo | undefined): Promise<boolean> {
    if (!memo || (memo.tracking !== undefined && memo.tracking !== this.trackingNow())) return false;
    const { tree, context } = this.at;
    const [{ real }, names] = [tree.locate(folder), memo.names === "" ? [] : memo.names.split("/")];
    await this.step();
    if (stampOfEntries(real, stats, names) !== memo.stamp) return false;
    if (this.termsIn(folder, context.unreadableIn(real, names)) !== memo.terms) return false;
    for (const [name, state] of memo.reread)
      if ((await this.readEntry(name, pathIn(folder, name), stats, this.notes)) !== state) return false;
    this.count += names.length;
    this.folders.set(folder, memo.text);
    for (const note of memo.notes) this.notes.push(note);
    return true;
  }

  private termsIn(folder: string, hidden: readonly string[]): string {
    const { git, globs } = this.selection;
    return hash(
      "sha256",
      JSON.stringify([git?.termsIn(folder), globs, hidden, this.at.notesIgnored]),
      "base64url",
    );
  }

  private trackingNow(): string | undefined {
    return (this.tracking ??= this.selection.git?.tracking());
  }

  private async readTouched(folder: string, stats: Stats, { inside }: Touched): Promise<void> {
    const { tree, context } = this.at;
    const touched = [...inside].map(
      ([bytes, node]) => [Buffer.from(bytes, "latin1").toString(), node] as const,
    );
    const changed = touched.filter(([, { isItself }]) => isItself).map(([name]) => name);
    const hidden = context.unreadableIn(tree.locate(folder).real, changed);
    if (changed.includes(IGNORE_FILE) || hidden.some((name) => this.isMissed(name, pathIn(folder, name))))
      return this.readFolder(folder, stats);
    // Some disks would also find a name in another case.
    const names = new Set(changed.length > 0 ? (await this.index()).entriesOf(folder, stats).names : []);
    for (const [name, node] of touched) {
      const path = pathIn(folder, name);
      await this.step();
      if (hidden.includes(name)) continue;
      const below =
        !node.isItself && isFolder(this.memory.told.get(path))
          ? orUndefined(() => tree.look(path))
          : undefined;
      if (node.isItself)
        this.singles.set(
          path,
          names.has(name) ? await this.readEntry(name, path, stats, this.notes) : undefined,
        );
      // If it has gone meanwhile, the next scan is told so.
      else if (below?.isDirectory()) await this.readTouched(path, below, node).catch(() => this.step());
    }
  }

  private step(): Promise<void> {
    if (this.count > MAX_ENTRIES) throw tooManyEntries();
    return this.pace();
  }

  /** Whether the person would want to know that an entry which policy hides is left out. */
  private isMissed(name: string, path: string): boolean {
    if (isTemporary(name) || name === ".git") return false;
    const { real } = this.at.tree.locate(path);
    // No pattern has a say in what is denied, or it could confirm a guess at the name.
    if (this.at.context.isDenied(real)) return true;
    return orUndefined(() => this.selection.liftsQuestion(path, look(real)?.isDirectory() ?? false)) !== true;
  }

  /** The state of a file that is as the index knows it, and is not left out. */
  private recall(hashes: HashIndex, path: string): State | undefined {
    const known = hashes.recall(path);
    if (!known || orUndefined(() => this.selection.leavesOut(path, false)) !== false) return undefined;
    return fileState(this.modeOf(known.stats), known.stats.size, known.sha256);
  }

  /** Undefined for an entry that is left out, or has gone. */
  private async readEntry(
    name: string,
    path: string,
    above: Stats,
    notes: Note[],
  ): Promise<State | undefined> {
    const { tree, mounts, context, notesIgnored } = this.at;
    if (isTemporary(name)) return undefined;
    try {
      const stats = tree.look(path);
      if (this.selection.leavesOut(path, stats?.isDirectory() ?? false)) {
        if (notesIgnored && this.selection.git?.ignores(path, stats?.isDirectory() ?? false))
          notes.push(["ignored", path, ""]);
        return undefined;
      }
      if (!isPlain(name) || (!stats && name.includes("\ufffd"))) return unseenState(UNSEEN.name);
      if (!stats) return undefined;
      if (stats.isDirectory()) {
        mounts.note(path, stats, above);
        if (mounts.isAway(path, stats)) return unseenState(UNSEEN.unmounted);
        await this.readFolder(path, stats);
      } else if (this.isPatient && stats.size >= BUSY_BYTES && Date.now() - stats.ctimeMs < BUSY_MS) {
        this.hasPutOff = true;
        return this.memory.told.inside(parentOf(path)).get(name);
      }
      return await this.stateOf(path, stats);
    } catch (error) {
      throwIfAborted(context.signal);
      if (this.count > MAX_ENTRIES) throw error;
      const { code, message } = tree.errorAt(path, error);
      return code === "FileNotFound" ? undefined : unseenState(message);
    }
  }
}
