import {
  closeSync,
  fsyncSync,
  openSync,
  readFileSync,
  renameSync,
  rmSync,
  type Stats,
  statSync,
  writeFileSync,
} from "node:fs";
import { dirname } from "node:path";
import { hasCode, messageOf, systemCode, ToolHostError } from "@tool-host/protocol";
import * as z from "zod";
import { isOnNetworkDisk } from "./disks.ts";
import { fileError, withFileErrors } from "./file-errors.ts";
import { makePrivateFolder } from "./home.ts";
import { withLock } from "./lock.ts";
import { withComments } from "./settings-comments.ts";
import { checkSettings, misspeltKey } from "./settings-faults.ts";
import { decodeSettings, readSettings, type SettingsText } from "./settings-text.ts";

/**
 * Replaces a private state file so that a kill or a power cut leaves it wholly old or wholly new.
 * The caller is the file's only writer for now, so the temporary name is fixed and leftovers do not pile up.
 */
export function replaceFile(path: string, content: string): void {
  const temporary = `${path}.new`;
  withFileErrors(path, () => {
    makePrivateFolder(dirname(path));
    try {
      writeFileSync(temporary, content, { mode: 0o600, flush: true });
      renameSync(temporary, path);
    } finally {
      rmSync(temporary, { force: true });
    }
    flushFolder(dirname(path));
  });
}

function flushFolder(path: string): void {
  if (process.platform === "win32") return; // Windows cannot open a folder for this.
  const folder = openSync(path, "r");
  try {
    fsyncSync(folder);
  } finally {
    closeSync(folder);
  }
}

/** File times tick as seldom as every 2 s, so a file this fresh can be written again and keep its times. */
export const RACY_MS = 2_500;

const isSameStamp = (a: Stats, b: Stats) =>
  a.ino === b.ino && a.size === b.size && a.mtimeMs === b.mtimeMs && a.ctimeMs === b.ctimeMs;

interface StateFormat<T> {
  version: number;
  schema: z.ZodType<T>;
}

const Versioned = z.looseObject({ version: z.int().positive() });

function versionProblem(text: SettingsText, wanted: number): string {
  const given = z.looseObject({}).safeParse(text.value).data ?? {};
  const typo = misspeltKey(Object.keys(given), ["version"]);
  const line = `line ${text.lineOf([typo?.key ?? "version"])}`;
  if (given.version === undefined) return `${line}: ${typo?.problem ?? `it lacks "version": ${wanted}`}`;
  return `${line}: "version" must be the number ${wanted}${typeof given.version === "string" ? ", without quotes" : ""}`;
}

const layOut = (value: unknown) => `${JSON.stringify(value, null, 2)}\n`;

/**
 * A file that is byte for byte as `writeState` leaves it has no comment and no key twice, so the engine's parser will do,
 * which is many times faster on a long conversation. What was written can then always be read, however deep it is.
 */
function readState(bytes: Buffer): SettingsText {
  try {
    const value: unknown = JSON.parse(bytes.toString());
    if (bytes.equals(Buffer.from(layOut(value))))
      return { value, lineOf: (path) => readSettings(bytes).lineOf(path) };
  } catch {
    // `readSettings` takes more, and gives the line of what it does not.
  }
  return readSettings(bytes);
}

/** Checks the bytes of a state file against its format. For a damaged one, the error's `cause` is the fault without the advice. */
export function parseState<T>(path: string, bytes: Buffer, format: StateFormat<T>): T {
  let version: number;
  try {
    const text = readState(bytes);
    const versioned = Versioned.safeParse(text.value);
    if (!versioned.success) throw new Error(versionProblem(text, format.version));
    const { version: given, ...content } = versioned.data;
    if (given <= format.version) return checkSettings(text, format.schema, content);
    version = given;
  } catch (error) {
    const fault = `${path} is damaged (${messageOf(error)}).`;
    const failure = new ToolHostError(
      "FileIoError",
      `${fault} It was left as it is: repair it or restore a copy.`,
    ).explained({
      en: `The file “${path}” is damaged, and was left as it is. Put back a copy from a backup, or ask the person who invited you for help.`,
      zh: `文件“${path}”已损坏，目前保持原样。请从备份中恢复，或请邀请你的人帮忙。`,
    });
    throw Object.assign(failure, { cause: fault });
  }
  throw new ToolHostError(
    "ProtocolMismatch",
    `${path} was written by a newer tool-host (format ${version}). Upgrade tool-host.`,
  ).explained({
    en: `The file “${path}” was written by a newer version of tool-host. Install the latest version.`,
    zh: `文件“${path}”是由更新版本的 tool-host 写入的。请安装最新版本。`,
  });
}

/** Whether a state file's content is at fault, and not its version, its permissions or its disk. */
export const isDamaged = (error: unknown) => hasCode(error, "FileIoError") && error.cause !== undefined;

/** Reads a file that a person wrote in a format that is not ours to version. The error names each fault and its line. */
export function parseTyped<T>(bytes: Buffer, schema: z.ZodType<T>): T {
  return checkSettings(readSettings(bytes), schema);
}

/** The comments in `former`, the bytes that this replaces, are kept. */
export function writeState<T extends object>(
  path: string,
  value: T,
  format: StateFormat<T>,
  former?: Buffer,
): void {
  const json = layOut({ version: format.version, ...value });
  replaceFile(path, former ? withComments(json, decodeSettings(former)) : json);
}

/** A versioned JSON file that several processes share. A damaged or newer one is never overwritten. */
export class StateFile<T extends object> {
  /** `stamp` is set once any later write is sure to change it. */
  private cache: { bytes: Buffer; value: T; stamp?: Stats } | undefined;

  constructor(
    readonly path: string,
    private readonly format: StateFormat<T>,
    private readonly initial: () => T,
  ) {}

  /** What is on disk right now, or undefined if there is no file. The value is shared: do not change it. */
  readStored(): T | undefined {
    let bytes: Buffer;
    let stamp: Stats | undefined;
    try {
      stamp = statSync(this.path, { throwIfNoEntry: false });
      if (!stamp) return undefined;
      if (this.cache?.stamp && isSameStamp(this.cache.stamp, stamp)) return this.cache.value;
      // A network disk may answer from its cache unless the file is opened.
      if (Date.now() - stamp.ctimeMs < RACY_MS || isOnNetworkDisk(this.path)) stamp = undefined;
      bytes = readFileSync(this.path);
    } catch (error) {
      if (systemCode(error) === "ENOENT") return undefined;
      throw fileError(error, this.path);
    }
    const value = this.cache?.bytes.equals(bytes)
      ? this.cache.value
      : parseState(this.path, bytes, this.format);
    this.cache = { bytes, value, stamp };
    return value;
  }

  read(): T {
    return this.readStored() ?? this.initial();
  }

  /** Lets `change` edit a copy of the current value, and stores that unless it throws. */
  update<R>(change: (draft: T) => R | Promise<R>): Promise<R> {
    return withLock(this.path, async () => {
      const stored = this.readStored();
      const [draft, former] = [structuredClone(stored ?? this.initial()), stored && this.cache?.bytes];
      const result = await change(draft);
      writeState(this.path, this.format.schema.parse(draft), this.format, former);
      return result;
    });
  }
}
