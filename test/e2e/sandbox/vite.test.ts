import { execFileSync } from "node:child_process";
import { readdirSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { answerApproval, watchApprovals } from "@tool-host/core";
import { expect, test } from "vitest";
import { readUntil, TO_THE_END } from "../../rig/commands.ts";
import { Machine } from "../../rig/machine.ts";
import { asOrdinaryUser } from "../../rig/ordinary-user.ts";
import { pair } from "../../rig/pair.ts";
import { needs } from "../../rig/programs.ts";
import { registryWith } from "../../rig/registry.ts";
import { afterTest, scratch, writeFiles } from "../../rig/scratch.ts";

const PROJECT = {
  "package.json": JSON.stringify({
    name: "shop",
    type: "module",
    scripts: { dev: "vite", test: "node --test" },
    devDependencies: { vite: "*" },
  }),
  "index.html": '<!doctype html><h1>Shop</h1><script type="module" src="/main.js"></script>\n',
  "main.js": 'import { total } from "./total.js";\nconsole.log(total([1, 2]), import.meta.env.VITE_TOKEN);\n',
  "total.js": "export const total = (prices) => prices.reduce((a, b) => a + b, 0);\n",
  "total.test.js": `import assert from "node:assert/strict";
import test from "node:test";
import { total } from "./total.js";
test("adds", () => assert.equal(total([1, 2]), 3));
`,
  "vite.config.js": "export default {};\n",
  ".vscode/settings.json": "{}\n",
  ".gitignore": ".env\nnode_modules\n.worktrees\n",
  ".env": "VITE_TOKEN=secret-one\n",
};

test(
  "a day on a Vite project takes two questions, and disturbs neither side",
  { timeout: 300_000 },
  async (context) => {
    for (const program of ["bwrap", "git", "npm", "tar"]) needs(context, program);
    const [registry, dir, remote, host] = [
      await registryWith("vite"),
      scratch(PROJECT),
      scratch(),
      new Machine(),
    ];
    const handOver = asOrdinaryUser(host, [dir, remote]);
    writeFiles(host.env.HOME, {
      ".gitconfig": "[user]\n\tname = Owner\n\temail = owner@example.org\n",
      ".profile": `PATH="${dirname(host.account.node)}:${process.env.PATH}"\n`,
    });
    const rig = await pair({ host, dir, mode: "sandbox" });
    handOver();
    const { id } = host.account;
    const owner = (line) =>
      execFileSync("sh", ["-ec", line], {
        cwd: dir,
        env: host.env,
        uid: id,
        gid: id,
        encoding: "utf8",
        stdio: "pipe",
      });
    owner(
      `git init -q --bare ${remote}; git init -qb main; git add -A; git commit -qm first; git remote add origin ${remote}`,
    );
    await host.serve();

    const [questions, done] = [new Map(), new AbortController()];
    afterTest(() => done.abort());
    const allow = (asked) => {
      if (questions.has(asked.id)) return;
      questions.set(asked.id, asked);
      void answerApproval(rig.state.controlPath, asked.id, { approved: true });
    };
    void watchApprovals(rig.state.controlPath, (waiting) => waiting.forEach(allow), done.signal);

    const talk = await rig.connect();
    let seen = "";
    const call = async (...asked) => {
      const result = await talk.call(...asked);
      expect(result.error).toBeUndefined();
      seen += result.text;
      return result;
    };
    const run = async (command) => {
      const { data, text } = await call("Exec", { command, ...TO_THE_END });
      expect(data, text).toMatchObject({ exitCode: 0, sandbox: { notes: [] } });
      return data.output;
    };

    expect(await run("id -u")).not.toBe("0\n");
    await run(`npm install --registry ${registry}`);
    expect(await run("npm test")).toMatch(/pass 1/);
    await run("git switch -c feature && git add -A && git commit -m 'Lock the packages'");
    await run("git worktree add -b fix .worktrees/fix");
    await run("cd .worktrees/fix && echo '// Fixed.' >> total.js && git commit -am Fix");

    const server = await call("Exec", { command: "npm run dev", runInBackground: true, yieldTimeMs: 0 });
    await readUntil(call, server, /localhost:.*5173/);
    const { localPort } = (await call("RemoteToolHost.Forward", { remotePort: 5173 })).data;
    const load = async (path) => {
      const page = await (await fetch(`http://localhost:${localPort}${path}`)).text();
      seen += page;
      return page;
    };
    expect(await load("/")).toMatch(/@vite\/client[^]*<h1>Shop/);
    expect(await load("/main.js")).toContain("total([1, 2])");

    owner("sed -i s/Shop/Store/ index.html; git commit -qam 'Rename the shop'; git push -qu origin feature");
    await expect.poll(() => load("/")).toContain("<h1>Store");
    expect(
      await run("git branch -m fix fixed && git branch -qu origin/feature fixed && git status -sb"),
    ).toBe("## feature...origin/feature\n");

    // The owner's editor saves by a rename. Vite reads a new `.env` at once and restarts, and drops requests meanwhile.
    owner("echo VITE_TOKEN=secret-two > .env.saving; mv .env.saving .env");
    owner("echo 'export default { define: { RESTARTED: true } };' > vite.config.js; git commit -qam Define");
    await expect.poll(() => load("/@vite/env")).toContain("RESTARTED");
    await expect.poll(() => load("/main.js")).toContain("total([1, 2])");
    await expect.poll(() => load("/.env")).toBeTypeOf("string");
    // Before the next call, since the host reads the file for undo.
    const { atimeMs, ctimeMs } = statSync(join(dir, ".env"));
    expect(atimeMs, "when .env was last read").toBeLessThanOrEqual(ctimeMs);
    expect((await call("Exec", { command: "cat .env", ...TO_THE_END })).text).toContain("Permission denied");

    const { sessionId } = server.data;
    expect((await call("WriteStdin", { sessionId, yieldTimeMs: 0 })).data.status).toBe("running");
    await call("WriteStdin", { sessionId, kill: true });
    await call("RemoteToolHost.Disconnect", {});
    expect(seen).not.toMatch(/secret-|set aside|was ended/);
    expect([...questions.values()].map(({ grounds }) => grounds[0].effect)).toEqual(["site", "port"]);
    expect(
      owner(
        `cat .env; git status -s; git -C ${remote} log --format=%s feature; git log -1 --format=%s fixed`,
      ),
    ).toBe("VITE_TOKEN=secret-two\nRename the shop\nLock the packages\nfirst\nFix\n");
    expect(owner("git -C .worktrees/fix status -sb")).toBe("## fixed...origin/feature [ahead 1, behind 1]\n");
    expect(readdirSync(join(dir, ".git")).filter((name) => name.startsWith(".tool-host"))).toEqual([]);
  },
);
