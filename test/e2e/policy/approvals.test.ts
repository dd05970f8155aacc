import { spawn } from "@lydell/node-pty";
import { describe, expect, test } from "vitest";
import { CLI } from "../../rig/machine.ts";
import { codeOf, pair } from "../../rig/pair.ts";
import { afterTest, readTree } from "../../rig/scratch.ts";

/** The built program on a terminal. */
function onTerminal(machine, args: string[]) {
  const terminal = spawn(process.execPath, [CLI, ...args], {
    env: { ...machine.env, TERM: "xterm" },
    cwd: machine.root,
    cols: 200,
  });
  const exited = new Promise((resolve) => terminal.onExit(({ exitCode }) => resolve(exitCode)));
  afterTest(() => (terminal.kill("SIGTERM"), exited));
  const self = {
    screen: "",
    exited,
    type: (text) => terminal.write(text),
    shows: (text) => expect.poll(() => self.screen).toContain(text),
  };
  terminal.onData((text) => (self.screen += text));
  return self;
}

describe("an approval", () => {
  test("tells the caller who must answer, and is answered from the command line", async () => {
    const { connect, host, waiting, dir } = await pair();
    const [talk, said] = [await connect(), []];
    const command = "echo ok > ran # \x1b[2K\u202eharmless";
    const result = talk.call("Exec", { command }, { onProgress: ({ message }) => said.push(message) });
    await waiting();
    const { approvals } = await host.json("approvals", "list");
    expect(approvals).toMatchObject([
      { tool: "Exec", arguments: { command }, expiresAt: expect.any(String) },
    ]);
    expect(said[0]).toContain(`tool-host approvals allow ${approvals[0].id}`);
    const shown = await host.ok("approvals", "list");
    expect(shown).toContain("\\u001b[2K\\u202eharmless");
    expect(shown).not.toContain("\x1b");

    await host.ok("approvals", "allow", approvals[0].id);
    expect(codeOf(await result)).toBe("ok");
    expect(readTree(dir)).toEqual({ ran: "ok\n" });
    expect((await host.json("audit")).entries.filter(({ tool }) => tool)).toMatchObject([
      { tool: "Exec", decision: "needs-approval", approvedBy: "owner", command, outcome: "ok" },
    ]);
  });

  test("that expired or was cancelled never runs, and answering it leaves the next one waiting", async () => {
    const { connect, host, waiting, dir, state } = await pair({ config: { approvalTimeoutSeconds: "0.3" } });
    const [talk, said] = [await connect(), []];
    const expired = await talk.call(
      "Exec",
      { command: "touch a" },
      { onProgress: ({ message }) => said.push(message) },
    );
    expect(codeOf(expired)).toBe("ApprovalExpired");
    expect(said[0]).toContain("Nobody is watching");
    await state.config.unset("approvalTimeoutSeconds");

    const stop = new AbortController();
    const cancelled = talk.call("Exec", { command: "touch b" }, { signal: stop.signal });
    const [{ id: cancelledId }] = await waiting();
    stop.abort();
    expect(codeOf(await cancelled)).toBe("Cancelled");

    void talk.call("Exec", { command: "touch c" });
    const [next] = await waiting();
    for (const id of [/allow (\w+)/.exec(said[0])[1], cancelledId])
      expect((await host.json("approvals", "allow", id)).error.code).toBe("ApprovalExpired");
    expect(await waiting()).toEqual([next]);
    expect(readTree(dir)).toEqual({});
  });

  test("is checked against the policy again after the answer", async () => {
    const { connect, host, waiting, answer, dir } = await pair();
    const result = (await connect()).call("Exec", { command: "touch ran" });
    await waiting();
    await host.ok("policy", "set", "Exec", "deny");
    await answer(true);
    expect(codeOf(await result)).toBe("PolicyDenied");
    expect(readTree(dir)).toEqual({});
  });

  test("for typing holds once, or for that terminal, and the typing is not recorded", async () => {
    const { connect, answer, state } = await pair();
    const talk = await connect();
    const asked = async (tool, input, ...how) =>
      (await Promise.all([talk.call(tool, input), answer(...how)]))[0];
    const start = async () =>
      (await asked("Exec", { command: "cat", runInBackground: true, interactive: true }, true)).data
        .sessionId;
    const typing = (sessionId) => ({ sessionId, input: "hunter2\n", yieldTimeMs: 1 });
    const [one, other] = [await start(), await start()];
    expect(codeOf(await asked("WriteStdin", typing(one), true))).toBe("ok");
    expect(codeOf(await asked("WriteStdin", typing(one), true, { choice: "terminal" }))).toBe("ok");
    expect(codeOf(await talk.call("WriteStdin", typing(one)))).toBe("ok");
    expect(codeOf(await asked("WriteStdin", typing(other), false))).toBe("ApprovalDeclined");
    expect(JSON.stringify(readTree(state.home)["host/audit.jsonl"])).not.toContain("hunter2");
  });

  test("is asked at the serve terminal, where a yes meant for one that went away approves nothing", async () => {
    const { connect, host, serving, dir, waiting } = await pair();
    await serving.stop();
    const terminal = onTerminal(host, ["serve"]);
    await terminal.shows("Online for");
    const [talk, stop] = [await connect(), new AbortController()];
    void talk.call("Exec", { command: "touch a" }, { signal: stop.signal });
    await terminal.shows("Allow once?");
    const second = talk.call("Exec", { command: "touch b" });
    await waiting(2);
    stop.abort();
    await terminal.shows("Press Enter to see it");
    terminal.type("y\r");
    await terminal.shows("$ touch b");
    terminal.type("yse\r");
    await terminal.shows("not understood");
    expect(await waiting()).toHaveLength(1);
    terminal.type("y\r");
    expect(codeOf(await second)).toBe("ok");
    expect(readTree(dir)).toEqual({ b: "" });
    terminal.type("\x03");
    expect(await terminal.exited).toBe(0);
  });

  test("goes to the person who typed `call`, after a join on a terminal chose so", async () => {
    const { agent, host, serving, dir } = await pair();
    const joining = onTerminal(host, [
      "join",
      (await agent.json("invite", "--name", "lab")).url,
      "--workspace",
      dir,
    ]);
    await joining.shows("Replace the pairing?");
    expect(joining.screen).toContain("workspace add");
    joining.type("y\r");
    await joining.shows("Your choice [");
    expect(joining.screen).toContain(`asks to work in ${dir}`);
    joining.type("workspace\r");
    await joining.shows("Your choice [owner]");
    joining.type("agnet\r");
    await joining.shows("not understood");
    joining.type("\r");
    await joining.shows("A choice is needed");
    joining.type("2\r");
    expect(await joining.exited).toBe(0);
    await serving.says(/Online for/, 2);

    const args = ["call", "Exec", '{"command":"touch ran"}', "--on", "lab"];
    expect(codeOf(await agent.json(...args))).toBe("ApprovalDeclined");
    const calling = onTerminal(agent, args);
    await calling.shows("Allow once?");
    expect(calling.screen).toContain("Exec on lab/");
    calling.type("yse\r");
    await calling.shows("not understood");
    calling.type("y\r");
    expect(await calling.exited).toBe(0);
    expect(readTree(dir)).toEqual({ ran: "" });
  });
});
