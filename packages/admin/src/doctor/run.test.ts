import { tmpdir } from "node:os";
import { join } from "node:path";
import { fine } from "@tool-host/platform";
import { randomId } from "@tool-host/protocol";
import { expect, test } from "vitest";
import { CheckRunner } from "./run.ts";

const begin = () => new CheckRunner(join(tmpdir(), randomId()), tmpdir());

test("a check that hangs or throws is a problem of its own, and is told to stop", async () => {
  const doctor = begin();
  let told;
  const passed = await Promise.all([
    doctor.check({ id: "shell", seconds: 0.01 }, (signal) => new Promise(() => (told = signal))),
    doctor.check({ id: "pty" }, () => JSON.parse("{")),
    doctor.check({ id: "ripgrep" }, () => fine("It works.")),
  ]);
  expect([passed, told.aborted]).toEqual([[false, false, true], true]);
  expect(doctor.findings(["shell", "pty", "ripgrep"])).toMatchObject([
    { id: "shell", level: "problem", message: "The check did not end within 0.01 s." },
    { id: "pty", level: "problem" },
    { id: "ripgrep", level: "ok" },
  ]);
});

test.for([
  ["a s3cret/value b", "a [hidden] b"],
  ["s3cret%2Fvalue", "[hidden]"],
  [btoa("s3cret/value"), "[hidden]"],
  ["https://me:p@ss@example.com/a?b=c d", "https://[hidden]@example.com/a?[hidden] d"],
  [`http://hub:1/i/${"a".repeat(20)}#fragment`, "http://hub:1/i/[hidden]#[hidden]"],
  ["thk_0123abcd", "[hidden]"],
  ["one\ntwo\u202e", "one\\ntwo\\u202e"],
])("%j is shown as %j", async ([message, shown]) => {
  const doctor = begin();
  doctor.hide("s3cret/value");
  await doctor.check({ id: "shell" }, () => fine(message));
  expect(doctor.findings([])[0].message).toBe(shown);
});
