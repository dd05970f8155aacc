// What is asked about a transfer, and what the other end can learn before the answer.
import * as fs from "node:fs";
import { join } from "node:path";
import { halfOf, LANE } from "@tool-host/capabilities/transfer";
import { PipeEnd, farEndOf } from "@tool-host/protocol";
import { expect, test } from "vitest";
import { guarded } from "../../rig/guarded.ts";
import { readTree, writeFiles } from "../../rig/scratch.ts";

const askAbout = (kind, match) => [{ kind, match, decision: "needs-approval" }];

/** Pushes `files`, or the workspace of another `guarded`, to `to` on `host`. `heard` is all that the host sent to the other end. */
async function push(host, files, overwrite = false) {
  const transfer = { direction: "upload", localPath: ".", remotePath: "to", overwrite };
  const [near, heard] = [new PipeEnd(), []];
  const far = farEndOf(near);
  const spied = {
    receive: () => far.receive(),
    send: (lane, bytes) => (heard.push([lane, bytes.toString()]), far.send(lane, bytes)),
  };
  const [sending, receiving] = [halfOf("agent", transfer), halfOf("host", transfer)];
  const [, outcome] = await Promise.all([
    (files.root ? files : guarded(files, { mode: "full" })).run(sending.tool, sending.input, near),
    host.run(receiving.tool, receiving.input, spied).finally(() => [far, near].forEach((end) => end.close())),
  ]);
  return { outcome, heard, asked: host.questions.splice(0).map(({ summary }) => summary) };
}

/** An owner who reads the card, does something to the disk, and allows. */
function reading(files, meanwhile = {}) {
  const cards = [];
  const answer = async (root, question) => {
    cards.push(await question.inspect());
    writeFiles(root, meanwhile);
  };
  return { cards, ...guarded(files, { rules: askAbout("path", "to/**"), answer }) };
}

test("a push that lacks overwrite fails unasked, also beside a file that is asked about", async () => {
  const host = guarded({ "to/same": "1", "to/differs": "1", "to/.env": "1" });
  const { outcome, asked } = await push(host, { same: "1", differs: "2", ".env": "2", ".mcp.json": "" });
  expect([outcome.error.code, asked]).toEqual(["FileExists", []]);
  expect(outcome.error.message).toMatch(/^Different contents are already at to\/differs\. /);
});

test.for([false, true])(
  "where it may not read, the sender hears the same whatever is there (overwrite: %s)",
  async (overwrite) => {
    const disks = [
      {},
      { "to/a": "1" },
      { "to/a": "2" },
      { "to/a": "longer" },
      { "to/a/folder": "" },
      { to: "" },
    ];
    const heard = [];
    for (const files of disks) {
      const host = guarded(files, { rules: [...askAbout("path", "to/**"), ...askAbout("path", "to")] });
      heard.push(await push(host, { a: "1", b: "1" }, overwrite));
    }
    expect(heard[0]).toMatchObject({ outcome: { error: { code: "ApprovalDeclined" } } });
    expect(heard[0].heard[0]).toEqual([LANE.compare, "[1,2]"]);
    expect(heard).toEqual(disks.map(() => heard[0]));
  },
);

test("one question names what differs, and the digests fetched for it serve the copy", async () => {
  const host = reading({ "to/same": "1", "to/differs": "1", "to/longer": "1" });
  const files = { same: "1", differs: "2", longer: "22", fresh: "3" };
  const { outcome, asked } = await push(host, files, true);
  expect([outcome.data, asked.length]).toMatchObject([{ files: 3, skipped: 1 }, 1]);
  expect(host.cards[0].lists.map(({ items }) => items)).toEqual([["differs", "longer"], ["fresh"]]);
  expect(readTree(join(host.root, "to"))).toEqual(files);
});

test.for([{ "to/same": "2" }, { "to/fresh": "mine" }])(
  "a file that the card did not name is not replaced: %j",
  async (meanwhile) => {
    const host = reading({ "to/same": "1" }, meanwhile);
    const { outcome } = await push(host, { same: "1", fresh: "3" }, true);
    expect([outcome.error.code, readTree(host.root)]).toEqual([
      "FileChanged",
      { "to/same": "1", ...meanwhile },
    ]);
  },
);

test("pulling a folder again finds its secret identical, though the agent's person is asked about that", async () => {
  const files = { "d/a": "1", "d/.env": "KEY=1" };
  const [host, agent] = [guarded(files, { mode: "full" }), guarded(files, { answer() {} })];
  const transfer = { direction: "download", localPath: "d", remotePath: "d", overwrite: false };
  const [sending, receiving, near] = [halfOf("host", transfer), halfOf("agent", transfer), new PipeEnd()];
  const far = farEndOf(near);
  const [, outcome] = await Promise.all([
    host.run(sending.tool, sending.input, far),
    agent.run(receiving.tool, receiving.input, near).finally(() => [far, near].forEach((end) => end.close())),
  ]);
  expect([outcome.error ?? outcome.data, agent.questions.length]).toMatchObject([
    { files: 0, skipped: 2 },
    1,
  ]);
});

test("what is too much to hash before a question is said to be replaced if it differs", async () => {
  const cards = [];
  const answer = async (_, question) => {
    cards.push(await question.inspect());
    throw new Error("Declined.");
  };
  const [host, agent] = [
    guarded({ "to/film": "" }, { rules: askAbout("path", "to/**"), answer }),
    guarded({ film: "" }),
  ];
  for (const film of [join(host.root, "to/film"), join(agent.root, "film")]) fs.truncateSync(film, 2 ** 31);
  const { heard } = await push(host, agent, true);
  expect([heard, cards[0].wish.en]).toEqual([[], "wants to replace up to 1 of your files in the folder to"]);
});

test("a pull that a link will stop fails unasked, unless policy hides that link", async () => {
  const { tool, input } = halfOf("host", { direction: "download", localPath: ".", remotePath: "d" });
  const outcomes = [];
  for (const link of ["d/link", "d/id.pem"]) {
    const { root, run } = guarded({ "d/.env": "", "d/a": "" });
    fs.symlinkSync("a", join(root, link));
    outcomes.push((await run(tool, input, new PipeEnd())).error.code);
  }
  expect(outcomes).toEqual(["LinkRefused", "ApprovalDeclined"]);
});
