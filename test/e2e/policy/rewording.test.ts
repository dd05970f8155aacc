// Programs go by codes and fields, so English can be reworded freely. This builds the product with all of it changed.
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import ts from "typescript";
import { expect, test } from "vitest";
import { buildEdited } from "../../rig/build-with.ts";
import { type Account, Machine } from "../../rig/machine.ts";
import { pair } from "../../rig/pair.ts";
import { windowAt } from "../../rig/satellite.ts";
import { scratch } from "../../rig/scratch.ts";

/** Turns each letter into its full-width form. No pattern for the old words matches that, and NFKC gives them back. */
const REWORD = `function __reword(words) {
  if (typeof words === "function") return (...args) => __reword(words(...args));
  if (typeof words !== "string") return words;
  return words.replace(/[a-z]/gi, (letter) => String.fromCharCode(letter.charCodeAt(0) + 0xfee0));
}`;

/** The expression that `node` gives English with: a phrase, an event's sentence, or the message of news or an error. */
function englishIn(node: ts.Node) {
  if (ts.isPropertyAssignment(node) && ["en", "brief", "message"].includes(node.name.getText()))
    return node.initializer;
  return ts.isNewExpression(node) && node.expression.getText() === "ToolHostError" && node.arguments?.[1];
}

function reword(source: string) {
  const inserts: [number, string][] = [];
  const visit = (node: ts.Node) => {
    const english = englishIn(node);
    if (english) inserts.push([english.getStart(), "__reword("], [english.end, ")"]);
    ts.forEachChild(node, visit);
  };
  visit(ts.createSourceFile("source.ts", source, ts.ScriptTarget.Latest, true));
  const insert = (text, [at, piece]) => text.slice(0, at) + piece + text.slice(at);
  return inserts.sort(([a], [b]) => b - a).reduce(insert, `${source}\n${REWORD}`);
}

/** One owner's day with the program `account`: what was decided, asked and recorded. */
async function story(account: Account | undefined) {
  const outside = scratch({ "far.txt": "far\n" });
  const host = Object.assign(new Machine(), { account });
  const box = await pair({ host, files: { "a.txt": "a\n", ".env": "KEY=1\n", "kept/b.txt": "b\n" } });
  symlinkSync(join(outside, "far.txt"), join(box.dir, "link.txt"));
  const [, url] = await host.start(["tray", "--no-open", "--json"]).says(/"url": "(.*)"/);
  const { view, ask } = windowAt(url);
  await expect.poll(async () => (await view()).pairings[0]?.online).toBe(true);
  await host.ok("policy", "path", "kept/**", "deny");
  const talk = await box.connect();

  const [results, questions] = [[], []];
  async function call(tool, input, answer?: "once" | "decline") {
    const calling = talk.call(tool, input);
    if (answer) {
      await expect.poll(async () => (await view()).questions).toHaveLength(1);
      const [{ id, ...question }] = (await view()).questions;
      questions.push({ ...question, expiresAt: undefined, pairing: undefined });
      await ask("answer", { id, answer });
    }
    const result = await calling;
    results.push(result.ok ? "ok" : result.error.code);
    await expect.poll(async () => (await view()).questions).toEqual([]);
    return result;
  }
  await call("ReadFile", { path: "a.txt" });
  await call("WriteFile", { path: "new.txt", content: "new\n" });
  await call("ReadFile", { path: "kept/b.txt" });
  await call("ReadFile", { path: ".env" }, "decline");
  await call("WriteFile", { path: "link.txt", content: "near\n" }, "decline");
  await call("WriteFile", { path: ".vscode/tasks.json", content: "{}" }, "decline");
  await call("Exec", { command: "exit 3" }, "once");
  await call("Exec", { command: "echo job", detach: true }, "decline");
  await host.ok("undo", "--yes");
  await host.ok("policy", "unset", "path", "kept/**");
  await host.ok("policy", "mode", "read-only");
  await host.ok("pause");
  await host.ok("resume");
  await expect.poll(async () => (await view()).history[0].code).toBe("resumed");

  const { rows } = (await ask("history")).value;
  const varying = { key: undefined, time: undefined, after: undefined, ms: undefined };
  const history = rows.map((row) => ({ ...(row.latest ?? row), ...varying }));
  const { entries } = await host.json("audit");
  const decisions = entries.filter(({ tool }) => tool).map(({ tool, decision }) => [tool, decision]);
  // Without their times, and in no order, since two processes wrote them.
  const lines = (await host.ok("audit"))
    .trim()
    .split("\n")
    .map((line) => line.replace(/^.*? {2}/, ""));
  const all = JSON.stringify({ results, decisions, questions, history, lines });
  const plain = all.normalize("NFKC").replaceAll(box.dir, "DIR").replaceAll(outside, "OUTSIDE");
  const comparable = JSON.parse(plain.replace(/\b[0-9a-f]{8}\b|127\.0\.0\.1:\d+/g, "ID"));
  comparable.lines.sort();
  return { ...JSON.parse(all), comparable };
}

test("rewording the English changes no decision, warning or history row", { timeout: 240_000 }, async () => {
  const usual = await story(undefined);
  const reworded = await story(await buildEdited(/packages.[\w-]+.src..*\.ts$/, reword));
  expect(reworded.comparable).toEqual(usual.comparable);

  // The story has what it is about, and the other build has none of its English.
  expect(usual.results).toEqual(expect.arrayContaining(["ok", "PolicyDenied", "ApprovalDeclined"]));
  expect(usual.history.flatMap(({ code }) => code ?? [])).toEqual([
    "resumed",
    "paused",
    "mode-set",
    "rules-unset",
    "restored",
    "visit-ended",
    "disconnected",
    "rule-set",
    "paired",
  ]);
  for (const { card } of usual.questions) expect(card.cautions).not.toEqual([]);
  const phrases = reworded.questions.flatMap(({ card }) => [card.wish, card.title, ...card.cautions]);
  for (const { en } of [...phrases, ...reworded.history.map(({ title }) => title)])
    expect(en).not.toMatch(/[a-z]{3} [a-z]{2}|^[a-z]+$/i);
});
