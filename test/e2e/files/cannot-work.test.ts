// Nobody is asked about a call that cannot work, and the early error is no way to learn what policy hides.
import * as fs from "node:fs";
import { join } from "node:path";
import { builtinTools } from "@tool-host/capabilities";
import { expect, test } from "vitest";
import { guarded } from "../../rig/guarded.ts";
import { readTree, writeFiles } from "../../rig/scratch.ts";

const ask = (kind, match) => ({ kind, match, decision: "needs-approval" });
const ASK_TO_CHANGE = [ask("group", "write"), ask("tool", "GrepFiles"), ask("tool", "FindFiles")];
const FILES = { "d/a.txt": "one\n", "d/b.txt": "two\n", "d/full/c.txt": "", "d/photo.png": Buffer.alloc(99) };

const DOOMED = [
  ["FileExists", "MoveFiles", { moves: [{ from: "d/a.txt", to: "d/b.txt" }] }],
  ["FileExists", "MoveFiles", { moves: [{ from: "d/a.txt", to: "d/full" }], overwrite: true }],
  ["FileNotFound", "MoveFiles", { moves: [{ from: "d/gone", to: "d/new" }] }],
  ["InvalidInput", "MoveFiles", { moves: [{ from: "d/a.txt", to: "d/new/" }] }],
  ["InvalidInput", "DeleteFiles", { paths: ["d/full"] }],
  ["FileNotFound", "DeleteFiles", { paths: ["d/a.txt", "d/gone"], recursive: true }],
  ["EditMismatch", "EditFile", { path: "d/a.txt", oldText: "three", newText: "3" }],
  ["FileNotFound", "EditFile", { path: "d/gone", oldText: "one", newText: "1" }],
  ["FileChanged", "WriteFile", { path: "d/a.txt", content: "", expectedSha256: "0".repeat(64) }],
  ["EncodingError", "WriteFile", { path: "d/photo.png", content: "text" }],
  ["NotAFile", "WriteFile", { path: "d/full", content: "" }],
  ["FileNotFound", "GrepFiles", { path: "d/gone", pattern: "x" }],
  ["InvalidInput", "FindFiles", { path: "d/a.txt", pattern: "*" }],
];

test.for(DOOMED)("%s comes in place of the question about %s %j", async ([code, tool, input]) => {
  const [asking, free] = [ASK_TO_CHANGE, []].map((rules) => guarded(FILES, { rules }));
  const { error } = await asking.call(tool, input);
  expect([error.code, asking.questions]).toEqual([code, []]);
  expect(error).toEqual((await free.call(tool, input)).error);
});

/** All that the caller or its person gets of a call that is declined. */
async function heardBy({ call, questions }, tool, input) {
  const { error } = await call(tool, input);
  return [error, questions.splice(0).map(({ summary }) => summary)];
}

test.for([
  ["a path", [ask("path", "d/**"), ask("path", "d")]],
  ["reading", [ask("group", "read"), ask("group", "write")]],
  ["ReadFile", [ask("tool", "ReadFile"), ...ASK_TO_CHANGE]],
])("where a rule asks about %s, the caller hears the same whatever is there", async ([, rules]) => {
  const works = { "d/a.txt": "three", "d/gone": "one", "d/photo.png": "", "d/full": "" };
  const disks = [FILES, works, {}].map((files) => guarded(files, { rules }));
  for (const [, tool, input] of [...DOOMED, ["", "ReadFile", { path: "d/gone" }]]) {
    const [first, ...others] = await Promise.all(disks.map((each) => heardBy(each, tool, input)));
    expect(first).toEqual([expect.objectContaining({ code: "ApprovalDeclined" }), [expect.any(String)]]);
    expect(others).toEqual([first, first]);
  }
});

test("a secret, or a link that leads out, changes no early error and causes none", async () => {
  const open = { "d/a.txt": "one", "e/.keep": "" };
  const [bare, full] = [open, { ...open, "e/.env": "KEY=1", "d/id.pem": "" }].map((files) =>
    guarded(files, { rules: ASK_TO_CHANGE }),
  );
  fs.symlinkSync(bare.root, join(full.root, "e/out"));
  fs.writeFileSync(Buffer.from(join(full.root, "d/bad\xe9.pem"), "latin1"), "");
  const calls = [
    ["DeleteFiles", { paths: ["e", "e/.keep"] }],
    ["DeleteFiles", { paths: ["e"], recursive: true }],
    ["DeleteFiles", { paths: ["e/.env"] }],
    ["DeleteFiles", { paths: ["e/.env", "e/.enf"] }],
    ["EditFile", { path: "e/.env", oldText: "KEY=2", newText: "" }],
    ["MoveFiles", { moves: [{ from: "d/a.txt", to: "e/.env" }] }],
    ["MoveFiles", { moves: [{ from: "e/.env", to: "d/a.txt" }] }],
    ["MoveFiles", { moves: [{ from: "e", to: "f" }] }],
  ];
  expect((await full.call("DeleteFiles", { paths: ["d"], recursive: true })).error.code).toBe(
    "ApprovalDeclined",
  );
  full.questions.length = 0;
  for (const [tool, input] of calls)
    expect(await heardBy(full, tool, input), JSON.stringify(input)).toEqual(await heardBy(bare, tool, input));
});

test("a pattern that is not valid is refused unasked, wherever it would search", async () => {
  const { call, questions } = guarded({});
  expect((await call("GrepFiles", { path: ".env", pattern: "(" })).error.code).toBe("InvalidInput");
  expect(questions).toEqual([]);
});

/** An owner who reads the card, does something to the disk, and allows. */
function reading(files, meanwhile) {
  const cards = [];
  const answer = async (root, question) => {
    cards.push(await question.inspect());
    writeFiles(root, meanwhile);
  };
  return { cards, ...guarded(files, { rules: [ask("path", "d/**")], answer }) };
}

test("a card that says that it cannot work is kept to, even if it could by then", async () => {
  const { call, cards, root } = reading({ "d/a": "" }, { "d/b": "mine" });
  expect((await call("DeleteFiles", { paths: ["d/a", "d/b"] })).error.code).toBe("FileNotFound");
  expect(cards).toMatchObject([
    { undo: "needless", isDangerous: false, cautions: [{ code: "cannot-work" }] },
  ]);
  expect(readTree(root)).toEqual({ "d/a": "", "d/b": "mine" });
});

test("a card about a new file allows no replacing", async () => {
  const { call, cards, root } = reading({}, { "d/a": "mine" });
  expect((await call("WriteFile", { path: "d/a", content: "new" })).error.code).toBe("FileChanged");
  expect([cards[0].wish.en, readTree(root)]).toEqual(["wants to create the file a", { "d/a": "mine" }]);
});

test("the owner's rehearsal tells the caller no more of a secret than the run would", async () => {
  const { call } = reading({ "d/.env": "a a" }, {});
  const [twice, never] = [
    await call("EditFile", { path: "d/.env", oldText: "a", newText: "" }),
    await call("EditFile", { path: "d/.env", oldText: "b", newText: "" }),
  ];
  expect([twice.error.code, twice.error]).toEqual(["EditMismatch", never.error]);
});

test("a folder that there is no time to count is said to hold more than was counted", async () => {
  const { lease } = guarded(Object.fromEntries(Array.from({ length: 100 }, (_, at) => [`d/${at}`, "1"])));
  const late = new AbortController();
  const { signal } = late;
  const tool = builtinTools.find(({ name }) => name === "FindFiles");
  const { card, rehearse } = await tool.plan({ path: "d", pattern: "*" }, lease, { signal });
  const { inspect } = await rehearse({
    signal,
    isOwners: true,
    sees: () => true,
    mayRead: () => (late.abort(), true),
  });
  const { facts } = card.kind.draw({ ...card.fields, ...(await inspect()) });
  expect(facts.at(-1).value.en).toMatch(/^more than \d\d? files, more than \d\d? bytes$/);
});
