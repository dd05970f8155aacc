import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { readAudit, tellHost } from "@tool-host/host";
import { afterAll, beforeAll, beforeEach, expect, test } from "vitest";
import { withStore } from "../../../packages/snapshots/src/store/store.ts";
import { codeOf, pair, sharedByFile } from "../../rig/pair.ts";
import { find, needs } from "../../rig/programs.ts";
import { readTree, scratch } from "../../rig/scratch.ts";
import { bash, fingerprint, snapshots } from "../../rig/snapshots.ts";
import { atTerminal } from "../../rig/terminal.ts";

const { defer, cleanUp } = sharedByFile();
let rig, directory, talk;
beforeEach((context) => void needs(context, "git"));
beforeAll(async () => {
  if (!find("git")) return;
  const dir = scratch(
    { "src/main.c": "int main;\n", "run.sh": "#!/bin/sh\n", "notes.txt": "one\ntwo\n" },
    defer,
  );
  bash(
    dir,
    `chmod 755 run.sh; ln -s src/main.c link; mkdir -m 700 empty; git init -q; git add .
     git -c user.name=a -c user.email=a@example.com commit -qm first; head -c 2000000 /dev/urandom > untracked.bin`,
  );
  rig = await pair({ dir, mode: "full", defer });
  directory = snapshots.folderAt(rig.state, dir);
  talk = await rig.connect();
});
afterAll(cleanUp);

const visits = () => directory.catalog.read().visits;
const write = (path, content, options = {}) => talk.call("WriteFile", { path, content }, options);
const text = (path) => readFileSync(join(rig.dir, path), "utf8");
const undo = (...paths) => snapshots.restore(rig.state, { root: rig.dir, id: visits().at(-1).id, paths });

test("the first snapshot is made in the background, and reading begins no visit", async () => {
  await expect.poll(() => directory.catalog.read().snapshots.map(({ reason }) => reason)).toEqual(["shared"]);
  expect([codeOf(await talk.call("ReadFile", { path: "notes.txt" })), visits()]).toEqual(["ok", []]);
});

test(
  "30 exec commands that end in deleting everything are undone to the byte, across a kill of the host",
  { timeout: 180_000 },
  async () => {
    const was = fingerprint(rig.dir);
    // The commands of one round run at the same time.
    const rounds = [
      ...[1, 2, 3, 4, 5, 6, 7].flatMap((n) => [
        [
          `echo ${n} >> src/main.c`,
          `mkdir -p new/${n} && echo ${n} > new/${n}/file`,
          `chmod 7${n}0 run.sh src empty`,
        ],
        [
          `ln -sfn new/${n} link && git add -A && git -c user.name=a -c user.email=a@example.com commit -qm ${n}`,
        ],
      ]),
      ["rm -rf .git"],
      ["find . -mindepth 1 -delete"],
    ];
    expect(rounds.flat()).toHaveLength(30);
    for (const [at, round] of rounds.entries()) {
      if (at === 7) {
        await rig.serving.stop("SIGKILL");
        rig.serving = await rig.host.serve();
      }
      await Promise.all(round.map((command) => rig.agent.ok("exec", "box", "--", command)));
    }
    expect([readTree(rig.dir), visits().length]).toEqual([{}, 1]);

    const shown = await rig.host.ok("undo", "--yes");
    expect(fingerprint(rig.dir)).toEqual(was);
    expect(shown).toMatch(
      /commands ran[^]*bring back {2}\.git\/ {2}\(\d+ paths in it\)\n[^]*bring back {2}src\/main\.c\n/,
    );
    const entries = (await readAudit(rig.state.audit)).filter(({ event }) => /visit|snapshot/.test(event));
    expect(entries.map(({ change }) => change.replace(/ [0-9a-f]{8}\b|:.*/g, ""))).toEqual([
      "visit began after snapshot",
      "visit ended with snapshot",
      "began to undo visit, as restore",
      "undid visit",
    ]);

    await rig.host.ok("snapshot", "restore", /snapshot restore (\w+)/.exec(shown)[1], "--yes");
    expect(readTree(rig.dir)).toEqual({});
    await undo();
  },
);

test("diff shows an open visit; undo asks before it ends it, and takes paths from the current folder", async () => {
  await write("notes.txt", "one\n\x1b[2Jthree\n");
  await write("src/main.c", "changed");
  const diff = await rig.host.ok("snapshot", "diff", "--patch", "--path", "notes.txt");
  expect(diff).toContain("--- a/notes.txt\n+++ b/notes.txt\n@@ -1,2 +1,2 @@\n one\n-two\n+\\u001b[2Jthree\n");
  expect(visits().at(-1).end).toBeUndefined();

  expect(await rig.host.run(["undo"])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("add --yes"),
  });
  expect([text("src/main.c"), visits().at(-1).end]).toEqual(["changed", undefined]);

  const terminal = atTerminal(rig.host, `cd ${rig.dir}/src; tool-host undo main.c`);
  await terminal.after("Take back 1 change?", "y\r");
  await terminal.after("Took back 1 change");
  expect([text("src/main.c"), text("notes.txt")]).toEqual(["int main;\n", "one\n\x1b[2Jthree\n"]);
});

test("undo fails when it can take back nothing of what was named", async () => {
  await talk.call("Exec", { command: "mkdir -p web/node_modules; touch web/node_modules/a.js" });
  const refusal = await rig.host.run(["undo", "web/node_modules", "--yes"]);
  expect([refusal.status, (await rig.host.run(["undo", "web", "--yes"])).status]).toEqual([1, 1]);
});

test("a restore stops the agent's commands and jobs, and its next change begins a new visit", async () => {
  const job = await talk.call("Exec", { command: "sleep 600", detach: true, yieldTimeMs: 1 });
  const jobOnly = { root: rig.dir, id: visits().at(-1).id };
  expect((await snapshots.previewRestore(rig.state, jobOnly)).isBusy).toBe(true);
  await talk.call("Exec", {
    command: "while :; do echo x >> growing; sleep 0.01; done",
    runInBackground: true,
  });
  await expect.poll(() => existsSync(join(rig.dir, "growing"))).toBe(true);
  const [asked, count] = [{ root: rig.dir, id: visits().at(-1).id }, visits().length];
  expect((await snapshots.previewRestore(rig.state, asked)).isBusy).toBe(true);
  await expect(snapshots.deleteSnapshots(rig.state, asked, "all")).rejects.toMatchObject({
    code: "WorkspaceBusy",
  });
  await snapshots.restore(rig.state, { ...asked, all: true });
  expect((await rig.state.jobs.find(job.data.jobId)).ending.reason).toContain("restored files");
  const next = await talk.call("Exec", { command: "sleep 0.1; ls" });
  expect([next.data.leaseRenewed, next.data.output.includes("growing"), visits().length]).toEqual([
    true,
    false,
    count + 1,
  ]);
});

test("only a visit's first change waits for the store, and an idle visit ends by itself", async () => {
  await withStore(rig.state, { root: rig.dir }, async () => expect(codeOf(await write("a", "1"))).toBe("ok"));
  await rig.state.config.set("visitIdleSeconds", "1");
  await expect
    .poll(async () => (await tellHost(rig.state, "reload"), visits().at(-1).end?.changes.added))
    .toBe(1);
  await rig.state.config.unset("visitIdleSeconds");

  const calls = [];
  const untilTold = (tool: string, input: object) =>
    new Promise((told) =>
      calls.push(talk.call(tool, input, { onProgress: ({ kind }) => kind === "snapshot" && told() })),
    );
  const edit = () => untilTold("EditFile", { path: "a", oldText: "absent", newText: "" });
  await withStore(rig.state, { root: rig.dir }, async () => {
    // Edits run one at a time, but one that waits here holds up no other.
    await Promise.all([untilTold("WriteFile", { path: "a", content: "2" }), edit(), edit()]);
    expect([text("a"), codeOf(await talk.call("ReadFile", { path: "a" }))]).toEqual(["1", "ok"]);
  });
  expect((await Promise.all(calls)).map(codeOf)).toEqual(["ok", "EditMismatch", "EditMismatch"]);
  expect([(await undo()).changed, text("a")]).toEqual([1, "1"]);
});

test("when no snapshot can be made a change is refused, unless the owner says otherwise", async () => {
  writeFileSync(directory.catalog.path, "{");
  const refused = await write("a", "3");
  expect(refused.error).toMatchObject({
    code: "FileIoError",
    message: expect.stringMatching(/Nothing was changed.*snapshot/),
  });
  expect([refused.error.message.includes(rig.host.home), text("a")]).toEqual([false, "1"]);
  await rig.serving.says(/the snapshot before a change failed: .*catalog.json is damaged/);

  await rig.state.config.set("snapshots", "optional");
  expect((await write("a", "4")).text).toContain("cannot undo this change");
  await rig.host.ok("policy", "path", "asked", "needs-approval");
  const asked = write("asked", "");
  await expect.poll(() => rig.host.ok("approvals", "list")).toContain("Cannot be undone");
  await rig.host.ok("approvals", "deny", (await rig.host.json("approvals", "list")).approvals[0].id);
  expect(codeOf(await asked)).toBe("ApprovalDeclined");
  await rig.state.config.set("snapshots", "off");
  expect([(await write("a", "5")).text.includes("undo"), text("a")]).toEqual([false, "5"]);

  await rig.state.config.unset("snapshots");
  await rig.host.ok("snapshot", "delete", "--all", "--yes");
  await write("a", "6");
  const listed = await rig.host.json("snapshot", "list");
  expect(listed).toMatchObject({
    snapshots: [{ reason: "visit-began", workspace: "app" }],
    visits: [{ workspace: "app" }],
  });
});
