import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { addWorkspace } from "@tool-host/host";
import { describe, expect, test } from "vitest";
import { codeOf, pair } from "../../rig/pair.ts";
import { afterTest, readTree, scratch } from "../../rig/scratch.ts";

/** A workspace `app` with neighbours, where every question is recorded and declined. */
async function neighbourhood(target: string) {
  const root = scratch({ "app/src/a.txt": "a", "app/src/.env": "TOKEN=hidden", "app-old/x": "outside" });
  const [dir, asked] = [join(root, "app"), []];
  symlinkSync(dir, join(root, "alias"));
  const paired = await pair({ dir: join(root, "alias"), approver: "agent" });
  const talk = await paired.connect({
    workspace: join(root, "alias"),
    onApproval: (request) => (asked.push(request), false),
  });
  const call = (tool, input) => talk.call(tool, { ...input, target });
  return { ...paired, root, dir, asked, call, code: async (tool, input) => codeOf(await call(tool, input)) };
}

describe.each(["local", "remote"])("paths on the %s target", (target) => {
  test("are judged by where they lead, and nothing is made before the answer", async () => {
    const { root, dir, asked, code, call } = await neighbourhood(target);
    symlinkSync("../app-old", join(dir, "folder-link"));
    symlinkSync("../app-old/x", join(dir, "file-link"));
    symlinkSync("../app-old/new/deep", join(dir, "dangling"));
    symlinkSync("folder-link/../escaped", join(dir, "climbing"));
    symlinkSync("src/.env", join(dir, "innocent"));

    expect(await code("ReadFile", { path: "../app-old/x" })).toBe("ApprovalDeclined");
    expect(asked[0].grounds[0].code).toBe("outside-workspace");
    for (const path of ["folder-link/x", "file-link", "innocent", "src/.env"])
      expect(await code("ReadFile", { path })).toBe("ApprovalDeclined");
    for (const path of ["folder-link/new/y", "dangling", "climbing", ".git/hooks/pre-commit", ".mcp.json"]) {
      expect([path, await code("WriteFile", { path, content: "" })]).toEqual([path, "ApprovalDeclined"]);
    }
    expect(
      ["app-old/new", "escaped", "app/escaped", "app/.git"].filter((name) => existsSync(join(root, name))),
    ).toEqual([]);
    for (const spelling of ["app", "alias"])
      expect(await code("ReadFile", { path: join(root, spelling, "src/a.txt") })).toBe("ok");
    expect((await call("GrepFiles", { pattern: "TOKEN|outside" })).data.matches).toEqual([]);
  });

  test("hold against a process that keeps swapping a folder for a link", async () => {
    const { root, dir, code } = await neighbourhood(target);
    mkdirSync(join(dir, "real"));
    symlinkSync("../app-old", join(dir, "link"));
    const program = `const { renameSync: mv, rmSync } = require("fs"); console.log();
      for (const end = Date.now() + 60000; Date.now() < end; ) for (const name of ["real", "link"]) {
        try { mv(name, "swapped"); for (const until = performance.now() + 0.3; performance.now() < until; ); mv("swapped", name); }
        catch { try { rmSync("swapped", { recursive: true }); } catch {} }
      }`;
    const swapper = spawn(process.execPath, ["-e", program], { cwd: dir });
    afterTest(() => swapper.kill() && once(swapper, "exit"));
    await once(swapper.stdout, "data");
    const codes = new Set();
    for (let at = 0; at < 200 || (codes.size < 2 && at < 5000); at++)
      codes.add(await code("WriteFile", { path: `swapped/${at}`, content: "x" }));
    expect(codes.size).toBeGreaterThan(1);
    expect(readTree(join(root, "app-old"))).toEqual({ x: "outside" });
  });
});

describe("the owner's rules", () => {
  test("hold from the next call, and lift only what they may", async () => {
    const { host, root, code } = await neighbourhood("remote");
    await host.ok("policy", "path", "src/**", "allow");
    await host.ok("policy", "set", "ReadFile", "allow");
    expect([
      await code("ReadFile", { path: "src/.env" }),
      await code("ReadFile", { path: "../app-old/x" }),
    ]).toEqual(["ApprovalDeclined", "ApprovalDeclined"]);
    await host.ok("policy", "path", "src/.env", "allow", "--read");
    await host.ok("policy", "path", join(root, "app-old/**"), "allow");
    expect([
      await code("ReadFile", { path: "src/.env" }),
      await code("ReadFile", { path: "../app-old/x" }),
    ]).toEqual(["ok", "ok"]);

    await host.ok("policy", "set", "group:read", "deny", "--for", "1h");
    expect(await code("ReadFile", { path: "src/a.txt" })).toBe("PolicyDenied");
    expect(await host.json("policy", "check", "ReadFile", '{"path":"src/a.txt"}')).toEqual({
      decision: "deny",
      findings: [
        {
          effect: "read",
          code: "rule",
          about: "read src/a.txt",
          decision: "deny",
          because: 'the rule "group read deny"',
        },
      ],
    });
    await host.ok("policy", "unset", "group:read");
    await host.ok("policy", "mode", "read-only");
    expect([
      await code("ReadFile", { path: "src/a.txt" }),
      await code("WriteFile", { path: "src/b", content: "" }),
    ]).toEqual(["ok", "PolicyDenied"]);
  });

  test("that deny a link also deny where it leads, and warn when they may be a slip", async () => {
    const { host, code, call, dir } = await neighbourhood("remote");
    symlinkSync("src", join(dir, "secrets"));
    expect((await host.run(["policy", "path", "secrets/**", "deny"])).stderr).toBe("");
    expect(await code("ReadFile", { path: "src/a.txt" })).toBe("PolicyDenied");
    expect((await call("GrepFiles", { pattern: "a" })).data.matches).toEqual([]);
    expect((await host.run(["policy", "path", "/no-such-src", "deny"])).stderr).toContain(
      "not relative to the workspace",
    );
    expect((await host.run(["policy", "path", ".env*", "allow"])).stderr).toContain("still ask");
  });

  test("do not give away what they hide when they deny a whole folder", async () => {
    const { host, call, dir } = await neighbourhood("remote");
    writeFileSync(join(dir, "src/merger-plans.txt"), "");
    await host.ok("policy", "path", "merger*", "deny");
    const { error } = await call("DeleteFiles", { paths: ["src"], recursive: true });
    expect(error).toMatchObject({ code: "PolicyDenied", message: expect.not.stringContaining("merger") });
    expect(error.detail).toEqual({ reasons: [] });
  });

  test("that cannot be read deny everything, with the reason", async () => {
    const { state, connect, host } = await pair({ mode: "full" });
    const talk = await connect();
    const whole = readFileSync(state.policy.path);
    const denial = async () => (await talk.call("ReadFile", { path: "." })).error;
    writeFileSync(state.policy.path, whole.subarray(0, whole.length / 2));
    expect(await denial()).toMatchObject({
      code: "PolicyDenied",
      message: expect.stringContaining("policy.json is damaged"),
    });
    expect((await host.json("status")).problem).toContain("policy.json");
    writeFileSync(
      state.policy.path,
      '{"version":1,"rules":[{"kind":"tool","match":"Exce","decision":"deny"}]}',
    );
    expect((await denial()).message).toContain("Did you mean Exec?");
    rmSync(state.policy.path);
    expect((await denial()).message).toContain("is missing");
    writeFileSync(state.policy.path, whole);
    expect(await denial()).toBeUndefined();
  });

  test("a workspace that is no longer shared ends its lease", async () => {
    const { state, connect, host, library } = await pair();
    const talk = await connect();
    await addWorkspace(state, undefined, scratch(), "other");
    expect(
      (await (await library()).conversation().call("RemoteToolHost.Connect", { hostId: "box" })).error
        .message,
    ).toContain("app, other");
    await host.ok("workspace", "remove", "app");
    expect(codeOf(await talk.call("ReadFile", { path: "." }))).toBe("WorkspaceNotFound");
    expect((await host.json("workspace", "list")).workspaces).toMatchObject([{ id: "other" }]);
  });
});
