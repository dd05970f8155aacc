import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import * as fs from "node:fs";
import { createServer } from "node:http";
import { basename, join, relative } from "node:path";
import { fileURLToPath } from "node:url";
import { spawn as spawnAtTerminal } from "@lydell/node-pty";
import { unzipSync, zipSync } from "fflate";
import sharp from "sharp";
import { create } from "tar";
import { afterAll, beforeAll, expect, test } from "vitest";
import { Machine } from "../rig/machine.ts";
import { sharedByFile } from "../rig/pair.ts";
import { needs } from "../rig/programs.ts";
import { startInviter, windowAt } from "../rig/satellite.ts";
import { afterTest, scratch, writeFiles } from "../rig/scratch.ts";

const SCRIPT = fileURLToPath(new URL("../../scripts/package.mjs", import.meta.url));
const OWN_TARGET = `${process.platform}-${process.arch}`;
/** Inside the installation, where uninstalling must leave it too. */
const STATE = ".local/share/tool-host/state";
const SLOW = { timeout: 240_000 };

const sha256 = (bytes) => createHash("sha256").update(bytes).digest("hex");

function run(program, args, options = {}) {
  return new Promise((resolve) => {
    execFile(program, args, options, (error, stdout, stderr) =>
      resolve({ status: error?.code ?? 0, stdout, stderr }),
    ).stdin.end();
  });
}

async function makeDownload(...flags) {
  const out = scratch();
  fs.chmodSync(out, 0o755);
  const made = await run(process.execPath, [SCRIPT, "--out", out, "--compression", "0", ...flags]);
  return { ...made, files: fs.readdirSync(out).map((name) => join(out, name)) };
}

/** An archive in the official layout, around any program. */
function nodeArchive(flavour, program) {
  const top = `node-${process.version}-${flavour}`;
  if (flavour.startsWith("win"))
    return [
      `${top}.zip`,
      zipSync({ [`${top}/node.exe`]: program, [`${top}/LICENSE`]: Buffer.from("terms") }),
    ];
  const cwd = scratch({ [`${top}/bin/node`]: program, [`${top}/LICENSE`]: "terms" });
  return [`${top}.tar.gz`, create({ cwd, sync: true, gzip: { level: 0 } }, [top]).read()];
}

// A stand-in for nodejs.org/dist.
const shared = sharedByFile();
const published = new Map();
let mirror;
beforeAll(async () => {
  const server = createServer(({ url }, response) => {
    const file = published.get(url.replace(`/${process.version}/`, ""));
    response.writeHead(file ? 200 : 404).end(file);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  shared.defer(() => server.close().closeAllConnections());
  mirror = ["--node-mirror", `http://127.0.0.1:${server.address().port}`];
});
afterAll(shared.cleanUp);

function publish([name, archive], sum = sha256(archive)) {
  published.set(name, archive).set("SHASUMS256.txt", `${sha256("")}  other.zip\n${sum}  ${name}\n`);
}

/** Someone without privileges, whose home has an awkward name and whose PATH has no `node`. */
function ordinaryUser(context) {
  const root = scratch();
  const [home, bin] = [join(root, "Zoë's 100% home"), join(root, "bin")];
  const ids = process.getuid() === 0 ? { uid: 54_321, gid: 54_321 } : {};
  const own = (name, content) => {
    const path = join(home, name);
    if (content === undefined) fs.mkdirSync(path);
    else fs.writeFileSync(path, content);
    if (ids.uid) fs.chownSync(path, ids.uid, ids.gid);
    return path;
  };
  fs.chmodSync(root, 0o755);
  fs.mkdirSync(bin);
  own("");
  for (const name of ["sh", "uname", "mktemp", "tail", "tar", "gzip", "rm", "gio"])
    fs.symlinkSync(needs(context, name), join(bin, name));
  const env = { HOME: home, PATH: bin, TOOL_HOST_HOME: join(home, STATE), TOOL_HOST_CREDENTIALS: "file" };
  const options = { ...ids, env, cwd: home };
  const command = join(home, ".local/bin/tool-host");
  const json = async (...args) => JSON.parse((await run(command, [...args, "--json"], options)).stdout);
  afterTest(async () => {
    const { pid } = fs.existsSync(command) ? await json("status") : {};
    if (pid) process.kill(pid, "SIGKILL");
  });
  return {
    home,
    own,
    options,
    command,
    json,
    run: (program, ...args) => run(join(bin, program), args, options),
  };
}

const isRunning = (pid) => fs.existsSync(`/proc/${pid}/exe`);

test.runIf(process.platform === "linux")(
  "the download installs, pairs, upgrades and uninstalls for an ordinary user without Node",
  SLOW,
  async (context) => {
    const user = ordinaryUser(context);
    publish(nodeArchive(OWN_TARGET, fs.readFileSync(process.execPath)));
    const [made, { agent, link: url, connect }] = await Promise.all([
      makeDownload(...mirror),
      startInviter(),
    ]);
    expect(made.status, made.stderr).toBe(0);
    const bytes = fs.readFileSync(made.files[0]);
    const sum = sha256(bytes);
    expect(made.stdout).toBe(`${sum}  ${made.files[0]}\n`);

    fs.mkdirSync(join(agent.home, "hub/downloads"));
    fs.linkSync(made.files[0], join(agent.home, "hub/downloads", basename(made.files[0])));
    expect(await (await fetch(url)).text()).toContain(sum);

    const handlers = "[Default Applications]\ntext/plain=editor.desktop\n";
    user.own(".config");
    user.own(".config/mimeapps.list", handlers);
    expect((await user.run("sh", "-c", "command -v node")).stdout).toBe("");

    const installed = await user.run("sh", made.files[0], "--json");
    expect(installed.status, installed.stderr).toBe(0);
    expect(JSON.parse(installed.stdout)).toMatchObject({ upgraded: false, started: true });
    expect((await user.json("autostart", "status")).entries).toMatchObject([{ role: "tray" }]);

    // The desktop takes the invite page's link to the satellite, and the owner allows it in the window.
    const opened = await user.run("gio", "open", `tool-host://join?link=${encodeURIComponent(url)}`);
    expect(opened.status, opened.stderr).toBe(0);
    const { origin, ask, view } = windowAt((await user.json("tray", "--no-open")).url);
    const served = await (await fetch(`${origin}/window.js`)).text();
    expect(served).toBe(fs.readFileSync(new URL("../../dist/window.js", import.meta.url), "utf8"));
    await expect.poll(async () => (await view()).invitation).toBeDefined();
    await ask("allow", { id: (await view()).invitation.id, folder: { create: "Shared" }, mode: "full" });
    await expect.poll(async () => (await view()).state).toBe("standby");
    const note = user.own("Shared/note.txt", "a needle\n");

    // Searching, terminals and images each need one of the native packages.
    const talk = await connect();
    const call = (tool, input) => talk.call(tool, input);
    const search = async () => (await call("GrepFiles", { pattern: "needle" })).data?.matches;
    await expect.poll(search).toMatchObject([{ path: "note.txt" }]);
    const { data } = await call("Exec", { command: "test -t 0 && id -u", interactive: true });
    expect(data.output.trim()).toBe(String(user.options.uid ?? process.getuid()));
    const wide = sharp({ create: { width: 3000, height: 2000, channels: 3, background: "red" } });
    user.own("Shared/wide.png", await wide.png().toBuffer());
    expect((await call("ReadFile", { path: "wide.png" })).data?.shown).toMatchObject({ width: 2000 });
    await call("DeleteFiles", { paths: ["wide.png"] });

    // A download leaves out some files of those packages, and each must load without them.
    const load = `for (const name of require("./dist/native-packages.json").linux.direct) import(name)`;
    const folder = join(user.home, ".local/share/tool-host/current");
    const loaded = await user.run("sh", "-c", 'cd "$0" && ./node -e "$1"', folder, load);
    expect(loaded.status, loaded.stderr).toBe(0);

    const { pid } = await user.json("status");
    const damaged = await user.run("sh", user.own("cut.run", bytes.subarray(0, 100_000)));
    fs.rmSync(join(user.home, "cut.run"));
    expect(damaged).toMatchObject({ status: 1, stderr: expect.stringContaining("download it again") });
    expect(isRunning(pid)).toBe(true);

    await user.json("autostart", "install", "--tray");
    expect(fs.readFileSync(join(user.home, ".config/autostart/tool-host-tray.desktop"), "utf8")).toContain(
      "/current/node",
    );
    const upgrade = await user.run("sh", made.files[0], "--json");
    expect(JSON.parse(upgrade.stdout)).toMatchObject({ upgraded: true, started: true });
    expect(isRunning(pid)).toBe(false);
    await expect.poll(search).toHaveLength(1);

    const [upgraded, refused] = await Promise.all([user.json("status"), user.json("uninstall")]);
    expect(refused.error.message).toContain("--revoke or --keep-pairings");
    const terminal = spawnAtTerminal(user.command, ["uninstall"], user.options);
    const questions = ["Remove tool-host", "Revoke the pairings"];
    let shown = "";
    terminal.onData((text) => {
      shown += text;
      if (questions.length > 0 && shown.includes(questions[0]) && questions.shift()) terminal.write("y\r");
    });
    expect((await new Promise((resolve) => terminal.onExit(resolve))).exitCode, shown).toBe(0);

    expect(isRunning(upgraded.pid)).toBe(false);
    expect((await agent.json("list")).machines).toEqual([]);
    const left = fs
      .readdirSync(user.home, { recursive: true })
      .filter((name) => !name.startsWith(STATE) && !fs.lstatSync(join(user.home, name)).isDirectory());
    expect(fs.existsSync(join(user.home, STATE, "host/audit.jsonl"))).toBe(true);
    expect(left.sort()).toEqual([".config/mimeapps.list", relative(user.home, note)]);
    expect(fs.readFileSync(join(user.home, ".config/mimeapps.list"), "utf8")).toBe(handlers);
  },
);

test.for([
  ["win32-x64", "Install tool-host.cmd", "files/node.exe"],
  [
    "darwin-arm64",
    "Install tool-host.app/Contents/MacOS/install",
    "Install tool-host.app/Contents/Resources/node",
  ],
])(
  "the download for %s holds its Node and only its native packages",
  SLOW,
  async ([target, opener, node]) => {
    const [name, archive] = nodeArchive(target.replace("win32", "win"), Buffer.from("stand-in"));
    const made = await makeDownload(
      "--target",
      target,
      "--node-archive",
      join(scratch({ [name]: archive }), name),
    );
    expect(made.status, made.stderr).toBe(0);
    const files = unzipSync(fs.readFileSync(made.files[0]));
    expect(Buffer.from(files[node]).toString()).toBe("stand-in");
    expect(Buffer.from(files[opener]).toString()).toContain('cli.js" install');
    expect(Object.keys(files).flatMap((path) => /traybin\/(.+)/.exec(path)?.[1] ?? [])).toEqual([
      target.startsWith("win32") ? "tray_windows_release.exe" : "tray_darwin_release",
    ]);
    const native = Object.keys(files).flatMap(
      (path) => /([\w-]+-(?:x64|arm64)[\w-]*)\/package\.json$/.exec(path)?.[1] ?? [],
    );
    expect(native.map((each) => each.replace("-msvc", "")).sort()).toEqual(
      [
        "cua-driver",
        "keyring",
        ...(target.startsWith("linux") ? ["koffi"] : []),
        // @ubjs/node, which loads cua-driver.
        "node",
        "node-pty",
        "ripgrep",
        "sharp",
        ...(target.startsWith("win32") ? [] : ["sharp-libvips", "xattr"]),
      ]
        .map((each) => `${each}-${target}`)
        .sort(),
    );
  },
);

test("a Node that is altered, unpublished, damaged or for another system makes no download", async () => {
  const [name, archive] = nodeArchive("darwin-x64", Buffer.from("stand-in"));
  publish([name, archive], sha256("another"));
  const folder = scratch();
  writeFiles(folder, { whole: archive, cut: archive.subarray(0, 1200) });
  const cases = [
    ["does not match its published SHA-256", "darwin-x64", ...mirror],
    ["No SHA-256 is published", "linux-arm64", ...mirror],
    ["holds no Node for darwin-arm64", "darwin-arm64", "--node-archive", join(folder, "whole")],
    ["cannot be read", "darwin-x64", "--node-archive", join(folder, "cut")],
  ];
  expect(await Promise.all(cases.map(([, ...flags]) => makeDownload("--target", ...flags)))).toMatchObject(
    cases.map(([complaint]) => ({ status: 1, files: [], stderr: expect.stringContaining(complaint) })),
  );
});

test("a copy that came from no download neither installs nor uninstalls", async () => {
  const machine = new Machine();
  for (const { error } of await Promise.all([machine.json("install"), machine.json("uninstall")]))
    expect(error.code).toBe("InvalidInput");
  expect(fs.readdirSync(machine.env.HOME)).toEqual([]);
});
