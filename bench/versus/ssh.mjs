// What people use without tool-host: OpenSSH, reached through a reverse tunnel. Its own sshd, on loopback, with throwaway keys.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import net from "node:net";
import { join } from "node:path";
import { says } from "../paired.mjs";

const SSHD = "/usr/sbin/sshd";

async function freePort() {
  const server = net.createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

/**
 * Starts it all in `folder`, and gives the flags that make ssh and scp know the hosts `direct` and `tunnel`, and the same
 * with a connection held open: `held` and `master`. `via(port)` may give a port for the tunnel to dial. `machines` are more
 * direct hosts by name, each with the variables that its sessions get.
 */
export async function startSsh(folder, own, via = (port) => port, machines = {}) {
  if (!existsSync(SSHD)) throw new Error("Install openssh-server, openssh-client and rsync first.");
  const at = (name) => join(folder, name);
  mkdirSync(at("home"), { recursive: true });
  if (process.getuid() === 0) mkdirSync("/run/sshd", { recursive: true });
  for (const key of ["server", "user"])
    execFileSync("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-f", at(key)]);

  const [port, tunnelPort] = [await freePort(), await freePort()];
  const others = Object.entries(machines).map(([name, variables], index) => ({
    name,
    variables,
    address: `127.0.0.${index + 2}`,
  }));
  const forEach = (lines) => others.map((other) => `${lines(other)}\n`).join("");
  writeFileSync(
    at("sshd_config"),
    `ListenAddress 127.0.0.1:${port}
    ${forEach(({ address }) => `ListenAddress ${address}:${port}`)}
    HostKey ${at("server")}
    AuthorizedKeysFile ${at("user.pub")}
    PasswordAuthentication no
    StrictModes no
    PidFile none
    SetEnv HOME=${at("home")}
    Subsystem sftp internal-sftp
    ${forEach(({ address, variables }) => `Match LocalAddress ${address}\nSetEnv ${variables}`)}`,
  );
  await says(own(spawn(SSHD, ["-D", "-e", "-f", at("sshd_config")])), "Server listening");

  writeFileSync(
    at("ssh_config"),
    `${forEach(({ name, address }) => `Host ${name}\nHostName ${address}\nPort ${port}`)}
    Host direct held
      Port ${port}
    Host held
      ControlPath ${at("held")}
    Host dialled
      Port ${await via(port)}
    Host master
      ControlPath ${at("master")}
    Host *
      HostName 127.0.0.1
      Port ${tunnelPort}
      Ciphers aes128-gcm@openssh.com
      IdentityFile ${at("user")}
      IdentitiesOnly yes
      UserKnownHostsFile ${at("known_hosts")}
      StrictHostKeyChecking accept-new
      BatchMode yes
      ExitOnForwardFailure yes
      LogLevel error\n`,
  );
  const flags = ["-F", at("ssh_config")];
  // Each lasts as long as its `cat` has an input, which ends with this process.
  const hold = (...args) => says(own(spawn("ssh", [...flags, ...args, "echo ready; cat"])), "ready");
  await hold("-R", `127.0.0.1:${tunnelPort}:127.0.0.1:${port}`, "dialled");
  await hold("-M", "master");
  await hold("-M", "held");
  return flags;
}
