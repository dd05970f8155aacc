import { defineTool, describeFiles, type Effect, mayHoldSecret, pathList } from "@tool-host/core";
import { isCutShort } from "@tool-host/system";
import * as z from "zod";
import { sendCard, type SendFields } from "./cards.ts";
import { compressing } from "./compression.ts";
import { COMMON, requirePipe, requireWithinLimit, type Side, totalOf } from "./half.ts";
import { Sender } from "./sender.ts";
import { Tree } from "./tree.ts";
import { walk } from "./walk.ts";
import type { Entry } from "./wire.ts";

/** The half of a transfer that reads. It can be asked only for what it announced, which is what policy judged. */
export const sendHalf = (side: Side) =>
  defineTool({
    ...COMMON,
    name: "Transfer.Send",
    input: z.object({
      path: z.string().min(1),
      exclude: z.array(z.string().max(1024)).max(1000).default([]),
      compress: z.boolean().default(false),
    }),
    readOnly: true,
    attempt: ({ path }, lease) => ({
      effects: [{ kind: "read", path: lease.locate(path, { follow: false }) }],
    }),

    async plan({ path, exclude, compress }, lease, planning) {
      const { pipe } = planning;
      const tree = new Tree(lease.locate(path, { follow: false }));
      const { entries, judged, withheld, problem } = await walk(tree, exclude, planning);
      const { files, bytes } = totalOf(entries);
      const isFolder = entries[0] && entries[0][1] === null;
      const requireSendable = (found: { entries: Entry[]; problem?: unknown }) => {
        if (found.problem !== undefined) throw found.problem as Error;
        if (side === "host") requireWithinLimit(lease, totalOf(found.entries).bytes);
      };
      return {
        // The caller hears this before the answer, so it tells nothing of what was found.
        summary: `Copy ${tree.top.shown} to the other machine`,
        card: sendCard.of({ path: tree.top.shown, isFolder, amount: { files, bytes }, withheld }),
        async rehearse(rehearsal) {
          try {
            requireSendable({ entries, problem });
          } catch (error) {
            if (rehearsal.isOwners) throw error;
            // That may be because of something hidden, so it counts only if it is still so without that.
            const again = { signal: rehearsal.signal, policy: planning.policy };
            requireSendable(await walk(tree, exclude, again, (each) => rehearsal.sees(each)));
          }
          return { inspect: () => inspect(tree, entries, lease.root, rehearsal.signal) };
        },
        effects: {
          *[Symbol.iterator](): Iterator<Effect> {
            for (const below of judged)
              yield { kind: "read", path: Object.assign(tree.locate(below), { found: below !== "" }) };
          },
        },
        async run(context) {
          requireSendable({ entries, problem });
          const out = compress ? compressing(requirePipe(pipe)) : requirePipe(pipe);
          await new Sender(tree, entries, out, context.signal).run().finally(() => tree.close());
          return { text: `Offered ${describeFiles(files, bytes)}.`, data: { withheld } };
        },
      };
    },
  });

/** For the owner's card: the files in a folder that would leave, and those of them that may be secrets. */
async function inspect(
  tree: Tree,
  entries: readonly Entry[],
  root: string,
  signal: AbortSignal,
): Promise<Partial<SendFields>> {
  const inside = entries.flatMap(([path, size]) => (path === "" || size === null ? [] : path));
  const secrets: string[] = [];
  await isCutShort(signal, async (pace) => {
    for (const path of inside) {
      await pace();
      if (mayHoldSecret(tree.locate(path), root)) secrets.push(path);
    }
  });
  return { inside: pathList(inside), secrets: pathList(secrets) };
}
