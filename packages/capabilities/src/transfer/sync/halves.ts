// The three calls that a sync makes on each side. Their code is loaded by the first.
import { defineTool, type Effect, type LeaseContext, locateEntry } from "@tool-host/core";
import * as z from "zod";
import { COMMON, COMMON_INPUT, requirePipe, requireVersion, type Side } from "../half.ts";
import { Tree } from "../tree.ts";
import { syncCard } from "./card.ts";

const Id = z.string().max(64);

const SessionInput = z.object({
  path: COMMON_INPUT.path,
  version: COMMON_INPUT.version,
  exclude: COMMON_INPUT.exclude,
  id: Id,
  /** The ignore files above the agent's folder, in its repository. */
  outer: z
    .object({ folder: z.string().max(4096), files: z.array(z.string().max(2 ** 20)).max(64) })
    .optional(),
  watch: z.boolean().default(false),
  dryRun: z.boolean().default(false),
  reset: z.boolean().default(false),
});
export type SessionInput = z.infer<typeof SessionInput>;

const RoundInput = z.object({
  id: Id,
  round: z.int().positive(),
  compress: z.boolean().default(false),
  dryRun: z.boolean().default(false),
});
export type RoundInput = z.infer<typeof RoundInput>;

const effectsOn = (path: string, lease: LeaseContext): Effect[] =>
  (["read", "write"] as const).map((kind) => ({ kind, path: lease.locate(path) }));

const sessionOf = (side: Side) =>
  defineTool({
    ...COMMON,
    name: "Transfer.Sync",
    input: SessionInput,
    readOnly: false,
    onlyReads: () => true,
    attempt: ({ path }, lease) => ({ effects: effectsOn(path, lease) }),

    plan(input, lease, { pipe }) {
      requireVersion(input.version);
      const [{ watch, dryRun }, top, effects] = [
        input,
        lease.locate(input.path),
        effectsOn(input.path, lease),
      ];
      const how = dryRun ? "Compare" : watch ? "Keep syncing" : "Sync";
      return {
        summary: `${how} ${top.shown} with a folder on the other machine, both ways`,
        card: syncCard.of({ path: top.shown, isFolder: true, watch, dryRun }),
        effects,
        async run(context) {
          const [{ Session }, tree] = [
            await import("./session.ts"),
            new Tree(locateEntry(lease.root, top.real)),
          ];
          await Session.serve({ side, input, lease, tree, effects, context, pipe: requirePipe(pipe) });
          return { text: "The sync is over.", data: {} };
        },
      };
    },
  });

const send = defineTool({
  ...COMMON,
  name: "Transfer.SyncSend",
  input: RoundInput,
  readOnly: true,
  plan: async (...call) => (await import("./rounds.ts")).planSending(...call),
});

const receive = defineTool({
  ...COMMON,
  name: "Transfer.SyncReceive",
  input: RoundInput,
  readOnly: false,
  onlyReads: ({ dryRun }) => dryRun === true,
  plan: async (...call) => (await import("./rounds.ts")).planArrival(...call),
});

export const SYNC_HALVES = {
  host: { session: sessionOf("host"), send, receive },
  agent: { session: sessionOf("agent"), send, receive },
};
