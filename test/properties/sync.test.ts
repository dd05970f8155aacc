// Random work on both sides of a sync, with cuts and kills. Every content that is written is unlike any other.
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { orUndefined } from "@tool-host/protocol";
import fc from "fast-check";
import { expect, test } from "vitest";
import { faultyPair } from "../rig/faulty-pair.ts";
import { entriesOf } from "../rig/folders.ts";
import { Machine } from "../rig/machine.ts";
import { propertyWith } from "../rig/property.ts";
import { afterTest, readTree, scratch } from "../rig/scratch.ts";
import { QUIET, syncing } from "../rig/sync.ts";

const paths = fc
  .array(fc.constantFrom("a", "b", "c", "d"), { minLength: 1, maxLength: 3 })
  .map((names) => names.join("/"));
const changes = fc.record({
  side: fc.constantFrom("local", "remote"),
  action: fc.constantFrom(
    "write",
    "write",
    "write large",
    "edit",
    "edit",
    "delete",
    "rename",
    "link",
    "chmod",
  ),
  /** Picks one of the entries that are there. */
  pick: fc.nat(),
  path: paths,
});
const turns = fc.array(
  fc.record({
    changes: fc.array(changes, { minLength: 1, maxLength: 8 }),
    fault: fc.constantFrom("none", "none", "cut host", "cut agent", "kill agent", "kill agent", "kill host"),
    /** The fault comes after so many events in the folders. */
    after: fc.integer({ min: 1, max: 6 }),
  }),
  { minLength: 4, maxLength: 6 },
);

/** The people at both ends. What they remove is first moved aside, so they know just what it was, whatever the sync does meanwhile. */
class People {
  readonly wanted = new Set<string>();
  private readonly aside = scratch();
  private count = 0;

  constructor(private readonly sides) {}

  apply({ side, action, pick, path }): void {
    const top = this.sides[side];
    const there = Object.keys(orUndefined(() => entriesOf(top)) ?? {}).filter(
      (each) => !/anchor|\.tool-host/.test(each),
    );
    const picked = there[pick % there.length] ?? path;
    // A path may lead through a file, or the sync may have just taken it away.
    orUndefined(() => {
      if (action === "delete") this.remove(join(top, picked));
      else if (action === "chmod") fs.chmodSync(join(top, picked), pick % 2 ? 0o755 : 0o700);
      else if (action === "link") fs.symlinkSync("nowhere", this.roomAt(join(top, path)));
      else if (action === "rename")
        fs.renameSync(join(top, picked), this.roomAt(join(top, `${path}${this.count++}`)));
      else this.write(join(top, action === "edit" ? picked : path), action === "write large" ? 20_000 : 1);
    });
  }

  private roomAt(path: string): string {
    fs.mkdirSync(dirname(path), { recursive: true });
    if (fs.lstatSync(path, { throwIfNoEntry: false })) this.remove(path);
    return path;
  }

  private write(path: string, times: number): void {
    const [content, made] = [`text ${this.count++}\n`.repeat(times), join(this.aside, `made-${this.count}`)];
    fs.writeFileSync(made, content);
    fs.linkSync(made, this.roomAt(path));
    fs.rmSync(made);
    this.wanted.add(content);
  }

  private remove(path: string): void {
    const bin = fs.mkdtempSync(join(this.aside, "bin"));
    fs.renameSync(path, join(bin, "removed"));
    for (const content of Object.values(entriesOf(bin))) this.wanted.delete(content);
  }
}

/** Resolves after that many events in the folders themselves, or once `over` has. */
async function eventsIn(folders: string[], count: number, over: Promise<unknown>) {
  const watchers = [];
  const reached = new Promise((resolve) =>
    watchers.push(...folders.map((each) => fs.watch(each, () => --count === 0 && resolve()))),
  );
  await Promise.race([reached, over]);
  for (const watcher of watchers) watcher.close();
}

test.each(["one after the other", "under --watch"])(
  "with syncs %s, the sides converge apart from reported conflicts, and no content is lost",
  { timeout: propertyWith(3).numRuns * 60_000 },
  async (how) => {
    const paired = await faultyPair({ mode: "full" });
    // Its commands reach the hub through a proxy too.
    const agent = new Machine(afterTest, { TOOL_HOST_HOME: paired.routedHome });
    agent.home = paired.routedHome;
    let { serving } = paired;
    const property = fc.asyncProperty(fc.noBias(turns), async (script) => {
      const both = syncing({ agent }, scratch({ anchor: "" }));
      const [{ local, remote, words, sync }, people] = [both, new People(both)];
      await sync();
      let running;
      for (const { changes, fault, after } of script) {
        if (how === "under --watch") running ??= await both.watch();
        for (const change of changes) {
          people.apply(change);
          // Not a wait for anything: it spreads the changes over the watch's rounds.
          if (running) await sleep(change.pick % 40);
        }
        const isWatching = running !== undefined;
        running ??= agent.start(words);
        await eventsIn([local, remote], after, isWatching ? sleep(after * 20) : running.exited);
        if (fault === "cut host") paired.legs.host.cut();
        else if (fault === "cut agent") paired.legs.agent.cut();
        else if (fault === "kill agent") await agent.crash(running);
        else if (fault === "kill host")
          serving = await serving.stop("SIGKILL").then(() => paired.host.serve());
        if (!isWatching || fault === "kill agent") running = void (await running.exited);
        if (fault.startsWith("cut"))
          await expect.poll(() => agent.json("test", "box")).toMatchObject({ ok: true });
      }
      await running?.stop("SIGINT");

      const { conflicts, skipped, error } = await sync();
      expect(error).toBeUndefined();
      const isSettled = ([path]) =>
        !conflicts.some((each) => `${path}/`.startsWith(`${each.path}/`) || each.path.startsWith(`${path}/`));
      const [here, there] = [local, remote].map((dir) =>
        Object.fromEntries(Object.entries(entriesOf(dir)).filter(isSettled)),
      );
      expect([here, skipped]).toEqual([there, []]);
      const held = new Set([local, remote].flatMap((dir) => Object.values(readTree(dir))));
      expect(
        [...people.wanted].filter((content) => !held.has(content)).map((content) => content.slice(0, 9)),
      ).toEqual([]);
      expect(await sync()).toEqual({ ...QUIET, conflicts });
      await sync("--prefer", script.length % 2 ? "local" : "remote");
      expect([entriesOf(local), await sync()]).toEqual([entriesOf(remote), QUIET]);
    });
    await fc.assert(property, { ...propertyWith(3), endOnFailure: true });
  },
);
