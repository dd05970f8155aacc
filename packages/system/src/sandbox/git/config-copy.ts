import * as fs from "node:fs";
import { basename, dirname, join } from "node:path";
import {
  type ConfigEntry,
  type EventKind,
  look,
  parseGitConfig,
  type PolicyContext,
  shownPath,
} from "@tool-host/core";
import { systemCode, visible } from "@tool-host/protocol";
import type { PinnedFolder } from "../../disk/pinned-folder.ts";
import { isAllowed, isDestination } from "./allowed-settings.ts";
import * as events from "./config-events.ts";
import type { Destinations } from "./destinations.ts";
import { stepsFor, writeSteps } from "./edit-config.ts";
import { differingNames, type Merge, mergeSettings, type Settings, settingsOf } from "./merge-config.ts";
import { createFile, inFolder, MAX_BYTES, readSmall, textOfBytes, withEntry } from "./small-files.ts";

const MAX_NAMED = 10;
/** A file that changed this recently could change again within one tick of its disk's clock. */
const SETTLED_MS = 20;

function stampOf(path: string): string | undefined {
  const stats = look(path);
  if (stats && Math.abs(Date.now() - stats.ctimeMs) < SETTLED_MS) return undefined;
  return `${stats?.ino} ${stats?.size} ${stats?.ctimeMs}`;
}

/** Rather than the name of a remote, or of the repository itself. */
const isAddress = (entry: ConfigEntry, settings: Settings) =>
  isDestination(entry) && entry.value !== "." && !settings.has(`remote.${entry.value}.url`);

/** The sandbox on whose account settings are carried over. */
export interface Author {
  policy: PolicyContext;
  /** For the result and the audit log. */
  tell<Fields>(kind: EventKind<Fields>, fields: Fields): void;
  /** For the audit log alone. */
  record<Fields>(kind: EventKind<Fields>, fields: Fields): void;
}

/**
 * A file of git's settings, and the copy beside it that one lease's commands get in its place. The copy is theirs, so
 * nothing is taken from it but parsed values.
 */
export class ConfigCopy {
  private readonly folder: string;
  private readonly file: string;
  /** What the copy held when it was last looked at. */
  private base: Settings = new Map();
  /** Of both files, as long as they agree. */
  private stamps: (string | undefined)[] = [];
  /** The addresses that were safe at the last look. */
  private addresses = new Set<string>();

  constructor(
    readonly path: string,
    readonly name: string,
    public destinations: Destinations,
  ) {
    [this.folder, this.file] = [dirname(path), basename(path)];
  }

  /** While no command runs: makes the copy the same as the real file. False if that cannot be done. */
  reset(): boolean {
    return (
      this.isCurrent() ||
      inFolder(this.folder, (folder) => {
        fs.rmSync(folder.at(`${this.name}.lock`), { force: true });
        return this.refresh(folder, readSmall(folder, this.name));
      }) === true
    );
  }

  /** Carries changes both ways. False if git's lock is in the way, unless it `givesUp` and says so. */
  sync(author: Author, { givesUp = false } = {}): boolean {
    const unsafe = new Set([...this.addresses].filter((each) => !this.destinations.isSafe(each)));
    if (unsafe.size === 0 && this.isCurrent()) return true;
    return (
      inFolder(this.folder, (folder) => {
        const copy = readSmall(folder, this.name);
        if (!this.carry(folder, copy, unsafe, author, givesUp)) return false;
        this.refresh(folder, copy);
        return true;
      }) ?? true
    );
  }

  remove(): void {
    inFolder(this.folder, (folder) => {
      for (const name of [this.name, `${this.name}.lock`]) fs.rmSync(folder.at(name), { force: true });
    });
  }

  private stampsNow() {
    return [this.path, join(this.folder, this.name)].map(stampOf);
  }

  private isCurrent(): boolean {
    return this.stampsNow().every((stamp, index) => stamp !== undefined && stamp === this.stamps[index]);
  }

  private accepts(entry: ConfigEntry): boolean {
    const { section, subsection = "", value = "" } = entry;
    if (!isAllowed(entry)) return false;
    if (!isDestination(entry)) return true;
    // Once a remote has no address, git takes its name for one.
    const addresses = section === "remote" && subsection !== "" ? [value, subsection] : [value];
    return addresses.every((each) => this.destinations.isSafe(each) && !this.destinations.isShared(each));
  }

  private carry(
    folder: PinnedFolder,
    copyText: string | undefined,
    unsafe: ReadonlySet<string>,
    author: Author,
    givesUp: boolean,
  ): boolean {
    const realText = readSmall(folder, this.file);
    const parsed = parseGitConfig(copyText ?? "\0");
    const copy = parsed.isValid ? settingsOf(parsed) : this.base;
    const real = settingsOf(parseGitConfig(realText ?? ""));
    const merge = mergeSettings({ base: this.base, copy, real }, (entry) => this.accepts(entry));
    const { changes, heldBack } = merge;
    const isTurned = (entry: ConfigEntry) => isDestination(entry) && unsafe.has(entry.value ?? "");
    for (const [name, entries] of real) {
      if (changes.has(name) || !entries.some(isTurned)) continue;
      changes.set(
        name,
        entries.filter((entry) => !isTurned(entry)),
      );
      heldBack.push(name);
    }

    const obstacle = changes.size > 0 ? this.save(folder, realText, changes) : undefined;
    if (obstacle === "locked" && !givesUp) return false;
    this.base = copy;
    report(author, this.path, { ...merge, real, obstacle });
    return true;
  }

  /** Under git's own lock, which is held only for the write. */
  private save(
    folder: PinnedFolder,
    old: string | undefined,
    changes: Settings,
  ): events.Obstacle | undefined {
    const steps = old === undefined ? undefined : stepsFor(old, changes);
    if (old === undefined || !steps?.every(({ length }) => length <= MAX_BYTES)) return "unwritable";
    const lock = `${this.file}.lock`;
    try {
      createFile(folder, lock, "", 0o600);
      try {
        if (readSmall(folder, this.file) !== old) return "locked";
        withEntry(folder, this.file, fs.constants.O_WRONLY, (fd) => writeSteps(fd, old, steps));
        return undefined;
      } finally {
        fs.rmSync(folder.at(lock), { force: true });
      }
    } catch (error) {
      return systemCode(error) === "EEXIST" ? "locked" : "unwritable";
    }
  }

  /** A git in the sandbox fails if it finds the copy locked, so a copy that means the same is left as it is. */
  private refresh(folder: PinnedFolder, copyText: string | undefined): boolean {
    const stamps = this.stampsNow();
    const realText = readSmall(folder, this.file);
    if (realText === undefined) return false;
    const [config, copy] = [parseGitConfig(realText), parseGitConfig(copyText ?? "\0")];
    const real = settingsOf(config);
    const addresses = config.entries.filter((entry) => isAddress(entry, real)).map(({ value = "" }) => value);
    this.addresses = new Set(addresses.filter((address) => this.destinations.isSafe(address)));
    const isSame =
      copyText === realText || (copy.isValid && differingNames(settingsOf(copy), real).length === 0);
    if (isSame) {
      this.base = real;
      this.stamps = readSmall(folder, this.name) === copyText ? stamps : [];
      return true;
    }
    const lock = `${this.name}.lock`;
    createFile(folder, lock, realText, (folder.look(this.file)?.mode ?? 0o400) & 0o444);
    try {
      if (readSmall(folder, this.name) !== copyText) return false;
      fs.renameSync(folder.at(lock), folder.at(this.name));
      this.base = real;
      return true;
    } finally {
      if (this.base !== real) fs.rmSync(folder.at(lock), { force: true });
    }
  }
}

/** `real` is what the file held before. */
function report(
  author: Author,
  path: string,
  { changes, heldBack, conflicts, real, obstacle }: Merge & { real: Settings; obstacle?: events.Obstacle },
): void {
  const shown = (bytes = "") => visible(textOfBytes(bytes));
  const file = visible(shownPath(author.policy.root, path));
  const about = (all: string[]) => ({
    file,
    names: all.slice(0, MAX_NAMED).map((name) => shown(name.slice(0, 200))),
    more: Math.max(0, all.length - MAX_NAMED),
  });
  if (heldBack.length > 0) author.tell(events.gitSettingsHeldBack, about(heldBack));
  if (conflicts.length > 0) author.tell(events.gitSettingsNotSaved, { ...about(conflicts), why: "conflict" });
  if (obstacle)
    return author.tell(events.gitSettingsNotSaved, { ...about([...changes.keys()]), why: obstacle });

  // Every one and whole: a limit would let a command hide one behind others, and a cut would hide a password's end.
  const after = new Map([...real, ...changes]);
  for (const [name, entries] of changes) {
    const old = real.get(name) ?? [];
    const fields = ({ value }: ConfigEntry) => ({ file, name: shown(name), address: shown(value) });
    const isFirstTracking = (entry: ConfigEntry) =>
      entry.variable === "remote" && old.length === 0 && !isAddress(entry, after);
    for (const entry of entries)
      if (isDestination(entry) && !isFirstTracking(entry)) author.record(events.gitRemoteSet, fields(entry));
    for (const entry of old)
      if (isAddress(entry, real) && !entries.some(({ value }) => value === entry.value))
        author.record(events.gitRemoteRemoved, fields(entry));
  }
}
