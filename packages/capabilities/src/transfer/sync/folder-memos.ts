import type { LeaseContext } from "@tool-host/core";
import { Cached, type CacheFormat } from "@tool-host/system";
import type { State } from "./states.ts";
import type { Note } from "./wire.ts";

/** What a scan made of one folder. It holds for as long as its `stamp` and its `terms` do. */
export interface FolderMemo {
  /** Of all entries, with a slash between any two. */
  names: string;
  stamp: string;
  /** All else that the result depends on: patterns, and what policy hides. */
  terms: string;
  /** Set if a pattern matched something here, and so it matters what git tracks. */
  tracking?: string;
  text: string;
  digest: string;
  /** The entries whose states depend on more than their own stamps. */
  reread: [name: string, state: State][];
  notes: Note[];
}

type Row = [folder: string, FolderMemo];

const FORMAT: CacheFormat<Map<string, FolderMemo>, Row> = {
  name: "folders-2",
  empty: () => new Map(),
  add: (memos, row) => memos.set(...row),
  rowsOf: (memos) => memos,
  weigh: (memos) =>
    [...memos.values()].reduce((bytes, { names, text }) => bytes + 500 + names.length + text.length, 0),
};

/** Those of one tree. With them a scan that finds nothing new needs only the system's word on each entry. */
export class FolderMemos {
  private hasChanged = false;

  private constructor(
    private readonly cached: Cached<Map<string, FolderMemo>, Row>,
    private readonly memos: Map<string, FolderMemo>,
  ) {}

  static async open(lease: LeaseContext, top: string): Promise<FolderMemos> {
    const cached = new Cached(lease, FORMAT, [top]);
    return new FolderMemos(cached, await cached.load());
  }

  get(folder: string): FolderMemo | undefined {
    return this.memos.get(folder);
  }

  set(folder: string, memo: FolderMemo): void {
    this.memos.set(folder, memo);
    this.hasChanged = true;
  }

  /** Forgets the folders that are not among `all`. */
  save(all: ReadonlyMap<string, unknown>): void {
    for (const folder of this.memos.keys()) if (!all.has(folder)) this.hasChanged = this.memos.delete(folder);
    if (this.hasChanged) this.cached.store(this.memos);
  }
}
