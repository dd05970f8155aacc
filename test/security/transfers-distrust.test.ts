import { createHash } from "node:crypto";
import { join } from "node:path";
import { halfOf, LANE } from "@tool-host/capabilities/transfer";
import { PipeEnd } from "@tool-host/protocol";
import { afterAll, describe, expect, test } from "vitest";
import { entriesOf } from "../rig/folders.ts";
import { codeOf, pair, sharedByFile } from "../rig/pair.ts";
import { readTree, scratch } from "../rig/scratch.ts";

const { defer, cleanUp } = sharedByFile();
afterAll(cleanUp);
let usual;

const folder = (path) => [path, null, 0o755, 0];
const file = (path, size = 2) => [path, size, 0o644, 0];
const signed = (text, hashed = text) =>
  Buffer.concat([Buffer.from(text), createHash("sha256").update(hashed).digest()]);
const pages = (lane, items) => [
  [lane, Buffer.from(JSON.stringify(items))],
  [lane, Buffer.alloc(0)],
];

// The test plays the other end, with none of its checks.
describe.each(["host", "agent"])("the %s's end of a transfer", (side) => {
  async function against(role: "receives" | "sends", path: string, packets, more = {}) {
    const { inviter } = await (usual ??= pair({ mode: "full", defer }));
    const direction = (role === "receives") === (side === "host") ? "upload" : "download";
    const { tool, input } = halfOf(side, { direction, localPath: path, remotePath: path, ...more });
    const pipe = new PipeEnd();
    for (const [lane, bytes] of [...packets, [LANE.stop, Buffer.alloc(0)]]) await pipe.send(lane, bytes);
    if (side === "host") return inviter.conversation({ route: "box" }).stream(tool.name, input, pipe);
    return inviter.local.run({
      tool,
      input,
      pipe,
      signal: new AbortController().signal,
      progress() {},
      ask: async () => true,
    });
  }

  test.each([
    ["an honest sender", [file("a")], [signed("ok")], "ok", { "in/a": "ok" }],
    ["a name that climbs", [file("../a")], [signed("no")], "NameRefused", {}],
    [
      "a name that climbs through a folder",
      [folder("d"), folder("d/.."), file("d/../a")],
      [signed("no")],
      "NameRefused",
      {},
    ],
    ["an absolute name", [file("/a")], [signed("no")], "NameRefused", {}],
    ["a name in a folder that was not announced", [file("d/a")], [signed("no")], "NameRefused", {}],
    ["a name below a file", [file("a"), file("a/b")], [signed("no")], "NameRefused", {}],
    ["a name given twice", [file("a"), file("a")], [signed("no")], "NameRefused", {}],
    ["a name with a NUL", [file("a\0b")], [signed("no")], "NameRefused", {}],
    ["a name that is too long", [file("a"), file("n".repeat(256))], [signed("no")], "NameRefused", {}],
    ["a negative size", [file("a", -1)], [], "ProtocolMismatch", {}],
    ["a wrong hash", [file("a")], [signed("no", "ok")], "ChecksumMismatch", {}],
    ["more bytes than announced", [file("a")], [signed("more")], "ChecksumMismatch", {}],
    [
      "fewer bytes than announced",
      [file("a", 9), file("b")],
      [signed("few"), signed("no")],
      "ChecksumMismatch",
      {},
    ],
    [
      "a file that was not announced",
      [file("a")],
      [signed("ok"), signed("no")],
      "ProtocolMismatch",
      { "in/a": "ok" },
    ],
  ])("meets %s", async (_what, entries, data, code, tree) => {
    const root = scratch();
    const packets = [...pages(LANE.listing, [folder(""), ...entries]), [LANE.data, Buffer.concat(data)]];
    expect(codeOf(await against("receives", join(root, "in"), packets))).toBe(code);
    expect(readTree(root)).toEqual(tree);
  });

  const LARGE = 70_000;
  const pairOf = (...numbers) => Buffer.from(Float64Array.from(numbers).buffer);
  const literal = [pairOf(-1, LARGE), signed("x".repeat(LARGE))];

  test.each([
    ["an honest large file", [pairOf(LARGE, 0), ...literal], "ok"],
    ["a part that is longer than its file", [pairOf(LARGE - 1, 0), ...literal], "ProtocolMismatch"],
    ["a part of a basis that is not there", [pairOf(LARGE, 0), pairOf(0, LARGE)], "ProtocolMismatch"],
    ["a size that is no number", [pairOf(NaN, 0)], "ProtocolMismatch"],
    ["a length that is a fraction", [pairOf(LARGE, 0), pairOf(-1, 0.5)], "ProtocolMismatch"],
    ...(side === "host" ? [["growth past the host's limit", [pairOf(2 ** 50, 0)], "FileChanged"]] : []),
  ])("meets %s", async (_what, data, code) => {
    const root = scratch();
    const packets = [
      ...pages(LANE.listing, [folder(""), file("a", LARGE)]),
      [LANE.data, Buffer.concat(data)],
    ];
    expect(codeOf(await against("receives", join(root, "in"), packets))).toBe(code);
    expect(Object.keys(readTree(root))).toEqual(code === "ok" ? ["in/a"] : []);
  });

  test.each([
    [
      "links that lead out",
      [
        ["a", "/etc"],
        ["d/b", "../.."],
        ["d/c", "x/../.."],
        ["e", "d"],
      ],
      "ok",
      { d: "/", e: "-> d" },
    ],
    ["a link whose name climbs", [["../a", "x"]], "NameRefused", {}],
    [
      "a link below a link",
      [
        ["a", "d"],
        ["a/b", ".."],
      ],
      "NameRefused",
      {},
    ],
    ["a link in a folder's place", [["d", "."]], "NameRefused", {}],
  ])("meets %s", async (_what, links, code, entries) => {
    const root = scratch();
    const packets = [...pages(LANE.listing, [folder(""), folder("d")]), ...pages(LANE.links, links)];
    expect([codeOf(await against("receives", root, packets, { links: true })), entriesOf(root)]).toEqual([
      code,
      entries,
    ]);
  });

  test.each([[0], [2]])("does not send entry %i, which is no announced file", async (index) => {
    const packets = [...pages(LANE.compare, []), ...pages(LANE.wanted, [[index, 0]])];
    expect(codeOf(await against("sends", scratch({ a: "a" }), packets))).toBe("ProtocolMismatch");
  });
});
