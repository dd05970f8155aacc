import { visible } from "@tool-host/protocol";
import { parentOf, textOf } from "../disk/names.ts";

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
