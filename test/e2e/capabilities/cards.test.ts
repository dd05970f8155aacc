// Every kind of card, effect and tool is taken from its registry, so a new one fails here until it has a sample and both
// languages. packages/tool-host/src/audit/history/row.test.ts does the same for events.
import { homedir } from "node:os";
import { dirname } from "node:path";
import { builtinTools, cardKinds, effectKinds } from "@tool-host/capabilities";
import {
  cardText,
  decide,
  drawStored,
  lossEffect,
  MODES,
  NO_TOOL,
  type PlannedCard,
  questionOf,
  readLine,
  storedCard,
} from "@tool-host/core";
import { readAudit } from "@tool-host/host";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { pluginQuestion } from "../../../packages/capabilities/src/plugins/effect.ts";
import { keepQuestion } from "../../../packages/tool-host/src/serving/keep-question.ts";
import { fileCards } from "../../rig/card-samples/files.ts";
import { pair, sharedByFile } from "../../rig/pair.ts";
import { scratch } from "../../rig/scratch.ts";

/** Each pair of English and Chinese in `value`. */
const phrasesIn = (value) =>
  typeof value !== "object" || value === null
    ? []
    : "en" in value || "zh" in value
      ? [value]
      : Object.values(value).flatMap(phrasesIn);

/** The samples' names have no two letters in a row, apart from these. */
const NAMES = /txt|tool-host|git|[kMGT]B/g;

function expectTranslated(card) {
  for (const { en, zh } of phrasesIn(card)) {
    expect(en).toMatch(/^[^\p{Script=Han}]+$/u);
    expect(en).not.toMatch(/undefined|NaN|\[object|\bagent\b|KiB|MiB/);
    // Only a phrase with no words, such as a size, is the same in both.
    if (/[a-z]{2}/i.test(en.replace(NAMES, ""))) expect(zh, en).toMatch(/\p{Script=Han}/u);
    expect(zh.replace(NAMES, "")).not.toMatch(/[a-z]{2}/i);
  }
  for (const { zh } of [card.wish, card.title]) expect(zh).toMatch(/\p{Script=Han}/u);
  const { headline, lines } = cardText(card, { language: "zh", from: "b" });
  expect([headline, ...lines].join("\n").replace(NAMES, "")).not.toMatch(/[a-z]{2}/i);
}

const cards = (code: string, ...samples: object[]): PlannedCard[] =>
  samples.map((fields) => cardKinds.find((kind) => kind.code === code).of(fields));

const CARDS = [
  ...fileCards,
  ...cards(
    "command",
    { line: "a" },
    { line: "a", folder: "/d", shell: "s", onTerminal: true },
    { line: "a", detach: true, unsandboxed: true },
    { line: "a", streamed: true },
  ),
  ...cards("terminal", ...["kill", "close", "read"].map((use) => ({ use, command: "a" })), {
    use: "type",
    command: "a",
    input: "y",
  }),
  ...cards(
    "job",
    { action: "list" },
    { action: "logs", id: "j-1" },
    { action: "kill", id: "j-1", command: "a" },
  ),
  ...cards("port", { port: 80 }, { port: 80, sandbox: "only" }, { port: 80, sandbox: "too" }),
  ...cards("command-site", { site: "a.b", command: "a" }, { site: "10.0.0.1", via: "a.b", command: "a" }),
  ...cards("site", { site: "a.b", use: "browser" }, { site: "10.0.0.1", via: "a.b", use: "web" }),
  ...cards("web-fetch", { site: "a.b" }),
  ...cards(
    "browse",
    { steps: [{ action: "close" }] },
    { steps: [{ action: "upload", subject: "a" }], site: "a.b" },
  ),
  ...cards("page-script", { site: "a.b", script: "a" }),
  ...cards("browser-handover", ...[true, false].map((isShown) => ({ site: "a.b", reason: "r", isShown }))),
  ...cards(
    "desktop",
    { desktop: "screen", steps: [{ action: "click", subject: "a", window: "b" }] },
    { desktop: "private", steps: [{ action: "type" }] },
  ),
  ...cards("desktop-handover", ...["screen", "private"].map((desktop) => ({ desktop, reason: "r" }))),
  ...cards("code", { path: "/d/a.c" }),
  ...cards(
    "mcp-call",
    { server: "s", tool: "t" },
    { server: "s", tool: "t", description: "d", input: { a: "1".repeat(400) } },
  ),
  ...cards("language-server", { command: "a" }),
  ...cards(
    "plugin-call",
    { tool: "T", plugin: "p", version: "1" },
    { tool: "T", plugin: "p", version: "1", input: { a: 1 } },
  ),
];

test.each([
  ["delete", { paths: [{ path: "/" }], count: 1 }, "Delete your whole disk /"],
  ["delete", { paths: [{ path: "a" }, { path: homedir() }], count: 2 }, "among them your whole home folder"],
  ["move", { moves: [{ path: homedir(), to: "/a/b/c" }], count: 1 }, "Move your whole home folder"],
  ["find", { path: "/Volumes/Photos", pattern: "*" }, "your whole disk Photos"],
  ["find", { path: dirname(homedir()), pattern: "*" }, "your whole"],
  ["find", { path: `${homedir()}/a`, isFolder: true, pattern: "*" }, "your folder a"],
])("the title of %s tells a disk or the home folder from any other: %j", (code, fields, words) => {
  expect(drawStored({ code, fields }, cardKinds).title.en).toContain(words);
});

test("no two kinds of card have one code", () => {
  expect(new Set(cardKinds.map(({ code }) => code)).size).toBe(cardKinds.length);
});

test.each(cardKinds.map(({ code }) => code))(
  "the card %s is in both languages, also from the audit log",
  (code) => {
    const samples = CARDS.filter(({ kind }) => kind.code === code);
    expect(samples, "it needs a sample").not.toEqual([]);
    for (const sample of samples) {
      const card = sample.kind.draw(sample.fields);
      const stored = drawStored(JSON.parse(JSON.stringify(storedCard(sample))), cardKinds);
      for (const each of [card, stored]) expectTranslated(each);
      expect(stored.title).toEqual(card.title);
    }
  },
);

const bundle = { manifest: { name: "p", version: "1" }, fingerprint: "0".repeat(64), files: 1, bytes: 1 };
const site = { host: "a.b", port: 443, use: "sandbox" };
const path = { shown: "/d/a.txt", spelled: "/d/a.txt", real: "/e/a.txt" };

const EFFECTS = {
  read: [{ path }],
  write: [{ path }],
  command: [{ line: "a", shell: "/bin/sh", folder: "/w" }],
  loss: [{}, { breaksPromise: true }],
  site: [site, { ...site, locality: "machine" }, { ...site, locality: "private", via: "c.d" }],
  browse: [{}],
  "page-script": [{ site: "a.b", script: "a" }],
  desktop: [{ desktop: "screen" }, { desktop: "private" }, { desktop: "screen", granted: true }],
  handover: [{ id: "i" }],
  shell: [{ program: "s" }],
  detach: [{}],
  unsandboxed: [{}],
  terminal: [{ command: "a" }],
  typing: [{ terminal: "s-1", command: "a" }],
  job: [{ ends: false }, { id: "j-1", ends: true }],
  "language-server": [true, false].map((starts) => ({ command: "a", starts, granted: false })),
  mcp: [true, false].map((readOnly) => ({ server: "s", tool: "t", serverId: "i", readOnly })),
  plugin: [{ bundle }],
  port: [undefined, "only", "too"].map((sandbox) => ({ port: 80, sandbox })),
};

test.each(["read", "write", "command", ...[lossEffect, ...effectKinds].map(({ kind }) => kind)])(
  "the effect %s words a question in both languages, in every mode",
  (kind) => {
    expect(EFFECTS[kind], "it needs a sample").toBeDefined();
    for (const fields of EFFECTS[kind])
      for (const mode of MODES) {
        const folders = { root: "/w", stateFolder: "/s", spillFolder: "/s/o" };
        const sandbox = mode === "sandbox" ? { works: true } : undefined;
        const policy = { mode, sandbox, rules: [], now: 0, effectKinds, readLine, ...folders };
        const effects = [{ ...fields, kind }];
        const open = decide(NO_TOOL, effects, policy).findings;
        const { card, choices } = questionOf({
          subject: NO_TOOL,
          summary: "",
          arguments: {},
          effects: [effects],
          open,
          policy,
        });
        expectTranslated({ ...card, choices });
      }
  },
);

test("so do the questions about a plugin, and about files that were set aside", () => {
  expectTranslated(pluginQuestion(bundle, ["T"], "").card);
  const offered = (name: string) => ({ entry: { path: `/w/${name}`, aside: `/w/${name}.1` } });
  const parts = ["file", "link", "folder"].map((kind) => ({ path: kind[0], kind, bytes: Buffer.from("x") }));
  for (const some of [[offered("a")], [offered("a"), { ...offered("b"), parts }]]) {
    const { card } = keepQuestion("/w", some);
    expectTranslated(card);
    expect(card.preview?.diff ?? "").not.toMatch(/[a-z]{2}/i);
  }
});

describe("a call of each tool has a card", () => {
  const { defer, cleanUp } = sharedByFile();
  afterAll(cleanUp);
  let rig, talk;
  beforeAll(async () => {
    rig = await pair({ defer, mode: "full", files: { "a.txt": "a\n", "AGENTS.md": "a\n" } });
    talk = await rig.connect();
  });

  const call = (tool: string, input: object) => () => talk.call(tool, input);
  const transfer = (direction: string, localPath: string, remotePath: string) =>
    call("RemoteToolHost.Transfer", { direction, localPath, remotePath });
  /** A sync both ways, one of whose calls has the card `code`. */
  const sync = (code: string) => async () => {
    const before = (await readAudit(rig.state.audit)).length;
    await rig.agent.ok("sync", scratch({ [code]: "" }), "box:.");
    const codes = (await readAudit(rig.state.audit)).slice(before).map(({ card }) => card?.code);
    expect(codes).toContain(code);
  };
  const CALLS = {
    ReadFile: call("ReadFile", { path: "a.txt" }),
    "ReadFile.Unasked": () => rig.connect(),
    WriteFile: call("WriteFile", { path: "b.txt", content: "b" }),
    EditFile: call("EditFile", { path: "a.txt", oldText: "a", newText: "c" }),
    FindFiles: call("FindFiles", { pattern: "*" }),
    GrepFiles: call("GrepFiles", { pattern: "a" }),
    MoveFiles: call("MoveFiles", { moves: [{ from: "c.txt", to: "d.txt" }] }),
    DeleteFiles: call("DeleteFiles", { paths: ["d.txt"] }),
    Exec: call("Exec", { command: "true" }),
    ExecStream: () => rig.agent.run(["exec", "box", "--", "true"]),
    async WriteStdin() {
      const { sessionId } = (await talk.call("Exec", { command: "cat", runInBackground: true })).data;
      await talk.call("WriteStdin", { sessionId, input: "typed-secret\n", yieldTimeMs: 1 });
    },
    "RemoteToolHost.Jobs": call("RemoteToolHost.Jobs", { action: "list" }),
    JobStream: () => rig.agent.run(["jobs", "logs", "box", "j-00000000"]),
    "Transfer.Send": transfer("download", "got.txt", "a.txt"),
    "Transfer.Receive": transfer("upload", ".", "sent"),
    "Transfer.Sync": sync("sync"),
    "Transfer.SyncSend": sync("send"),
    "Transfer.SyncReceive": sync("receive"),
    LSP: call("LSP", { operation: "diagnostics", filePath: "a.txt" }),
    Browser: call("Browser", {
      actions: [{ action: "close" }, { action: "type", ref: "e1", text: "typed-secret" }],
    }),
    async Desktop() {
      await rig.host.ok("desktop", "on");
      await talk.call("Desktop", { actions: [{ action: "type", text: "typed-secret" }] });
    },
    DesktopView: () => rig.agent.run(["desktop", "view", "box"]),
    BrowserView: () => rig.agent.run(["browser", "view", "box"]),
    WebFetch: call("WebFetch", { url: "127.0.0.1:2" }),
    ForwardStream: call("RemoteToolHost.Forward", { remotePort: 1, localPort: 0 }),
  };

  test.each(builtinTools.map(({ name, actsAs = name }) => [name, actsAs]))("%s", async (name, actsAs) => {
    expect(CALLS[name], "it needs a sample").toBeDefined();
    const entries = () => readAudit(rig.state.audit);
    const before = (await entries()).length;
    await CALLS[name]();
    const latest = async () => (await entries()).slice(before).findLast(({ tool }) => tool === actsAs);
    await expect.poll(latest).toHaveProperty("card");
    expect(drawStored((await latest()).card, cardKinds).title.zh).toMatch(/\p{Script=Han}/u);
    expect(JSON.stringify(await entries())).not.toContain("typed-secret");
  });
});
