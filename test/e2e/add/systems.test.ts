import { execFileSync } from "node:child_process";
import { hash } from "node:crypto";
import { once } from "node:events";
import * as fs from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { create } from "tar";
import { describe, expect, test } from "vitest";
import { agentWithHub, expectWork, farMachine, filesIn } from "../../rig/far-machine.ts";
import { Machine } from "../../rig/machine.ts";
import { needs } from "../../rig/programs.ts";
import { afterTest, scratch } from "../../rig/scratch.ts";

const words = (via, name = "box") => [
  "add",
  "--via",
  via,
  "--name",
  name,
  "--workspace",
  "~/project",
  "--mode",
  "full",
];

describe.runIf(process.platform === "linux")("other kinds of machine", { timeout: 240_000 }, () => {
  test("a container with no network and no Node keeps its pairing on a volume, through every rebuild", async (context) => {
    const [agent, far] = [await agentWithHub(), farMachine({ node: null })];
    const system = ["/usr", "/etc", "/bin", "/lib", "/lib64"].map((path) => `--ro-bind-try ${path} ${path}`);
    const box = `${needs(context, "bwrap")} --unshare-user --unshare-net ${system.join(" ")} --proc /proc --dev /dev --tmpfs /tmp --ro-bind ${far.env.PATH} /tools`;
    const via = `${box} --bind ${far.home} /home/box --clearenv --setenv HOME /home/box --setenv PATH /tools sh`;
    expect(await agent.run(words(via))).toMatchObject({
      status: 0,
      stdout: expect.stringMatching(/\/home\/box\/project[^]*through your command/),
      stderr: expect.stringContaining("Uploading Node"),
    });
    await expectWork(agent, "first");
    await far.kill();
    await expectWork(agent, "second");
  });

  test("machines that share a home folder each get a program and a pairing of their own", async (context) => {
    const [agent, disk, home] = [new Machine(), scratch(), scratch()];
    execFileSync(needs(context, "bindfs"), [disk, home]);
    afterTest(() => execFileSync("fusermount", ["-uz", home]));
    const stateOf = (name) => join(home, ".tool-host/machines", name);
    for (const name of ["one", "two"]) {
      const far = farMachine({}, home);
      afterTest(() => far.kill("SIGKILL", stateOf(name)));
      await agent.ok(...words(far.via, name), "--no-hub");
    }
    const { machines } = await agent.json("list");
    expect(machines).toMatchObject([
      { name: "one", online: true },
      { name: "two", online: true },
    ]);
    expect(["one", "two"].map((name) => fs.existsSync(join(stateOf(name), "host/pairings.json")))).toEqual([
      true,
      true,
    ]);
    expect(fs.readdirSync(join(home, ".local/share/tool-host-machines"))).toEqual(["one", "two"]);
  });

  // No other processor runs here. The machine only says that it is one, and its Node is a script that shows what arrived.
  test("another system's Node and packages are fetched and checked here", async () => {
    const arch = process.arch === "x64" ? ["aarch64", "arm64"] : ["x86_64", "x64"];
    const [agent, far] = [new Machine(), farMachine({ uname: `echo Linux ${arch[0]}` })];
    const top = `node-${process.version}-linux-${arch[1]}`;
    const cwd = scratch({
      [`${top}/bin/node`]: '#!/bin/sh\ncd "${0%/*}/node_modules"; echo @vscode/* @lydell/* >&2; exit 3',
      [`${top}/LICENSE`]: "terms",
    });
    const archive = create({ cwd, sync: true, gzip: true }, [top]).read();
    let sum = hash("sha256", "another");
    const mirror = createServer(({ url }, response) =>
      response.end(url.endsWith(".txt") ? `${sum}  ${top}.tar.gz\n` : archive),
    );
    await once(mirror.listen(0, "127.0.0.1"), "listening");
    afterTest(() => mirror.close().closeAllConnections());
    Object.assign(agent.env, { ...process.env, TOOL_HOST_HOME: agent.home, TOOL_HOST_CREDENTIALS: "file" });
    const add = async () =>
      (await agent.json(...words(far.via), "--node-mirror", `http://127.0.0.1:${mirror.address().port}`))
        .machines[0].error;
    expect((await add()).code).toBe("ChecksumMismatch");
    sum = hash("sha256", archive);
    expect((await add()).message).toContain(
      `does not run there: @vscode/ripgrep @vscode/ripgrep-linux-${arch[1]} @lydell/node-pty @lydell/node-pty-linux-${arch[1]} (status 3)`,
    );
    expect(filesIn(far.home)).toEqual([]);
  });
});
