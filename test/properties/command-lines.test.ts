import { execFileSync } from "node:child_process";
import { decide, posixLine, readLine } from "@tool-host/core";
import fc from "fast-check";
import { expect, test } from "vitest";
import { needs } from "../rig/programs.ts";
import { property, propertyWith } from "../rig/property.ts";
import { scratch } from "../rig/scratch.ts";
import { textOf } from "./inputs.ts";

// test/command-rules.test.ts has real shells run the lines that a rule allows.

const SYNTAX = [
  ..."'\"\\`$(){}[]<>&|;#*?~!=, \n\t",
  "\\\n",
  "$(",
  "${",
  "$'",
  "<<",
  "a",
  "b",
  "if ",
  "case ",
  "\\x41",
  "é",
];
const anyWord = textOf(SYNTAX, 5).filter((word) => !word.includes("\0"));

const decision = (line: string, mode: string, rules: object[], shell = "bash") =>
  decide({ name: "Exec", group: "exec", readOnly: false }, [{ kind: "command", line, shell }], {
    ...{ root: "/w", stateFolder: "/s", spillFolder: "/s/spill", now: 0 },
    ...{ mode, rules, readLine },
  }).decision;

test("words that are quoted into a line are read back as those words, and nothing else", () => {
  fc.assert(
    fc.property(fc.array(anyWord, { maxLength: 4 }), (words) => {
      const commands = readLine(posixLine(["say", ...words]), "bash");
      expect(commands.map((command) => command.words)).toEqual([
        ["say", ...words].map((value) => ({ value, exact: true })),
      ]);
    }),
    property,
  );
});

test("words that are read as literal are the words that bash passes", (context) => {
  const [bash, cwd] = [needs(context, "bash"), scratch({ a: "", b: "" })];
  const quoted = fc
    .tuple(fc.constantFrom("", "'", '"', "$'"), anyWord)
    .map(([quote, word]) => quote + word + quote.slice(-1));
  const literal = fc
    .array(quoted, { maxLength: 2 })
    .map((parts) => `say ${parts.join("")} end`)
    .map((line) => ({ line, commands: readLine(line, "bash") }))
    .filter(
      ({ commands: [only, ...more] }) =>
        more.length === 0 && !only.obstacle && only.words.every(({ exact }) => exact),
    );
  // One shell takes many lines. It has no PATH, so it can run nothing but `say`.
  const script = String.raw`say() { printf '%s\0' say "$@"; }; PATH=/nowhere; for line; do eval "$line"; wait; printf '\0\0\0\0'; done`;
  fc.assert(
    fc.property(fc.array(literal, { minLength: 1, maxLength: 80, size: "max" }), (cases) => {
      const lines = cases.map(({ line }) => line);
      const said = execFileSync(bash, ["--norc", "-c", script, "bash", ...lines], {
        cwd,
        env: { HOME: cwd },
        encoding: "utf8",
      });
      const read = cases.map(
        ({ commands }) => commands[0].words.map(({ value }) => `${value}\0`).join("") + "\0".repeat(4),
      );
      expect(said).toBe(read.join(""));
    }),
    propertyWith(5),
  );
});

test.each(["git status ( x", "git ( status", "git status ("])(
  "%j, which bash refuses, comes under no rule that allows",
  (line) => {
    expect(decision(line, "workspace", [{ kind: "command", match: "git status", decision: "allow" }])).toBe(
      "needs-approval",
    );
  },
);

test("no line is allowed without a rule for it, in any shell", () => {
  const rules = [{ kind: "command", match: "git status", decision: "allow" }];
  const shells = fc.constantFrom("bash", "sh", "zsh", "pwsh", "cmd");
  fc.assert(
    fc.property(textOf(SYNTAX), shells, (rest, shell) => {
      expect(decision(`rm ${rest}`, "workspace", rules, shell)).toBe("needs-approval");
      expect(decision(`git status ${rest}`, "read-only", rules, shell)).toBe("deny");
    }),
    property,
  );
});

test("a denied command is never allowed, however it is spelled and nested", () => {
  const rules = [{ kind: "command", match: "rm", decision: "deny" }];
  const nestings = fc
    .constantFrom(
      ...[
        "a; X",
        "a && X",
        "X | a",
        "(X\n)",
        "{ X\n}",
        "a $(X\n)",
        'a "$(X\n)"',
        "a <(X\n)",
        "! X",
        "time X",
        "V=$(X\n)",
      ],
      ...[
        "if X\nthen a; fi",
        "for v in a; do X\ndone",
        "f() { X\n}",
        "case a in a) X\n;; esac",
        "a ${v:-$(X\n)}",
        "a >$(X\n)",
      ],
    )
    .map((form) => (line: string) => form.replace("X", () => line));
  const wrappers = fc.constantFrom(
    (line: string) => posixLine(["bash", "-c", line]),
    (line: string) => posixLine(["eval", line]),
  );
  const spellings = fc.constantFrom(
    "rm",
    "'rm'",
    'r"m"',
    "\\rm",
    "r\\\nm",
    "/bin/rm",
    "env rm",
    "V=1 rm",
    "$'\\x72m'",
    "r{m,}",
  );
  fc.assert(
    fc.property(
      spellings,
      fc.array(fc.oneof(nestings, nestings, wrappers), { maxLength: 4 }),
      (rm, layers) => {
        const line = layers.reduce((inner, nest) => nest(inner), `${rm} x`);
        expect(decision(line, "full", rules), line).not.toBe("allow");
      },
    ),
    property,
  );
});
