import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readPolicyFile } from "./policy-file.ts";

function read(content: string | Buffer) {
  const folder = mkdtempSync(join(tmpdir(), "th-"));
  writeFileSync(join(folder, "lab.json"), content);
  try {
    return readPolicyFile(join(folder, "lab.json"));
  } finally {
    rmSync(folder, { recursive: true });
  }
}

const withRule = (fields: object) =>
  JSON.stringify({ rules: [{ kind: "tool", match: "Exec", decision: "deny", ...fields }] });

test.each(["utf8", "utf16le"] as const)("a file that an editor saved in %s is read", (encoding) => {
  const text = `\ufeff// 实验室\r\n{"mode": "full", "rules": [\r\n{"kind": "tool", "match": "RemoteToolHost_Jobs", "decision": "deny"},\r\n{"kind": "tool", "match": "plugin:Count", "decision": "deny"},],}`;
  expect(read(Buffer.from(text, encoding))).toEqual({
    mode: "full",
    rules: [
      { kind: "tool", match: "RemoteToolHost.Jobs", decision: "deny" },
      { kind: "tool", match: "Count", decision: "deny", plugin: true },
    ],
  });
});

test.each([
  ['{"rulse": []}', 'line 1: it has no place for "rulse". Did you mean rules?'],
  [withRule({ match: "Exce" }), "rules[0]: There is no tool Exce. Did you mean Exec?"],
  [
    withRule({ decision: undefined, decison: "deny" }),
    'rules[0] has no place for "decison". Did you mean decision?',
  ],
  [withRule({ decision: "ask" }), 'rules[0].decision must be one of "allow", "needs-approval", "deny"'],
  [withRule({ access: "read" }), 'rules[0] has no place for "access"'],
  [withRule({ expiresAt: "2001-01-01T00:00:00Z" }), "rules[0]: It has expired."],
  ['{"mode": "readonly"}', 'mode must be one of "read-only"'],
  ['{"rules": [],\n"rules": []}', "line 2: the key rules stands twice"],
  ["", "it holds no JSON"],
])("%s is refused", (text, said) => {
  expect(() => read(text)).toThrow(said);
});
