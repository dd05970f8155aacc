import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { join } from "node:path";
import type { TestContext } from "vitest";
import { plainTools } from "./far-machine.ts";
import { CLI, Machine, Running } from "./machine.ts";
import { lacks, needs } from "./programs.ts";
import { afterTest, scratch, writeFiles } from "./scratch.ts";

const USER_ID = 54_320;
export const PASSWORD = "made-up password";

/** A machine with networks, mounts and processes of its own, which all end with the test. */
async function namespaces() {
  const flags = ["--net", "--mount", "--pid", "--fork", "--mount-proc"];
  // The shell stays, to take in orphans.
  const holder = spawn("unshare", [...flags, "sh", "-c", "echo; cat; :"]);
  const gone = once(holder, "close");
  afterTest(() => (holder.stdin.end(), gone));
  await Promise.race([once(holder.stdout, "data"), gone]);
  const pid = fs.readFileSync(`/proc/${holder.pid}/task/${holder.pid}/children`, "utf8").trim();
  const enter = ["--target", pid, "--net", "--mount", "--pid"];
  const env = { PATH: `${process.env.PATH}:/usr/sbin:/sbin` };
  const script = (lines: string) =>
    execFileSync("nsenter", [...enter, "sh", "-ec", lines], { env, encoding: "utf8" });
  script("ip link set lo up");
  return { pid, enter, script };
}

/**
 * A laptop, and real ssh servers that it reaches by cable. Each has the user `ada`, who has no Node. Only sshd's own
 * packets leave a server, so none can dial the laptop. sshd needs root to become another user.
 */
export async function sshLab(context: TestContext) {
  const sshd = needs(context, "sshd");
  for (const program of ["ssh", "ssh-keygen", "unshare", "nsenter", "ip", "openssl"]) needs(context, program);
  if (process.getuid() !== 0) context.skip("needs root");
  const laptop = await namespaces().catch(() => lacks(context, "namespaces"));
  const files = scratch();
  fs.chmodSync(files, 0o755);
  const at = (name: string) => join(files, name);
  for (const key of ["server", "user"])
    execFileSync("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-f", at(key)]);
  const [config, knownHosts] = [at("ssh_config"), at("known_hosts")];
  writeFiles(files, {
    known_hosts: `* ${fs.readFileSync(at("server.pub"), "utf8")}`,
    shadow: `ada:${execFileSync("openssl", ["passwd", "-6", PASSWORD], { encoding: "utf8" }).trim()}:20000::::::\n`,
    node: `#!/bin/sh\nexec nsenter --target ${laptop.pid} --net "${process.execPath}" "$@"\n`,
  });
  fs.chmodSync(at("node"), 0o755);
  const hosts: string[] = [];
  const configure = (text: string) => {
    hosts.push(text);
    const usual = `Host *\nUser ada\nIdentityFile ${at("user")}\nIdentitiesOnly yes\nUserKnownHostsFile ${knownHosts}\nGlobalKnownHostsFile none`;
    fs.writeFileSync(config, [...hosts, usual].join("\n"));
  };
  const agent = new Machine();
  agent.account = { node: at("node"), cli: CLI };

  let cables = 0;
  /** With `behind`, its cable goes to that server, which may dial its sshd. */
  async function server(name: string, behind?: { script: (lines: string) => string; name: string }) {
    const [own, network, home] = [await namespaces(), `198.51.${100 + cables++}`, scratch()];
    fs.chownSync(home, USER_ID, USER_ID);
    const near = behind ?? laptop;
    execFileSync(needs(context, "nsenter"), [
      "--target",
      near.pid,
      "--net",
      needs(context, "ip"),
      ...`link add to-${name} type veth peer name cable netns ${own.pid}`.split(" "),
    ]);
    near.script(`ip address add ${network}.1/24 dev to-${name}; ip link set to-${name} up`);
    writeFiles(files, {
      [`${name}.passwd`]: `root:x:0:0::/:/bin/sh\nsshd:x:54319:54319::/:/bin/false\nada:x:${USER_ID}:${USER_ID}::${home}:/bin/bash\n`,
      [`${name}.conf`]: `HostKey ${at("server")}\nAuthorizedKeysFile ${at("user.pub")}\nStrictModes no\nPidFile /run/sshd.pid\nX11Forwarding yes\nSetEnv PATH=${plainTools()}\n`,
    });
    own.script(`mount -t tmpfs none /run; mkdir -m 755 /run/sshd
      mount --bind ${at(`${name}.passwd`)} /etc/passwd; mount --bind ${at("shadow")} /etc/shadow
      ip address add ${network}.2/24 dev cable; ip link set cable up
      ip rule add pref 1 to ${network}.1 ipproto tcp sport 22 lookup main; ip rule add pref 2 to ${network}.1 ipproto tcp prohibit`);
    async function startSshd() {
      const running = new Running(
        [...own.enter.slice(1), sshd, "-D", "-e", "-f", at(`${name}.conf`)],
        {},
        { node: "nsenter", cli: "--target" },
      );
      await running.says(/Server listening/);
      return running;
    }
    configure(`Host ${name} ${name}-*\nHostName ${network}.2\n${behind ? `ProxyJump ${behind.name}` : ""}`);
    return { ...own, name, home, laptopAddress: `${network}.1`, startSshd, sshd: await startSshd() };
  }
  const add = (...args: string[]) =>
    agent.json("add", "--ssh-config", config, "--workspace", "~/project", ...args);
  return { agent, laptop, server, configure, config, files, add };
}
