// The three calls that a sync makes on each side. Their code is loaded by the first.
import { defineTool, type Effect, type LeaseContext, locateEntry } from "@tool-host/core";
import { COMMON, requirePipe, requireVersion, type Side } from "../half.ts";
import { Tree } from "../tree.ts";
import { syncCard } from "./card.ts";
import { RoundInput, SessionInput } from "./inputs.ts";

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
