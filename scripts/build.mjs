// Installs the workspace if need be, and bundles it into dist/. Whatever it says goes to stderr, because `npm pack` runs it.
import { cpSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { buildStamp } from "./build-stamp.mjs";
import { installWorkspace } from "./install-workspace.mjs";
import { noticesFor } from "./notices.mjs";

const root = fileURLToPath(new URL("..", import.meta.url));
const dist = join(root, "dist");
const library = "packages/agent/src/library.ts";

/** The owner's window, which the satellite serves from beside the program. */
async function bundleWindow() {
  const { build } = await import("esbuild");
  const { metafile } = await build({
    absWorkingDir: root,
    entryPoints: ["app.tsx", "styles/main.css", "window.html", "window.svg"].map((file) => ({
      in: `packages/satellite-tray/src/page/${file}`,
      out: "window",
    })),
    loader: { ".html": "copy", ".svg": "copy" },
    outdir: dist,
    bundle: true,
    format: "esm",
    metafile: true,
    logLevel: "warning",
  });
  return metafile;
}

/** The library's types stand in a few files that import only each other, so each can be emitted by itself. */
async function emitTypes() {
  const { default: ts } = await import("typescript");
  const sources = {
    index: join(root, library),
    interface: join(root, "packages/agent/src/interface.ts"),
    errors: join(root, "packages/protocol/src/errors.ts"),
    result: join(root, "packages/protocol/src/result.ts"),
  };
  for (const [name, fileName] of Object.entries(sources)) {
    const { outputText, diagnostics } = ts.transpileDeclaration(readFileSync(fileName, "utf8"), { fileName });
    if (diagnostics.length > 0)
      throw new Error(`${fileName}: ${ts.flattenDiagnosticMessageText(diagnostics[0].messageText, "\n")}`);
    writeFileSync(
      join(dist, `${name}.d.ts`),
      outputText.replaceAll('"@tool-host/protocol"', '"./protocol.js"').replaceAll('.ts";', '.js";'),
    );
  }
  writeFileSync(join(dist, "protocol.d.ts"), 'export * from "./errors.js";\nexport * from "./result.js";\n');
}

installWorkspace(root);
const stamp = buildStamp(root);
if (!stamp.holds()) {
  rmSync(dist, { recursive: true, force: true });
  const { bundleCode } = await import("./bundle.mjs");
  const metafiles = [...(await bundleCode(root, dist, library)), await bundleWindow()];
  cpSync(join(root, "packages/satellite-tray/src/tray/icons"), join(dist, "icons"), { recursive: true });
  writeFileSync(join(dist, "THIRD-PARTY-NOTICES.txt"), noticesFor(root, metafiles));
  const { nativePackagesOf } = await import("./native-packages.mjs");
  writeFileSync(join(dist, "native-packages.json"), JSON.stringify(nativePackagesOf(root)));
  await emitTypes();
  stamp.write();
}
