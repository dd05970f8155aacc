import { describe, expect, test } from "vitest";
import { seccompFilter } from "./bubblewrap-line.ts";
import { likelyCause } from "./causes.ts";
import { isPlainGitConfig } from "./git/allowed-settings.ts";
import { stack } from "./layers.ts";
import { seatbeltProfile } from "./seatbelt.ts";

const layer = (access, path, folder = true) => ({ access, path, folder });
const view = {
  layers: stack([
    layer("hidden", "/Users/a/w/api/.env", false),
    layer("read", "/Users/a/w/.git/hooks"),
    layer("hidden", '/Users/a/w/") (allow default) \\.key', false),
    layer("write", "/Users/a/w"),
    layer("read", "/usr"),
    layer("read", "/usr/lib"),
    layer("hidden", "/Users/a"),
  ]),
  links: [{ path: "/bin", target: "usr/bin" }],
  home: "/Users/a",
  temporary: "/Users/a/.tool-host/t",
  gpu: false,
};

describe("the Seatbelt profile", () => {
  const lines = seatbeltProfile(view, undefined).split("\n");
  const about = (operation) => lines.filter((line) => line.includes(` ${operation} `));

  test("denies by default, and takes away inside a folder after it has allowed the folder", () => {
    expect(lines.slice(0, 2)).toEqual(["(version 1)", "(deny default)"]);
    expect(about("file-write*")).toEqual([
      '(deny file-write* file-link (subpath "/usr"))',
      '(allow file-write* file-link (subpath "/Users/a/w"))',
      '(deny file-write* file-link (literal "/Users/a/w/api/.env"))',
      '(deny file-write* file-link (subpath "/Users/a/w/.git/hooks"))',
      '(deny file-write* file-link (literal "/Users/a/w/\\") (allow default) \\\\.key"))',
      '(allow file-write* file-link (subpath "/Users/a/.tool-host/t"))',
    ]);
    expect(lines).toContain('(deny file-read* file-map-executable (literal "/Users/a/w/api/.env"))');
    expect(about("file-read*").join()).not.toContain('"/Users/a")');
  });

  test("keeps the folders above a protected file from being renamed", () => {
    for (const path of ["/Users/a/w", "/Users/a/w/api", "/Users/a/w/.git"])
      expect(about("file-write-unlink").join()).toContain(`(literal "${path}")`);
  });

  test("has no network but the proxy's port, and a GPU only when asked", () => {
    expect(lines.join()).not.toMatch(/network|iokit/);
    const wider = seatbeltProfile({ ...view, gpu: true }, 4321);
    expect(wider.match(/.*network.*/g)).toEqual(['(allow network-outbound (remote tcp "localhost:4321"))']);
    expect(wider).toContain("iokit-open");
  });

  test("has the service that fetches for certificates only where some site is allowed", () => {
    expect(seatbeltProfile(view, 4321)).not.toContain("trustd");
    expect(seatbeltProfile(view, 4321, true)).toContain("trustd");
  });
});

test.each([
  ['[core]\n\tbare = false\n[remote "origin"]\n\turl = https://example.org/a.git\n', true],
  ['[branch "fix/a"]\n\tmerge = refs/heads/fix/a\n', true],
  ["[core]\n\tfsmonitor = ./run\n", false],
  ["[core] fsmonitor = ./run\n", false],
  ["[core]\n\tbare = false\r\tpager = ./run\n", false],
  ["[include]\n\tpath = more\n", false],
  ["[constructor]\n\ta = b\n", false],
  ['[remote "a"]\n\turl = ext::./run\n', false],
  ["\tbare = false\n", false],
])("a new repository's settings: %j", (text, plain) => expect(isPlainGitConfig(text)).toBe(plain));

test.each([
  ["Error: EACCES: permission denied, open '/Users/a/w/api/.env'", "it hides api/.env"],
  ["cat: ../notes: No such file or directory", "it hides /Users/a/notes"],
  ["error: could not write config file .git/config: Device or resource busy", "git's settings"],
  ["npm error code EAI_AGAIN", "no network"],
  ["RuntimeError: No CUDA GPUs are available", "no GPU"],
  ["/bin/bash: line 1: frobnicate: command not found", undefined],
  ["/bin/bash: line 1: ./build.sh: Permission denied", undefined],
  ["cat: src/a.txt: No such file or directory", undefined],
  ["404 Not Found: https://example.org/a", undefined],
  ["AssertionError: 1 !== 2", undefined],
])("the cause of %j", (output, cause) => {
  const found = likelyCause(output, { view, root: "/Users/a/w", folder: "/Users/a/w", refused: [] });
  expect(found).toEqual(cause && expect.stringContaining(cause));
});

/** Runs the filter as the kernel would. */
function filtered(architecture, convention, number, argument = 0) {
  const [filter, data] = [seccompFilter(architecture), { 0: number, 4: convention, 16: argument }];
  for (let at = 0, value; ; at += 8) {
    const [code, operand] = [filter.readUInt16LE(at), filter.readUInt32LE(at + 4)];
    const holds = { 0x15: value === operand, 0x35: value >= operand, 0x45: (value & operand) !== 0 }[code];
    if (code === 0x06) return operand === 0x7fff0000 ? "allowed" : "refused";
    if (code === 0x20) value = data[operand];
    else at += 8 * filter[at + (holds ? 2 : 3)];
  }
}

test.each([
  ["x64", 0xc000003e, { clone: 56, socket: 41, keyctl: 250, read: 0 }],
  ["arm64", 0xc00000b7, { clone: 220, socket: 198, keyctl: 219, read: 63 }],
])("the filter of system calls on %s", (architecture, own, { clone, socket, keyctl, read }) => {
  const answers = (calls) => new Set(calls.map((call) => filtered(architecture, ...call)));
  expect(
    answers([
      [own, read],
      [own, clone, 0x11],
      [own, socket, 2],
    ]),
  ).toEqual(new Set(["allowed"]));
  const refused = [
    [own, clone, 0x10000011],
    [own, socket, 40],
    [own, keyctl],
    [own, 435],
    [0x40000003, read],
  ];
  expect(answers(refused)).toEqual(new Set(["refused"]));
});
