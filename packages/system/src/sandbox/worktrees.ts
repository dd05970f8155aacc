import { dirname, join } from "node:path";
import {
  comparable,
  gitFolderOf,
  indexStamp,
  isWithin,
  look,
  selfRunningKind,
  trackedIn,
} from "@tool-host/core";
import { ancestorsOf } from "./layers.ts";
import { isUnsearched } from "./scan.ts";

const MAX_KEPT = 1_000;

interface Known {
  stamp: string;
  tracked?: Set<string>;
  submodules?: string[];
}

/** What a sandbox needs to know of each worktree's index. */
export class Worktrees {
  private readonly kept = new Map<string, Known>();

  /** Those in a folder that is otherwise not searched. */
  hiddenSubmodules(worktree: string): string[] {
    const [gitFolder, known] = this.about(worktree);
    if (known.submodules) return known.submodules;
    const found = new Set<string>();
    for (const { path, mayBeSubmodule } of trackedIn(gitFolder)) {
      if (!mayBeSubmodule) continue;
      const folder = join(worktree, path);
      const way = [folder, ...ancestorsOf(folder)].filter((each) => each.length > worktree.length);
      if (isWithin(worktree, folder) && way.some(isUnsearched)) found.add(folder);
    }
    return (known.submodules = [...found]);
  }

  /** For a file that runs with a tool, or a folder of them. While git is at work, its index may yet come to list it. */
  tracks(worktree: string, path: string): boolean {
    const [gitFolder, known] = this.about(worktree);
    if (!known.tracked) {
      known.tracked = new Set();
      for (const entry of trackedIn(gitFolder)) {
        if (selfRunningKind(comparable(entry.path)) !== "with-tool") continue;
        for (let each = join(worktree, entry.path); each.length > worktree.length; each = dirname(each))
          known.tracked.add(each);
      }
    }
    return known.tracked.has(path) || look(join(gitFolder, "index.lock")) !== undefined;
  }

  private about(worktree: string) {
    const gitFolder = gitFolderOf(worktree);
    const stamp = indexStamp(gitFolder);
    if (this.kept.size > MAX_KEPT) this.kept.clear();
    const earlier = this.kept.get(worktree);
    const known: Known = earlier?.stamp === stamp ? earlier : { stamp };
    this.kept.set(worktree, known);
    return [gitFolder, known] as const;
  }
}
