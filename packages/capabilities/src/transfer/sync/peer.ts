// The agent's end of one side's session.
import { setImmediate as nextTurn } from "node:timers/promises";
import type { Caller, Place, Tool } from "@tool-host/core";
import { PipeEnd, ToolHostError, visible } from "@tool-host/protocol";
import { pathIn } from "../names.ts";
import { Index, misspoken, sendPages } from "../wire.ts";
import type { States } from "./states.ts";
import { ListReader, Note, SYNC_LANE } from "./wire.ts";

interface Listener {
  /** Told of each whole report. */
  hear(notes: Note[]): void;
  fail(error: unknown): void;
}

export class Peer {
  /** Settles when the session's call is over. It never rejects. */
  readonly ended: Promise<void>;
  private readonly pipe = new PipeEnd();
  private readonly stop = new AbortController();
  private isEnding = false;

  /** `base` must stay as it is until the first report. */
  constructor(
    readonly place: Place,
    call: Caller & { tool: Tool; input: Record<string, unknown>; patient: boolean },
    base: States,
    listener: Listener,
  ) {
    const signal = AbortSignal.any([call.signal, this.stop.signal]);
    const running = place.run({ ...call, signal, pipe: this.pipe });
    // A pipe fails when its call does, and the call says why.
    const listening = this.listen(base, listener).catch((error: unknown) => {
      if (!(error instanceof ToolHostError && error.code === "Cancelled")) listener.fail(error);
    });
    this.ended = Promise.all([running, listening]).then(([outcome]) => {
      if (this.isEnding) return;
      if (outcome.ok) return listener.fail(misspoken("ended before it was told to"));
      const { error } = outcome;
      listener.fail(ToolHostError.from({ ...error, message: `${place.label}: ${visible(error.message)}` }));
    });
  }

  /** If the session is over, its listener is told why. */
  send(lane: number, items: Iterable<unknown>): Promise<void> {
    return sendPages(this.pipe, lane, items).catch(() => this.ended);
  }

  async end({ isInOrder }: { isInOrder: boolean }): Promise<void> {
    this.isEnding = true;
    if (isInOrder) await this.send(SYNC_LANE.end, []);
    else {
      this.stop.abort();
      this.pipe.close();
    }
    await this.ended;
  }

  private async listen(base: States, listener: Listener): Promise<void> {
    await nextTurn(); // The call leaves first, so that its side scans meanwhile.
    const [lists, { digests }] = [new ListReader(this.pipe), base];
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
