// No kernel here has AppArmor. A stand-in for bubblewrap fails as it does on Ubuntu, under a /proc/sys of the test's own.
import { execFileSync, spawnSync } from "node:child_process";
import { chmodSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { CLI, Machine } from "../../rig/machine.ts";
import { pair } from "../../rig/pair.ts";
import { needs } from "../../rig/programs.ts";
import { scratch } from "../../rig/scratch.ts";

const UID_MAP = "bwrap: setting up uid map: Permission denied";
const LOOPBACK = "bwrap: loopback: Failed RTM_NEWADDR: Operation not permitted";
const REFUSED = "bwrap: No permissions to create new namespace";
const APPARMOR = "kernel/apparmor_restrict_unprivileged_userns";

function program(name: string, script: string) {
  const path = join(scratch({ [name]: `#!/bin/sh\n${script}\n` }), name);
  chmodSync(path, 0o755);
  return path;
}

const failing = (words: string, name = "bwrap") => program(name, `echo '${words}' >&2; exit 1`);

/** What `doctor` finds on a new machine whose kernel has just these switches. */
async function diagnose(context, bubblewrap: string, switches: Record<string, string>, runs = {}) {
  const machine = new Machine();
  await machine.ok("config", "set", "sandbox.bubblewrap", bubblewrap);
  const shown = ["/usr", "/bin", "/lib", "/lib64", "/etc", "/tmp", process.execPath, join(CLI, "../..")];
  const mounts = [
    ...shown.flatMap((path) => ["--bind-try", path, path]),
    ...["--dev", "/dev", "--bind", "/proc", "/proc", "--bind", scratch(switches), "/proc/sys"],
    ...["--bind", scratch(runs), "/run"],
  ];
  const command = [...mounts, process.execPath, CLI, "doctor", "--json"];
  const { stdout } = spawnSync(needs(context, "bwrap"), command, { env: machine.env, encoding: "utf8" });
  return JSON.parse(stdout).findings.find(({ id }) => id === "sandbox");
}

test.for([
  [LOOPBACK, { [APPARMOR]: "1\n" }, {}, /AppArmor restricts.*userns,/],
  [REFUSED, { [APPARMOR]: "1\n" }, {}, /AppArmor restricts.*userns,/],
  [REFUSED, { [APPARMOR]: "1\n" }, { ".containerenv": "" }, /this container.*seccomp=unconfined/],
  [REFUSED, { "kernel/unprivileged_userns_clone": "0\n" }, {}, /echo kernel.unprivileged_userns_clone=1/],
  [REFUSED, { "user/max_user_namespaces": "0\n", [APPARMOR]: "1\n" }, {}, /echo user.max_user_namespaces=/],
] as const)("doctor names the cure for %s with %j and %j", async ([words, switches, runs, cure], context) => {
  const { message, fix } = await diagnose(context, failing(words), switches, runs);
  expect(`${message} ${fix}`).toMatch(cure);
});

test("AppArmor is not blamed while its restriction is off", async (context) => {
  expect(await diagnose(context, failing(UID_MAP), { [APPARMOR]: "0\n" })).toBeUndefined();
});

test("the commands, as printed, write and load a profile for the very bubblewrap that is in use", async (context) => {
  const parser = needs(context, "apparmor_parser");
  const real = failing(UID_MAP, `it's "my" [b]wrap* 沙`);
  const link = join(scratch(), "bwrap");
  symlinkSync(real, link);
  const { fix } = await diagnose(context, link, { [APPARMOR]: "1\n" });

  const log = scratch();
  const sudo = program("sudo", `echo "$*" >> ${log}/commands; [ "$1" != tee ] || cat > ${log}/profile`);
  const env = { PATH: `${join(sudo, "..")}:/usr/bin:/bin` };
  execFileSync("/bin/sh", ["-c", fix.slice(fix.indexOf("printf"))], { env });
  const file = "/etc/apparmor.d/tool-host-bwrap";
  expect(readFileSync(join(log, "commands"), "utf8")).toBe(`tee ${file}\napparmor_parser -r ${file}\n`);

  const profile = readFileSync(join(log, "profile"), "utf8");
  expect(profile).toMatch(/^abi <abi\/4\.0>,\n.*flags=\(unconfined\) \{\nuserns,\n\}\n$/s);
  // Version 3 of the parser knows neither of these two.
  const isOld = /version 3/.test(execFileSync(parser, ["--version"], { encoding: "utf8" }));
  const input = isOld ? profile.replace("4.0", "3.0").replace("userns,", "") : profile;
  const parsed = spawnSync(parser, ["-Q", "-K", "--dump=rule-exprs"], { input, encoding: "utf8" });
  expect(parsed.status, parsed.stderr).toBe(0);
  const [, pattern] = /^aare: .* -> +(.*)$/m.exec(parsed.stderr);
  expect(pattern.replace(/\\(.)/g, "$1")).toBe(real);
  expect(pattern).toContain("\\[b\\]wrap\\*");
});

test("status, Connect and doctor on a host all name AppArmor", async (context) => {
  needs(context, "bwrap");
  const rig = await pair({ mode: "sandbox", config: { "sandbox.bubblewrap": failing(UID_MAP) } });
  const talk = (await rig.library()).conversation();
  const connected = await talk.call("RemoteToolHost.Connect", { hostId: "box" });
  for (const said of [connected.text, await rig.host.ok("status")])
    expect(said).toMatch(/AppArmor restricts user namespaces, and tool-host doctor prints/);
  const { status, stdout } = await rig.host.run(["doctor"]);
  expect([status, stdout]).toEqual([1, expect.stringMatching(/Fix: .* userns, .*apparmor_parser -r/)]);
});
