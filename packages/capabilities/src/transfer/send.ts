import { defineTool, describeFiles, mayHoldSecret, pathList, TreeEffects } from "@tool-host/core";
import { HashIndex, isCutShort } from "@tool-host/system";
import * as z from "zod";
import { Absences } from "./absences.ts";
import { sendCard, type SendFields } from "./cards.ts";
import { compressing } from "./compression.ts";
import { DigestSender, saveHashes, stopReadingBack } from "./digests.ts";
import { answerExtras } from "./extras.ts";
import {
  COMMON,
  COMMON_INPUT,
  growthAllowed,
  requirePipe,
  requireVersion,
  requireWithinLimit,
  type Side,
  totalOf,
} from "./half.ts";
import { type Listing, ListingSender } from "./listing.ts";
import { Mounts } from "./mounts.ts";
import { Selection } from "./selection.ts";
import { Sender } from "./sender.ts";
import { isStale } from "./survey.ts";
import { Tree } from "./tree.ts";
import { walk } from "./walk.ts";
import { type Entry, LANE, sendPages } from "./wire.ts";

/** The half of a transfer that reads. It can be asked only for what it announced, which is what policy judged. */
export const sendHalf = (side: Side) =>
  defineTool({
    ...COMMON,
    name: "Transfer.Send",
    input: z.object({
      ...COMMON_INPUT,
      compress: z.boolean().default(false),
    }),
    readOnly: true,
    attempt: ({ path }, lease) => ({
      effects: [{ kind: "read", path: lease.locate(path, { follow: false }) }],
    }),

    async plan(input, lease, planning) {
      const [{ path, peer, version, checksum, compress }, { pipe }] = [input, planning];
      if (pipe) requireVersion(version);
      stopReadingBack();
      const tree = new Tree(lease.locate(path, { follow: false }));
      const hashes = await HashIndex.open(lease, tree.top.real, { rehash: checksum });
      const mounts = input.delete ? await Mounts.open(lease, tree) : undefined;
      const source = { tree, hashes, mounts, selection: new Selection(tree, input), takesLinks: input.links };
      const { listing, links, judged, withheld, problem } = await walk(source, planning);
      const [{ entries }, walkedAt] = [listing, performance.now()];
      let wasAsked = false;
      const { files, bytes } = totalOf(entries);
      const isFolder = entries[0] && entries[0][1] === null;
      const requireSendable = (found: { listing: Listing; problem?: unknown }) => {
        if (found.problem !== undefined) throw found.problem as Error;
        if (side === "host") requireWithinLimit(lease, totalOf(found.listing.entries).bytes);
      };
      return {
        // The caller hears this before the answer, so it tells nothing of what was found.
        summary: `Copy ${tree.top.shown} to the other machine`,
        card: sendCard.of({
          path: tree.top.shown,
          isFolder,
          amount: { files, bytes },
          withheld,
          chosen: input.names?.length,
        }),
        async rehearse(rehearsal) {
          wasAsked = true;
          try {
            requireSendable({ listing, problem });
          } catch (error) {
            if (rehearsal.isOwners) throw error;
            // That may be because of something hidden, so it counts only if it is still so without that.
            const again = { signal: rehearsal.signal, policy: planning.policy };
            requireSendable(await walk(source, again, (each) => rehearsal.sees(each)));
          }
          return { inspect: () => inspect(tree, entries, lease.root, rehearsal.signal) };
        },
        effects: new TreeEffects(
          [{ kind: "read", path: { ...tree.top, found: false } }],
          [...judged].map(([folder, names]) => ({
            kind: "read",
            folder: tree.locate(folder),
            names,
            found: true,
          })),
        ),
        async run(context) {
          const { signal } = context;
          requireSendable({ listing, problem });
          const out = compress ? compressing(requirePipe(pipe)) : requirePipe(pipe);
          const [digests, began] = [new DigestSender(tree, listing, hashes, signal), Date.now()];
          const listings = await ListingSender.open(lease, { path, peer });
          const sender = new Sender({
            tree,
            entries,
            pipe: out,
            signal,
            growth: growthAllowed(side, lease, bytes, wasAsked),
            onSent(index, sha256, stats) {
              listing.setHash(index, sha256);
              hashes.set(entries[index]?.[0] ?? "", stats, sha256, began);
            },
          });
          try {
            if (wasAsked || isStale(walkedAt, entries.length)) await digests.dropStale();
            if (listings.isRepeat) await digests.volunteer();
            await listings.send(out, listing);
            if (input.links) await sendPages(out, LANE.links, links);
            await digests.answer(out);
            const mayRead = (real: string) => context.mayRead(real);
            if (mounts)
              await answerExtras(out, new Absences(tree, source.selection, mounts, mayRead), signal);
            await sender.run();
            listings.remember(listing);
          } finally {
            tree.close();
            saveHashes(hashes, listing);
          }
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
