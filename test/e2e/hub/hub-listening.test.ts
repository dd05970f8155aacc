// A hub without --listen may open every address, so each one here runs in a network namespace of the test's own.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { extract } from "tar";
import { expect, test } from "vitest";
import { threeNetworks } from "../../rig/namespaces.ts";
import { needs } from "../../rig/programs.ts";
import { scratch } from "../../rig/scratch.ts";

/** The agent runs its own hub on `hub`, which `host` knows as hub.example.com. */
async function networks(context) {
  needs(context, "ss");
  const { hub, host, agent: other } = await threeNetworks(context);
  const json = async (line) => JSON.parse(await hub.does(`tool-host ${line} --json`));
  const listens = async () => {
    const lines = (await hub.does("ss --listening --tcp --numeric --no-header")).trim().split("\n");
    const addresses = lines.map((line) => line.split(/\s+/)[3]);
    expect(addresses[0]).toMatch(/:47600$/);
    return addresses.every((address) => /^(127\.0\.0\.1|\[::1\]):/.test(address)) ? "loopback" : "beyond";
  };
  const startHub = async (flags = "") => {
    await hub.does("tool-host hub stop");
    const running = hub.type(`tool-host hub ${flags}`);
    await running.says(/The hub listens/);
    return running;
  };
  const serve = async (machine) => {
    const serving = machine.type("tool-host serve");
    await serving.says(/Online for/);
    return serving;
  };
  const joins = async (machine, name, address) => {
    const { url } = await json(`invite --name ${name} --host ${address}`);
    await machine.does(`tool-host join '${url}' --workspace ${scratch({ a: name })} --mode full`);
  };
  return { hub, host, other, json, listens, startHub, serve, joins };
}

test("the hub leaves loopback for an invite and its pairing, and goes back when that is revoked", async (context) => {
  const { hub, host, json, listens, startHub, serve, joins } = await networks(context);
  await startHub();
  expect(await listens()).toBe("loopback");
  expect((await json("doctor")).findings.filter(({ id }) => id === "hub.address")).toMatchObject([
    { level: "ok" },
  ]);

  await joins(host, "box", "hub.example.com");
  await hub.does("tool-host hub stop");
  await json("list");
  expect(await listens()).toBe("beyond");
  const serving = await serve(host);
  expect(await hub.does("tool-host exec box -- cat a")).toBe("box");

  await json("revoke box");
  expect(await serving.exited).toBe(0);
  await expect.poll(listens).toBe("loopback");
  await startHub();
  expect(await listens()).toBe("loopback");
});

test("a host on the hub's own machine needs only loopback, and keeps its link while invites come and go", async (context) => {
  const { hub, json, listens, serve, joins } = await networks(context);
  await joins(hub, "near", "127.0.0.1");
  const serving = await serve(hub);
  const command = hub.type("tool-host exec near -- 'echo before; read line; echo $line'");
  await command.says(/before/);
  expect(await listens()).toBe("loopback");

  const { url } = await json("invite --expires 1s");
  expect(new URL(url).hostname).toBe((await hub.does("uname -n")).trim().toLowerCase());
  await expect.poll(listens).toBe("loopback");
  await json("invite");
  expect(await listens()).toBe("beyond");
  command.child.stdin.end("after\n");
  expect([await command.exited, command.stdout, command.stderr]).toEqual([0, "before\nafter\n", ""]);
  expect(serving.stderr.match(/Online for/g)).toHaveLength(1);
});

test("it stays open until a host that was away has heard of its revocation", async (context) => {
  const { host, other, json, listens, startHub, serve, joins } = await networks(context);
  await joins(other, "unused", "hub.example.com");
  await json("revoke unused");
  await expect.poll(listens).toBe("loopback");

  await joins(host, "box", "hub.example.com");
  await (await serve(host)).stop();
  await json("revoke box");
  await startHub();
  await host.type("tool-host serve").says(/revoked by the agent/);
  await expect.poll(listens).toBe("loopback");
});

test("an enrolment opens it, until its link expires or its agent is removed", async (context) => {
  const { other, json, listens, startHub } = await networks(context);
  await json("hub enroll --host localhost");
  expect(await listens()).toBe("loopback");
  await json("hub enroll --expires 1s");
  await expect.poll(listens).toBe("loopback");

  const { url } = await json("hub enroll --name laptop --host hub.example.com");
  await other.does(`tool-host hub use '${url}'`);
  await startHub();
  await other.does("tool-host invite");
  await json("hub remove laptop");
  expect(await listens()).toBe("loopback");
});

test("--listen is obeyed, whatever is needed", async (context) => {
  const { json, listens, startHub } = await networks(context);
  await startHub("--listen 0.0.0.0");
  expect(await listens()).toBe("beyond");
  await startHub("--listen 127.0.0.1");
  await json("invite --host hub.example.com");
  expect(await listens()).toBe("loopback");
});

test("an invite fails if the port is taken on another address, and the hub goes on", async (context) => {
  const { hub, json, listens, startHub } = await networks(context);
  const running = await startHub();
  const squatter = hub.type(
    `${process.execPath} -e 'net.createServer().listen(47600, "192.0.2.1", () => console.log("up"))'`,
  );
  await squatter.says(/up/);
  await expect(json("invite")).rejects.toThrow(/HubUnavailable/);
  await running.says(/another program uses that port/);
  await squatter.stop();
  await json("invite --host 127.0.0.1");
  await startHub();
  expect(await listens()).toBe("loopback");
});

test("a pairing that the first release stored keeps its hub open", async (context) => {
  const { hub, host, listens, serve } = await networks(context);
  const root = scratch();
  extract({
    file: join(import.meta.dirname, "../../compat/samples/dcf9785/everyday.tar.gz"),
    cwd: root,
    sync: true,
  });
  const rewrite = (path, change) =>
    writeFileSync(join(root, path), change(readFileSync(join(root, path), "utf8")));
  rewrite("laptop/hub/hub.json", (text) =>
    JSON.stringify({ ...JSON.parse(text), settings: { port: 47600 } }),
  );
  rewrite("workstation/host/pairings.json", (text) =>
    text.replaceAll("/tmp/tool-host-sample", root).replaceAll(/127\.0\.0\.1:\d+/g, "hub.example.com:47600"),
  );
  [hub.env.TOOL_HOST_HOME, host.env.TOOL_HOST_HOME] = [join(root, "laptop"), join(root, "workstation")];
  await hub.type("tool-host hub").says(/The hub listens/);
  await serve(host);
  expect(await listens()).toBe("beyond");
});
