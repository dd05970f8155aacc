import { spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { answerApproval, watchApprovals } from "@tool-host/core";
import { HostState } from "@tool-host/host";
import { expect, test } from "vitest";
import { certificate } from "../../rig/certificate.ts";
import { threeNetworks } from "../../rig/namespaces.ts";
import { nginxFlags } from "../../rig/nginx.ts";
import { needs } from "../../rig/programs.ts";
import { blockOf } from "../../rig/recipe.ts";
import { afterTest, readTree, scratch, writeFiles } from "../../rig/scratch.ts";

const README = readFileSync(new URL("../../../README.md", import.meta.url), "utf8");
const TREE = { "a.txt": "one\n", "deep/er/b.txt": "two\n" };

/** The README's line for a command, with the link that the last one printed. */
function readme(command: string, printed = "") {
  const [line] = new RegExp(`^tool-host ${command}\\b.*`, "m").exec(README);
  return line.replace("THE LINK", () => /tool-host (?:join|hub use) "(.*?)"/.exec(printed)[1]);
}

function approveAll({ home }) {
  const [{ controlPath }, done] = [new HostState(home), new AbortController()];
  afterTest(() => done.abort());
  const allow = ([asked]) =>
    asked && answerApproval(controlPath, asked.id, { approved: true }).catch(() => {});
  void watchApprovals(controlPath, allow, done.signal);
}

/** Follows the README from `hub use` until the host is online. */
async function pairUp({ agent, host }, enrolled: string) {
  const project = join(host.env.HOME, "project");
  writeFiles(project, { "README.md": "Hello from the host\n" });
  await agent.does(readme("hub use", enrolled));
  await host.does(readme("join", await agent.does(readme("invite"))));
  const serving = host.type(readme("serve"));
  await serving.says(/Online for/);
  approveAll(host);
  return project;
}

test("the README's commands pair, run a command and transfer a tree, where only the hub can be reached", async (context) => {
  needs(context, "git");
  const { hub, agent, host } = await threeNetworks(context);
  await expect(agent.does(`ip route get ${host.address}`)).rejects.toThrow(/unreachable/);
  await expect(host.does(`ip route get ${agent.address}`)).rejects.toThrow(/unreachable/);

  const project = await pairUp({ agent, host }, await hub.does(readme("hub enroll")));
  await host.does(`git init --quiet ${project}`);
  writeFiles(join(agent.root, "data"), TREE);
  expect(await agent.does(readme("call"))).toContain("Hello from the host");
  expect(await agent.does(readme("exec"))).toMatch(/Untracked files:.*README\.md/s);
  await agent.does(readme("push"));
  expect(readTree(join(project, "data"))).toEqual(TREE);
  for (const end of [agent, host]) expect(await end.does("ss --listening --tcp --no-header")).toBe("");
});

test("hubs.md's unit and nginx block serve as they stand, and a command outlives a restart of the unit", async (context) => {
  const [unit, dir] = [blockOf("hubs.md", "ini"), scratch()];
  writeFiles(dir, { "tool-host-hub.service": unit });
  const verify = ["verify", "--man=no", join(dir, "tool-host-hub.service")];
  const verified = spawnSync(needs(context, "systemd-analyze"), verify, { encoding: "utf8" });
  expect([verified.status, verified.stderr.match(/^.*tool-host-hub.*$/gm)]).toEqual([0, null]);

  const { hub, agent, host } = await threeNetworks(context);
  const { cert, key } = certificate(context, "DNS:hub.example.com");
  for (const end of [agent, host]) end.env.NODE_EXTRA_CA_CERTS = cert;
  await hub.script(`mount -t tmpfs none /var/lib; mount -t tmpfs none /etc/ssl; mkdir /etc/ssl/hub
    cp ${cert} /etc/ssl/hub/fullchain.pem; cp ${key} /etc/ssl/hub/key.pem`);
  const flags = [...nginxFlags(dir, blockOf("hubs.md", "nginx")), "-g", "'user root;'"];
  const nginx = hub.type([needs(context, "nginx"), ...flags].join(" "));
  await expect.poll(() => existsSync(join(dir, "nginx.pid")) || nginx.stderr).toBe(true);

  const setting = (name: string) => new RegExp(`^${name}=(.*)`, "m").exec(unit)[1];
  const env = Object.fromEntries([setting("Environment").split("=")]);
  const service = hub.type(setting("ExecStart"), env);
  await service.says(/The hub listens/);
  await pairUp({ agent, host }, await hub.does("tool-host hub enroll", env));

  const curl = `${needs(context, "curl")} --silent --cacert ${cert}`;
  expect(await hub.does(`${curl} http://127.0.0.1:47601/metrics`)).toMatch(/^tool_host_hub_hosts_online 1$/m);
  const status = `${curl} --output /dev/null --write-out '%{http_code} '`;
  expect(await agent.does(`${status} https://hub.example.com/tool-host/metrics`)).toBe("404 ");

  // nginx names each client, so one that guesses does not use up another's guesses.
  const guess = `${status} --header 'X-Forwarded-For: 192.0.2.9' https://hub.example.com/tool-host/i`;
  expect(await agent.does(`${guess}/[1-31]`)).toBe(`${"410 ".repeat(30)}429 `);
  expect(await host.does(`${guess}/1`)).toBe("410 ");

  const command = agent.type("tool-host exec workstation -- 'echo before; read line; echo $line'");
  await command.says(/before/);
  expect(await service.stop("SIGTERM")).toBe(0);
  await hub.type(setting("ExecStart"), env).says(/The hub listens/);
  command.child.stdin.end("after\n");
  expect([await command.exited, command.stdout]).toEqual([0, "before\nafter\n"]);
});
