import { existsSync, mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { pathWarning } from "./rule-warnings.ts";

const root = mkdtempSync(join(tmpdir(), "th-"));
for (const folder of ["keys", "tmp", "$RECYCLE.BIN"]) mkdirSync(join(root, folder));
afterAll(() => rmSync(root, { recursive: true }));

const warningOf = (match: string) => pathWarning({ kind: "path", match, decision: "deny" }, [root]);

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
  expect(warningOf(match)).toMatch(said);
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
  expect(sound.filter(warningOf)).toEqual([]);
});

test.skipIf(existsSync(join(root, "KEYS")))(
  "an allowed name in the wrong case gets one, where case counts",
  () => {
    for (const match of ["Keys", "./KEYS/**"]) {
      expect(pathWarning({ kind: "path", match, decision: "allow" }, [root])).toMatch(
        /^Case counts here.* keys\.$/,
      );
      expect(warningOf(match)).toBeUndefined();
    }
  },
);
