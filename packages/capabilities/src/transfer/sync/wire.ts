// What the agent and each side's session say to each other. Every message is a list, in pages.
import type { Pipe } from "@tool-host/protocol";
import * as z from "zod";
import { receivePages } from "../wire.ts";
import { isPath, isState, type State } from "./states.ts";

/** Transfers use the lanes below these, and 6 still stops a list. */
export const SYNC_LANE = {
  /** Session, first: a hash of its folder's real path, by which the agent finds the base. */
  folder: 15,
  /** Agent: each folder of the base, with its digest. Session: the indexes of those that differ. */
  digests: 16,
  /** Agent, unless none differs: the base's entries in those folders. */
  base: 17,
  /** Session: notes. The first report comes unasked, and so do more while it watches. */
  report: 18,
  /** Agent: the steps of the next round. */
  steps: 19,
  /** Agent: scan again, and take these paths for tracked. */
  scan: 20,
  /** Agent: an empty list, to end the session. */
  end: 21,
} as const;

/** So many times a sync takes its steps, when a round has failed or a file has changed under it. */
export const MAX_TRIES = 3;

/** One item of a report. */
export type Note =
  /** The state at a path has changed, by itself or through a step. */
  | [kind: "seen" | "done", path: string, state: State]
  /** A step was not taken. If that is only `late`, another look may do. */
  | [kind: "refused" | "late", path: string, why: string]
  /** The top folder. It has no identity while it is missing. */
  | [kind: "top", identity: string, state: State]
  /** git tracks this path in spite of a pattern, or a pattern hides what may be secret. */
  | [kind: "tracked" | "ignored", path: string, nothing: ""]
  /** This report ends that round, or that scan of those which were asked for. The first scan is 0. */
  | [kind: "round" | "scan", count: string, nothing: ""];

const KINDS = new Set(["seen", "done", "refused", "late", "top", "tracked", "ignored", "round", "scan"]);

export const Note = z.custom<Note>((note) => {
  if (!Array.isArray(note) || note.length !== 3) return false;
  const [kind, path, text] = note as unknown[];
  const hasState = kind === "seen" || kind === "done" || kind === "top";
  return (
    KINDS.has(kind as string) &&
    isPath(path) &&
    (hasState ? isState(text) : typeof text === "string" && text.length <= 4096)
  );
});

export const Path = z.custom<string>(isPath);
export const FolderDigest = z.tuple([Path, z.string().max(64)]);
export const BaseEntry = z.custom<[string, State]>(
  (row) => Array.isArray(row) && isPath(row[0]) && isState(row[1]),
);

/** Reads the lists of a long call. Each is done with before the next on its lane, so only the largest counts as kept. */
export class ListReader {
  private readonly largest = new Map<number, number>();

  constructor(private readonly pipe: Pipe) {}

  /** Undefined once the call is over. The list must be read before the next is asked for. */
  async next() {
    const { pipe, largest } = this;
    let first = await pipe.receive();
    if (!first) return undefined;
    const { lane } = first;
    let kept = 0;
    const rest: Pipe = {
      send: (...packet) => pipe.send(...packet),
      async receive() {
        const packet = first ?? (await pipe.receive());
        first = undefined;
        return packet;
      },
      keep(bytes) {
        const more = (kept += bytes) - (largest.get(lane) ?? 0);
        if (more <= 0) return;
        pipe.keep?.(more);
        largest.set(lane, kept);
      },
    };
    return { lane, read: <T>(item: z.ZodType<T>) => receivePages(rest, lane, item) };
  }
}
