import { cpSync, rmSync } from "node:fs";
import { addWorkspace, HostState, removeWorkspace, setRule } from "@tool-host/host";
import { expect, test } from "vitest";
import { Machine } from "../../rig/machine.ts";
import { pair } from "../../rig/pair.ts";
import { scratch } from "../../rig/scratch.ts";

test("a rule that misses is named when its folder moves, in the list and by doctor", async () => {
  const { host, dir } = await pair({ files: { "keys/a": "" }, host: new Machine() });
  const said: string[] = [];
  const state = new HostState(host.home, (notice) => said.push(notice));
  for (const match of [`${dir}/keys`, "keys/**", "$HOME/keys"])
    await setRule(state, { kind: "path", match, decision: "deny" });
  const moved = scratch();
  cpSync(dir, moved, { recursive: true });

  await removeWorkspace(state, undefined, "app");
  await addWorkspace(state, undefined, moved);
  expect(said).toEqual([
    expect.stringContaining(`"path ${dir}/keys deny" stays`),
    expect.stringContaining(`"path ${dir}/keys deny" covers nothing in ${moved}`),
  ]);
  const { stderr } = await host.run(["policy", "list"]);
  expect(stderr).toMatch(/^Warning about "path \$HOME\/keys deny": A variable.*\n$/);

  rmSync(`${dir}/keys`, { recursive: true });
  await state.config.set("env.set.TOOLS", "C:\tools");
  const { findings } = JSON.parse((await host.run(["doctor", "--json"])).stdout);
  const notes = findings.filter(({ id, level }) => id === "state.file" && level === "note");
  expect(notes.map(({ message }) => message).sort()).toEqual([
    expect.stringMatching(/\$HOME\/keys deny" may miss. A variable/),
    expect.stringMatching(/\/keys deny" may miss. Nothing is at .*has moved/),
    expect.stringMatching(/^env.set.TOOLS .*write each \\ twice/),
  ]);
});
