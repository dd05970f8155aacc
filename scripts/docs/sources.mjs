// Reads what the pages are made of: the program's own declarations, and the notes that lie beside the code.
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, relative } from "node:path";
import { loadSources } from "../bundle.mjs";
import { formatValue } from "./format.mjs";

const PLACEHOLDER = /\{\{(?:([\w-]+):)?(\S+\.ts) (.+?)\}\}/g;
const SECTION = /^# (command|tool|setting|error|limits) (.+)\n/m;

const DECLARATIONS = `
  export { createProgram } from "./packages/cli/src/program.ts";
  export { createAgent } from "./packages/agent/src/library.ts";
  export { capabilities } from "./packages/capabilities/src/index.ts";
  export { inputSchemaOf } from "./packages/core/src/calls/input.ts";
  export { Config } from "./packages/platform/src/config.ts";
  export { ERROR_CODES, ToolHostError, toFailure } from "./packages/protocol/src/errors.ts";`;

const foldersIn = (folder) => readdirSync(folder).sort();

/** The path and text of each Markdown file that exists. */
const readAll = (paths) =>
  paths
    .filter(existsSync)
    .map((path) => ({ path, text: readFileSync(path, "utf8").replaceAll("\r\n", "\n") }));

/** The source file that a placeholder in the Markdown file `path` names. */
const sourceOf = (root, path, inPackage, file) =>
  inPackage ? join(root, "packages", inPackage, "src", file) : join(dirname(path), file);

/**
 * Bundles and loads the program's declarations. `wanted` maps a source file to expressions, which are evaluated at the
 * end of that file, so a constant need not be exported for the docs' sake.
 */
async function loadProgram(root, wanted) {
  const files = [...wanted.keys()];
  const exposing = {
    name: "expose-constants",
    setup: (bundler) =>
      bundler.onLoad({ filter: /\.ts$/ }, ({ path }) => {
        if (!wanted.has(path)) return undefined;
        const readers = [...wanted.get(path)].map((code) => `${JSON.stringify(code)}: () => ${code}`);
        const exposed = `export const readers${files.indexOf(path)} = { ${readers.join(", ")} };`;
        return { contents: `${readFileSync(path, "utf8")}\n${exposed}`, loader: "ts" };
      }),
  };
  const exports = files.map((path, at) => `export { readers${at} } from ${JSON.stringify(path)};`);
  const program = await loadSources(root, [DECLARATIONS, ...exports].join("\n"), [exposing]);
  return { program, evaluate: (path, code) => program[`readers${files.indexOf(path)}`][code]() };
}

/** The tools and the settings, as an agent with no state of its own has them. */
async function listingsOf({ createAgent, Config, capabilities, inputSchemaOf }) {
  const home = mkdtempSync(join(tmpdir(), "tool-host-docs-"));
  process.env.TOOL_HOST_CREDENTIALS = "file";
  const agent = await createAgent({ home, workspace: home });
  try {
    // ToolSearch is listed only beside a deferred tool, and its description ends with their names.
    const inputSchema = { type: "object" };
    agent.registerTool({
      name: "NAMES",
      description: "Deferred",
      deferred: true,
      inputSchema,
      run: () => "",
    });
    const tools = agent.conversation().tools();
    // A model's list leaves out large bounds, which a reader wants.
    const withBounds = (info) => {
      const tool = agent.tools.find(info.name);
      return tool ? { ...info, inputSchema: inputSchemaOf(tool) } : info;
    };
    return {
      tools: tools.filter(({ name }) => name !== "NAMES").map(withBounds),
      settings: new Config(home, capabilities).definitions,
    };
  } finally {
    await agent.close();
    rmSync(home, { recursive: true });
  }
}

/** Resolves to `{program, tools, settings, templates, notes}`. A note is `{kind, name, body, file}`. */
export async function readSources(root, pageNames) {
  const [packages, capabilities] = [join(root, "packages"), join(root, "packages/capabilities/src")];
  const notesOf = (folder) => join(folder, "reference.md");
  const templates = readAll(pageNames.map((name) => join(root, `scripts/docs/${name}.md`)));
  const ofPackages = readAll(foldersIn(packages).map((name) => notesOf(join(packages, name, "src"))));
  const ofCapabilities = readAll(foldersIn(capabilities).map((name) => notesOf(join(capabilities, name))));

  const wanted = new Map();
  for (const { path, text } of [...templates, ...ofPackages, ...ofCapabilities])
    for (const [placeholder, inPackage, file, code] of text.matchAll(PLACEHOLDER)) {
      const source = sourceOf(root, path, inPackage, file);
      if (!existsSync(source)) throw new Error(`${relative(root, path)}: ${placeholder} names no file.`);
      wanted.set(source, (wanted.get(source) ?? new Set()).add(code));
    }
  const { program, evaluate } = await loadProgram(root, wanted);

  const filled = ({ path, text }) =>
    text.replace(PLACEHOLDER, (placeholder, inPackage, file, code) => {
      try {
        return formatValue(evaluate(sourceOf(root, path, inPackage, file), code), code);
      } catch (error) {
        throw new Error(`${relative(root, path)}: ${placeholder}: ${error.message}`, { cause: error });
      }
    });
  const listed = program.capabilities.flatMap(({ id }) =>
    ofCapabilities.filter(({ path }) => path === notesOf(join(capabilities, id))),
  );
  const notes = [...listed, ...ofPackages].flatMap((file) => {
    const [, ...parts] = filled(file).split(SECTION);
    return Array.from({ length: parts.length / 3 }, (_, at) => {
      const [kind, name, body] = parts.slice(3 * at);
      return { kind, name, body: body.trim(), file: relative(root, file.path) };
    });
  });
  return { program, ...(await listingsOf(program)), templates: templates.map(filled), notes };
}
