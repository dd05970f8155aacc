import { childPath, nameOf } from "../disk/names.ts";
import { type Contents, isFolder } from "./contents.ts";
import { amountToTheSame } from "./git-index.ts";
import type { Edit, History } from "./history.ts";
import { runsOf, type Step } from "./judge.ts";
import type { Live } from "./live.ts";

// A repository's files rest on each other, so the owner's work in one can need files that the owner never touched.

const GIT_FOLDER = /^(?:.*?\/)?\.git(?=\/|$)/s;
/** All but what runs by itself, which undo takes back in any case. */
export const GIT_OWN = /^((?:.*?\/)?\.git)\/(?!config$|hooks\/(?!.*\.sample$))/s;
/** Where git keeps what commits, branches and the index refer to. */
const GIT_STORE = /(^|\/)\.git\/(modules\/.+\/)?(objects|lfs|reftable|sharedindex\.\w+)(\/|$)/s;
const GIT_REFS = /(^|\/)\.git\/(modules\/.+\/)?(refs|logs\/refs|packed-refs)(\/|$)/s;
/** A repository, a submodule's or a worktree's, which works only with all of its files. */
const GIT_WHOLE = /(^|\/)\.git(\/(modules|worktrees)\/[^/]+)?$/;

export const repositoryOf = (path: string) => GIT_FOLDER.exec(path)?.[0];

export interface Looking {
  history: History;
  contents: Contents;
  live: Live;
  /** Whether the unsure edits at this path are taken for the agent's. */
  isPicked: (path: string) => boolean;
}

/** Whether the edits, and undoing them, account for all that has happened at `path`. */
async function isAccountedFor(
  { contents, live, isPicked }: Looking,
  path: string,
  edits: Edit[],
): Promise<boolean> {
  const runs = await runsOf(contents, path, edits);
  if (runs.length > 1 || (!isPicked(path) && edits.some(({ by }) => by === "unsure") && runs.length > 0))
    return false;
  const now = await live.look(path);
  for (const version of [edits.at(-1)?.after, edits[0]?.before])
    if (await amountToTheSame(contents, path, version, now)) return true;
  return false;
}

/** The files in a repository that someone else has written since `since`, apart from its objects. */
async function* writtenByOthers(looking: Looking, folder: string, since: number): AsyncGenerator<string> {
  for (const name of await looking.live.names(folder)) {
    const path = childPath(folder, name);
    const [now, edits] = [
      GIT_STORE.test(path) && name !== "reftable" ? undefined : await looking.live.look(path),
      looking.history.get(path),
    ];
    if (isFolder(now)) yield* writtenByOthers(looking, path, since);
    else if (now && (edits ? !(await isAccountedFor(looking, path, edits)) : now.mtime > since * 1000))
      yield path;
    await looking.contents.breathe();
  }
}

/**
 * Leaves alone what the owner's later work in a repository may rest on. After any use, that is the objects that the agent
 * added, and a repository that it made. After a commit, a checkout or the like, it is the branches and the index too.
 */
export async function spareRepositories(steps: Step[], looking: Looking, isNamed: (path: string) => boolean) {
  const repositories = new Map<string, { since: number; due: Step[] }>();
  for (const step of steps) {
    const folder = step.verdict === "restore" && !isNamed(step.path) ? repositoryOf(step.path) : undefined;
    if (folder !== undefined)
      repositories
        .set(folder, repositories.get(folder) ?? { since: Infinity, due: [] })
        .get(folder)
        ?.due.push(step);
  }
  for (const [path, [first]] of repositories.size > 0 ? looking.history : []) {
    const repository = repositories.get(repositoryOf(path) ?? "");
    if (repository && first) repository.since = Math.min(repository.since, first.time);
  }
  for (const [folder, { since, due }] of repositories) {
    const written = new Set<string>();
    for await (const path of writtenByOthers(looking, folder, since)) written.add(nameOf(path));
    if (written.size === 0) continue;
    const isWorkedIn = ["HEAD", "index", "packed-refs", "tables.list"].some((name) => written.has(name));
    const made = steps
      .filter(({ path, before }) => !before && GIT_WHOLE.test(path))
      .map(({ path }) => `${path}/`);
    for (const step of due) {
      const { path, before, after } = step;
      const isBuiltOn =
        made.some((whole) => `${path}/`.startsWith(whole)) || (!before && GIT_STORE.test(path));
      // A loose ref that comes back would hide the one that has been packed since.
      const isMissed =
        !after && (GIT_STORE.test(path) || (GIT_REFS.test(path) && !written.has("packed-refs")));
      if (isBuiltOn || (isWorkedIn && GIT_OWN.test(path) && nameOf(path) !== "hooks" && !isMissed))
        step.verdict = "later";
    }
  }
}
