import { chmodSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { pair } from "../rig/pair.ts";
import { readTree, scratch } from "../rig/scratch.ts";

test.for(["push", "pull"])("%s does not open a private file to others by replacing it", async (command) => {
  const { agent } = await pair({ mode: "full" });
  const [source, destination] = [scratch({ notes: "new" }), scratch({ notes: "older" })];
  chmodSync(join(source, "notes"), 0o664);
  chmodSync(join(destination, "notes"), 0o600);
  const ends = command === "push" ? [source, `box:${destination}`] : [`box:${source}`, destination];
  await agent.ok(command, ...ends, "--overwrite");
  expect(readTree(destination)).toEqual({ notes: "new" });
  expect(statSync(join(destination, "notes")).mode & 0o777).toBe(0o600);
});
