// Bundles the program and the library into chunks that they share, and writes the two small entries that load them.
import { chmodSync, cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { basename, join } from "node:path";
import { build, transform } from "esbuild";
import { bindConstantImports } from "./chunk-imports.mjs";

const NODE = { platform: "node", target: "node20.19", logLevel: "warning" };

const FILE_URL = 'const __fileUrl = require("node:url").pathToFileURL(__filename).href;';

const ENTRY_SCOPE = `const require = process.getBuiltinModule;
const PROGRAM = require("node:url").fileURLToPath(import.meta.url);`;

/** zod's entry holds its messages in sixty languages, a third of its size. */
const englishZod = {
  name: "english-zod",
  setup: (bundler) =>
    bundler.onLoad({ filter: /zod.v4.locales.index\.js$/ }, () => ({
      contents: 'export { default as en } from "./en.js";',
    })),
};

/** esbuild splits only ES modules, and Node 20 caches bytecode only for scripts. */
async function toScript(text) {
  const { code } = await transform(text, {
    ...NODE,
    format: "cjs",
    supported: { "dynamic-import": false },
    define: { "import.meta.url": "__fileUrl" },
    minifyWhitespace: true,
    lineLimit: 500,
  });
  return `"use strict";${code.includes("__fileUrl") ? FILE_URL : ""}${code}`;
}

/**
 * Without splitting, esbuild starts a module lazily if any `import()` reaches it. It forgets to start one that is
 * otherwise used only through an entry's `export *`, whose constants are then undefined.
 */
function requireInitialized(bundle) {
  const text = readFileSync(bundle, "utf8");
  const forgotten = [...text.matchAll(/(init_\w+)\s*=\s*__esm/g)].filter(
    ([, name]) => !text.includes(`${name}()`),
  );
  if (forgotten.length > 0)
    throw new Error(`${bundle} never calls ${forgotten.map(([, name]) => name).join(", ")}.`);
}

/** How the sources' imports are resolved. `plugins` are esbuild's. */
function resolution(root, plugins = []) {
  const { dependencies, optionalDependencies } = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));
  // jsonc-parser's `main` hides its imports from bundlers.
  const alias = { "jsonc-parser": join(root, "packages/platform/node_modules/jsonc-parser/lib/esm/main.js") };
  // Native code, binaries, LGPL code and Playwright, which reads its own files, are the published package's only dependencies. ws looks for two optional add-ons.
  const external = [
    ...Object.keys({ ...dependencies, ...optionalDependencies }),
    "bufferutil",
    "utf-8-validate",
  ];
  return { ...NODE, absWorkingDir: root, bundle: true, alias, external, plugins: [englishZod, ...plugins] };
}

/** esbuild's options for a script that shares no chunk. */
export const unsplitOptions = (root, plugins) => ({
  ...resolution(root, plugins),
  format: "cjs",
  define: { "import.meta.url": "__fileUrl" },
  banner: { js: `"use strict";${FILE_URL}` },
});

/** What a module of the text `contents` exports. It may import the sources by their paths from `root`. */
export async function loadSources(root, contents, plugins) {
  // Inside the project, where the bundle finds the native packages that it leaves out.
  mkdirSync(join(root, "node_modules/.cache"), { recursive: true });
  const folder = mkdtempSync(join(root, "node_modules/.cache/sources-"));
  try {
    const outfile = join(folder, "sources.cjs");
    await build({ ...unsplitOptions(root, plugins), stdin: { contents, resolveDir: root }, outfile });
    return createRequire(import.meta.url)(outfile);
  } finally {
    rmSync(folder, { recursive: true });
  }
}

/** Resolves to the metafiles of what it has bundled. `plugins` are esbuild's, for the program and the library. */
export async function bundleCode(root, dist, library, plugins = []) {
  const { outputFiles, metafile } = await build({
    ...resolution(root, plugins),
    entryPoints: { program: "packages/cli/src/main.ts", library },
    entryNames: "[name]-[hash]",
    outExtension: { ".js": ".cjs" },
    outdir: dist,
    write: false,
    metafile: true,
    splitting: true,
    format: "esm",
  });
  mkdirSync(dist, { recursive: true });
  const chunks = await bindConstantImports(outputFiles);
  await Promise.all(chunks.map(async ({ path, text }) => writeFileSync(path, await toScript(text))));

  const entryOf = (source) => {
    const [path, { exports }] = Object.entries(metafile.outputs).find(
      ([, each]) => each.entryPoint === source,
    );
    return { specifier: JSON.stringify(`./${basename(path)}`), exports };
  };
  const { specifier, exports } = entryOf(library);
  writeFileSync(join(dist, "index.js"), `export { ${exports.join(", ")} } from ${specifier};\n`);
  await build({
    ...NODE,
    entryPoints: [join(root, "packages/cli/src/launcher.ts")],
    outfile: join(dist, "cli.js"),
    bundle: true,
    // An `import` of a built-in module would also load all that it only offers lazily.
    format: "cjs",
    define: { MAIN_CHUNK: entryOf("packages/cli/src/main.ts").specifier },
    banner: { js: `#!/usr/bin/env node\n${ENTRY_SCOPE}` },
  });
  chmodSync(join(dist, "cli.js"), 0o755);
  const alone = async (entry, name) => {
    const built = await build({
      ...unsplitOptions(root),
      entryPoints: [entry],
      outfile: join(dist, name),
      metafile: true,
      minifyWhitespace: true,
      lineLimit: 500,
    });
    requireInitialized(join(dist, name));
    return built;
  };
  // A job's supervisor shares no chunk either, because it runs on while an upgrade replaces them.
  const supervisor = await alone("packages/system/src/jobs/supervisor.ts", "job-supervisor.cjs");
  const converter = await alone("packages/system/src/images/converter.ts", "image-converter.cjs");
  const reader = await alone("packages/capabilities/src/documents/reader/main.ts", "document-reader.cjs");
  const pages = await alone("packages/capabilities/src/web/converter.ts", "page-converter.cjs");
  const driver = await alone("packages/capabilities/src/desktop/driver/main.ts", "desktop-driver.cjs");
  const vnc = await build({
    absWorkingDir: root,
    entryPoints: ["packages/capabilities/node_modules/@novnc/novnc/core/rfb.js"],
    outfile: join(dist, "novnc.js"),
    metafile: true,
    bundle: true,
    format: "esm",
    minifyWhitespace: true,
    lineLimit: 500,
    logLevel: "warning",
  });
  cpSync(
    join(root, "packages/capabilities/node_modules/@embedpdf/pdfium/dist/pdfium.wasm"),
    join(dist, "pdfium.wasm"),
  );
  // The program of a plugin's process shares no chunk, so that a sandbox needs to show only this file.
  const runner = await build({
    ...NODE,
    absWorkingDir: root,
    entryPoints: ["packages/capabilities/src/plugins/runner.ts"],
    outfile: join(dist, "plugin-runner.mjs"),
    metafile: true,
    bundle: true,
    format: "esm",
    minifyWhitespace: true,
    lineLimit: 500,
    plugins: [englishZod],
  });
  return [
    metafile,
    ...[supervisor, converter, reader, pages, driver, vnc, runner].map((each) => each.metafile),
  ];
}
