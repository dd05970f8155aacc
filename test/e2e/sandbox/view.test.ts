import { once } from "node:events";
import { chmodSync, existsSync, mkdirSync, readdirSync, symlinkSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { beforeEach, expect, test, vi } from "vitest";
import { TO_THE_END } from "../../rig/commands.ts";
import { guarded } from "../../rig/guarded.ts";
import { PYRIGHT, PYTHON_PROJECT, SERVERS_ON_PATH } from "../../rig/lsp.ts";
import { needs } from "../../rig/programs.ts";
import { afterTest, scratch, writeFiles } from "../../rig/scratch.ts";

// The library in this process, as whichever user runs the tests.
function sandboxed(files, rules = []) {
  const made = guarded(files, { mode: "sandbox", rules });
  const run = async (command, more = {}) => {
    const outcome = await made.call("Exec", { command, ...TO_THE_END, ...more });
    return outcome.ok ? outcome.text : outcome.error.message;
  };
  return { ...made, run };
}
const rule = (match, decision, access) => ({ kind: "path", match, decision, access });

let home;
beforeEach((context) => {
  for (const program of ["bwrap", "curl"]) needs(context, program);
  vi.stubEnv("HOME", (home = scratch()));
  afterTest(() => vi.unstubAllEnvs());
});

test("the owner's path rules bind commands", async () => {
  const data = scratch({ "a/b/people.csv": "names", "a/b/totals.txt": "805" });
  const rules = [
    rule("private", "deny"),
    rule("*.sql", "needs-approval", "write"),
    rule("node_modules/licensed", "deny", "read"),
    rule("allowed/.env", "allow"),
    rule(`${data}/**/*.csv`, "deny"),
  ];
  const files = ["a/private/x", "db/1.sql", "node_modules/licensed/x", "allowed/.env", "later.txt"];
  const { run, root, config } = sandboxed(
    Object.fromEntries(files.map((name) => [name, `<${name}>`])),
    rules,
  );
  await config.set("sandbox.read", data);
  expect((await run(`cat ${files.join(" ")} ${data}/a/b/*`)).match(/<.*?>|names|805/g)).toEqual([
    "<db/1.sql>",
    "<allowed/.env>",
    "<later.txt>",
    "805",
  ]);
  expect(await run("echo > db/1.sql; echo > db/2.sql")).toMatch(
    /Read-only file system[^]*db\/2\.sql is protected/,
  );

  // A rule that comes while a sandbox runs holds for the next one, and makes no old file look new.
  await run("sleep 600", { runInBackground: true, yieldTimeMs: 0 });
  rules.push(rule("later.txt", "deny", "write"));
  expect(await run("echo > later.txt")).toContain("Read-only file system");
  expect(existsSync(join(root, "later.txt"))).toBe(true);
});

test("links cannot stand in for a protected file, or steer what is shown", async () => {
  const elsewhere = scratch({ "notes.txt": "outside" });
  const { run, root, config } = sandboxed({ values: "TOKEN=1", "hooks/pre-commit": "", ".git/HEAD": "" });
  symlinkSync("values", join(root, ".env"));
  symlinkSync("../hooks", join(root, ".git/hooks"));
  expect(await run("cat .env; echo > .git/hooks/pre-commit")).toMatch(
    /Permission denied\n.*Read-only file system/,
  );
  await run(
    `mkdir mine; ln -sfn ../mine .git/hooks; ln -s mine .vscode; ln -s ${elsewhere} bin; ln -s ${elsewhere} .husky`,
  );
  for (const name of [".git/hooks", ".vscode", ".husky"])
    expect(existsSync(join(root, `${name}.set-aside`))).toBe(true);

  await config.set("env.set.PATH", `${root}/bin:/usr/bin:/bin`);
  await config.set("sandbox.read", `${root}/bin`);
  expect((await run(`cat bin/notes.txt ${elsewhere}/notes.txt`)).match(/No such file/g)).toHaveLength(2);
});

test("toolchains on the PATH work, and the rest of the home folder is not there", async () => {
  writeFiles(home, {
    ".pyenv/shims/snake": '#!/bin/sh\ncat "$HOME/.pyenv/versions/3/name"\n',
    ".pyenv/versions/3/name": "snake 3\n",
    ".local/share/pipx/venvs/tidy/pyvenv.cfg": "tidy 1\n",
    ".local/share/pipx/venvs/tidy/bin/tidy":
      '#!/bin/sh\ncat "$HOME/.local/share/pipx/venvs/tidy/pyvenv.cfg"\n',
    ".local/share/mail/inbox": "private",
    ".cargo/bin/crab": "#!/bin/sh\necho crab 2\n",
    ".cargo/credentials.toml": "private",
    "notes.txt": "private",
  });
  for (const name of [".pyenv/shims/snake", ".local/share/pipx/venvs/tidy/bin/tidy", ".cargo/bin/crab"])
    chmodSync(join(home, name), 0o755);
  mkdirSync(join(home, ".local/bin"));
  symlinkSync("../share/pipx/venvs/tidy/bin/tidy", join(home, ".local/bin/tidy"));
  const { run, config } = sandboxed({});
  const folders = ["", ".pyenv/shims", ".local/bin", ".cargo/bin"].map((name) => join(home, name));
  await config.set("env.set.PATH", [...folders, "/usr/bin", "/bin"].join(":"));
  expect(await run("snake && tidy && crab && echo kept > ~/.cache/a")).toBe(
    "snake 3\ntidy 1\ncrab 2\n[Exit code 0.]",
  );
  expect(await run("cat ~/.cache/a; grep -rl private ~; true")).toBe("kept\n[Exit code 0.]");
  expect(existsSync(join(home, ".cache"))).toBe(false);
});

test("a folder above the home folder can be added without its keys and start-up files", async () => {
  const homes = scratch({ "me/.ssh/id_rsa": "key", "me/.bashrc": "", "me/notes": "notes\n" });
  vi.stubEnv("HOME", join(homes, "me"));
  const { run, config } = sandboxed({});
  await config.set("sandbox.write", homes);
  expect(await run("cat ~/notes ~/.ssh/id_rsa; echo >> ~/.bashrc; mv ~ ~/../moved")).toMatch(
    /^notes\n.*No such file.*\n.*Read-only file system\n.*busy\n/,
  );
});

test("a command gets its variables, which are on no command line and steer nothing outside", async () => {
  const { run, root, config } = sandboxed({ "start.sh": `touch ${home}/escaped 2>/dev/null\n` });
  await config.set("env.set.TOKEN", "two\nlines $HOME");
  await config.set("env.set.BASH_ENV", join(root, "start.sh"));
  expect(await run('echo "$TOKEN"; grep -ac "line[s]" /proc/1/cmdline; true')).toBe(
    "two\nlines $HOME\n0\n[Exit code 0.]",
  );
  expect(readdirSync(home)).toEqual([]);
});

test("the GPU setting shows the machine's devices, and what cannot be confined is not run", async () => {
  const { run, config, call, root } = sandboxed({});
  expect(await run("ls /sys")).toBe("devices\n[Exit code 0.]");
  await config.set("sandbox.gpu", "true");
  expect(await run("ls /sys")).toContain("bus\n");
  writeFiles(root, Object.fromEntries(Array.from({ length: 1001 }, (_, index) => [`${index}.pem`, ""])));
  expect((await call("Exec", { command: "true" })).error).toMatchObject({ code: "SandboxUnavailable" });
});

test("listed domains are reached through this machine's own proxy", async () => {
  const asked = [];
  const proxy = createServer().on("connect", (request, socket) => {
    asked.push([request.url, request.headers["proxy-authorization"]]);
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    socket.once("data", () => socket.end("HTTP/1.1 200 OK\r\nContent-Length: 4\r\n\r\nfar\n"));
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  afterTest(() => proxy.close());
  for (const name of ["http_proxy", "npm_config_http_proxy"])
    vi.stubEnv(name, `http://a:b@127.0.0.1:${proxy.address().port}`);
  for (const name of ["no_proxy", "NO_PROXY", "npm_config_no_proxy"]) vi.stubEnv(name, "");
  const { run, config } = sandboxed({});
  await config.set("sandbox.domains", "*.packages.invalid");
  expect(await run("curl -fsS http://a.packages.invalid/; curl -fs http://other.invalid/")).toMatch(
    /^far\n[^]*refused to connect to other\.invalid /,
  );
  expect(asked).toEqual([["a.packages.invalid:80", "Basic YTpi"]]);
});

test("a language server starts unasked, and cannot write in the workspace or read its secrets", async () => {
  const { call, root, config, questions } = sandboxed({ ...PYTHON_PROJECT, ".env": "TOKEN=1" });
  await config.set("env.set.PATH", SERVERS_ON_PATH["env.set.PATH"]);
  await config.set("sandbox.read", `"${fileURLToPath(new URL("../../../node_modules", import.meta.url))}"`);
  await config.set("lsp.py", `/bin/sh -c "touch written || cat .env >&2 || exec ${PYRIGHT}"`);
  const answer = await call("LSP", { operation: "diagnostics", filePath: "main.py" });
  expect(answer.text ?? answer.error.message).toContain('"int" is not assignable');
  expect([questions, existsSync(join(root, "written"))]).toEqual([[], false]);
});
