import { createHash } from "node:crypto";
import { visible } from "@tool-host/protocol";
import { fileIdentity } from "@tool-host/system";
import { baseOf, childPath, inTreeOrder, nameOf, parentOf, textOf } from "../disk/names.ts";
import { NO_STATS } from "../store/tree.ts";
import { type Contents, isFolder, type VersionRef } from "./contents.ts";
import type { PathHistory } from "./history.ts";
import { judge, type PathContext, runsOf, type Step, verdictOn } from "./judge.ts";
import type { LiveDisk } from "./live.ts";
import { repositoryOf, spareDatabases, spareRepositories } from "./repositories.ts";

/** A name that cannot be typed is given as it is printed, with its escapes. */
const asTyped = (path: string) => visible(path).normalize("NFC");

/** Paths that the owner gave, from the workspace or absolute. Each stands for itself and all that is in it. */
export class Selection {
  private readonly typed: Map<string, string>;
  private readonly matched = new Set<string>();

  constructor(paths: readonly string[] = []) {
    this.typed = new Map(paths.map((path) => [path === "." ? "" : asTyped(path), path]));
  }

  get isEmpty(): boolean {
    return this.typed.size === 0;
  }

  /** Whether this very path was given. */
  names(bytes: string): boolean {
    return !this.isEmpty && this.typed.has(asTyped(textOf(bytes)));
  }

  covers(bytes: string): boolean {
    return this.covering(bytes).length > 0;
  }

  /** Notes that there is a change at this path. */
  match(bytes: string): void {
    for (const path of this.covering(bytes)) this.matched.add(path);
  }

  unmatched(): string[] {
    return [...this.typed].filter(([path]) => !this.matched.has(path)).map(([, typed]) => typed);
  }

  private covering(bytes: string): string[] {
    if (this.isEmpty) return [];
    const paths = [asTyped(textOf(bytes))];
    for (let path = paths[0] ?? ""; parentOf(path) !== path;) paths.push((path = parentOf(path)));
    // The workspace as a whole also stands for what the visit changed outside it.
    return [...new Set([...paths, ""])].filter((path) => this.typed.has(path));
  }
}

/** What the owner wants taken back. Paths are from the workspace, or absolute. */
export interface UndoChoice {
  /** Only these. Default: everything. */
  paths?: readonly string[];
  /** Also what is unsure: everywhere, or at these paths. */
  all?: boolean;
  picked?: readonly string[];
  unticked?: readonly string[];
  /** For one path: this one of `versionsAt`, counting from 1. */
  version?: number;
}

export interface PlanOptions extends UndoChoice {
  history: PathHistory;
  contents: Contents;
  /** Without it, each path is taken to be as its last edit left it. */
  live?: LiveDisk;
  /** The history is a restore's. */
  isRestore?: boolean;
  /** It was recorded on another machine, so it has no say outside the workspace. */
  isForeign?: boolean;
}

/** Each content that was replaced or deleted at a path, oldest first. */
export async function versionsAt({ history, contents }: PlanOptions, path: string) {
  const edits = (await runsOf(contents, path, history.get(path) ?? [])).flat();
  return edits.flatMap(({ before, by, time }) =>
    before?.kind === "file" || before?.kind === "link" ? [{ before, by, time }] : [],
  );
}

/** The mode of a folder that is made only so that a named file can go into it. */
const PLAIN_FOLDER: VersionRef = { ...NO_STATS, kind: "folder", mode: 0o755, uid: -1, gid: -1 };

class Planner {
  readonly steps = new Map<string, Step>();
  readonly chosen: Selection;

  private readonly picked: Selection;
  private readonly unticked: Selection;
  private readonly folders = new Map<string, boolean>();
  private byIdentity: Map<string, { path: string; version: VersionRef }[]> | undefined;
  /** In lower case, the paths that the history has in more than one spelling. */
  private twins: Set<string> | undefined;

  constructor(private readonly options: PlanOptions) {
    this.chosen = new Selection(options.paths);
    this.picked = new Selection(options.picked);
    this.unticked = new Selection(options.unticked);
  }

  async run(): Promise<Step[]> {
    const [{ history, contents, live }, { chosen, steps }] = [this.options, this];
    const paths = [...history.keys()].filter((path) => chosen.isEmpty || chosen.covers(path));
    for (const path of inTreeOrder(paths)) {
      if (await this.add(path)) chosen.match(path);
      await contents.pace();
    }
    // Taking back a move means bringing the file back to where it was.
    for (const { from, verdict } of steps.values())
      if (from !== undefined && verdict === "restore" && !steps.has(from)) await this.add(from);
    if (live) {
      const isPicked = (path: string) => this.isPicked(path);
      const isNamed = (path: string) => chosen.names(path);
      const context = { history, contents, live, isPicked, isNamed };
      await spareRepositories([...steps.values()], context);
      await spareDatabases(steps, context);
      this.spareMovedFolders();
      for (const step of this.inOrder())
        if (isMade(step) && !(await this.hasFolderFor(step))) step.verdict = "later";
      this.spareOnlyCopies();
      await this.spareOccupied(live);
    }
    return this.inOrder();
  }

  private inOrder(): Step[] {
    return inTreeOrder(this.steps.keys()).flatMap((path) => this.steps.get(path) ?? []);
  }

  private isPicked(path: string): boolean {
    return this.options.all === true || this.picked.covers(path);
  }

  private async add(path: string): Promise<Step | undefined> {
    const step = await this.stepAt(path);
    if (step) this.steps.set(path, step);
    return step;
  }

  private async stepAt(path: string): Promise<Step | undefined> {
    const { history, contents, isRestore, isForeign, version } = this.options;
    const edits = history.get(path) ?? [];
    const runs = await runsOf(contents, path, edits, isRestore);
    for (const { before } of runs.flat())
      if (before?.kind === "file" && !contents.has(before)) await this.find(before);
    const [repository, isNamed] = [repositoryOf(path), this.chosen.names(path)];
    const context: PathContext = {
      contents,
      path,
      now: await this.look(path),
      isNamed,
      isPicked: this.isPicked(path),
      // A lock or a loose ref that comes back can break a repository that is still there.
      isHarmless:
        repository === undefined || (history.has(repository) && !history.get(repository)?.at(-1)?.after),
    };
    let step: Step | undefined;
    if (version === undefined) step = await judge(runs, context);
    else if (isNamed) {
      const [wanted, { now }] = [(await versionsAt(this.options, path))[version - 1], context];
      const edit = wanted && { ...wanted, after: now };
      step = edit && { path, ...edit, now, verdict: await verdictOn(edit, context) };
    }
    if (step?.verdict === "restore" && this.unticked.covers(path)) step.verdict = "unticked";
    if (step?.verdict === "restore" && isForeign && baseOf(path) !== "" && !isNamed) step.verdict = "later";
    return step;
  }

  private async look(path: string): Promise<VersionRef | undefined> {
    const { history, live } = this.options;
    if (!live) return history.get(path)?.at(-1)?.after;
    // A disk that ignores case answers to either of two names, of which only one is there.
    this.twins ??= new Set(
      Array.from(history.keys(), (each) => each.toLowerCase())
        .sort()
        .filter((each, at, all) => each === all[at + 1]),
    );
    const isTwin = this.twins.has(path.toLowerCase());
    if (isTwin && !(await live.names(parentOf(path))).includes(nameOf(path))) return undefined;
    return live.look(path);
  }

  /** Finds the content of a file that was moved and not copied: where it was kept later, where it is now, or in a snapshot. */
  private async find(wanted: VersionRef): Promise<void> {
    const { history, contents, live } = this.options;
    if (!this.byIdentity) {
      this.byIdentity = new Map();
      for (const [path, edits] of history)
        for (const version of edits.flatMap(({ before, after }) => [before, after])) {
          if (version?.kind !== "file") continue;
          const identity = fileIdentity(version);
          if (!this.byIdentity.get(identity)?.push({ path, version }))
            this.byIdentity.set(identity, [{ path, version }]);
        }
    }
    const twins = this.byIdentity.get(fileIdentity(wanted)) ?? [];
    const { file, hash, livesAt } = twins.find(({ version }) => contents.has(version))?.version ?? {};
    Object.assign(wanted, { file, hash, livesAt });
    for (const path of contents.has(wanted) ? [] : new Set(twins.map((twin) => twin.path))) {
      const now = await live?.look(path);
      if (now?.kind === "file" && fileIdentity(now) === fileIdentity(wanted)) wanted.livesAt = path;
    }
    if (live && !contents.has(wanted)) wanted.hash = wanted.findHash?.();
  }

  /** A folder that went beside the owner comes back only for what comes back in it, or if it was empty. */
  private spareMovedFolders(): void {
    const parents = new Set([...this.options.history.keys()].map(parentOf));
    for (const step of this.steps.values())
      if (step.by === "unsure" && isMade(step) && isFolder(step.before) && !step.after)
        if (parents.has(step.path) && !this.isPicked(step.path)) step.verdict = "unsure";
  }

  /** Whether the folder that `step` is in will be there. It is made again if that is part of the change, or if `step` is named. */
  private async hasFolderFor({ path: inner }: Step, isNamed = this.chosen.names(inner)): Promise<boolean> {
    const path = parentOf(inner);
    if (parentOf(path) === path || this.folders.get(path)) return true;
    const listed = this.steps.get(path) ?? (await this.stepAt(path));
    const now = listed ? listed.now : await this.look(path);
    if (!isFolder(now)) {
      // The agent may have both made and removed it, which is no change, while a file of the owner's was in it.
      const edits = this.options.history.get(path) ?? [];
      const removal = edits.findLast(({ before, after }) => isFolder(before) && !isFolder(after));
      const wasFolder = listed !== undefined && isFolder(listed.before);
      const isFree =
        listed?.verdict === "restore" ? wasFolder || !listed.before : !now && !edits.at(-1)?.after;
      if (!(isFree && (wasFolder || removal)) && (now || !isNamed)) return false;
      const { by, before } = removal ?? { by: "tool" as const, before: PLAIN_FOLDER };
      const step = wasFolder ? listed : { path, by, before, after: now && listed?.after, now };
      if (!(await this.hasFolderFor({ ...step, verdict: "restore" }, isNamed))) return false;
      this.steps.set(path, Object.assign(step, { verdict: "restore" as const }));
    }
    this.folders.set(path, true);
    return true;
  }

  /** A file that was moved goes only if it comes back where it was. */
  private spareOnlyCopies(): void {
    const isReturned = (from: string) =>
      ["restore", "unneeded", undefined].includes(this.steps.get(from)?.verdict);
    for (let isSettled = false; !isSettled;) {
      isSettled = true;
      for (const step of this.steps.values()) {
        if (step.verdict !== "restore" || !step.now || isFolder(step.now)) continue;
        if (step.from !== undefined && !isReturned(step.from)) step.origin = "moved-in";
        if (step.origin !== "moved-in" || this.chosen.names(step.path)) continue;
        [step.verdict, isSettled] = ["uncovered", false];
      }
    }
  }

  private async spareOccupied(live: LiveDisk): Promise<void> {
    const filled = new Set<string>();
    for (const step of this.inOrder().reverse()) {
      const { path, before, now, verdict } = step;
      if (verdict === "restore" && isFolder(now) && !isFolder(before)) {
        const goes = (name: string) => {
          const inner = this.steps.get(childPath(path, name));
          return inner?.verdict === "restore" && !inner.before;
        };
        if (filled.has(path) || !(await live.names(path)).every(goes)) step.verdict = "occupied";
      }
      if (isMade(step)) filled.add(parentOf(path));
    }
  }
}

const isMade = ({ verdict, before }: Step) => verdict === "restore" && before !== undefined;

/** Each chosen path that the history has changed, in tree order, with what undo does about it. */
export async function plan(options: PlanOptions): Promise<Step[] & { unmatched: string[] }> {
  const planner = new Planner(options);
  return Object.assign(await planner.run(), { unmatched: planner.chosen.unmatched() });
}

/** Stays the same for as long as the same would be done, to the same files. */
export function digestOf(steps: readonly Step[]): string {
  const digest = createHash("sha256");
  const facts = (version?: VersionRef) =>
    version &&
    (isFolder(version) ? [version.mode] : [version.kind, version.mode, version.size, version.mtime]);
  for (const { path, verdict, before, now } of steps) {
    // Editors have git write its index anew all the time.
    const isIndex = nameOf(path) === "index" && repositoryOf(path) !== undefined;
    if (verdict === "restore") digest.update(JSON.stringify([path, facts(before), isIndex || facts(now)]));
  }
  return digest.digest("hex").slice(0, 32);
}
