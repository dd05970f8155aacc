import { expect, test } from "vitest";
import { loggable } from "./conversations.ts";
import { Idempotency } from "./idempotency.ts";

test.each([
  ["git log --oneline", "git log --oneline"],
  ["API_TOKEN=abc npm test", "API_TOKEN=[hidden] npm test"],
  ["psql --password 'a b' -l", "psql --password [hidden] -l"],
  ['curl -H "Authorization: Bearer abc" x', 'curl -H "Authorization: Bearer [hidden]" x'],
  [
    "curl https://me:abc@example.com/?a=1&key=abc&b=2",
    "curl https://me:[hidden]@example.com/?a=1&key=[hidden]&b=2",
  ],
  ['echo {"secret": "abc"}', 'echo {"secret": [hidden]}'],
  [`echo thk_${"0".repeat(64)}`, "echo [hidden]"],
])("a log shows %s without its secret", (command, shown) => {
  expect(loggable({ command })).toEqual({ command: shown });
});

test("a log holds no content, and no field that is named like a secret", () => {
  expect(loggable({ path: "a", content: "abc", more: [{ apiKey: 1 }] })).toEqual({
    path: "a",
    content: "[3 characters]",
    more: [{ apiKey: "[hidden]" }],
  });
});

test("full idempotency records refuse, and only a call that ended an hour ago is forgotten", async () => {
  let [now, begun] = [0, 0];
  const records = new Idempotency(2, () => now);
  const once = (name: string, ended: Promise<unknown> = Promise.resolve()) =>
    records.once(name, "same", () => ({ id: `task ${++begun}`, ended }));
  expect([once("open", new Promise(() => undefined)), once("ended")]).toEqual(["task 1", "task 2"]);
  await Promise.resolve();
  now = 3_599_999;
  expect(() => once("third")).toThrow("Try again later");
  expect(once("ended")).toBe("task 2");
  now++;
  expect([once("third"), once("open")]).toEqual(["task 3", "task 1"]);
});
