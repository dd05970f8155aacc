import * as fs from "node:fs";
import { basename, dirname, join } from "node:path";
import { type ConfigEntry, look, parseGitConfig } from "@tool-host/core";
import { systemCode } from "@tool-host/protocol";
import type { PinnedFolder } from "../../disk/pinned-folder.ts";
import { isAllowed, isDestination } from "./allowed-settings.ts";
import type { Obstacle } from "./config-events.ts";
import type { Destinations } from "./destinations.ts";
import { stepsFor, writeSteps } from "./edit-config.ts";
import { differingNames, isAddress, mergeSettings, type Settings, settingsOf } from "./merge-config.ts";
import { type Author, report } from "./report.ts";
import { createFile, inFolder, MAX_BYTES, readSmall, withEntry } from "./small-files.ts";

/** Each is looked up on the disk at every sync. */
const MAX_ADDRESSES = 200;
/** A file that changed this recently could change again within one tick of its disk's clock. */
const SETTLED_MS = 20;

function stampOf(path: string): string | undefined {
  const stats = look(path);
  if (stats && Math.abs(Date.now() - stats.ctimeMs) < SETTLED_MS) return undefined;
  return `${stats?.ino} ${stats?.size} ${stats?.ctimeMs}`;
}

const addressesIn = (settings: Settings) =>
  [...settings.values()].flat().flatMap((entry) => (isAddress(entry, settings) ? (entry.value ?? "") : []));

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
  /** The addresses in the real file that were safe once. */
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
        if (unsafe.size > 0) this.withdraw(folder, unsafe, author);
        const copy = readSmall(folder, this.name);
        if (!this.carry(folder, copy, author, givesUp)) return false;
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

  /** Removes addresses that have come to lead elsewhere. It heeds no lock, since a command can make one. */
  private withdraw(folder: PinnedFolder, unsafe: ReadonlySet<string>, author: Author): void {
    const old = readSmall(folder, this.file) ?? "";
    const real = settingsOf(parseGitConfig(old));
    const stays = (entry: ConfigEntry) => !isAddress(entry, real) || !unsafe.has(entry.value ?? "");
    const turned = [...real].filter(([, entries]) => !entries.every(stays));
    const changes = new Map(turned.map(([name, entries]) => [name, entries.filter(stays)]));
    if (changes.size > 0 && this.write(folder, old, changes))
      report(author, this.path, { changes, heldBack: [...changes.keys()], conflicts: [], real });
  }

  private carry(
    folder: PinnedFolder,
    copyText: string | undefined,
    author: Author,
    givesUp: boolean,
  ): boolean {
    const realText = readSmall(folder, this.file);
    const parsed = parseGitConfig(copyText ?? "\0");
    const copy = parsed.isValid ? settingsOf(parsed) : this.base;
    const real = settingsOf(parseGitConfig(realText ?? ""));
    const isFlood = addressesIn(copy).length > Math.max(MAX_ADDRESSES, addressesIn(real).length);
    const accepts = (entry: ConfigEntry) => !(isFlood && isDestination(entry)) && this.accepts(entry);
    const merge = mergeSettings({ base: this.base, copy, real }, accepts);
    const { changes } = merge;
    const obstacle = changes.size > 0 ? this.save(folder, realText, changes) : undefined;
    if (obstacle === "locked" && !givesUp) return false;
    this.base = copy;
    for (const entry of obstacle ? [] : [...changes.values()].flat())
      if (isDestination(entry)) this.addresses.add(entry.value ?? "");
    report(author, this.path, { ...merge, real, obstacle });
    return true;
  }

  /** Under git's own lock, which is held only for the write. */
  private save(folder: PinnedFolder, old: string | undefined, changes: Settings): Obstacle | undefined {
    if (old === undefined) return "unwritable";
    const lock = `${this.file}.lock`;
    try {
      createFile(folder, lock, "", 0o600);
      try {
        if (readSmall(folder, this.file) !== old) return "locked";
        return this.write(folder, old, changes) ? undefined : "unwritable";
      } finally {
        fs.rmSync(folder.at(lock), { force: true });
      }
    } catch (error) {
      return systemCode(error) === "EEXIST" ? "locked" : "unwritable";
    }
  }

  private write(folder: PinnedFolder, old: string, changes: Settings): boolean {
    const steps = stepsFor(old, changes);
    if (!steps?.every(({ length }) => length <= MAX_BYTES)) return false;
    withEntry(folder, this.file, fs.constants.O_WRONLY, (fd) => writeSteps(fd, old, steps));
    return true;
  }

  /** A git in the sandbox fails if it finds the copy locked, so a copy that means the same is left as it is. */
  private refresh(folder: PinnedFolder, copyText: string | undefined): boolean {
    const stamps = this.stampsNow();
    const realText = readSmall(folder, this.file);
    if (realText === undefined) return false;
    const [real, copy] = [settingsOf(parseGitConfig(realText)), parseGitConfig(copyText ?? "\0")];
    const isWatched = (address: string) => this.addresses.has(address) || this.destinations.isSafe(address);
    this.addresses = new Set(addressesIn(real).filter(isWatched));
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
