import { chmodSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { pair } from "../../rig/pair.ts";
import { readTree, scratch } from "../../rig/scratch.ts";

test.for(["push", "pull"])("%s does not open a private file to others by replacing it", async (command) => {
  const { agent } = await pair({ mode: "full" });
  // The source's mode, the replaced file's, and the result.
  const modes = { notes: [0o664, 0o600, 0o600], own: [0o755, 0o600, 0o700], open: [0o755, 0o644, 0o755] };
  const filled = (text) => Object.fromEntries(Object.keys(modes).map((name) => [name, text]));
  const [source, destination] = [scratch(filled("new")), scratch(filled("older"))];
  for (const [name, [sent, old]] of Object.entries(modes)) {
    chmodSync(join(source, name), sent);
    chmodSync(join(destination, name), old);
  }
  const ends = command === "push" ? [source, `box:${destination}`] : [`box:${source}`, destination];
  await agent.ok(command, ...ends, "--overwrite");
  expect(readTree(destination)).toEqual(filled("new"));
  for (const [name, [, , result]] of Object.entries(modes))
    expect(statSync(join(destination, name)).mode & 0o777, name).toBe(result);
});
