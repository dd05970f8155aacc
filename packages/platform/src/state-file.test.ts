import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import * as z from "zod";
import { scratch } from "../../../test/rig/scratch.ts";
import { parseState, StateFile } from "./state-file.ts";

const FORMAT = { version: 1, schema: z.record(z.string(), z.unknown()) };
const open = (path = join(scratch(), "state.json")) => new StateFile(path, FORMAT, () => ({}));

test("what was written can be read, even nested more deeply than a person's file may be", async () => {
  const [file, deep] = [open(), JSON.parse("[".repeat(300) + "]".repeat(300))];
  await file.update((draft) => (draft.deep = deep));
  expect(open(file.path).read()).toEqual({ deep });
});

test.each([
  ['"a": 1,\n  "a": 2', "line 4: the key a stands twice"],
  ['"a": 1,\n  "b": "2"', "line 4: b must be a number"],
  ['"a": 1,\n  "\xff": 2', "line 4: it is neither UTF-8"],
])("a fault in a file that has our own layout is found: %j", (entries, said) => {
  const bytes = Buffer.from(`{\n  "version": 1,\n  ${entries}\n}\n`, "latin1");
  const format = { version: 1, schema: z.record(z.string(), z.number()) };
  expect(() => parseState("state.json", bytes, format)).toThrow(said);
});

test("comments that lose their entries at different times share one heading", async () => {
  const file = open();
  writeFileSync(file.path, '{"version": 1, "a": 1, // one\n"b": 2 // two\n}');
  for (const key of ["a", "b"]) await file.update((draft) => Reflect.deleteProperty(draft, key));
  expect(readFileSync(file.path, "utf8")).toMatch(/\n\}\n.*changed or removed:\n\/\/ one\n\/\/ two\n$/);
});
