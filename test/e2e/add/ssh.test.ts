import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { expectWork, filesIn } from "../../rig/far-machine.ts";
import { Running } from "../../rig/machine.ts";
import { writeFiles } from "../../rig/scratch.ts";
import { PASSWORD, sshLab } from "../../rig/ssh-lab.ts";
import { atTerminal } from "../../rig/terminal.ts";

const SERVER =
  'http.createServer((_, response) => response.end("served")).listen(8000, "127.0.0.1", () => console.log("up"))';

describe.runIf(process.platform === "linux")(
  "over a real sshd that cannot dial back",
  { timeout: 180_000 },
  () => {
    test("everything works, and again after sshd is restarted and the host killed", async (context) => {
      const { agent, laptop, server, add, configure } = await sshLab(context);
      configure(
        "Host box\nForwardAgent yes\nRequestTTY force\nRemoteCommand top\nLocalForward 8001 127.0.0.1:1",
      );
      const box = await server("box");
      writeFiles(box.home, { ".bashrc": "printf 'Welcome\\n\\033[1m$ '; echo 'A warning' >&2" });
      agent.env.SSH_AUTH_SOCK = join(agent.root, "keys");
      const keys = new Running(["-a", agent.env.SSH_AUTH_SOCK], {}, { node: "ssh-agent", cli: "-D" });
      agent.defer(() => keys.stop());
      expect(await add("box", "--mode", "full", "--host", box.laptopAddress)).toMatchObject({
        machines: [{ name: "box", ok: true }],
      });
      expect(filesIn(join(agent.home, "hub/pairings"))).toEqual([]);
      expect(laptop.script("ss -Hltn")).toBe("");
      expect(box.script("ss -Hltn").match(/:\d+/g)).toEqual([":22", ":22"]);
      expect(await agent.ok("exec", "box", "--", "id", "-un")).toBe("ada\n");
      expect(box.script("cat /proc/[0-9]*/environ 2>/dev/null || true")).not.toContain(
        "SSH_AUTH_SOCK=/tmp/ssh-",
      );

      const node = join(box.home, ".local/share/tool-host/current/node");
      await agent.ok("exec", "box", "--detach", "--", node, "-e", SERVER);
      const forwarding = agent.start(["forward", "box", "8001:8000"]);
      await forwarding.says(/8001/);
      const fetched = () => laptop.script("curl -s --noproxy '*' -m 20 http://127.0.0.1:8001 || true");
      await expect.poll(fetched).toBe("served");
      await expectWork(agent, "first");
      await forwarding.stop("SIGINT");

      box.script(`pkill -KILL -x sshd; pkill -KILL -f 'cli.js serv[e]'`);
      expect((await agent.run(["exec", "box", "--", "true"])).stderr).toContain("Connection refused");
      await box.startSshd();
      await expectWork(agent, "second");
      await agent.start(["forward", "box", "8001:8000"]).says(/8001/);
      await expect.poll(fetched).toBe("served");
    });

    test("through a jump host, while other machines fail each in its own way", async (context) => {
      const { agent, server, add, configure } = await sshLab(context);
      configure("Host jump-unknown\nUserKnownHostsFile /dev/null\nHost jump-locked\nUser nobody");
      const jump = await server("jump");
      await server("box", jump);
      jump.script(`mount -t tmpfs -o size=20m,uid=54320 none ${jump.home}`);
      const { machines } = await add(
        "jump-unknown",
        "jump-locked",
        "jump",
        "box",
        "--mode",
        "full",
        "--no-hub",
      );
      expect(machines).toMatchObject([
        {
          ok: false,
          error: { code: "AuthenticationFailed", message: expect.stringContaining("host key is not known") },
        },
        {
          ok: false,
          error: { code: "AuthenticationFailed", message: expect.stringContaining("ssh-copy-id") },
        },
        { ok: false, error: { code: "DiskFull" } },
        { name: "box", ok: true },
      ]);
      expect(jump.script(`find ${jump.home} ! -type d`)).toBe("");
      await expectWork(agent, "jumped");
    });

    test("ssh asks on the terminal about a host key and for a password", async (context) => {
      const { agent, server, configure, config, files } = await sshLab(context);
      configure(
        `Host box\nPubkeyAuthentication no\nNumberOfPasswordPrompts 1\nUserKnownHostsFile ${files}/asked`,
      );
      await server("box");
      const typed = (line) =>
        atTerminal(agent, `tool-host() { ${agent.account.node} "$CLI" "$@"; }; ${line}; echo "status $?"`);
      const add = `tool-host add box --ssh-config ${config} --workspace project --mode full --no-hub`;
      const wrong = typed(add);
      await wrong.after("continue connecting", "yes\r");
      await wrong.after("password:", "wrong\r");
      await wrong.after("Check the user name, and the password");
      await wrong.after("status 1");
      const right = typed(`${add} && tool-host exec box -- id -un`);
      await right.after("password:", `${PASSWORD}\r`);
      await right.after("only commands in a terminal");
      await right.after("password:", `${PASSWORD}\r`);
      await right.after("ada\r");
      await right.after("status 0");
      expect((await agent.run(["exec", "box", "--", "true"])).stderr).toContain(
        "Nothing can ask for a password",
      );

      execFileSync("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-f", join(files, "other")]);
      writeFiles(files, { asked: `* ${fs.readFileSync(join(files, "other.pub"), "utf8")}` });
      await typed(add).after("Its host key has changed");
    });
  },
);
