import type { Base, SideName } from "./base.ts";
import { ABSENT, isPresent, isSame, type State } from "./states.ts";

export const SIDES = ["local", "remote"] as const;
export const otherOf = (side: SideName): SideName => (side === "local" ? "remote" : "local");

/** What each side has last said of itself, held as its differences from the base. */
export class Views {
  private readonly differences = { local: new Map<string, State>(), remote: new Map<string, State>() };

  constructor(readonly base: Base) {}

  /** Where any side differs from the base. Each folder comes before what is in it. */
  get paths(): string[] {
    return [...new Set([...this.differences.local.keys(), ...this.differences.remote.keys()])].sort();
  }

  size(side: SideName): number {
    return this.differences[side].size;
  }

  get(side: SideName, path: string): State {
    return this.differences[side].get(path) ?? this.base.states.get(path);
  }

  set(side: SideName, path: string, state: State): void {
    if (isSame(state, this.base.states.get(path))) this.differences[side].delete(path);
    else this.differences[side].set(path, state);
  }

  /** Moves the base, and leaves each side as it is. */
  agree(path: string, state: State): void {
    const [local, remote] = [this.get("local", path), this.get("remote", path)];
    if (this.base.states.get(path) !== state) this.base.add(["agreed", path, state]);
    this.set("local", path, local);
    this.set("remote", path, remote);
  }

  isEmpty(side: SideName): boolean {
    const holds = (path: string) => !path.includes("/") && isPresent(this.get(side, path));
    for (const name of this.base.states.inside("").keys()) if (holds(name)) return false;
    return ![...this.differences[side].keys()].some(holds);
  }

  /** Once no round is under way, and both sides have told all. */
  settle(): void {
    const { base } = this;
    for (const [path, [state, side]] of base.meant)
      if (isSame(this.get(side, path), state)) this.agree(path, state);
    if (base.meant.size > 0) base.add(["settled"]);
  }

  isNew(path: string): boolean {
    return this.base.states.get(path) === ABSENT;
  }
}
