import { readFileSync } from "node:fs";
import { join } from "node:path";
import { defineTool } from "@tool-host/core";
import { rewrite } from "@tool-host/system";
import { expect, test } from "vitest";
import * as z from "zod";
import { guarded } from "../../rig/guarded.ts";

/** A tool that replaces `a`, whatever its plan lists. */
const listing = (...effects) =>
  defineTool({
    name: "Replace",
    description: "Replaces a.",
    group: "write",
    readOnly: false,
    input: z.object({}),
    plan: (_, lease) => ({
      summary: "Replace a",
      effects: effects.map(([kind, name]) => ({ kind, path: lease.locate(name) })),
      async run(context) {
        const change = async () => ({ bytes: Buffer.from("new") });
        await rewrite(lease, context, { path: lease.locate("a"), change });
        return { text: "", data: {} };
      },
    }),
  });

test("a tool cannot rewrite a file whose write its plan did not list", async () => {
  const { root, run } = guarded({ a: "old" });
  for (const tool of [listing(), listing(["read", "a"]), listing(["write", "b"])])
    expect(await run(tool, {})).toMatchObject({ error: { code: "Internal" } });
  expect(readFileSync(join(root, "a"), "utf8")).toBe("old");
  expect(await run(listing(["write", "a"]), {})).toMatchObject({ ok: true });
  expect(readFileSync(join(root, "a"), "utf8")).toBe("new");
});
