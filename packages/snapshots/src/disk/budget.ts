/** What a folder holds of the files that share one budget. */
export interface Load {
  bytes: number;
  largest: number;
}

/** The files that visits added have a budget apart from the owner's, so that no number of them crowds those out. */
export type ByMaker<T> = Record<"owner" | "visit", T>;

export const MAKERS = ["owner", "visit"] as const;

export const byMaker = <T>(make: (maker: keyof ByMaker<T>) => T): ByMaker<T> => ({
  owner: make("owner"),
  visit: make("visit"),
});

/** Decides which files fit in a snapshot. The largest are the first to go. */
export class Budget {
  /** Files above this size do not fit, and of those of just this size only the first `ties`. */
  private readonly largest: number = Infinity;
  private ties = 0;

  /** `sizes` says how many files there are of each size. */
  constructor(
    private room: number,
    sizes: ReadonlyMap<number, number>,
  ) {
    let left = room;
    for (const size of Float64Array.from(sizes.keys()).sort()) {
      const all = size * (sizes.get(size) ?? 0);
      if (all > left) {
        [this.largest, this.ties] = [size, Math.floor(left / size)];
        break;
      }
      left -= all;
    }
  }

  admits(size: number): boolean {
    const fits = (size < this.largest || (size === this.largest && this.ties-- > 0)) && size <= this.room;
    if (fits) this.room -= size;
    return fits;
  }

  /** Admits all of a folder's files, or none. */
  static admitAll(budgets: ByMaker<Budget>, loads: ByMaker<Load>): boolean {
    const fits = MAKERS.every(
      (maker) => loads[maker].largest < budgets[maker].largest && loads[maker].bytes <= budgets[maker].room,
    );
    if (fits) for (const maker of MAKERS) budgets[maker].room -= loads[maker].bytes;
    return fits;
  }
}
