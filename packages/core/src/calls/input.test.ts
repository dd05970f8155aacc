import { expect, test } from "vitest";
import * as z from "zod";
import { parseInput } from "./input.ts";

const deleteFiles = { name: "DeleteFiles", input: z.object({ paths: z.array(z.string().min(1)).min(1) }) };

test.each([
  ["old", ["old"]],
  ['["a", "b"]', ["a", "b"]],
  ["2024", ["2024"]],
  ["1.10", ["1.10"]],
  ["true", ["true"]],
])("the text %s in place of a list means %j", (paths, meant) => {
  expect(parseInput(deleteFiles, { paths }).paths).toEqual(meant);
});

test.each(["null", '{"a": 1}', '"a"'])("the JSON %s in place of a list is refused", (paths) => {
  expect(() => parseInput(deleteFiles, { paths })).toThrow("paths");
});

const item = z.object({
  id: z.string(),
  note: z.string().min(1).optional(),
  count: z.int().min(1).optional(),
});
const fields = {
  name: z.string().min(1),
  hash: z.string().regex(/^[0-9a-f]+$/),
  kind: z.enum(["a", "None"]),
  text: z.string(),
  limit: z.int().min(1),
  context: z.int().min(0),
  flag: z.boolean(),
  ids: z.array(z.string()).min(1),
  tags: z.array(z.string()),
  owner: z.string().min(1).nullable(),
  item,
  items: z.array(item),
  data: z.looseObject({}),
};
const look = { name: "Look", readOnly: true, input: z.object(fields).partial() };

test.each([
  { name: "", hash: "", kind: "", limit: "", flag: "", ids: "", tags: "", owner: "", item: "" },
  { name: null, text: null, hash: "null", kind: "undefined", limit: "None", flag: "null", tags: "null" },
  { limit: 0, ids: [], item: {}, name: [], flag: {}, context: " " },
  { limit: "0", ids: "[]", item: "{}" },
])("the placeholders %j are left out", (given) => {
  expect(parseInput(look, given)).toEqual({});
});

test.each([
  { text: "", name: "null", kind: "None", context: 0, flag: false, tags: [], owner: null },
  { ids: [""], item: { id: "" }, data: { a: null, b: "", c: "1" } },
])("%j can be meant, and stays", (given) => {
  expect(parseInput(look, given)).toEqual(given);
});

test("nested arguments are treated alike", () => {
  const given = { item: '{"id": "a", "note": "", "count": "2"}', items: [{ id: "b", note: null, count: 0 }] };
  expect(parseInput(look, given)).toEqual({ item: { id: "a", count: 2 }, items: [{ id: "b" }] });
});

test("a placeholder never widens a call", () => {
  const purge = { ...look, readOnly: false };
  for (const given of [{ ids: [] }, { limit: 0 }])
    expect(() => parseInput(purge, given)).toThrow("bad argument");
  expect(() => parseInput(look, { flag: 0 })).toThrow("flag");
  for (const paths of ["", [], ["", "a"]]) expect(() => parseInput(deleteFiles, { paths })).toThrow("paths");
});
