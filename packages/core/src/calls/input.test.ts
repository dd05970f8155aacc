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
