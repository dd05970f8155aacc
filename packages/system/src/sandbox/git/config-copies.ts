import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import {
  type LeaseContext,
  locateEntry,
  look,
  pathJudge,
  type PolicyContext,
  termsOf,
} from "@tool-host/core";
import { TemporaryFiles } from "../../disk/temporary-files.ts";
import { isMask, type Layer, type SandboxView } from "../layers.ts";
import { ConfigCopy } from "./config-copy.ts";
import { Destinations } from "./destinations.ts";
import { GIT_FOLDER } from "./new-repositories.ts";
import type { Author } from "./report.ts";
import { inFolder } from "./small-files.ts";

const POLL_MS = 200;
/** git holds its lock for a moment, unless it was killed. */
const [LOCK_TRIES, LOCK_PAUSE_MS] = [50, 20];

/** A bare repository counts if it has worktrees. Otherwise nobody works in it. */
function isGitConfig({ path, folder }: Layer): boolean {
  if (folder || !/\/config(\.worktree)?$/.test(path)) return false;
  return (
    GIT_FOLDER.test(dirname(path)) || ["worktrees", "HEAD"].every((name) => look(join(dirname(path), name)))
  );
}

/**
 * Lets the commands of one lease change git's harmless settings. In a sandbox each file of settings is a link to a
 * copy, which git follows before it writes. The real file gets only what `isAllowed` lets through.
 */
export class ConfigCopies {
  /** Undefined for a file that a rule of the owner's protects. */
  private readonly copies = new Map<string, ConfigCopy | undefined>();
  private readonly authors = new Set<Author>();
  private terms = "";
  private poll: NodeJS.Timeout | undefined;

  constructor(private readonly lease: LeaseContext) {}

  /** Before a sandbox that can write starts. Gives its view with those links. */
  enter(author: Author, view: SandboxView): SandboxView {
    const { policy } = author;
    const isAlone = this.authors.size === 0;
    if (!isAlone) this.sync(this.latest() ?? author);
    this.followRules(policy);
    const linked = view.layers.map((layer) => {
      if (layer.access !== "read" || !isMask(layer) || !isGitConfig(layer)) return layer;
      const link = this.copyOf(layer.path, policy, view, isAlone)?.name;
      return link === undefined ? layer : { ...layer, link };
    });
    if (isAlone) {
      const shown = new Set(linked.filter(({ link }) => link).map(({ path }) => path));
      for (const [path, copy] of this.copies) if (copy && !shown.has(path)) this.drop(path);
    }
    this.authors.add(author);
    if (this.copies.size > 0)
      this.poll ??= setInterval(() => this.sync(this.latest() ?? author), POLL_MS).unref();
    return { ...view, layers: linked };
  }

  /** After a command, and before its result. With `leaves`, nothing of its sandbox runs any more. */
  async settle(author: Author, { leaves }: { leaves: boolean }): Promise<void> {
    if (!this.authors.has(author)) return;
    for (let left = LOCK_TRIES; !this.sync(author, { givesUp: left === 0 }); left--)
      await sleep(LOCK_PAUSE_MS);
    if (!leaves || !this.authors.delete(author) || this.authors.size > 0) return;
    clearInterval(this.poll);
    this.poll = undefined;
  }

  /** After the last sandbox. */
  close(): void {
    for (const path of this.copies.keys()) this.drop(path);
  }

  /** Nothing tells which command wrote a copy. The newest is likelier to than a server that runs beside it. */
  private latest(): Author | undefined {
    return [...this.authors].at(-1);
  }

  private sync(author: Author, options?: { givesUp: boolean }): boolean {
    return [...this.copies.values()].map((copy) => copy?.sync(author, options) ?? true).every(Boolean);
  }

  private followRules(policy: PolicyContext): void {
    if (this.terms === (this.terms = termsOf(policy))) return;
    for (const [path, copy] of this.copies) if (!copy || isRuledOut(path, policy)) this.drop(path);
  }

  private copyOf(
    path: string,
    policy: PolicyContext,
    view: SandboxView,
    isAlone: boolean,
  ): ConfigCopy | undefined {
    const destinations = new Destinations(dirname(path), policy, view.layers);
    const known = this.copies.get(path);
    if (known) known.destinations = destinations;
    if (this.copies.has(path) && (!known || !isAlone || known.reset())) return known;
    this.drop(path);
    if (isRuledOut(path, policy)) return void this.copies.set(path, undefined);
    const name = inFolder(dirname(path), (folder) => this.lease.use(TemporaryFiles).nameIn(folder));
    const copy = name === undefined ? undefined : new ConfigCopy(path, name, destinations);
    if (!copy?.reset()) return undefined;
    this.copies.set(path, copy);
    return copy;
  }

  private drop(path: string): void {
    this.copies.get(path)?.remove();
    this.copies.delete(path);
  }
}

const isRuledOut = (path: string, policy: PolicyContext) =>
  !pathJudge(policy, { rulesOnly: true })("write", locateEntry(policy.root, path));
