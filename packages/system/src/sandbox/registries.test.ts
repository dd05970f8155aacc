import { expect, test } from "vitest";
import { npmRegistries, pipIndexes } from "./registries.ts";

test.each([
  ["registry=https://a.example/npm/\n//a.example/:_authToken=secret\n", "registry=https://a.example/npm/\n"],
  ['\uFEFF registry = "https://a.example/" ; ours\r\n', "registry=https://a.example/\n"],
  ["@my_team:registry=https://me:secret@a.example/?key=secret", "@my_team:registry=https://a.example/\n"],
  ["registry=https://a.example/x7Kq92mfLp03nZ8w/team/", "registry=https://a.example/\n"],
  [
    "registry=https://a.example/api/npm-virtual-releases/",
    "registry=https://a.example/api/npm-virtual-releases/\n",
  ],
  ["registry=https://a.example/\nregistry=https://b.example/", "registry=https://b.example/\n"],
  ["registry=${REGISTRY}", "registry=https://hidden.invalid/\n"],
  ["; registry=https://a.example/\nregistry=\nscript-shell=./run", ""],
])("npm's settings %j", (text, kept) => expect(npmRegistries(text)).toBe(kept));

test("pip's settings", () => {
  const text = `[global]\nindex_url: https://me:secret@a.example/simple\nproxy = http://me:secret@p.example
[install]\nextra-index-url =\r\n  https://b.example/simple\r\n  https://token@c.example/simple\n`;
  expect(pipIndexes(text)).toBe(
    "[global]\nindex-url=https://a.example/simple\nextra-index-url=https://b.example/simple https://c.example/simple\n",
  );
});
