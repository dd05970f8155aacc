import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { builtinTools } from "@tool-host/capabilities";
import { Manifest, parseManifest } from "@tool-host/capabilities/plugins";
import { parseSettings, readSettings, StateFile } from "@tool-host/platform";
import { definitionsIn } from "@tool-host/system";
import fc from "fast-check";
import { expect, test } from "vitest";
import * as z from "zod";
import { parseSkillFile } from "../../packages/agent/src/skills/skill-file.ts";
import { property, propertyWith } from "../rig/property.ts";
import { scratch } from "../rig/scratch.ts";
import { damage, json, spoiled, textOf, unlessRefused, validFor } from "./inputs.ts";

const encodings = fc.constantFrom(
  (text: string) => Buffer.from(text),
  (text: string) => Buffer.from(`\ufeff${text}`),
  (text: string) => Buffer.from(`\ufeff${text}`, "utf16le"),
  (text: string) => Buffer.from(`\ufeff${text}`, "utf16le").swap16(),
);
const gaps = fc.array(
  fc.constantFrom("", " ", "\t", "\n", "\r\n", "\r", '/* <N> "\n*/', "// <N> },\n", "/*<N>*/"),
  { minLength: 1 },
);

/** `value` with a gap after each token and trailing commas. Each comment has a number of its own. */
function typed(value: unknown, between: string[]): string {
  const tokens = JSON.stringify(value).match(/"(?:[^"\\]|\\.)*"|[^"[\]{},:]+|./gs);
  const withCommas = tokens.flatMap((token, at) =>
    /^[\]}]$/.test(token) && !/^[[{]$/.test(tokens[at - 1]) ? [",", token] : [token],
  );
  return ["", ...withCommas]
    .map((token, at) => token + between[at % between.length].replace("<N>", `note ${at};`))
    .join("");
}

test("a value is read the same in any encoding, with any comments, line ends and trailing commas", () => {
  fc.assert(
    fc.property(json, gaps, encodings, (value, between, encode) => {
      expect(JSON.stringify(parseSettings(encode(typed(value, between))))).toBe(JSON.stringify(value));
    }),
    property,
  );
});

test("a key is found on its line", () => {
  fc.assert(
    fc.property(json, gaps, encodings, (value, between, encode) => {
      const text = typed({ before: value, list: [value, { "the key": 1 }] }, between);
      const line = readSettings(encode(text)).lineOf(["list", 1, "the key"]);
      expect(text.split(/\r\n|\r|\n/)[line - 1]).toContain('"the key"');
    }),
    property,
  );
});

test("a rewrite stores the new value, and keeps every comment once", async () => {
  const path = join(scratch(), "state.json");
  const file = new StateFile(
    path,
    { version: 1, schema: z.object({ a: z.unknown(), b: z.unknown() }) },
    () => ({}),
  );
  const notes = (text: string) => (text.match(/note \d+;/g) ?? []).sort();
  await fc.assert(
    fc.asyncProperty(json, json, json, gaps, encodings, async (a, b, changed, between, encode) => {
      const text = typed({ version: 1, a, b: [a, b, a] }, between);
      writeFileSync(path, encode(text));
      await file.update((draft) => (draft.b = [changed, a]));
      expect(JSON.stringify(file.read())).toBe(JSON.stringify({ a, b: [changed, a] }));
      expect(notes(readFileSync(path, "utf8"))).toEqual(notes(text));
    }),
    propertyWith(30),
  );
});

/** Passes if `read` works, or names a line. */
function expectLineOrValue(read: () => unknown): void {
  let said = "line 1: read";
  try {
    read();
  } catch (error) {
    said = error.message;
  }
  expect(said).toMatch(/^(plugin\.json cannot be used \()?line [1-9]\d*: \S/);
}

test("damaged text is refused with a line, and what is still JSON is read as JSON", () => {
  fc.assert(
    fc.property(json, damage, (value, spoil) => {
      const bytes = spoil(Buffer.from(JSON.stringify(value, null, 1)));
      expectLineOrValue(() => {
        const read = JSON.stringify(parseSettings(bytes));
        if (!bytes.includes("/") && !/,\s*[\]}]|\0|^\ufeff|^\ufffd/.test(bytes.toString()))
          expect(read).toBe(JSON.stringify(JSON.parse(bytes.toString())));
      });
    }),
    property,
  );
});

test("a plugin.json or a SKILL.md is read, or refused with a line", () => {
  const manifests = spoiled(validFor(Manifest));
  const header = textOf(
    [
      "name",
      "description",
      ": ",
      "\n",
      "\n",
      "  ",
      "- ",
      "&a ",
      "*a",
      "[",
      "{",
      '"',
      "|",
      "#",
      "---",
      "!!",
      "? ",
    ],
    12,
  );
  fc.assert(
    fc.property(manifests, header, encodings, (manifest, header, encode) => {
      expectLineOrValue(() => parseManifest(encode(JSON.stringify(manifest, null, 1)), builtinTools));
      expectLineOrValue(() => parseSkillFile(encode(`---\n${header}\n---\nBody`)));
    }),
    property,
  );
});

test("a spoiled list of MCP servers is read, or refused without its secrets", () => {
  const mcpServers = {
    a: { command: "x", args: ["y"], env: { KEY: "hunter2" } },
    b: { type: "sse", url: "https://example.org", headers: { Key: "hunter2" } },
  };
  fc.assert(
    fc.property(spoiled(fc.constant(mcpServers)), (mcpServers) => {
      const read = () => definitionsIn({ mcpServers }, "/");
      if (unlessRefused(read) === undefined)
        expect(read).toThrow(expect.objectContaining({ message: expect.not.stringContaining("hunter2") }));
    }),
    property,
  );
});
