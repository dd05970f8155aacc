import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import iconv from "iconv-lite";
import { expect, test } from "vitest";
import { Machine } from "../../rig/machine.ts";
import { asOrdinaryUser } from "../../rig/ordinary-user.ts";
import { pair } from "../../rig/pair.ts";
import { needs } from "../../rig/programs.ts";
import { afterTest, scratch, writeFiles } from "../../rig/scratch.ts";
import { onBothTargets } from "../../rig/targets.ts";

const rows = ({ data }) => data.matches.map(({ path, line, text }) => `${path}:${line}:${text}`);
const paths = ({ data }) => (data.paths ?? data.matches.map(({ path }) => path)).sort();

/** A host on which the shell script at the returned path stands in for ripgrep. `$REAL` is the real one. */
async function withStandIn(files) {
  const { rgPath } = await import("@vscode/ripgrep");
  const folder = scratch();
  const [standIn, preload] = [join(folder, "rg"), join(folder, "preload.cjs")];
  fs.writeFileSync(
    preload,
    `const Module = require("node:module"), { _resolveFilename } = Module;
     Module._resolveFilename = (name, ...rest) => name.endsWith("/bin/rg") ? ${JSON.stringify(standIn)} : _resolveFilename(name, ...rest);`,
  );
  const { connect, serving } = await pair({
    files,
    env: { NODE_OPTIONS: `--require ${preload}`, REAL: rgPath },
  });
  const become = (script) => fs.writeFileSync(standIn, `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  return { talk: await connect(), become, pid: serving.child.pid };
}

test("a ripgrep that cannot start, or dies, gives an error that names the cause", async () => {
  const { talk, become } = await withStandIn({ a: "needle" });
  const faults = [
    [undefined, "ENOENT"],
    ["echo 'rg: error while loading shared libraries: libgone.so.1' >&2; exit 127", "libgone.so.1"],
    ["echo 'version GLIBC_9.9 not found' >&2; exit 1", "GLIBC_9.9"],
    ["exit 0", "did not start"],
    ["echo 'rg: unrecognized flag --crlf' >&2; exit 2", "unrecognized flag"],
    ['"$REAL" "$@" >/dev/null; echo "thread main panicked" >&2; exit 101', "panicked"],
    ['"$REAL" "$@" >/dev/null; kill -SEGV $$', "SIGSEGV"],
    // Only the run that walks the folder.
    ['case "$*" in *--hidden*) kill -ABRT $$;; esac; exec "$REAL" "$@"', "SIGABRT"],
  ];
  for (const [script, cause] of faults) {
    if (script) become(script);
    for (const tool of ["GrepFiles", "FindFiles"])
      expect((await talk.call(tool, { pattern: "a" })).error, `${tool}: ${script}`).toMatchObject({
        code: "FileIoError",
        message: expect.stringContaining(cause),
      });
  }
});

test.runIf(process.platform === "linux")("a long line takes bounded memory", async () => {
  const [short, long] = [12, 40].map((mib) => "a".repeat(mib * 2 ** 20));
  const { talk, become, pid } = await withStandIn({ short, long: `${long}needle\nnext\n` });
  // In KiB. Past it ripgrep dies, and the search fails.
  become('ulimit -d 131072; exec "$REAL" "$@"');
  const grep = (input) => talk.call("GrepFiles", input);
  expect(paths(await grep({ pattern: "a" }))).toEqual(["long", "short"]);
  expect(paths(await grep({ pattern: "a", path: "long" }))).toEqual(["long"]);
  const found = await grep({ pattern: "needle|next", path: "long" });
  expect(rows(found)).toEqual([expect.stringMatching(/^long:1:…a+needle$/), "long:2:next"]);
  expect(found.data.skipped).toEqual([{ why: "long-line", count: 1, paths: ["long"] }]);
  expect(rows(await grep({ pattern: "a$", path: "long" }))).toEqual([]);
  const [, peak] = /VmHWM:\s*(\d+)/.exec(fs.readFileSync(`/proc/${pid}/status`, "utf8"));
  expect(Number(peak)).toBeLessThan(300 * 1024);
});

test("what cannot be read is named", async () => {
  const host = new Machine(afterTest);
  const dir = scratch({ open: "needle", closed: "needle", "shut/a": "needle", ".env": "needle" });
  const handOver = asOrdinaryUser(host, [dir]);
  const ripgrep = fs.realpathSync(join(import.meta.dirname, "../../../node_modules/@vscode/ripgrep"));
  fs.cpSync(dirname(ripgrep), join(host.account.cli, "../../node_modules/@vscode"), {
    recursive: true,
    dereference: true,
  });
  const { connect } = await pair({ host, dir });
  handOver();
  for (const name of ["closed", "shut", ".env"]) fs.chmodSync(join(dir, name), 0);
  afterTest(() => fs.chmodSync(join(dir, "shut"), 0o700));
  await host.serve();
  const { data } = await (await connect()).call("GrepFiles", { pattern: "needle" });
  expect(data.skipped).toEqual([{ why: "unreadable", count: 2, paths: ["shut/", "closed"] }]);
});

test("notes are the same with and without what policy hides", async () => {
  const { connect, dir, host } = await pair({
    files: { ".gitignore": "*.log\n.env\nprivate\n", "a.log": "" },
  });
  await host.ok("policy", "path", "private", "deny");
  fs.mkdirSync(join(dir, "keys"));
  const talk = await connect();
  const ask = () =>
    Promise.all([
      talk.call("GrepFiles", { pattern: "needle" }),
      talk.call("GrepFiles", { pattern: "needle", includeIgnored: true }),
      talk.call("FindFiles", { pattern: "*.none" }),
      talk.call("ReadFile", { path: "keys" }),
    ]);
  const before = await ask();
  for (const { text } of before) expect(text).toContain("policy denies or asks about");
  writeFiles(dir, { ".env": "needle", "private/a": "needle", "keys/a.p12": "\0\x01needle" });
  fs.symlinkSync("private", join(dir, "door"));
  expect(await ask()).toEqual(before);
});

onBothTargets((open) => {
  test("GrepFiles finds what ReadFile shows", async () => {
    const text = "first line\nthe needle is here\n";
    const wide = ["utf-16le", "utf-16be", "utf-32le", "utf-32be"].flatMap((name) => [
      [name, iconv.encode(text, name, { addBOM: false })],
      [`${name} marked`, iconv.encode(text, name, { addBOM: true })],
    ]);
    const files = {
      ...Object.fromEntries(wide),
      "early NUL": text.replace("first", "\0"),
      "late NUL": `${text}${"padding\n".repeat(20_000)}\0\n`,
      "after a NUL": `${"x".repeat(100_000)}\0${text}`,
      cr: text.replaceAll("\n", "\r"),
    };
    const { call } = await open({ files });
    const names = Object.keys(files).sort();
    for (const path of names)
      expect((await call("ReadFile", { path })).data.content, path).toContain("the needle is here");
    for (const pattern of ["needle", "^the n.*here$"])
      expect(rows(await call("GrepFiles", { pattern }))).toEqual(
        names.map((name) => `${name}:2:the needle is here`),
      );
    expect(paths(await call("GrepFiles", { pattern: "\\x00" }))).toEqual(names.filter((n) => /NUL/.test(n)));
  });

  test("a wildcard in an ASCII pattern matches a character of a legacy encoding", async () => {
    const files = {
      latin: iconv.encode("un <é> café crème\n", "windows-1252"),
      sjis: iconv.encode("ファイルが見つかりません。<表>「word」\n", "shift_jis"),
    };
    const { call } = await open({ files });
    for (const pattern of ["<.>", "<\\w>", "<\\S{1}>", "<[^a-z]>", "<[\\w-]>", "<[[^a]&&[^b]]>", "(?x)< . >"])
      expect(paths(await call("GrepFiles", { pattern })), pattern).toEqual(["latin", "sjis"]);
    expect(paths(await call("GrepFiles", { pattern: "\\bword\\b" }))).toEqual(["sjis"]);
    expect(paths(await call("GrepFiles", { pattern: "<..>|\\bcaf\\b" }))).toEqual([]);
  });

  test.for([
    ["as git makes it", [], []],
    ["of version 4", [], ["--index-version", "4"]],
    ["that is split", [], ["--split-index"]],
    ["with SHA-256", ["--object-format=sha256"], []],
  ])("a tracked file is searched though .gitignore matches it, with an index %s", async (row, context) => {
    const [, creating, updating] = row;
    const tracked = ["dist/deep/é.js", "kept.log", "module/m.log"];
    const all = [...tracked, "dist/junk.js", "junk.log", "plain"];
    const ignoring = { ".gitignore": "dist\n*.log\n", "module/.gitignore": "*.log" };
    const { call, dir } = await open({
      files: { ...ignoring, ...Object.fromEntries(all.map((name) => [name, "needle"])) },
    });
    const git = (...args) => execFileSync(needs(context, "git"), args, { cwd: dir, stdio: "pipe" });
    git("init", ...creating);
    git("add", "--force", tracked[0], tracked[1]);
    git("update-index", ...updating);
    git("init", "--separate-git-dir", join(scratch(), "git"), "module");
    git("-C", "module", "add", "--force", "m.log");
    git("config", "core.fsmonitor", `touch ${join(dir, "ran")}`);

    const found = await call("GrepFiles", { pattern: "needle" });
    expect(paths(found)).toEqual([...tracked, "plain"]);
    expect(found.data.skipped[0]).toEqual({ why: "ignored", count: 2, paths: ["dist/", "junk.log"] });
    expect(paths(await call("FindFiles", { pattern: "*.{js,log}" }))).toEqual(tracked);
    expect(fs.existsSync(join(dir, "ran"))).toBe(false);

    git("add", "--force", "junk.log");
    expect(paths(await call("FindFiles", { pattern: "junk.*" }))).toEqual(["junk.log"]);
  });

  test("a search names what it passed over, and the way that it gives includes it", async () => {
    const files = {
      ".gitignore": "out\n",
      ".ignore": "*.min.js\n",
      ".git/HEAD": "needle",
      "out/a.js": "needle",
      "b.min.js": "needle",
      "c.bin": "\0\x01\x02needle",
      "src/d.js": "needle",
    };
    const { call, dir } = await open({ files });
    fs.symlinkSync("src", join(dir, "link"));
    const grep = (more = {}) => call("GrepFiles", { pattern: "needle", ...more });
    const skipped = [
      { why: "ignored", count: 2, paths: ["out/", "b.min.js"] },
      { why: "git", count: 1, paths: [".git/"] },
      { why: "link", count: 1, paths: ["link"] },
    ];
    const { data, text } = await grep();
    expect(data.skipped).toEqual([...skipped, { why: "binary", count: 1, paths: ["c.bin"] }]);
    expect(text).toMatch(/out\/, b.min.js.*`includeIgnored`[^]*link.*`path`[^]*c.bin.*`encoding`/);
    expect((await grep({ include: "*.js" })).data.skipped).toEqual(skipped);
    expect((await call("FindFiles", { pattern: "*.js" })).data).toMatchObject({
      paths: ["src/d.js"],
      skipped,
    });

    const scripts = ["b.min.js", "out/a.js", "src/d.js"];
    expect(paths(await grep({ includeIgnored: true }))).toEqual(scripts);
    expect(paths(await call("FindFiles", { pattern: "*.js", includeIgnored: true }))).toEqual(scripts);
    expect(paths(await grep({ encoding: "latin1" }))).toEqual(["c.bin", "src/d.js"]);
    expect(paths(await grep({ path: "link" }))).toEqual(["src/d.js"]);
    expect(paths(await grep({ path: ".git" }))).toEqual([".git/HEAD"]);
    expect((await grep({ path: "c.bin" })).text).toContain("binary file: c.bin");
  });

  test("`include` finds the same whether it picks few files or most", async () => {
    const names = Array.from({ length: 400 }, (_, at) => `d${at % 7}/${at}.${at < 3 ? "md" : "ts"}`);
    const files = Object.fromEntries(names.map((name, at) => [name, at % 2 ? "hay" : "needle"]));
    const { call } = await open({ files: { ...files, ".gitignore": "out", "out/a.md": "needle" } });
    for (const ending of [".md", ".ts"]) {
      const found = await call("GrepFiles", { pattern: "needle", include: `*${ending}`, limit: 400 });
      expect(paths(found)).toEqual(names.filter((name, at) => name.endsWith(ending) && at % 2 === 0).sort());
      expect(found.data.skipped).toEqual([{ why: "ignored", count: 1, paths: ["out/"] }]);
    }
  });

  test("a glob's accent matches a name that stores it apart", async () => {
    const name = "résumé.txt".normalize("NFD");
    const { call } = await open({ files: { [name]: "" } });
    expect(paths(await call("FindFiles", { pattern: "résumé.*".normalize("NFC") }))).toEqual([name]);
  });

  test("a search for other than ASCII names the files whose encoding is unsure", async () => {
    const { call } = await open({ files: { a: iconv.encode("да\n", "koi8-r") } });
    const guessed = await call("GrepFiles", { pattern: "нет" });
    expect(guessed.data.skipped).toEqual([{ why: "unsure", count: 1, paths: ["a"] }]);
    expect(rows(await call("GrepFiles", { pattern: "да", encoding: "koi8-r" }))).toEqual(["a:1:да"]);
  });
});
