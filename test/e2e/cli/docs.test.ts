import { execFile } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { createProgram } from "../../../packages/cli/src/program.ts";
import { Machine } from "../../rig/machine.ts";
import { pair } from "../../rig/pair.ts";
import { anchorOf, blockOf, blocksOf } from "../../rig/recipe.ts";
import { scratch } from "../../rig/scratch.ts";

const ROOT = fileURLToPath(new URL("../../..", import.meta.url));
const PAGES = readdirSync(join(ROOT, "docs"), { recursive: true })
  .filter((name) => name.endsWith(".md"))
  .map((name) => `docs/${name}`);

const read = (path) => readFileSync(join(ROOT, path), "utf8");
const captures = (text, pattern) => [...text.matchAll(pattern)].map((match) => match[1]);

const [remoteExample, customExample] = blocksOf("programming.md", "js");
const hookExample = blockOf("extensions.md#check-calls-with-a-hook", "js");

/** Runs an example as a program of its own, in a project that depends on this package. */
async function runExample(code, { env }) {
  const dir = scratch({ "example.mjs": code });
  mkdirSync(join(dir, "node_modules"));
  symlinkSync(ROOT, join(dir, "node_modules/tool-host"));
  return (await promisify(execFile)(process.execPath, ["example.mjs"], { cwd: dir, env })).stdout.trim();
}

test("programming.md's example works on a paired machine", async () => {
  const { agent, dir, answer } = await pair();
  const running = runExample(remoteExample.replace('"workstation"', '"box"'), agent);
  const [printed, asked] = await Promise.all([running, answer(true)]);
  expect([printed, asked.tool]).toEqual(["Hello from afar", "Exec"]);
  expect(readFileSync(join(dir, "hello.txt"), "utf8")).toBe("Hello from afar\n");
});

test("programming.md's own tool works", async () => {
  expect(await runExample(customExample, new Machine())).toBe("3 words");
});

test("extensions.md's hook blocks", async () => {
  expect(await runExample(hookExample, new Machine())).toMatch(/^The hook no-push .* Open a pull request\.$/);
});

function helpOf(command) {
  let help = "";
  command.configureOutput({ writeOut: (text) => (help += text) }).outputHelp();
  return help;
}

/** The help of a command, and of every command that it lists. */
function helpsFrom(command, words = []) {
  const below = command.commands.filter((each) =>
    command.createHelp().visibleCommands(command).includes(each),
  );
  return [
    { name: words.join(" "), help: helpOf(command) },
    ...below.flatMap((each) => helpsFrom(each, [...words, each.name()])),
  ];
}

test("each command's help has an example", async () => {
  expect(await new Machine().ok("hub", "enroll", "--help")).toContain("Example:\n  tool-host hub enroll");
  for (const { name, help } of helpsFrom(createProgram()))
    expect.soft(help, name).toMatch(new RegExp(`\nExamples?:\n  tool-host ${name}`));
});

test("the generated reference is up to date: if not, run `npm run docs`", async () => {
  const checking = promisify(execFile)(process.execPath, ["scripts/docs.mjs", "--check"], { cwd: ROOT });
  await expect(checking).resolves.toMatchObject({ stdout: "" });
});

test("the reference has every environment variable of the program's own", () => {
  const page = read("docs/reference/commands.md");
  const bundle = readdirSync(join(ROOT, "dist")).flatMap((name) =>
    name.endsWith("js") ? read(`dist/${name}`) : [],
  );
  const variables = new Set(captures(bundle.join(), /env\.(TOOL_HOST_[A-Z_]+)/g));
  expect(variables).toContain("TOOL_HOST_HOME");
  for (const name of variables) expect.soft(page).toContain(`| \`${name}\` |`);
});

test("every button that the Chinese guide names is in the program", () => {
  const sources = readdirSync(join(ROOT, "packages"))
    .flatMap((name) =>
      readdirSync(join(ROOT, "packages", name, "src"), { recursive: true }).map(
        (file) => `packages/${name}/src/${file}`,
      ),
    )
    .filter((path) => /(?<!\.test)\.ts$/.test(path))
    .map(read)
    .join();
  const names = captures(read("docs/owners.zh.md"), /\*\*(.+?)\*\*/g);
  expect(names).toContain("允许一次");
  expect(names.filter((name) => !sources.includes(`${name}"`))).toEqual([]);
});

test("the contents list every page, and every link leads somewhere", () => {
  const anchorsOf = (path) => captures(read(path), /^#+ (.*)/gm).map(anchorOf);
  for (const page of PAGES.filter((each) => each !== "docs/README.md"))
    expect.soft(read("docs/README.md")).toContain(`](${page.slice("docs/".length)})`);
  for (const page of ["README.md", ...PAGES]) {
    for (const link of captures(read(page), /\]\((?!https?:)([^)\s]+)\)/g)) {
      const [file, anchor] = link.split("#");
      const path = file === "" ? page : join(dirname(page), file);
      const leads =
        existsSync(join(ROOT, path)) && (anchor === undefined || anchorsOf(path).includes(anchor));
      expect.soft(leads, `${page}: ${link}`).toBe(true);
    }
  }
});

test("every path that the architecture page sends a reader to is there", () => {
  const page = readFileSync(join(ROOT, "docs/architecture.md"), "utf8");
  const paths = page.match(/(?<=`)[\w-]+\/src\/[^`]*/g);
  expect(paths.length).toBeGreaterThan(30);
  expect(paths.filter((path) => !existsSync(join(ROOT, "packages", path)))).toEqual([]);
});
