// The rows about single calls.
import { deepEqual, equal, ok } from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { PLACE } from "../paired.mjs";
import { alternate } from "./measure.mjs";
import { connect, dataOf } from "./stage.mjs";

/** ReadFile of a new 4 KiB file, as a side. */
export function reading({ dir, talk }) {
  const content = Array.from({ length: 64 }, () => randomBytes(32).toString("hex").slice(1) + "\n").join("");
  writeFileSync(join(dir, "page.txt"), content);
  return {
    content,
    run: () => dataOf(talk, "ReadFile", { path: "page.txt" }),
    check: (data) => equal(data.content, content),
  };
}

const execTrue = (talk) => dataOf(talk, "Exec", { command: "true" });
const exitedWell = ({ exitCode }) => equal(exitCode, 0);
const silent = (run) => ({ run, check: (printed) => equal(printed, "") });

const QUICK = { rounds: 30, burst: 10, warmUp: 30 };
const FEW = { rounds: 11, warmUp: 1 };

export async function* read(stage, slow) {
  const ours = reading(stage);
  const peer = {
    run: () => stage.ssh("master", "cat", join(stage.dir, "page.txt")),
    check: (printed) => equal(printed, ours.content),
  };
  const times = await alternate({ ours, peer }, slow ? FEW : QUICK);
  yield { work: "ReadFile, 4 KiB", against: "ssh cat, connection held open", must: 10, aim: 15, ...times };
}

export async function* exec({ talk, ssh }, slow) {
  const sides = {
    ours: { run: () => execTrue(talk), check: exitedWell },
    peer: silent(() => ssh("master", "true")),
  };
  const times = await alternate(sides, slow ? FEW : { ...QUICK, warmUp: 10 });
  yield { work: "Exec true", against: "ssh true, connection held open", must: 2, aim: 3, ...times };
}

export async function* start({ newAgent, cli, ssh }, slow) {
  const sides = {
    connected: {
      before: newAgent,
      async run(agent) {
        const talk = agent.conversation();
        await connect(talk);
        return execTrue(talk);
      },
      check: (data, agent) => agent.close().then(() => exitedWell(data)),
    },
    whole: silent(() => cli("exec", PLACE, "--", "true")),
    peer: silent(() => ssh("tunnel", "true")),
  };
  const { connected, whole, peer } = await alternate(sides, slow ? { ...FEW, rounds: 5 } : FEW);
  const against = "a new ssh true";
  yield { work: "Connect and a first Exec", against, must: 5, ours: connected, peer };
  yield { work: "tool-host exec -- true", against, must: 2, aim: 3, ours: whole, peer };
}

/** Each kind of call, against a byte that is echoed over such a link. */
export async function* roundTrips(stage) {
  const { dir, talk } = stage;
  const call = (tool, input, check) => ({ run: () => dataOf(talk, tool, input()), check });
  let count = 0;
  const holdsCount = () => equal(readFileSync(join(dir, "count.txt"), "utf8"), `is ${count}`);
  const sides = {
    ReadFile: reading(stage),
    WriteFile: call("WriteFile", () => ({ path: "count.txt", content: `is ${++count}` }), holdsCount),
    EditFile: call(
      "EditFile",
      () => ({ path: "count.txt", oldText: `is ${count}`, newText: `is ${++count}` }),
      holdsCount,
    ),
    GrepFiles: call(
      "GrepFiles",
      () => ({ pattern: "is", include: "count.txt" }),
      ({ matches }) => deepEqual(matches, [{ path: "count.txt", line: 1, text: `is ${count}` }]),
    ),
    FindFiles: call(
      "FindFiles",
      () => ({ pattern: "*.txt" }),
      ({ paths }) => ok(paths.includes("count.txt")),
    ),
    Exec: { run: () => execTrue(talk), check: exitedWell },
  };
  const echo = await stage.echo();
  sides.peer = {
    run: () => (echo.write("?"), once(echo, "data")),
    check: (bytes) => equal(String(bytes), "?"),
  };
  const { peer, ...calls } = await alternate(sides, { rounds: 21, warmUp: 10 }).finally(() => echo.destroy());
  for (const [work, ours] of Object.entries(calls))
    yield { work, against: "one round trip", aim: 1 / 1.1, ours, peer };
}
