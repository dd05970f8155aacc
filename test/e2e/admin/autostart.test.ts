import { execFileSync, spawnSync } from "node:child_process";
import { appendFileSync, chmodSync, existsSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { runInNewContext } from "node:vm";
import { openWithDesktop } from "@tool-host/platform";
import { describe, expect, test, vi } from "vitest";
import {
  autostartEntry,
  launchdAgent,
  systemdUnit,
  windowsLauncher,
} from "../../../packages/admin/src/autostart/starters.ts";
import { CLI, Machine } from "../../rig/machine.ts";
import { needs } from "../../rig/programs.ts";
import { afterTest, readTree, scratch } from "../../rig/scratch.ts";

const AWKWARD = `a b "c" 'd' %h %u %PATH% $HOME \${X} \`e\` \\f; <&> 中`;

/** A folder for PATH, whose one program only adds its arguments to `calls`. */
function standIn(name) {
  const bin = scratch({ [name]: `#!/bin/sh\nprintf '%s\\n' "$*" >> "$0.calls"\n` });
  chmodSync(join(bin, name), 0o755);
  return {
    bin,
    calls: () =>
      readFileSync(join(bin, `${name}.calls`), "utf8")
        .trimEnd()
        .split("\n"),
  };
}

/** A machine on which no real systemctl can be found. */
function machineWith(bin = scratch()) {
  const config = scratch();
  return Object.assign(new Machine(afterTest, { PATH: bin, XDG_CONFIG_HOME: config }), { config });
}

/** Node by an awkward path, with a script that writes down how it was started. */
function awkwardLaunch(role, folder = AWKWARD) {
  const dir = scratch({
    [`${folder}/record.cjs`]: `require("fs").writeFileSync(__dirname + "/seen", JSON.stringify([process.argv[2], process.env.TOOL_HOST_HOME]))`,
  });
  const [node, script, seen] = ["node", "record.cjs", "seen"].map((name) => join(dir, folder, name));
  symlinkSync(process.execPath, node);
  const launch = { role, argv: [node, script, AWKWARD], env: { TOOL_HOST_HOME: AWKWARD } };
  const env = { HOME: dir, XDG_RUNTIME_DIR: dir, DBUS_SESSION_BUS_ADDRESS: `unix:path=${dir}/no-bus` };
  return { dir, launch, seen, env };
}

describe("entries", () => {
  const launch = { role: "serve", argv: ["/my node", AWKWARD, "serve"], env: { TOOL_HOST_HOME: AWKWARD } };

  test("a systemd unit escapes each word, and restarts only after a failure", () => {
    const unit = systemdUnit({
      ...launch,
      argv: ["/my node", '$a %h "\\'],
      env: { TOOL_HOST_HOME: '$a %h "' },
    });
    expect(unit.split("\n")).toEqual(
      expect.arrayContaining([
        String.raw`ExecStart="/my node" "$$a %%h \"\\"`,
        String.raw`Environment="TOOL_HOST_HOME=$a %%h \""`,
        "Restart=on-failure",
        "KillMode=process",
      ]),
    );
  });

  test("a launchd agent is a property list with the same words", (context) => {
    const read = "import json, plistlib, sys; print(json.dumps(plistlib.loads(sys.stdin.buffer.read())))";
    const parsed = execFileSync(needs(context, "python3"), ["-c", read], { input: launchdAgent(launch) });
    expect(JSON.parse(parsed)).toMatchObject({
      ProgramArguments: launch.argv,
      EnvironmentVariables: launch.env,
      RunAtLoad: true,
      KeepAlive: { SuccessfulExit: false },
    });
  });

  test("the Windows launcher is ASCII, and runs the same words with no window", () => {
    const argv = ["C:\\Program Files\\node.exe", "C:\\100%PATH% $a 'b' 中\\cli.js", "serve"];
    const script = windowsLauncher({ ...launch, argv });
    const [env, runs] = [{}, []];
    function ActiveXObject() {
      const expand = (line) => line.replace(/%(\w+)%/g, (_, name) => env[name]);
      return { Environment: () => env, Run: (line, style) => runs.push([expand(line), style]) };
    }
    // Only JScript can assign to a call.
    runInNewContext(script.replace(/^env\((".*?")\)/gm, "env[$1]"), { ActiveXObject });
    expect(runs).toEqual([[argv.map((word) => `"${word}"`).join(" "), 0]]);
    expect(env).toMatchObject(launch.env);
    expect(script).toMatch(/^[ -~\r\n]+$/);
  });
});

describe.runIf(process.platform === "linux")("on Linux", () => {
  test.for([AWKWARD, "a b %h"])("systemd accepts the unit of a program in %s", (folder, context) => {
    const { dir, launch, env } = awkwardLaunch("serve", folder);
    writeFileSync(join(dir, "awkward.service"), systemdUnit(launch));
    const verify = ["verify", "--man=no", "--generators=no", "--user", join(dir, "awkward.service")];
    const { status, stderr } = spawnSync(needs(context, "systemd-analyze"), verify, {
      env: { ...env, DBUS_SYSTEM_BUS_ADDRESS: env.DBUS_SESSION_BUS_ADDRESS },
      encoding: "utf8",
    });
    expect(stderr).not.toContain("awkward.service");
    expect(status).toBe(0);
  });

  test.for([{ TOOL_HOST_HOME: AWKWARD }, {}])(
    "a desktop entry is valid, and starts its words with %j",
    async (variables, context) => {
      const { dir, launch, seen, env } = awkwardLaunch("tray");
      const entry = join(dir, "awkward.desktop");
      writeFileSync(entry, autostartEntry({ ...launch, env: variables }));
      expect(execFileSync(needs(context, "desktop-file-validate"), [entry], { encoding: "utf8" })).toBe("");
      execFileSync(needs(context, "gio"), ["launch", entry], { env });
      await expect
        .poll(() => JSON.parse(readFileSync(seen, "utf8")))
        .toEqual([AWKWARD, variables.TOOL_HOST_HOME ?? null]);
    },
  );

  test("serve and the tray replace each other, and the hub stands apart", async () => {
    const systemctl = standIn("systemctl");
    const machine = machineWith(systemctl.bin);
    const roles = async () => (await machine.json("autostart", "status")).entries.map(({ role }) => role);
    expect(await machine.ok("autostart", "install")).toMatch(/starts when you sign in.*\n.*logout/);
    const unit = readFileSync(
      join(machine.config, "systemd/user/default.target.wants/tool-host-serve.service"),
      "utf8",
    );
    expect(unit).toContain(`ExecStart="${process.execPath}" "${CLI}" "serve"`);
    expect(unit).toContain(`TOOL_HOST_HOME=${machine.home}`);

    await machine.ok("autostart", "install", "--hub");
    const { removed, entries } = await machine.json("autostart", "install", "--tray");
    expect([removed, await roles()]).toEqual([["serve"], ["tray", "hub"]]);
    expect(systemctl.calls()).toContain("--user stop tool-host-serve.service");
    expect(readFileSync(entries[0].path, "utf8")).toMatch(/^Exec=.* tray --no-open$/m);
    appendFileSync(entries[0].path, "Hidden=true\n");
    expect(await machine.ok("autostart", "status", "--tray")).toContain("switched off");

    expect((await machine.json("autostart", "install")).removed).toEqual(["tray"]);
    expect(await machine.json("autostart", "remove")).toEqual({ removed: ["serve"] });
    expect(await machine.json("autostart", "remove", "--hub")).toEqual({ removed: ["hub"] });
    expect([await roles(), readTree(machine.config)]).toEqual([[], {}]);
  });

  test("without systemd, install says that nothing will start", async () => {
    expect(await machineWith().ok("autostart", "install")).toMatch(
      /will not start.*\n.*there is no systemctl/,
    );
  });

  test("a path that would add a line is refused, and the old entry stays", async () => {
    const machine = machineWith();
    const { entries } = await machine.json("autostart", "install", "--tray");
    const { status, stderr } = await machine.run(["autostart", "install"], {
      env: { TOOL_HOST_HOME: `${machine.home}\nb` },
    });
    expect([status, existsSync(entries[0].path)]).toEqual([2, true]);
    expect(stderr).toContain("control character");
  });

  test("the desktop is given a path or address as it is, and its failure is told without the address", async () => {
    const working = standIn("xdg-open");
    afterTest(() => vi.unstubAllEnvs());
    vi.stubEnv("PATH", working.bin);
    await openWithDesktop(`-${AWKWARD}`);
    await expect.poll(working.calls).toEqual([join(process.cwd(), `-${AWKWARD}`)]);
    vi.stubEnv("PATH", scratch());
    await expect(openWithDesktop("http://127.0.0.1/#secret")).rejects.toThrow(
      /open the page: xdg-open could not be started/,
    );
  });
});
