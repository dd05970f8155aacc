import { existsSync, mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { pathMiss } from "./rule-misses.ts";

const root = mkdtempSync(join(tmpdir(), "th-"));
for (const folder of ["keys", "tmp", "$RECYCLE.BIN"]) mkdirSync(join(root, folder));
afterAll(() => rmSync(root, { recursive: true }));

const missOf = (match: string) => pathMiss({ kind: "path", match, decision: "deny" }, [root]);

test.each([
  ["/keys", /^Nothing is at \/keys now.*write \.\/keys$/],
  ["/tmp/**", /not relative to the workspace.*write \.\/tmp\/\*\*$/],
  ["/*.pem", /write \.\/\*\.pem$/],
  ["/moved/away/keys", /^Nothing is at \/moved\/away\/keys now.*has moved/],
  ["$HOME/keys", /variable/],
  ["${HOME}/keys", /variable/],
  ["$env:USERPROFILE\\keys", /variable/],
  ["%USERPROFILE%", /variable/],
  ["kyes\\a", /^Nothing is at kyes\/a now\.$/],
  ["keys,tmp", /one glob/],
  ["keys/*.*,*.pem", /one glob/],
  ["*.key,*.pem", /one glob/],
  ["~/*.key,*.pem", /one glob/],
  ["*.{key,pem},*.{crt,der}", /one glob/],
])("the rule for %s gets a warning", (match, said) => {
  expect(missOf(match)).toMatch(said);
});

test("a rule that matches, or that names no folder, gets none", () => {
  const sound = [
    "keys/**",
    "./keys",
    "*.pem",
    "*.{key,pem}",
    "*.{key,{pem,crt}}",
    ".env",
    "/",
    "/**/keys",
    "~",
    "**/$id.tsx",
    "$RECYCLE.BIN/*",
    root,
  ];
  expect(sound.filter(missOf)).toEqual([]);
});

test.skipIf(existsSync(join(root, "KEYS")))(
  "an allowed name in the wrong case gets one, where case counts",
  () => {
    for (const match of ["Keys", "./KEYS/**"]) {
      expect(pathMiss({ kind: "path", match, decision: "allow" }, [root])).toMatch(
        /^Case counts here.* keys\.$/,
      );
      expect(missOf(match)).toBeUndefined();
    }
  },
);
