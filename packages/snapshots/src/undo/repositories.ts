import { childPath, nameOf, parentOf } from "../disk/names.ts";
import { type Contents, isFolder } from "./contents.ts";
import { amountToTheSame } from "./git.ts";
import type { PathEdit, PathHistory } from "./history.ts";
import { runsOf, type Step } from "./judge.ts";
import type { LiveDisk } from "./live.ts";

// A repository's files rest on each other, so the owner's work in one can need files that the owner never touched.

const REPOSITORY = /^(?:.*?\/)?(?:\.(?:git|hg|svn|jj|sl|bzr|pijul)|_darcs)(?=\/|$)/s;
/** All but what runs by itself, which undo takes back in any case. */
export const GIT_OWN = /^((?:.*?\/)?\.git)\/(?!config$|hooks\/(?!.*\.sample$))/s;
/** Where git keeps what commits, branches and the index refer to. */
const GIT_STORE = /(^|\/)\.git\/(modules\/.+\/)?(objects|lfs|reftable|sharedindex\.\w+)(\/|$)/s;
const GIT_REFS = /(^|\/)\.git\/(modules\/.+\/)?(refs|logs\/refs|packed-refs)(\/|$)/s;
/** A repository, a submodule's or a worktree's, which works only with all of its files. */
const GIT_WHOLE = /(^|\/)\.git(\/(modules|worktrees)\/[^/]+)?$/;

export const repositoryOf = (path: string) => REPOSITORY.exec(path)?.[0];

interface RepositoryContext {
  history: PathHistory;
  contents: Contents;
  live: LiveDisk;
  /** Whether the unsure edits at this path are taken for the agent's. */
  isPicked: (path: string) => boolean;
  /** Whether the owner gave this very path. */
  isNamed: (path: string) => boolean;
}

/** Whether the edits, and undoing them, account for all that has happened at `path`. */
async function isAccountedFor(context: RepositoryContext, path: string, edits: PathEdit[]): Promise<boolean> {
  const { contents, live, isPicked } = context;
  const runs = await runsOf(contents, path, edits);
  if (runs.length > 1 || (!isPicked(path) && edits.some(({ by }) => by === "unsure") && runs.length > 0))
    return false;
  const now = await live.look(path);
  for (const version of [edits.at(-1)?.after, edits[0]?.before])
    if (await amountToTheSame(contents, path, version, now)) return true;
  return false;
}

/** The files in a repository that someone else has written since `since`, apart from its objects. */
async function* writtenByOthers(
  context: RepositoryContext,
  folder: string,
  since: number,
): AsyncGenerator<string> {
  for (const name of await context.live.names(folder)) {
    const path = childPath(folder, name);
    const now = GIT_STORE.test(path) && name !== "reftable" ? undefined : await context.live.look(path);
    const edits = context.history.get(path);
    if (isFolder(now)) yield* writtenByOthers(context, path, since);
    else if (now && (edits ? !(await isAccountedFor(context, path, edits)) : now.mtime > since * 1000))
      yield path;
    await context.contents.pace();
  }
}

/** The folders around these paths that are bare repositories of git's, which may have any name. */
async function bareAround(paths: Iterable<string>, live: LiveDisk): Promise<string[]> {
  const [candidates, found] = [new Set<string>(), [] as string[]];
  for (const path of paths) {
    if (repositoryOf(path) !== undefined) continue;
    for (const { index } of path.matchAll(/(^|\/)(objects|refs)(?=\/)/g))
      candidates.add(path.slice(0, index));
  }
  for (const folder of candidates) {
    const names = await live.names(folder);
    if (["HEAD", "objects", "refs"].every((name) => names.includes(name))) found.push(folder);
  }
  return found;
}

/**
 * Leaves alone what the owner's later work in a repository may rest on. After any use, that is the objects that the agent
 * added, and a repository that it made. After a commit, a checkout or the like, it is the branches and the index too.
 * A repository of another kind is not looked into, so any use counts as a commit.
 */
export async function spareRepositories(steps: Step[], context: RepositoryContext) {
  const repositories = new Map<string, { since: number; due: Step[] }>();
  const bare = await bareAround(context.history.keys(), context.live);
  const holderOf = (path: string) =>
    repositoryOf(path) ?? bare.find((folder) => `${path}/`.startsWith(childPath(folder, "")));
  for (const step of steps) {
    const folder =
      step.verdict === "restore" && !context.isNamed(step.path) ? holderOf(step.path) : undefined;
    if (folder === undefined) continue;
    if (!repositories.has(folder)) repositories.set(folder, { since: Infinity, due: [] });
    repositories.get(folder)?.due.push(step);
  }
  for (const [path, [first]] of repositories.size > 0 ? context.history : []) {
    const folder = holderOf(path);
    const repository = folder === undefined ? undefined : repositories.get(folder);
    if (repository && first) repository.since = Math.min(repository.since, first.time);
  }
  for (const [folder, { since, due }] of repositories) {
    const written = new Set<string>();
    for await (const path of writtenByOthers(context, folder, since)) written.add(nameOf(path));
    if (written.size === 0) continue;
    const isGit = nameOf(folder) === ".git" || bare.includes(folder);
    const isWorkedIn =
      nameOf(folder) !== ".git" ||
      ["HEAD", "index", "packed-refs", "tables.list"].some((name) => written.has(name));
    const made = steps
      .filter(({ path, before }) => !before && (path === folder || GIT_WHOLE.test(path)))
      .map(({ path }) => `${path}/`);
    for (const step of due) {
      const { before, after } = step;
      const path = childPath(".git", step.path.slice(childPath(folder, "").length));
      const isBuiltOn =
        made.some((whole) => `${step.path}/`.startsWith(whole)) || (!before && GIT_STORE.test(path));
      // A loose ref that comes back would hide the one that has been packed since.
      const isMissed =
        !after && (!isGit || GIT_STORE.test(path) || (GIT_REFS.test(path) && !written.has("packed-refs")));
      const isState = GIT_OWN.test(path) && !["hooks", "hgrc"].includes(nameOf(path));
      if (isBuiltOn || (isWorkedIn && isState && !isMissed)) step.verdict = "later";
    }
  }
}

/** SQLite applies a log to whatever database has its name. So a database stays if a later log of it does. */
export async function spareDatabases(steps: ReadonlyMap<string, Step>, { live, isNamed }: RepositoryContext) {
  const hasLogs = new Map<string, boolean>();
  for (const step of steps.values()) {
    if (step.verdict !== "restore" || step.now?.kind !== "file" || isNamed(step.path)) continue;
    const folder = parentOf(step.path);
    if (!hasLogs.has(folder)) {
      const names = await live.names(folder);
      // It holds this file, so without names it could not be listed.
      hasLogs.set(folder, names.length === 0 || names.some((name) => /-(wal|journal)$/i.test(name)));
    }
    if (!hasLogs.get(folder)) continue;
    for (const log of [`${step.path}-wal`, `${step.path}-journal`]) {
      const now = steps.get(log)?.verdict === "restore" ? undefined : await live.look(log);
      if (now?.kind === "file" && now.size > 0 && now.mtime >= step.now.mtime) step.verdict = "later";
    }
  }
}
