import { expect, test } from "vitest";
import { parseSkillFile } from "./skill-file.ts";

const PLAIN = "---\nname: café\ndescription: Brews it\n---\n# Steps\n\nGrind.\n---\nPour.\n";
const parse = (text: string) => parseSkillFile(Buffer.from(text));

test.each([
  ["plain", Buffer.from(PLAIN)],
  ["a BOM and CRLF", Buffer.from(`\ufeff${PLAIN.replaceAll("\n", "\r\n")}`)],
  ["CR", Buffer.from(PLAIN.replaceAll("\n", "\r"))],
  ["UTF-16", Buffer.from(`\ufeff${PLAIN}`, "utf16le")],
  [
    "blank lines and spaces",
    Buffer.from(`\n\n${PLAIN.replace("---", "--- ").replace("it\n---", "it \n--- ")}`),
  ],
  ["capitals", Buffer.from(PLAIN.replace("name", "Name").replace("descr", "Descr"))],
])("a file saved with %s", (_, bytes) => {
  expect(parseSkillFile(bytes)).toEqual({
    name: "café",
    description: "Brews it",
    unlisted: false,
    instructions: "# Steps\n\nGrind.\n---\nPour.",
  });
});

test.each([
  ["Use when: asked", "Use when: asked"],
  ['"Says \\"hi\\""', 'Says "hi"'],
  [">-\n  Two\n  lines", "Two lines"],
  ["|\n\tTabbed\n\tlines", "Tabbed lines"],
  ["One\n  more: line", "One more: line"],
  ["[beta] Tries things", "[beta] Tries things"],
  ["[beta]", "[beta]"],
  ["*Bold*", "*Bold*"],
  ["2048", "2048"],
  ["Fixes issue #12 in C# code", "Fixes issue #12 in C# code"],
  ["#1 for the # sign", "#1 for the # sign"],
  ['"Quoted #1" # a comment', "Quoted #1"],
  ["# to do", "Body"],
  ["", "Body"],
])("description: %j", (typed, description) => {
  const file = parse(`---\ndescription: ${typed}\nname: no\nmetadata:\n  name: other\n---\nBody`);
  expect(file).toMatchObject({ name: "no", description });
});

test("a file needs no header, but one that it opens must be closed", () => {
  expect(parse("# Title\n\nDoes it.\n")).toMatchObject({ name: undefined, description: "Does it." });
  expect(parse("Description: does it.\n\nAs in\nname: a\n---\n").name).toBeUndefined();
  expect(() => parse("\n---\nname: a\nBody")).toThrow("line 2: no later --- line");
  expect(() => parse(" \n")).toThrow("neither a description nor instructions");
});

test("a name that SkillView could not take is refused, since it would be in every request to a model", () => {
  const named = (length: number) => parse(`---\nname: ${"n".repeat(length)}\n---\nBody`);
  expect(named(256).name).toHaveLength(256);
  expect(() => named(257)).toThrow("its name is over 256 characters");
});
