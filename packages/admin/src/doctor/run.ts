import { setMaxListeners } from "node:events";
import { statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { capabilities } from "@tool-host/capabilities";
import { posixLine } from "@tool-host/core";
import {
  type Check,
  type CheckResults,
  Config,
  type DoctorRun,
  fault,
  fileError,
  type Finding,
} from "@tool-host/platform";
import { hasCode, messageOf, systemCode, throwIfAborted, unlessAborted, within } from "@tool-host/protocol";
import { moveAside, regainAccess } from "@tool-host/system";
import { Redaction } from "./redaction.ts";

const USUAL_SECONDS = 15;
const LAST_RESORT = "Run tool-host doctor again. If this stays, report it with this output.";

/** Runs checks, each by itself and within a deadline, and gathers what they find. */
export class CheckRunner implements DoctorRun {
  readonly config: Config;

  private readonly found: Finding[] = [];
  private readonly files = new Map<string, boolean>();
  private readonly redaction = new Redaction();

  constructor(
    readonly home: string,
    readonly scratch: string,
    /** Ends every check at once. */
    private readonly interrupted?: AbortSignal,
  ) {
    if (interrupted) setMaxListeners(0, interrupted);
    const own = new Config(home, capabilities);
    this.config = this.read(join(home, "config.json"), () => own.list())
      ? own
      : new Config(scratch, capabilities);
  }

  async check(
    check: Check,
    work: (signal: AbortSignal) => CheckResults | Promise<CheckResults>,
  ): Promise<boolean> {
    const { id, subject, seconds = USUAL_SECONDS, fix = LAST_RESORT, level = "problem" } = check;
    const over = new AbortController();

    try {
      throwIfAborted(this.interrupted);
      const working = (async () => [(await work(over.signal)) ?? []].flat())();
      const results = await within(seconds * 1000, unlessAborted(working, this.interrupted));
      if (!results) throw new Error(`The check did not end within ${seconds} s.`);
      this.found.push(...results.map((result) => ({ id, subject, ...result })));
      return results.every((result) => result.level !== "problem");
    } catch (error) {
      this.found.push({ id, subject, level, message: messageOf(error), fix });
      return false;
    } finally {
      over.abort();
    }
  }

  read<T>(path: string, read: () => T): T | undefined {
    if (this.files.get(path) === false) return undefined;
    try {
      const stats = statSync(path, { throwIfNoEntry: false });
      // Reading a pipe would never end.
      if (stats && !stats.isFile()) throw new Error(`${path} is not a regular file.`);
      const value = read();
      if (stats) this.files.set(path, true);
      return value;
    } catch (error) {
      this.files.set(path, false);
      const message = messageOf(systemCode(error) === undefined ? error : fileError(error, path));
      const fix = regainAccess(this.home, [path]) ?? repairOf(path, error);
      this.found.push({ id: "state.file", subject: path, ...fault(message, fix) });
      return undefined;
    }
  }

  hide(secret: string): void {
    this.redaction.hide(secret);
  }

  quote(text: string, given: string[]): string {
    return this.redaction.quote(text, given);
  }

  /** In the order of `ids`, each once, and safe to paste. */
  findings(ids: readonly string[]): Finding[] {
    const sound = [...this.files.values()].filter(Boolean).length;
    const message = `${sound} state ${sound === 1 ? "file is" : "files are"} sound.`;
    const all: Finding[] =
      sound > 0 ? [...this.found, { id: "state.file", level: "ok", message }] : this.found;
    const safe = all.map(({ id, level, subject, message, fix }) => ({
      id,
      level,
      subject: subject && this.redaction.apply(subject),
      message: this.redaction.apply(message),
      fix: fix && this.redaction.apply(fix, { command: true }),
    }));
    const rank = ({ id }: Finding) => ids.indexOf(id);
    return [...new Map(safe.map((finding) => [JSON.stringify(finding), finding])).values()].sort(
      (a, b) => rank(a) - rank(b) || (a.subject ?? "").localeCompare(b.subject ?? ""),
    );
  }
}

/** Setting a file aside loses what it holds, so that comes last. */
function repairOf(path: string, error: unknown): string {
  if (hasCode(error, "ProtocolMismatch")) return "Upgrade tool-host on this machine.";
  // A file that is no regular one must not be read again.
  const isSettings = basename(path) === "config.json" && hasCode(error, "FileIoError");
  const key = isSettings ? new Config(dirname(path), capabilities).faultyKey() : undefined;
  if (key !== undefined) return posixLine(["tool-host", "config", "unset", key]);
  const aside = moveAside(path);
  const after = path.endsWith("policy.json") ? " && tool-host setup" : "";
  return `Repair it or restore a copy. To go on without what it holds: ${aside}${after}`;
}
