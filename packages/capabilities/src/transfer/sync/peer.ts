// The agent's end of one side's session.
import type { Caller, Place, Tool } from "@tool-host/core";
import { hasCode, PipeEnd, ToolHostError, visible } from "@tool-host/protocol";
import * as z from "zod";
import { pathIn } from "../names.ts";
import { Index, misspoken, sendPages } from "../wire.ts";
import type { States } from "./states.ts";
import { ListReader, Note, SYNC_LANE } from "./wire.ts";

/** What `Run` does with a session. */
export interface Listener {
  /** Told of each whole report. */
  hear(notes: Note[]): void;
  fail(error: unknown): void;
}

export class Peer {
  private readonly pipe = new PipeEnd();
  private readonly lists = new ListReader(this.pipe);
  private readonly stop = new AbortController();
  /** Resolves when the call is over, to what that means if it was not told to end. */
  private readonly over: Promise<ToolHostError>;
  private listening: Promise<unknown> | undefined;
  private isEnding = false;

  constructor(place: Place, call: Caller & { tool: Tool; input: Record<string, unknown>; patient: boolean }) {
    const signal = AbortSignal.any([call.signal, this.stop.signal]);
    this.over = place.run({ ...call, signal, pipe: this.pipe }).then((outcome) =>
      outcome.ok
        ? misspoken("ended before it was told to")
        : ToolHostError.from({
            ...outcome.error,
            message: `${place.label}: ${visible(outcome.error.message)}`,
          }),
    );
  }

  /** What tells this side's folder from any other, however its path was typed. */
  async folder(): Promise<string> {
    const list = await this.lists.next();
    if (!list) throw await this.over;
    const [folder] = list.lane === SYNC_LANE.folder ? await list.read(z.string().max(64)) : [];
    if (folder === undefined) throw misspoken("sent something out of turn");
    return folder;
  }

  /** `base` must stay as it is until the first report. */
  begin(base: States, listener: Listener): void {
    // A pipe fails when its call does, and the call says why.
    const listening = this.listen(base, listener).catch((error: unknown) => {
      if (!hasCode(error, "Cancelled")) listener.fail(error);
    });
    this.listening = Promise.all([this.over, listening]).then(
      ([error]) => this.isEnding || listener.fail(error),
    );
  }

  /** If the session is over, its listener is told why. */
  async send(lane: number, items: Iterable<unknown>): Promise<void> {
    await sendPages(this.pipe, lane, items).catch(() => this.listening);
  }

  async end({ isInOrder }: { isInOrder: boolean }): Promise<void> {
    this.isEnding = true;
    if (isInOrder) await this.send(SYNC_LANE.end, []);
    else {
      this.stop.abort();
      this.pipe.close();
    }
    await (this.listening ?? this.over);
  }

  private async listen(base: States, listener: Listener): Promise<void> {
    const [lists, { digests }] = [this.lists, base];
    await sendPages(this.pipe, SYNC_LANE.digests, digests);
    for (let list, isFirst = true; (list = await lists.next()); isFirst = false) {
      if (list.lane !== (isFirst ? SYNC_LANE.digests : SYNC_LANE.report))
        throw misspoken("sent something out of turn");
      if (!isFirst) listener.hear(await list.read(Note));
      else {
        const folders = [...new Set(await list.read(Index))].flatMap((index) => digests[index]?.[0] ?? []);
        const entries = folders.flatMap((folder) =>
          [...base.inside(folder)].map(([name, state]) => [pathIn(folder, name), state]),
        );
        if (folders.length > 0) await sendPages(this.pipe, SYNC_LANE.base, entries);
      }
    }
  }
}
