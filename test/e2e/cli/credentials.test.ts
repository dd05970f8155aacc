import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import net from "node:net";
import { basename, join } from "node:path";
import { describe, expect, test } from "vitest";
import { discardReplaced } from "../../../packages/admin/src/backup/import.ts";
import { Machine } from "../../rig/machine.ts";
import { needs } from "../../rig/programs.ts";
import { afterTest, readTree, scratch } from "../../rig/scratch.ts";

/** A private session bus that starts nothing by itself, with a real Secret Service on it. */
async function desktopSession(context, machine: Machine, { unlock = true } = {}) {
  const runtime = join(machine.root, "run");
  mkdirSync(runtime, { recursive: true, mode: 0o700 });
  const address = `unix:path=${runtime}/bus`;
  Object.assign(machine.env, {
    TOOL_HOST_CREDENTIALS: undefined,
    XDG_RUNTIME_DIR: runtime,
    DBUS_SESSION_BUS_ADDRESS: address,
  });
  const policy =
    '<policy context="default"><allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy>';
  writeFileSync(
    join(runtime, "bus.conf"),
    `<busconfig><type>session</type><listen>${address}</listen>${policy}</busconfig>`,
  );
  const started = [];
  const start = (program, ...args) => {
    const child = spawn(needs(context, program), args, { env: machine.env });
    started.unshift({ child, exited: once(child, "exit") });
    return child;
  };
  const end = async () => {
    for (const { child, exited } of started) await (child.kill(), exited);
  };
  afterTest(end);
  await once(start("dbus-daemon", `--config-file=${runtime}/bus.conf`, "--print-address").stdout, "data");
  start(
    "gnome-keyring-daemon",
    "--foreground",
    "--components=secrets",
    ...(unlock ? ["--unlock"] : []),
  ).stdin.end(unlock ? "password" : "");
  const run = (program, ...args) =>
    execFileSync(needs(context, program), args, { env: machine.env, encoding: "utf8", stdio: "pipe" });
  const names = () =>
    run(
      "dbus-send",
      "--session",
      "--print-reply",
      "--dest=org.freedesktop.DBus",
      "/",
      "org.freedesktop.DBus.ListNames",
    );
  await expect.poll(names).toContain("org.freedesktop.secrets");
  const secrets = () =>
    [...run("secret-tool", "search", "--all", "service", "tool-host").matchAll(/^secret = (.*)/gm)].map(
      (found) => found[1],
    );
  return { end, secrets, run };
}

async function joinWith(host: Machine) {
  const agent = new Machine();
  await agent.startHub();
  const { url } = await agent.json("invite", "--name", "box");
  return { agent, url, joined: await host.run(["join", url, "--workspace", scratch()]) };
}

describe.runIf(process.platform === "linux")("credentials", () => {
  test("live in the Secret Service, last through a reboot, and go with the pairing", async (context) => {
    const host = new Machine();
    const first = await desktopSession(context, host);
    const { agent, joined } = await joinWith(host);
    expect(joined).toMatchObject({ status: 0, stderr: "" });
    const secrets = first.secrets();
    expect(secrets).toHaveLength(1);
    expect(JSON.stringify(readTree(host.home))).not.toContain(secrets[0]);
    await first.end();

    // The host may well start before the desktop does.
    const serving = host.start(["serve"]);
    await serving.says(/credential store cannot be used/);
    const second = await desktopSession(context, host);
    await serving.says(/Online for/);
    await agent.ok("revoke", "box");
    expect(await serving.exited).toBe(0);
    expect(second.secrets()).toEqual([]);
  });

  test("go through an export into the new machine's store, beside those that it replaces", async (context) => {
    const [old, moved, file] = [new Machine(), new Machine(), join(scratch(), "sealed")];
    const [from, to] = [await desktopSession(context, old), await desktopSession(context, moved)];
    for (const machine of [old, moved]) {
      machine.env.TOOL_HOST_PASSPHRASE = "several words are safer";
      await machine.ok(
        "mcp-server",
        "add",
        "notes",
        "--env",
        `KEY=of-${basename(machine.root)}`,
        "--",
        "absent",
      );
    }
    const [carried, replaced] = [from.secrets(), to.secrets()];
    await old.ok("export", file);
    const kept = (await moved.json("import", file)).replaced;
    expect(to.secrets().sort()).toEqual([...carried, ...replaced].sort());
    expect(carried).toHaveLength(1);
    expect(JSON.stringify(readTree(moved.home))).not.toContain(carried[0]);

    // As if the person had gone back by copying.
    cpSync(join(kept, "agent"), join(moved.home, "agent"), { recursive: true });
    await expect(discardReplaced(moved.home, kept)).rejects.toThrow(/uses keys/);
    rmSync(join(moved.home, "agent"), { recursive: true });
    await moved.ok("import", kept, "--discard");
    expect([to.secrets(), existsSync(kept)]).toEqual([carried, false]);
  });

  const stores = {
    "there is none": (_context, host) =>
      Object.assign(host.env, { DBUS_SESSION_BUS_ADDRESS: `unix:path=${host.root}/none` }),
    "it is locked": async (context, host) => {
      const unlocked = await desktopSession(context, host);
      unlocked.secrets();
      await unlocked.end();
      await desktopSession(context, host, { unlock: false });
    },
    "it never answers": async (_context, host) => {
      const silent = net
        .createServer((socket) => socket.resume().on("error", () => {}))
        .listen(join(host.root, "bus"));
      afterTest(() => silent.close());
      await once(silent, "listening");
      host.env.DBUS_SESSION_BUS_ADDRESS = `unix:path=${host.root}/bus`;
    },
  };

  test.for(Object.keys(stores))(
    "go to a private file when %s, and the choice is remembered",
    async (kind, context) => {
      const host = new Machine(undefined, { TOOL_HOST_CREDENTIALS: undefined });
      await stores[kind](context, host);
      const { agent, joined } = await joinWith(host);
      expect(joined).toMatchObject({
        status: 0,
        stderr: expect.stringContaining("credentials.json, which only you can read"),
      });
      await host.serve();
      expect((await host.json("status")).credentials).toBe("file");
      expect((await agent.json("test", "box")).ok).toBe(true);
    },
  );

  test("do not fall back when the store was asked for, and the invite is not spent", async () => {
    const host = new Machine(undefined, { TOOL_HOST_CREDENTIALS: "keyring" });
    stores["there is none"](undefined, host);
    const { url, joined } = await joinWith(host);
    expect(joined).toMatchObject({
      status: 1,
      stderr: expect.stringContaining("credential store cannot be used"),
    });
    expect((await fetch(url)).status).toBe(200);
  });
});
