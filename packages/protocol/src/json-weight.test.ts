import fc from "fast-check";
import { expect, test } from "vitest";
import { propertyWith } from "../../../test/rig/property.ts";
import { JSON_LIMITS, parseJson, weighJson } from "./decode.ts";

const inside = (value) => (typeof value === "object" && value !== null ? Object.values(value) : undefined);
const depthOf = (value) => (inside(value) ? 1 + Math.max(0, ...inside(value).map(depthOf)) : 0);

test("depth is counted exactly, whatever the strings hold", () => {
  const text = fc.string({ unit: fc.constantFrom(...'"\\[]{},:u0\n价') });
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof({ maxDepth: 5 }, text, fc.array(tie("value")), fc.dictionary(text, tie("value"))),
  }));
  fc.assert(
    fc.property(value, (made) => {
      const [json, depth] = [JSON.stringify([made]), depthOf([made])];
      expect(JSON.stringify(parseJson(json, { ...JSON_LIMITS, depth }))).toBe(json);
      expect(() => parseJson(json, { ...JSON_LIMITS, depth: depth - 1 })).toThrow(/nested/);
    }),
    propertyWith(50),
  );
});

test("by default, depth and values are refused before any syntax is", () => {
  expect(() => parseJson("[".repeat(128))).toThrow(/cannot read/);
  expect(() => parseJson("[".repeat(129))).toThrow(/128 deep/);
  expect(() => parseJson(`[${"0,".repeat(1_000_000)}`)).toThrow(/1,000,000 values/);
});

test.each([
  ["x".repeat(10_000), 1],
  [`价${"x".repeat(10_000)}`, 2],
  [`\\u4ef7${"x".repeat(10_000)}`, 2],
  [`\\u001b${"x".repeat(10_000)}`, 1],
  [`价${"\\n".repeat(10_000)}`, 2],
])("a text weighs what V8 stores of it: case %#", (text, bytesEach) => {
  expect(weighJson(`"${text}"`, JSON_LIMITS) / 10_000).toBeCloseTo(bytesEach, 1);
});
