import { existsSync, mkdirSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { openPage } from "../../rig/browser.ts";
import { recordingPid, WAYWARD } from "../../rig/lsp.ts";
import { codeOf, pair } from "../../rig/pair.ts";
import { allowWith, startInviter, startSatellite } from "../../rig/satellite.ts";
import { scratch } from "../../rig/scratch.ts";

/** A satellite that shares one folder, and a way to pair agents with it. */
async function owned() {
  const satellite = await startSatellite();
  const { owner, ask, view } = satellite;
  const dir = scratch({ a: "a", b: "b", "build/x": "", "sub/a": "sub", "other/a": "other" });

  async function agent(folder = dir) {
    const inviter = await startInviter();
    await owner.ok("join", inviter.link, "--workspace", folder);
    await expect.poll(async () => (await view()).pairings.every(({ online }) => online)).toBe(true);
    const talk = await inviter.connect();
    return { talk, machine: inviter.agent, id: (await view()).pairings.at(-1).id };
  }

  /** Gives `answer` to each question that `call` raises. Resolves to the first of them, or to undefined if it ran unasked. */
  async function answering(call, answer = "decline") {
    const seen = { isOver: false, first: undefined };
    const ended = call.finally(() => (seen.isOver = true));
    while (!seen.isOver) {
      const [question] = (await view()).questions;
      if (!question) continue;
      const { error } = await ask("answer", { id: question.id, answer });
      seen.first ??= { ...question, refused: error?.code };
      if (error) await ask("answer", { id: question.id, answer: "decline" });
    }
    await ended;
    return seen.first;
  }
  const asks = async (talk, input) => (await answering(talk.call("Exec", input))) !== undefined;
  const hour = async (talk, input) => (await answering(talk.call("Exec", input), "hour")).refused ?? "ok";
  return { ...satellite, dir, agent, answering, asks, hour };
}

test("the hour button covers that line, in that folder and shell, and nothing more", async () => {
  const { owner, user, dir, agent, asks, hour } = await owned();
  const { talk } = await agent();
  mkdirSync(join(user, "Pictures"));
  for (const command of ["rm -rf build", "cat a"]) expect(await hour(talk, { command })).toBe("ok");

  for (const input of [
    { command: `rm -rf build ${user}/Pictures` },
    { command: "cat a b" },
    { command: "cat a; cat a" },
    { command: "cat a", workingDir: "sub" },
    { command: "cat a", shell: "/bin/sh" },
    { command: "cat a", detach: true },
  ])
    expect(await asks(talk, input), JSON.stringify(input)).toBe(true);
  expect(existsSync(join(user, "Pictures"))).toBe(true);
  for (const input of [{ command: "cat a" }, { command: "cat a", workingDir: ".", timeoutMs: 9_000 }])
    expect(await asks(talk, input)).toBe(false);

  // A shell that was shown is covered for that line alone.
  await owner.ok("policy", "command", "true", "allow");
  expect(await hour(talk, { command: "cat  'b'", shell: "/bin/sh" })).toBe("ok");
  expect(await asks(talk, { command: "cat  'b'", shell: "/bin/sh" })).toBe(false);
  expect(await asks(talk, { command: "true", shell: "/bin/sh" })).toBe(true);

  // The folder is where a link led when the owner was asked.
  symlinkSync("sub", join(dir, "link"));
  expect(await hour(talk, { command: "wc a", workingDir: "link" })).toBe("ok");
  expect(await asks(talk, { command: "wc a", workingDir: "sub" })).toBe(false);
  rmSync(join(dir, "sub"), { recursive: true });
  symlinkSync("other", join(dir, "sub"));
  for (const workingDir of ["link", "sub"])
    expect(await asks(talk, { command: "wc a", workingDir })).toBe(true);

  for (const command of ["cat $(cat a)", "cat a | sh", "cat ~/a", "echo postgres://app:made-up@db"])
    expect(await hour(talk, { command }), command).toBe("InvalidInput");
  await owner.ok("policy", "command", "cat", "deny");
  expect(codeOf(await talk.call("Exec", { command: "cat a" }))).toBe("PolicyDenied");
}, 120_000);

test("it holds only for the pairing that asked, and ends with that pairing's terms", async () => {
  const { owner, dir, ask, view, agent, answering, asks, hour } = await owned();
  const first = await agent();
  expect(await hour(first.talk, { command: "cat a" })).toBe("ok");
  await first.talk.call("RemoteToolHost.Disconnect");
  await owner.ok("disconnect");
  const second = await agent();
  expect(await asks(second.talk, { command: "cat a" })).toBe(true);
  expect((await view()).rules).toMatchObject([{ agent: expect.any(String), exact: { folder: dir } }]);

  // `exec` gives its words one by one.
  const exec = () => second.machine.run(["exec", "box", "--", "wc", "a"]);
  expect((await answering(exec(), "hour")).refused).toBeUndefined();
  expect(await answering(exec())).toBeUndefined();

  const lines = async () => (await owner.json("policy", "list")).rules.map(({ match }) => match);
  await ask("setMode", { pairing: second.id, mode: "read-only" });
  expect(await lines()).toEqual(["cat a"]);
  await ask("revoke", { pairing: first.id });
  expect(await lines()).toEqual([]);
}, 120_000);

test("its words say what it covers, and the list of rules can end it", async (context) => {
  const [{ url, dir, ask, agent, asks }, page] = await Promise.all([owned(), openPage(context)]);
  const { talk } = await agent();
  const running = talk.call("Exec", { command: "cat a", workingDir: "sub" });
  await page.goto(url);
  const card = page.locator("article.question");
  await card.waitFor();
  expect(await card.innerText()).toMatch(
    /may run files that the assistant can change.*only this exact command/,
  );
  expect(await card.innerText()).toContain(join(dir, "sub"));
  await ask("prefer", { language: "zh" });
  await card.getByText("可能会运行助手能够修改的文件").waitFor();
  await ask("prefer", { language: "en" });
  await allowWith(card.getByRole("button", { name: "for an hour" }));
  expect(codeOf(await running)).toBe("ok");

  await page.getByRole("button", { name: "Rules" }).click();
  const row = page.locator("li", { hasText: "Exactly the command" });
  expect(await row.innerText()).toMatch(/only for .* only in .*sub .* until/);
  await row.getByRole("button").click();
  await row.waitFor({ state: "detached" });
  expect(await asks(talk, { command: "cat a", workingDir: "sub" })).toBe(true);
}, 120_000);

test("removing one rule in the window leaves the others about the same thing", async () => {
  const { owner, ask, view } = await startSatellite();
  await owner.ok("policy", "path", "keys", "deny", "--write");
  await owner.ok("policy", "path", "keys", "needs-approval");
  await ask("removeRule", { kind: "path", raw: "keys" });
  expect((await view()).rules).toMatchObject([{ access: "write", decision: "deny" }]);
});

test("an answer does not follow a folder that became a link while the question waited", async () => {
  const { dir, connect, waiting, answer } = await pair({ files: { "build/a": "" } });
  const outside = scratch();
  const running = (await connect()).call("Exec", { command: "touch made", workingDir: "build" });
  await waiting();
  rmSync(join(dir, "build"), { recursive: true });
  symlinkSync(outside, join(dir, "build"));
  await answer(true);
  expect([codeOf(await running), existsSync(join(outside, "made"))]).toEqual(["LinkRefused", false]);
});

test("a language server that only a rule allowed is asked about once that rule is gone", async () => {
  const { host, connect } = await pair({
    files: { "a.x": "" },
    config: { "lsp.x": recordingPid(WAYWARD) },
    approver: "agent",
  });
  const talk = await connect({ onApproval: () => false });
  const check = async () => codeOf(await talk.call("LSP", { operation: "diagnostics", filePath: "a.x" }));
  await host.ok("policy", "set", "LSP", "allow");
  expect(await check()).toBe("ok");
  await host.ok("policy", "unset", "LSP");
  expect(await check()).toBe("ApprovalDeclined");
});
