import { type ApprovalRequest, deferred } from "@tool-host/protocol";
import { expect, test } from "vitest";
import type { ApprovalHandler } from "../interface.ts";
import { onEachPlace } from "./fan-out.ts";

type Ask = (changes?: Partial<ApprovalRequest>, signal?: AbortSignal) => Promise<boolean>;

/** Runs each place's script, and gives what it came to, and the summaries that the person saw. */
async function run(
  scripts: Record<string, (ask: Ask) => Promise<boolean>>,
  answer: ApprovalHandler,
  parallel = 32,
) {
  const seen: string[] = [];
  const places = Object.keys(scripts).map((label) => ({ label, target: label }));
  const onApproval: ApprovalHandler = (request, context) => {
    seen.push(request.summary);
    return answer(request, context);
  };
  const results = await onEachPlace(places, { parallel, onApproval, onProgress() {} }, async (place, own) => {
    const { label, target } = place;
    const usual = {
      id: label,
      tool: "Exec",
      summary: "Run x",
      reasons: [],
      arguments: {},
      target,
      expiresAt: "",
    };
    const ask: Ask = async (changes, signal = new AbortController().signal) =>
      own.onApproval({ ...usual, ...changes }, { signal });
    return { place: label, status: "", ok: (await scripts[label]?.(ask)) ?? false };
  });
  return { seen, oks: results.map(({ ok }) => ok) };
}

const once = (ask: Ask) => ask();

test.each([true, false])(
  "the answer %s also holds for the named places whose turn comes later",
  async (yes) => {
    expect(await run({ a: once, b: once, c: once }, () => yes, 1)).toEqual({
      seen: ["For a, b, c: Run x"],
      oks: [yes, yes, yes],
    });
  },
);

test.each<Partial<ApprovalRequest>>([
  { summary: "Run y" },
  { reasons: ["it may hold a secret"] },
  { grounds: [{ effect: "loss", code: "permanent", text: "" }] },
  { arguments: { unsandboxed: true } },
  { target: "local" },
])("a yes does not cover a later question with %j", async (changes) => {
  let answers = 0;
  const { oks } = await run({ a: once, b: (ask) => ask(changes) }, () => answers++ === 0, 1);
  expect(oks).toEqual([true, false]);
});

test("a yes is good once on each place", async () => {
  const twice = async (ask: Ask) => (await ask()) && ask();
  const { seen } = await run({ a: twice, b: twice }, () => true);
  expect(seen).toEqual(["For a, b: Run x", "For a, b: Run x"]);
});

test("a question stays while any place waits for it, and is withdrawn with the last", async () => {
  const [first, second, states] = [new AbortController(), new AbortController(), [] as boolean[]];
  const { oks } = await run(
    { a: (ask) => ask({}, first.signal), b: (ask) => ask({}, second.signal) },
    (_, { signal }) => {
      for (const each of [first, second]) {
        each.abort();
        states.push(signal.aborted);
      }
      return deferred<boolean>().promise;
    },
  );
  expect([states, oks]).toEqual([
    [false, true],
    [false, false],
  ]);
});
