// Builds the capability of docs/adding-a-capability.md from that page. A script stands in for lp.
import { spawnSync } from "node:child_process";
import { chmodSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { afterAll, beforeAll, expect, test } from "vitest";
import { buildWith } from "../../rig/build-with.ts";
import { Machine } from "../../rig/machine.ts";
import { pair, sharedByFile } from "../../rig/pair.ts";
import { blocksOf, recipeOf } from "../../rig/recipe.ts";
import { windowAt } from "../../rig/satellite.ts";
import { scratch } from "../../rig/scratch.ts";

const PAGE = "adding-a-capability.md";
const ROOT = fileURLToPath(new URL("../../..", import.meta.url));

const { defer, cleanUp } = sharedByFile();
let folder, account;
beforeAll(async () => {
  const blocks = blocksOf(PAGE, "ts");
  const [, name, entry] = /^export \{ (\w+) \} from "(.*)";\n$/.exec(blocks.pop());
  folder = scratch(
    Object.fromEntries(blocks.map((code) => [`${name}/${/^\/\/ (.*)/.exec(code)[1]}`, code])),
    defer,
  );
  symlinkSync(join(ROOT, "packages/capabilities/node_modules"), join(folder, "node_modules"), "junction");
  account = await buildWith(name, pathToFileURL(join(folder, entry)), defer);
});
afterAll(cleanUp);

test("the guide's code has no type error", () => {
  const compilerOptions = { typeRoots: [join(ROOT, "node_modules/@types")] };
  const config = { extends: join(ROOT, "tsconfig.base.json"), compilerOptions, include: ["printing"] };
  writeFileSync(join(folder, "tsconfig.json"), JSON.stringify(config));
  const tsc = join(ROOT, "node_modules/typescript-native/bin/tsc");
  expect(spawnSync(process.execPath, [tsc, "-p", folder], { encoding: "utf8" })).toMatchObject({
    stdout: "",
    status: 0,
  });
});

test("its tool, question, rule, history row, setting and check work, also for an agent that lacks it", async () => {
  const bin = scratch({ lp: '#!/bin/sh\n{ echo "$*"; cat; } >> "$(dirname "$0")/printed"\n', printed: "" });
  chmodSync(join(bin, "lp"), 0o755);
  const printed = () => readFileSync(join(bin, "printed"), "utf8");
  const host = Object.assign(new Machine(), { account });
  const box = await pair({ host });
  const checked = async () => (await host.json("doctor")).findings.find(({ id }) => id === "printing").level;
  await host.ok("config", "set", "env.set.PATH", scratch());
  expect(await checked()).toBe("note");
  await host.ok("config", "set", "env.set.PATH", `${bin}:/usr/bin:/bin`);
  expect(await checked()).toBe("ok");

  const [, url] = await host.start(["tray", "--no-open", "--json"]).says(/"url": "(.*)"/);
  const { view, ask } = windowAt(url);
  await expect.poll(async () => (await view()).pairings[0]?.online).toBe(true);
  const talk = await box.connect();
  const print = (printer, text) => talk.call("Print", { printer, text });
  expect(talk.tools().find(({ name }) => name === "Print").inputSchema.required).toEqual(["printer", "text"]);

  const asking = print("office", "one\n");
  await expect.poll(async () => (await view()).questions).toHaveLength(1);
  const [question] = (await view()).questions;
  expect(question.card).toMatchObject({
    wish: { en: "wants to print on office", zh: "想用 office 打印" },
    facts: [{ value: { en: "4 bytes" } }, { value: "one\\n" }],
    undo: "impossible",
    cautions: [{ code: "printer", zh: "打印机旁的任何人都能看到打印的内容。" }],
  });
  expect(printed()).toBe("");
  await ask("answer", { id: question.id, answer: "once" });
  expect(await asking).toMatchObject({ ok: true, data: { bytes: 4 } });
  await expect
    .poll(async () => (await view()).history[0])
    .toMatchObject({ title: { en: "Print on office", zh: "用 office 打印" }, outcome: "ok" });

  expect(await print("office", "x".repeat(70_000))).toMatchObject({ error: { code: "LimitExceeded" } });
  const [rule, setting] = recipeOf(`${PAGE}#try-it`);
  for (const command of [rule, setting, ["policy", "printer", "lobby", "deny"]]) await host.ok(...command);
  expect(await print("office", "x".repeat(70_000))).toMatchObject({ ok: true });
  expect(await print("LOBBY", "two")).toMatchObject({
    error: { code: "PolicyDenied", detail: { reasons: ["rule"] } },
  });
  expect(printed()).toBe(`-d office\none\n-d office\n${"x".repeat(70_000)}`);
  expect(JSON.stringify(await host.json("audit"))).not.toContain("xxx");
  expect((await host.json("audit")).entries.findLast(({ tool }) => tool)).toMatchObject({
    tool: "Print",
    printer: "LOBBY",
    decision: "deny",
  });
}, 120_000);
