import { preferencesOf } from "@tool-host/host";
import { expect, test } from "vitest";
import { codeOf, pair } from "../../rig/pair.ts";
import { atTerminal } from "../../rig/terminal.ts";

test("the owner's terminal shows the card in the window's language, else in the locale's, and JSON has neither", async () => {
  const { host, connect, state, waiting } = await pair();
  const running = (await connect()).call("Exec", { command: "echo a\necho b", timeoutMs: 54_321 });
  await waiting();
  const listed = async (LC_ALL: string) =>
    (await host.run(["approvals", "list"], { env: { LC_ALL, LANGUAGE: "" } })).stdout;
  expect(await listed("C")).toMatch(
    /timeoutMs: 54321\n[^]*wants to run a command\n +\$ echo a\n +> echo b\n/,
  );
  const chinese = await listed("zh_CN.UTF-8");
  expect(chinese).toMatch(/注意：[^]*想运行一条命令\n +\$ echo a\n/);
  expect(chinese.replace(/echo [ab]/g, "")).not.toMatch(/[a-z]+ [a-z]+ [a-z]+/);

  await preferencesOf(state).update((chosen) => void (chosen.language = "zh"));
  expect(await listed("C")).toBe(chinese);
  const [question] = (await host.json("approvals", "list")).approvals;
  expect([question.summary, question.text, question.card]).toEqual([
    "Run: echo a\\necho b",
    undefined,
    undefined,
  ]);
  const terminal = atTerminal(host, "tool-host approvals watch");
  await terminal.after("允许一次吗？ [y/N]", "?\r");
  await terminal.after("请输入 y 或 n。", "y\r");
  expect(codeOf(await running)).toBe("ok");
});

test("blank lines push no part of a command off the screen", async () => {
  const { host, connect, waiting } = await pair();
  void (await connect()).call("Exec", { command: `rm a${"\n".repeat(100)}ls` });
  await waiting();
  const { stdout } = await host.run(["approvals", "list"], { env: { LC_ALL: "C", LANGUAGE: "" } });
  expect(stdout).toMatch(/\| rm a\n[^]*\| ls\n/);
  expect(stdout.split("\n").slice(-10).join("\n")).toMatch(
    /deletes or overwrites[^]*wants to run a command\n +\$ rm a(\\n){100}ls\n/,
  );
});
