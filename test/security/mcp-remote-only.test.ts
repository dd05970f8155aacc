import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { acceptInvite, examineInvite, HostState, toWorkspace } from "@tool-host/host";
import { afterAll, beforeAll, expect, test } from "vitest";
import { Machine } from "../rig/machine.ts";
import { mcpClient, YES } from "../rig/mcp.ts";
import { pair, sharedByFile } from "../rig/pair.ts";
import { scratch } from "../rig/scratch.ts";

const flags = ["--on", "box", "--remote-only"];
const NO = { action: "accept", content: { approve: false } };

const { defer, cleanUp } = sharedByFile();
let paired, otherDir;
beforeAll(async () => {
  paired = await pair({ mode: "full", files: { "there.txt": "remote" }, defer });
  const other = new Machine(defer);
  const state = new HostState(other.home);
  const { url } = await paired.inviter.directory.invite({ name: "other", hours: 1 });
  otherDir = scratch({}, defer);
  const workspace = toWorkspace(state, otherDir, "app");
  await acceptInvite(state, await examineInvite(url), { workspace, mode: "full", approver: "owner" });
  await other.serve();
});
afterAll(cleanUp);

test("no target, Connect or Disconnect leads a call anywhere else", async () => {
  const { call, localDir } = await mcpClient(paired.agent, { flags, onForm: () => YES });
  const write = (target?: string) => call("WriteFile", { path: "made", content: "", target });
  for (const target of ["local", "other", "other/app", "oth"]) {
    expect(await write(target)).toMatchObject({
      code: "PolicyDenied",
      text: expect.stringContaining("works only on box"),
    });
    expect((await call("Exec", { command: "touch made", target })).code).toBe("PolicyDenied");
    expect((await call("RemoteToolHost_Connect", { hostId: target })).code).toBe("PolicyDenied");
  }
  expect((await call("RemoteToolHost_List")).data.machines).toMatchObject([{ name: "box" }]);
  expect((await call("RemoteToolHost_Disconnect")).code).toBe("ok");
  expect(await write()).toMatchObject({ ok: true, target: paired.target });
  for (const target of ["remote", "box", "box/app"])
    expect((await call("ReadFile", { path: "there.txt", target })).data.content).toBe("remote");
  expect([readdirSync(localDir), readdirSync(otherDir)]).toEqual([[], []]);
});

test("the list has no target to choose, and no Disconnect", async () => {
  const { client } = await mcpClient(paired.agent, { flags });
  const { tools } = await client.listTools();
  expect(tools.filter(({ inputSchema }) => "target" in inputSchema.properties)).toEqual([]);
  const names = tools.map(({ name }) => name);
  expect(names).toEqual(expect.arrayContaining(["ReadFile", "Exec", "RemoteToolHost_Connect"]));
  expect(names).not.toContain("RemoteToolHost_Disconnect");
});

test("the local side of a transfer or a forward waits for the agent's person", async () => {
  const [asked, answers] = [[], [NO, NO, NO, YES]];
  const onForm = ({ message }) => answers[asked.push(message) - 1];
  const { call, localDir } = await mcpClient(paired.agent, { flags, onForm });
  writeFileSync(join(localDir, "here.txt"), "local");
  const transfer = (direction: string, path: string) =>
    call("RemoteToolHost_Transfer", { direction, localPath: path, remotePath: path });

  expect((await transfer("upload", "here.txt")).code).toBe("ApprovalDeclined");
  expect((await transfer("download", "there.txt")).code).toBe("ApprovalDeclined");
  expect((await call("RemoteToolHost_Forward", { remotePort: 1 })).code).toBe("ApprovalDeclined");
  expect([readdirSync(localDir), existsSync(join(paired.dir, "here.txt"))]).toEqual([["here.txt"], false]);

  expect((await transfer("download", "there.txt")).code).toBe("ok");
  expect(readFileSync(join(localDir, "there.txt"), "utf8")).toBe("remote");
  expect(asked).toHaveLength(4);
  expect(asked[3]).toContain("Write there.txt on this machine");
});

test.for([[[]], [["--on", "local"]], [["--on", "box", "--allow-local-commands"]]])(
  "the server does not start with %j",
  async ([more]) => {
    const { status, stderr } = await paired.agent.run(["mcp", "--remote-only", ...more]);
    expect(status).not.toBe(0);
    expect(stderr).toMatch(/--remote-only (needs|runs)/);
  },
);
