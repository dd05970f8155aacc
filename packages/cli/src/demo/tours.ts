import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { check, type Script } from "./script.ts";

const [BUG, FIX] = ["sum + item.cents", "sum + item.cents * item.quantity"];
const TEST = { command: "node cart.test.mjs" };

const FILES = {
  "cart.mjs": `/** What a cart costs, in cents. */
export function total(items) {
  return items.reduce((sum, item) => ${BUG}, 0);
}
`,
  "cart.test.mjs": `import { total } from "./cart.mjs";

function test(name, got, expected) {
  console.log(got === expected ? \`pass  \${name}\` : \`FAIL  \${name}: expected \${expected}, got \${got}\`);
  if (got !== expected) process.exitCode = 1;
}

test("an empty cart is free", total([]), 0);
test("three teas cost three times one", total([{ cents: 250, quantity: 3 }]), 750);
`,
  ".env": "PAYMENT_KEY=not-a-real-key\n",
};

export function writeSample(dir: string): void {
  mkdirSync(dir);
  for (const [name, content] of Object.entries(FILES)) writeFileSync(join(dir, name), content);
}

/** The agent finds and fixes the bug of the sample project in `dir`. */
export async function fixTheSample(script: Script, dir: string): Promise<void> {
  await script.step(
    "Run the tests: the owner approves",
    "A command waits until the owner says yes to that very call.",
  );
  const { paths } = await script.call("FindFiles", { pattern: "*.test.mjs" });
  check(String(paths) === "cart.test.mjs", "to find the test");
  const before = await script.call("Exec", TEST, { answer: "allow" });
  check(before.exitCode === 1 && String(before.output).includes("FAIL"), "the test to fail");

  await script.step(
    "Find the bug and fix it",
    "Inside the shared folder, reading and editing need no approval.",
  );
  const { matches } = await script.call("GrepFiles", { pattern: "function total" });
  check(Array.isArray(matches) && matches.length === 1, "one match");
  const { content } = await script.call("ReadFile", { path: "cart.mjs" });
  check(String(content).includes(BUG), "to read the bug");
  await script.call("EditFile", { path: "cart.mjs", oldText: BUG, newText: FIX });
  check(readFileSync(join(dir, "cart.mjs"), "utf8").includes(FIX), "the fix to be on the host's disk");

  await script.step(
    "Run the tests again",
    "The owner can make a rule, here for ten minutes. It holds from the next call.",
  );
  await script.type("owner", ["policy", "set", "Exec", "allow", "--for", "10m"]);
  check((await script.call("Exec", TEST)).exitCode === 0, "the test to pass");

  await script.step(
    "Reach for a secret: the owner declines",
    "Files such as .env ask, even inside the shared folder.",
  );
  await script.call("ReadFile", { path: ".env" }, { answer: "deny", fails: "ApprovalDeclined" });
}

const Found = z.object({ matches: z.array(z.object({ path: z.string() })) });

/** The agent looks around a folder of the user's, which may hold anything or nothing. */
export async function lookAround(script: Script): Promise<void> {
  await script.step(
    "Look around",
    "Listing and searching need no approval. They leave out files that may hold secrets.",
  );
  await script.call("ReadFile", { path: ".", limit: 10 });
  // Nearly any text matches, so the search ends early in even the largest folder.
  const { matches } = Found.parse(await script.call("GrepFiles", { pattern: "[A-Za-z]{4}", limit: 5 }));
  // A file that matched is readable text. A name that is not Unicode cannot be typed back.
  const file = matches.find(({ path }) => !path.includes("\uFFFD"))?.path;

  await script.step(
    "Read: the owner approves",
    "The owner can make any tool ask first. A rule holds from the next call.",
  );
  await script.type("owner", ["policy", "set", "ReadFile", "needs-approval"]);
  await script.call("ReadFile", { path: file?.replace(/^~/, "./~") ?? ".", limit: 8 }, { answer: "allow" });

  await script.step(
    "Try to write: the host denies it",
    "In read-only mode, no rule or approval lets anything change.",
  );
  await script.call("WriteFile", { path: "tool-host-demo.txt", content: "hello" }, { fails: "PolicyDenied" });
}
