import { execFile } from "node:child_process";
import { cpSync, existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { needs } from "../rig/programs.ts";
import { scratch, writeFiles } from "../rig/scratch.ts";

const ROOT = fileURLToPath(new URL("../..", import.meta.url));
/** Installing fetches packages, which takes as long as the network likes. */
const INSTALLING = { timeout: 300_000 };

const CONSUMER = `
import { createAgent, type Result } from "tool-host";

const agent = await createAgent({ workspace: ".", onApproval: (request) => request.tool === "Exec" });
const result: Result = await agent.conversation().call("Exec", { command: "test -t 0 && echo tty", interactive: true, yieldTimeMs: 60000 });
console.log(result.ok ? result.data.output : result.error.message);
await agent.close();

// @ts-expect-error If the types were lost, this would pass.
export const wrong: number = result.ok || result.error.code;
`;

/** Runs a program as from a user's own shell, without what `npm test` has added to the environment. */
async function run(cwd, program, args, env = {}) {
  const own = Object.entries(process.env).filter(([name]) =>
    /^(?!npm_(?!config_)|npm_config_local_prefix|GIT_|NODE_ENV|NODE_PATH)/.test(name),
  );
  const quiet = { npm_config_audit: "false", npm_config_fund: "false", npm_config_prefer_offline: "true" };
  try {
    const options = { cwd, env: { ...Object.fromEntries(own), ...quiet, ...env } };
    return (await promisify(execFile)(program, args, options)).stdout;
  } catch (error) {
    throw new Error(`${error.message}\n${error.stdout}`, { cause: error });
  }
}

/** The sources as a fresh clone has them. Building there leaves this checkout's dist/ to the other tests. */
function freshCopy() {
  const copy = scratch();
  const isSource = (path) => !/(^|[/\\])(node_modules|dist|\.git)$|\.tgz$/.test(path);
  for (const name of readdirSync(ROOT).filter(isSource))
    cpSync(join(ROOT, name), join(copy, name), { recursive: true, filter: isSource });
  return copy;
}

async function installAndUse(spec) {
  const app = scratch({ "package.json": '{ "type": "module" }', "consumer.ts": CONSUMER });
  const state = { TOOL_HOST_HOME: scratch(), TOOL_HOST_CREDENTIALS: "file" };
  await run(app, "npm", ["install", spec]);
  const shipped = readdirSync(join(app, "node_modules/tool-host"));
  expect(shipped).toEqual(expect.arrayContaining(["README.md", "dist", "docs"]));
  expect(shipped).not.toContain("packages");

  const demo = await run(app, join(app, "node_modules/.bin/tool-host"), ["demo"], state);
  expect(demo).toContain("pass  three teas");
  const tsc = join(ROOT, "node_modules/typescript/bin/tsc");
  await run(app, process.execPath, [
    tsc,
    "--strict",
    // Only TypeScript's own declarations are taken on trust. The package's are checked.
    "--skipDefaultLibCheck",
    "--module",
    "nodenext",
    "--target",
    "es2022",
    "consumer.ts",
  ]);
  expect((await run(app, process.execPath, ["consumer.js"], { ...state, HOME: scratch() })).trim()).toBe(
    "tty",
  );
}

test("installs from npm pack", INSTALLING, async () => {
  const copy = freshCopy();
  const [{ filename }] = JSON.parse(await run(copy, "npm", ["pack", "--json"]));
  await installAndUse(join(copy, filename));
});

test("installs from a git URL", INSTALLING, async (context) => {
  const [git, copy] = [needs(context, "git"), freshCopy()];
  const identity = "[user]\nname = test\nemail = test@example.com\n";
  const env = { GIT_CONFIG_GLOBAL: join(scratch({ config: identity }), "config") };
  for (const args of ["init", "add .", "commit -m sources"]) await run(copy, git, args.split(" "), env);
  await installAndUse(`git+${pathToFileURL(copy)}`);
});

test("the lockfile names no registry, so that each machine uses its own", () => {
  expect(readFileSync(join(ROOT, "pnpm-lock.yaml"), "utf8")).not.toMatch(/tarball:/);
  expect(existsSync(join(ROOT, ".npmrc"))).toBe(false);
});

test("the import rules fail on a forbidden import", async () => {
  const dir = scratch({
    "packages/protocol/src/index.ts": 'import "../../hub/src/index.ts";\n',
    "packages/hub/src/index.ts": "export {};\n",
    "packages/hub/src/inner.ts": "export {};\n",
  });
  writeFiles(dir, {
    "packages/cli/src/main.ts": 'import "../../hub/src/inner.ts";\nimport "@tool-host/undeclared";\n',
  });
  const args = ["--config", join(ROOT, ".dependency-cruiser.cjs"), "packages"];
  const error = await run(dir, join(ROOT, "node_modules/.bin/depcruise"), args).catch((failure) => failure);
  for (const rule of ["layer-protocol", "through-the-entry", "unresolved"])
    expect(error.message).toContain(`error ${rule}`);
});
