// A download waits in the browser's own folder until the agent saves it, which is a write like any other.
import { createHash } from "node:crypto";
import { createReadStream, statSync } from "node:fs";
import { join, parse } from "node:path";
import {
  type CallContext,
  entriesIn,
  formatBytes,
  type LeaseContext,
  type Located,
  look,
  printable,
  sliceWhole,
} from "@tool-host/core";
import { Changes, ToolHostError, unlessAborted, within } from "@tool-host/protocol";
import {
  explain,
  inParent,
  requireRegular,
  requireStorable,
  withPathLock,
  writeWhole,
} from "@tool-host/system";
import type { BrowserContext, Download } from "playwright-core";
import type { Tabs } from "./tabs.ts";

const MAX_WAITING = 5;
/** For all that wait together. */
const MAX_DOWNLOAD_BYTES = 2 * 2 ** 30;
const LOOK_MS = 250;

const discard = (download: Download) =>
  void download
    .cancel()
    .then(() => download.delete())
    .catch(() => undefined);

export class Downloads {
  private readonly waiting: Download[] = [];
  private readonly unsaved = new Set<Download>();
  private readonly arrivals = new Changes();
  private timer: NodeJS.Timeout | undefined;

  constructor(
    context: BrowserContext,
    private readonly folder: string,
    private readonly tabs: Tabs,
  ) {
    context.on("download", (download) => {
      this.unsaved.add(download);
      if (this.waiting.push(download) > MAX_WAITING) this.drop(this.waiting.shift() as Download);
      this.timer ??= setInterval(() => this.enforceLimit(), LOOK_MS).unref();
      this.arrivals.notify();
    });
  }

  get names(): string[] {
    return this.waiting.map((download) => download.suggestedFilename());
  }

  /** The one that `start` begins, or without that the one that has waited longest. */
  async take(start: (() => Promise<unknown>) | undefined, signal: AbortSignal): Promise<Download> {
    const earlier = new Set(start ? this.waiting : []);
    await start?.();
    for (;;) {
      const at = this.waiting.findIndex((download) => !earlier.has(download));
      if (at >= 0) return this.waiting.splice(at, 1)[0] as Download;
      const fault = this.tabs.takeFault();
      if (fault) throw fault;
      await unlessAborted(Promise.race([this.arrivals.next(), this.tabs.activity.next()]), signal);
    }
  }

  /** Resolves to its file. It may take any time, as long as something arrives. */
  async whenWhole(download: Download, silentSeconds: number, signal: AbortSignal): Promise<string> {
    const whole = unlessAborted(download.path(), signal);
    for (let before = -1; before !== this.bytes();) {
      before = this.bytes();
      const path = await within(silentSeconds * 1000, whole);
      if (path !== undefined) return path;
    }
    throw new ToolHostError(
      "Timeout",
      `Nothing of the download came for ${silentSeconds} s, so it was stopped.`,
    );
  }

  /** For one that was taken and could not be saved, so that it can be tried under another name. */
  putBack(download: Download): void {
    if (this.unsaved.has(download)) this.waiting.unshift(download);
  }

  drop(download: Download): void {
    this.unsaved.delete(download);
    discard(download);
  }

  close(): void {
    clearInterval(this.timer);
  }

  private bytes(): number {
    return entriesIn(this.folder).reduce(
      (sum, { name }) => sum + (look(join(this.folder, name))?.size ?? 0),
      0,
    );
  }

  private enforceLimit(): void {
    if (this.bytes() <= MAX_DOWNLOAD_BYTES) return;
    this.tabs.fail(
      new ToolHostError(
        "LimitExceeded",
        `Downloads may hold ${formatBytes(MAX_DOWNLOAD_BYTES)}, so they were stopped. Use a command.`,
      ),
    );
    this.waiting.length = 0;
    for (const download of this.unsaved) this.drop(download);
  }
}

/** A name in the workspace's top folder that nothing has. A site chose it, so it is neither hidden nor a path. */
export function freePath(lease: LeaseContext, suggested: string): Located {
  const { name, ext } = parse(
    suggested.replace(/[\p{C}/\\:*?"<>|]/gu, "_").replace(/^[.~\s-]+|[.\s]+$/g, "") || "download",
  );
  for (let copy = 0; ; copy++) {
    const file = `${sliceWhole(name, 0, 60)}${copy > 0 ? ` (${copy})` : ""}${ext.slice(0, 20)}`;
    if (!look(join(lease.root, file))) return printable(lease.locate(file));
  }
}

/** Resolves to the file's size. */
export function saveFile(
  source: string,
  path: Located,
  mayReplace: boolean,
  lease: LeaseContext,
  context: CallContext,
): Promise<number> {
  context.requireWrite(path);
  const [{ size }, hash] = [statSync(source), createHash("sha256")];
  async function* content() {
    for await (const piece of createReadStream(source, { highWaterMark: 2 ** 20 }) as AsyncIterable<Buffer>) {
      hash.update(piece);
      yield piece;
    }
  }
  return withPathLock([path.real], context.signal, async () => {
    try {
      requireStorable(path);
      await inParent(path.real, { create: context.recorder.madeFolder }, (folder, name) => {
        const replaces = mayReplace ? folder.look(name) : undefined;
        if (replaces) requireRegular(replaces, path.shown);
        const file = { folder, name, shown: path.shown, content: content(), size, replaces };
        return writeWhole(lease, { ...file, sha256: () => hash.copy().digest("hex") }, context);
      });
      return size;
    } catch (error) {
      throw await explain(error, path, lease.root, context);
    }
  });
}
