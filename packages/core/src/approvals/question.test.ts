import { expect, test } from "vitest";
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

const asked = (reasons: Fact[], input: Record<string, unknown> = { line: "make" }) =>
  questionOf({
    subject: { name: "Build", group: "exec", readOnly: false },
    label: { wish: words, commandArguments: ["line"] },
    summary: fact("build", words),
    arguments: input,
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

test("a card has a command only if the arguments spell it out", () => {
  expect(asked([OUTSIDE]).card?.command).toEqual(command);
  expect(asked([OUTSIDE], {}).card?.command).toBeUndefined();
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
  expect(queue.cardOf(id)).toBe(question.card);
  queue.answer(id, { approved: true, by: "owner" });
  await answer;
  expect(queue.cardOf(id)).toBeUndefined();
});
