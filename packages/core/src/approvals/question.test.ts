import { expect, test } from "vitest";
import { defineCard } from "../cards/card.ts";
import type { Fact } from "../fact.ts";
import type { PolicyFinding } from "../policy/decide.ts";
import type { Effect, PolicyContext } from "../policy/effect.ts";
import { OUTSIDE, SECRET } from "../policy/reasons.ts";
import { MAX_REASONS, questionOf } from "./question.ts";
import { ApprovalQueue, type Waiting } from "./queue.ts";

const words = { en: "any words", zh: "任意文字" };
const fact = (code: string, caution?: Fact["caution"]): Fact => ({ code, ...words, caution });
const policy: PolicyContext = {
  mode: "workspace",
  rules: [],
  now: 0,
  root: "/work",
  stateFolder: "/state",
  spillFolder: "/state/spill",
};
const command: Effect = { kind: "command", line: "make", shell: "/bin/sh", folder: "/work" };

const buildCard = defineCard("build", () => ({
  action: "run",
  wish: words,
  title: words,
  cautions: [{ code: "build", ...words }],
}));

const asked = (reasons: Fact[], card = buildCard.of({})) =>
  questionOf({
    subject: { name: "Build", group: "exec", readOnly: false },
    card,
    summary: "Build",
    arguments: { line: "make" },
    effects: [[command]],
    open: reasons.map((reason): PolicyFinding => ({ decision: "needs-approval", reason })),
    policy,
  });

test("a card has one caution for each code, the gravest first, also of reasons that the list leaves out", () => {
  const many = Array.from({ length: MAX_REASONS }, (_, at) => fact(`plain-${at}`));
  const { card, grounds } = asked([
    SECRET,
    SECRET,
    OUTSIDE,
    ...many,
    fact("last", { ...words, grave: true }),
  ]);
  expect(grounds?.map(({ code }) => code)).not.toContain("last");
  expect(card?.cautions.map(({ code }) => code)).toEqual([
    "last",
    "command",
    "build",
    "outside-workspace",
    "secret",
  ]);
});

test("the disk is looked at only when a card is wanted, once for a call, and a failure costs only those facts", async () => {
  const counted = defineCard<{ files?: number }>("count", ({ files }) => ({
    action: "read",
    wish: { en: `files: ${files}`, zh: "" },
    title: words,
  }));
  let looks = 0;
  const card = counted.of({}, () => Promise.resolve({ files: ++looks }));
  const [first, second] = [asked([OUTSIDE], card), asked([SECRET], card)];
  expect(looks).toBe(0);
  expect((await first.inspect?.())?.wish.en).toBe("files: 1");
  expect((await second.inspect?.())?.wish.en).toBe("files: 1");
  expect(card.fields).toEqual({ files: 1 });
  const failing = counted.of({}, () => Promise.reject(new Error("gone")));
  expect((await asked([OUTSIDE], failing).inspect?.())?.wish.en).toBe("files: undefined");
});

test("the queue passes a question on without its card", async () => {
  const [queue, question] = [new ApprovalQueue(), asked([OUTSIDE])];
  const posted: Waiting[] = [];
  const answer = queue.ask(question, {
    target: "local",
    timeoutMs: 60_000,
    signal: new AbortController().signal,
    onPosted: (waiting) => posted.push(waiting),
  });
  const id = posted[0]?.id ?? "";
  expect([...posted, ...queue.list()].map((waiting) => "card" in waiting)).toEqual([false, false]);
  expect(await queue.cardOf(id)).toEqual(question.card);
  queue.answer(id, { approved: true, by: "owner" });
  await answer;
  expect(await queue.cardOf(id)).toBeUndefined();
});
