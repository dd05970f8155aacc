// Takes one round's steps on this side. Each is taken only if what it replaces is still as the agent saw it.
import { constants, lstatSync, type Stats } from "node:fs";
import type { CallContext } from "@tool-host/core";
import { hasCode, type Pipe, throwIfAborted, ToolHostError } from "@tool-host/protocol";
import {
  flushFiles,
  hasWriter,
  listPinned,
  moveTree,
  pacer,
  removeTree,
  requireWritable,
  TrustedDisks,
  versionOf,
} from "@tool-host/system";
import { UNSEEN } from "../absences.ts";
import { reusableBytes } from "../blocks.ts";
import type { WantedFile } from "../compare.ts";
import { IGNORE_FILE } from "../gitignore.ts";
import { staysInside, type WantedLink } from "../links.ts";
import { indistinct, nameOf, parentOf, pathIn, twinChecker } from "../names.ts";
import { Receiver } from "../receiver.ts";
import type { Tree } from "../tree.ts";
import { type Entry, SMALL_BYTES } from "../wire.ts";
import type { Scan } from "./scanner.ts";
import type { Session } from "./session.ts";
import {
  ABSENT,
  CARRIED_BITS,
  fileState,
  folderState,
  isFile,
  isFolder,
  isLink,
  isSame,
  linkState,
  modeOf,
  sizeOf,
  type State,
  type Step,
} from "./states.ts";
import type { Note } from "./wire.ts";

const USER = process.getuid?.();

interface Round {
  session: Session;
  scan: Scan;
  tree: Tree;
  context: CallContext;
  pipe: Pipe;
  growth: number;
  /** For the report. */
  notes: Note[];
}

/** With its place among all of the round's, by which the sender knows it. */
type Numbered = [index: number, step: Step];

const changed = () => new ToolHostError("FileChanged", UNSEEN.there);
const needsRoom = ([, before, after]: Step) => before !== ABSENT && before[0] !== after[0];

export class Arrival {
  private readonly failed = new Set<string>();
  private readonly moved = new Set<string>();
  private readonly disks = new TrustedDisks();
  private readonly pace: () => Promise<void>;

  /** Each folder's step comes before those of its entries. */
  constructor(
    private readonly at: Round,
    private readonly steps: readonly Numbered[],
  ) {
    this.pace = pacer(at.context.signal);
  }

  async run(): Promise<void> {
    const steps = this.steps.map(([, step]) => step);
    const [removals, moves] = [steps.filter(needsRoom), this.movesAmong(steps)];
    for (const step of removals)
      if (!isFolder(step[1]) && !moves.has(step)) await this.attempt(step, () => this.remove(step));
    for (const [from, to] of moves)
      await this.attempt(from, async () => (await this.move(from, to)) || this.remove(from));
    for (const step of removals.toReversed())
      if (isFolder(step[1])) await this.attempt(step, () => this.remove(step));
    await this.receive(await this.prepare());
  }

  /** A large file that goes from one path and comes at another need not cross the link. */
  private movesAmong(steps: readonly Step[]): Map<Step, Step> {
    const leaving = new Map(
      steps
        .filter(([, before, after]) => after === ABSENT && sizeOf(before) > SMALL_BYTES)
        .map((step) => [step[1], step]),
    );
    const moves = new Map<Step, Step>();
    for (const step of leaving.size > 0 ? steps : []) {
      const from = step[1] === ABSENT ? leaving.get(step[2]) : undefined;
      if (from && !moves.has(from)) moves.set(from, step);
    }
    return moves;
  }

  private async attempt([path]: Step, work: () => Promise<unknown>): Promise<void> {
    const { tree, context, notes } = this.at;
    await this.pace();
    try {
      await work();
    } catch (error) {
      throwIfAborted(context.signal);
      const failure = tree.errorAt(path, error);
      if (["PolicyDenied", "HostPaused"].includes(failure.code)) throw failure;
      this.failed.add(path);
      notes.push([failure.code === "FileChanged" ? "late" : "refused", path, failure.message]);
    }
  }

  private done(path: string, state: State): void {
    if (path === "") return;
    this.at.session.memory.told.set(path, state);
    this.at.notes.push(["done", path, state]);
  }

  private async require(path: string, state: State): Promise<Stats | undefined> {
    const stats = this.at.tree.look(path);
    if (!isSame(stats ? await this.at.scan.stateOf(path, stats) : ABSENT, state)) throw changed();
    return stats;
  }

  private async remove([path, before]: Step): Promise<void> {
    const top = this.at.tree.locate(path);
    const stats = await this.require(path, before);
    if (stats?.isFile()) await this.requireLosable(path, stats);
    if (nameOf(path) === IGNORE_FILE && (await this.holdsIgnored(parentOf(path))))
      throw new ToolHostError(
        "FileExists",
        "it is gone from one side, but what it ignores is still on the other. Delete it there too",
      );
    await removeTree({ top, entries: new Map([[top.real, isFolder(before)]]) }, this.at.context).catch(
      (error: unknown) => {
        throw isFolder(before) && hasCode(error, "FileChanged")
          ? new ToolHostError(
              "FileExists",
              "it is gone from one side, but holds something that is not synced",
            )
          : error;
      },
    );
    this.done(path, ABSENT);
  }

  /** Throws unless all of this file would outlast its removal: what it holds, and what a program has yet to write to it. */
  private async requireLosable(path: string, { dev }: Stats): Promise<void> {
    const { tree, context } = this.at;
    const [{ real }, { folder, name }] = [tree.locate(path), tree.reach(path)];
    if (this.disks.has(dev, real) && hasWriter(folder, name))
      throw new ToolHostError(
        "FileChanged",
        "a program on the side that would change is still writing to it",
      );
    await context.recorder.foresee([real]).catch((error: unknown) => {
      throw hasCode(error, "PolicyDenied")
        ? new ToolHostError(
            "DiskFull",
            "no copy of it could be kept for undo. To have the owner asked, use push",
          )
        : error;
    });
  }

  /** Whether an ignore file has a say about anything below `top`, which would be copied once it is gone. */
  private async holdsIgnored(top: string): Promise<boolean> {
    const [{ tree, scan }, folders] = [this.at, [top]];
    for (const folder of folders) {
      for (const entry of await listPinned(tree.locate(folder).real)) {
        const [path, isAFolder] = [pathIn(folder, entry.name), entry.isDirectory()];
        if (entry.name === IGNORE_FILE || entry.name === ".git") continue;
        if (scan.selection.git?.ignores(path, isAFolder)) return true;
        if (isAFolder && isFolder(this.at.session.memory.told.get(path))) folders.push(path);
      }
    }
    return false;
  }

  /** False if it has to be copied after all. */
  private async move([from, state]: Step, [to]: Step): Promise<boolean> {
    const { tree, session } = this.at;
    await this.require(from, state);
    const top = tree.locate(from);
    try {
      if (tree.look(to)) return false;
      await twinChecker(tree, session.call.context)(to);
      const move = {
        source: { top, entries: new Map([[top.real, false]]) },
        to: tree.locate(to),
        replaces: undefined,
      };
      await moveTree(session.call.lease, move, this.at.context);
    } catch {
      return false;
    }
    this.moved.add(to);
    this.done(from, ABSENT);
    this.done(to, state);
    return true;
  }

  /** Checks each step that puts something in place, and sorts them for the receiver. */
  private async prepare() {
    const [{ tree, session, notes }, { failed }, now] = [this.at, this, Date.now()];
    const wanted = { jobs: [] as WantedFile[], newFolders: [] as Entry[], links: [] as WantedLink[] };
    const steps = this.steps.filter(([, [path, , after]]) => after !== ABSENT && !this.moved.has(path));
    const fresh = steps
      .filter(([, [, before]]) => before === ABSENT)
      .map(([, [path]]): Entry => [path, 0, 0, 0]);
    const twins = new Map(indistinct(session.call.lease, tree, fresh));
    const [made, writable, refuseTwin] = [
      new Set<string>(),
      new Set<string>(),
      twinChecker(tree, session.call.context),
    ];

    const prepareOne = async (index: number, step: Step) => {
      const [[path, before, after], folder] = [step, parentOf(step[0])];
      const [isInNew, isNew] = [path !== "" && made.has(folder), before === ABSENT || needsRoom(step)];
      // A move may have made a folder already.
      const isMade =
        isNew && isFolder(after) && !isInNew && this.moved.size > 0 && tree.look(path)?.isDirectory();
      const old = isMade
        ? tree.look(path)
        : isInNew
          ? undefined
          : await this.require(path, isNew ? ABSENT : before);
      if (twins.has(path)) throw twins.get(path) as Error;
      if (!old && path !== "") await refuseTwin(path);
      if (!isInNew && !writable.has(folder)) tree.requireAccess(path, constants.W_OK, { ofFolder: true });
      writable.add(folder);
      const carried = modeOf(after) ?? old?.mode ?? (isFolder(after) ? 0o755 : 0o644);
      const own = (old?.mode ?? 0) & ((carried & 0o044) >> 1);
      const entry: Entry = [path, isFile(after) ? sizeOf(after) : null, (carried & CARRIED_BITS) | own, now];
      if (isLink(after)) {
        if (!staysInside(path, after.slice(1))) throw new ToolHostError("LinkRefused", UNSEEN.link);
        wanted.links.push({ path, target: after.slice(1), replaces: old });
      } else if (isFile(after)) {
        if (old) await this.requireReplaceable(path, old);
        wanted.jobs.push({
          index,
          entry,
          replaces: old,
          reusable: reusableBytes(old?.size ?? 0, sizeOf(after)),
        });
      } else if (old) await this.setMode(path, old, entry[2]);
      else {
        wanted.newFolders.push(entry);
        made.add(path);
      }
    };
    for (const [index, step] of steps) {
      const [path] = step;
      if (failed.has(path)) continue;
      if (!failed.has(parentOf(path))) await this.attempt(step, () => prepareOne(index, step));
      else {
        failed.add(path);
        notes.push(["refused", path, "its folder is not in step"]);
      }
    }
    return wanted;
  }

  private requireReplaceable(path: string, stats: Stats): Promise<void> {
    const { tree } = this.at;
    const { folder, name } = tree.reach(path);
    requireWritable(folder, name, stats, tree.shown(path));
    if (USER && stats.uid !== USER)
      throw new ToolHostError("FileIoError", "replacing it would change its owner");
    return this.requireLosable(path, stats);
  }

  private async setMode(path: string, stats: Stats, permissions: number): Promise<void> {
    const [{ tree, scan }, mode] = [this.at, (stats.mode & 0o7000) | permissions];
    const { folder, name } = tree.reach(path);
    const { real, at } = folder.pinnedPath(name);
    const after = { ...versionOf(at, lstatSync(at)), mode };
    if (scan.modeOf(stats) !== undefined && mode !== (stats.mode & 0o7777))
      await this.at.context.recorder.change({ real, at, after }, () =>
        Promise.resolve(folder.child(name).use((inner) => inner.chmod(mode))),
      );
    this.done(path, folderState(scan.modeOf({ mode })));
  }

  private async receive(wanted: Awaited<ReturnType<Arrival["prepare"]>>): Promise<void> {
    const { session, scan, tree, pipe, growth, notes } = this.at;
    const targets = new Map(wanted.links.map(({ path, target }) => [path, target]));
    const unflushed: string[] = [];
    const receiver = new Receiver({
      lease: session.call.lease,
      tree,
      pipe,
      growth,
      context: this.at.context,
      tally: { files: 0, bytes: 0, skipped: 0 },
      isExact: true,
      isInRun: session.call.input.watch,
      onStored: ({ entry: [path, size, mode], replaces }, sha256) => {
        if (!replaces) unflushed.push(tree.locate(path).real);
        this.done(path, fileState(scan.modeOf({ mode }), size ?? 0, sha256));
      },
      onLinked: (path) => this.done(path, linkState(targets.get(path) ?? "")),
    });
    // After a power cut, a new file that was left empty would pass for an edit, and replace the other side's.
    await receiver.run(wanted).finally(() => flushFiles(tree.top.real, unflushed));
    for (const [path, , mode] of wanted.newFolders) this.done(path, folderState(scan.modeOf({ mode })));
    for (const path of receiver.unsteady) notes.push(["late", path, "it keeps changing"]);
  }
}
