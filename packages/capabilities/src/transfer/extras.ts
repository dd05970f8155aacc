// What `delete` removes: the entries of the destination that the source does not have.
import type { Dirent } from "node:fs";
import { type CallContext, type Effect, look, type PlanContext } from "@tool-host/core";
import { type Pipe, ToolHostError } from "@tool-host/protocol";
import { isAscii, isTemporary, listPinned, pacer, removeTree, walkFolders } from "@tool-host/system";
import * as z from "zod";
import type { Absences } from "./absences.ts";
import { hiddenNames } from "./hidden-names.ts";
import { foldersAbove, parentOf, pathIn } from "./names.ts";
import type { Selection } from "./selection.ts";
import type { Tree } from "./tree.ts";
import {
  type Entry,
  ENTRY_WEIGHT,
  Index,
  LANE,
  MAX_ENTRIES,
  receivePages,
  sendPages,
  tooManyEntries,
} from "./wire.ts";

type Kind = "file" | "folder" | "link";

export interface Extra {
  path: string;
  isFolder: boolean;
  /** It is, or is in, something of another kind than the source has under that name. */
  isInTheWay: boolean;
}

const Asked = z.tuple([z.string().min(1).max(4096), z.boolean()]);

const kindOf = (entry: Dirent): Kind | undefined =>
  entry.isFile() ? "file" : entry.isDirectory() ? "folder" : entry.isSymbolicLink() ? "link" : undefined;

export class Extras {
  /** Each folder comes before what is in it. */
  private found: Extra[] = [];
  /** What is left alone, with the folders that hold it. */
  private readonly staying = new Set<string>();
  private readonly offered = new Map<string, Kind>();

  private constructor(private readonly tree: Tree) {}

  /** It passes over what is hidden, left out, unreadable or on another disk, and tells the sender nothing yet. */
  static async find(
    tree: Tree,
    { entries, links }: { entries: readonly Entry[]; links: ReadonlyMap<string, string> },
    selection: Selection,
    { signal, pipe, policy }: PlanContext,
  ): Promise<Extras> {
    const extras = new Extras(tree);
    const { offered, found } = extras;
    if (entries[0]?.[1] !== null || !look(tree.top.real)?.isDirectory()) return extras;
    for (const [path, size] of entries) offered.set(path, size === null ? "folder" : "file");
    for (const path of links.keys()) offered.set(path, "link");
    // On macOS such a name is the source's own file.
    const composed = new Set(
      [...offered.keys()].filter((path) => !isAscii(path)).map((path) => path.normalize()),
    );
    const hidden = policy && hiddenNames(tree, policy());

    const list = async ({ path: folder, isInTheWay }: Extra): Promise<Extra[]> => {
      try {
        const { real } = tree.locate(folder);
        const inside = await listPinned(real);
        const judge = hidden?.judgeIn(
          folder,
          inside.map(({ name }) => name),
        );
        return inside.flatMap((entry) => {
          const [path, kind] = [pathIn(folder, entry.name), kindOf(entry)];
          const [isFolder, wanted] = [kind === "folder", offered.get(path)];
          if (kind && wanted === kind) return isFolder ? { path, isFolder, isInTheWay } : [];
          const stays =
            !kind ||
            (wanted === undefined && composed.has(path.normalize())) ||
            isTemporary(entry.name) ||
            entry.name.includes("\ufffd") ||
            judge?.(entry.name, path) !== undefined ||
            selection.leavesOut(path, isFolder) ||
            (isFolder && look(tree.locate(path).real)?.dev !== look(real)?.dev);
          if (!stays) return { path, isFolder, isInTheWay: isInTheWay || wanted !== undefined };
          extras.spare(path);
          return [];
        });
      } catch {
        extras.spare(folder);
        return [];
      }
    };
    const visit = (each: Extra) => {
      if (each.isInTheWay || !offered.has(each.path)) {
        pipe?.keep?.(ENTRY_WEIGHT + 2 * each.path.length);
        if (found.push(each) > MAX_ENTRIES) throw tooManyEntries();
      }
      return each.isFolder ? each : undefined;
    };
    await walkFolders({ path: "", isFolder: true, isInTheWay: false }, pacer(signal), list, visit).finally(
      () => tree.close(),
    );
    return extras;
  }

  /** Until `confirm`, the most that may go. */
  get doomed(): Extra[] {
    return this.found.filter(({ path }) => !this.staying.has(path));
  }

  /** The paths at which the source's entries find room only once something is deleted. */
  get cleared(): Set<string> {
    return new Set(this.doomed.flatMap(({ path }) => (this.offered.has(path) ? path : [])));
  }

  get effects(): Effect[] {
    return this.doomed.map(({ path }) => ({
      kind: "write",
      path: { ...this.tree.locate(path), found: true, isDoomed: !this.offered.has(path) },
    }));
  }

  /** Spares all that the sender cannot prove to be absent. */
  async confirm(pipe: Pipe): Promise<void> {
    const [{ tree, offered, cleared }, asked] = [
      this,
      this.doomed.filter(({ path }) => !this.offered.has(path)),
    ];
    await sendPages(
      pipe,
      LANE.extras,
      asked.map(({ path, isFolder }) => [path, isFolder]),
    );
    if (asked.length > 0)
      for (const index of await receivePages(pipe, LANE.extras, Index)) this.spare(asked[index]?.path ?? "");
    const blocked = [...cleared].find((path) => this.staying.has(path));
    if (blocked !== undefined)
      throw new ToolHostError(
        "FileExists",
        `${tree.shown(blocked)} is in the way, and holds something that delete leaves alone. Move it away.`,
      );
    if (offered.size === 1 && this.doomed.length > 0)
      throw new ToolHostError(
        "InvalidInput",
        `The source is empty, so delete would empty ${tree.top.shown}. Nothing was changed. Check the source, and that its disk is mounted.`,
      );
  }

  async remove(which: (extra: Extra) => boolean, context: CallContext): Promise<void> {
    const { tree } = this;
    const entries = new Map(
      this.doomed.filter(which).map(({ path, isFolder }) => [tree.locate(path).real, isFolder]),
    );
    await removeTree({ top: tree.top, entries }, context);
  }

  private spare(path: string): void {
    if (this.staying.has(parentOf(path))) this.staying.add(path);
    else for (const each of [path, ...foldersAbove(path)]) this.staying.add(each);
  }
}

/** The sender's side of `Extras.confirm`. */
export async function answerExtras(pipe: Pipe, absences: Absences, signal: AbortSignal): Promise<void> {
  const [asked, doubted, pace] = [
    await receivePages(pipe, LANE.extras, Asked),
    [] as number[],
    pacer(signal),
  ];
  for (const [index, [path, isFolder]] of asked.entries()) {
    if (absences.doubtAbout(path, isFolder) !== undefined) doubted.push(index);
    await pace();
  }
  if (asked.length > 0) await sendPages(pipe, LANE.extras, doubted);
}
