import { join } from "node:path";
import { expect, test } from "vitest";
import { Machine } from "../../rig/machine.ts";
import { scratch } from "../../rig/scratch.ts";

test("a plugin is added by its manifest too, and a wrong export is shown the right one", async () => {
  const machine = new Machine();
  const dir = scratch({
    "plugin.json": JSON.stringify({
      name: "one",
      version: "1",
      tools: [{ name: "Hi", description: "Greets." }],
    }),
    "index.mjs": "export default { tools: { Hi: () => 'hi' } };",
  });
  await machine.ok("plugin", "add", join(dir, "plugin.json"));
  const { stderr } = await machine.run(["call", "Hi"]);
  expect(stderr).toContain("export const tools = { async Hi(");
  expect(stderr).not.toContain("--on");
});
