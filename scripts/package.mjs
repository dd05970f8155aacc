// Makes the download for one system out of dist/, a Node runtime and that system's native packages. See docs/reference/installation.md.
import { createHash } from "node:crypto";
import { mkdirSync, mkdtempSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { parts, root } from "./package/parts.mjs";
import { wrap } from "./package/wrappers.mjs";

const { TARGETS } = parts;
const USAGE = `Usage: npm run package -- [--target ${TARGETS.join("|")}]
  [--node-archive FILE | --node-version VERSION --node-mirror URL] [--out FOLDER] [--compression 0-9]`;

/** npm runs a script in the package's folder, but a typed path is meant from where it was typed. */
const typedPath = (path) => path && resolve(process.env.INIT_CWD ?? "", path);

function readFlags() {
  try {
    const { values } = parseArgs({
      options: {
        target: { type: "string", default: `${process.platform}-${process.arch}` },
        "node-archive": { type: "string" },
        "node-version": { type: "string" },
        "node-mirror": { type: "string" },
        out: { type: "string", default: join(root, "downloads") },
        compression: { type: "string", default: "9" },
        help: { type: "boolean" },
      },
    });
    if (values.help) return void console.log(USAGE);
    if (!TARGETS.includes(values.target)) throw new Error(`There is no download for ${values.target}.`);
    if (!/^\d$/.test(values.compression)) throw new Error("--compression is a digit.");
    if (values["node-archive"] && (values["node-version"] ?? values["node-mirror"]))
      throw new Error(
        "With --node-archive nothing is fetched, so leave out --node-version and --node-mirror.",
      );
    return values;
  } catch (error) {
    console.error(`${error.message}\n${USAGE}`);
    process.exitCode = 2;
  }
}

async function makeDownload(flags, payload) {
  const { target } = flags;
  const { name, version } = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));
  const node = await parts.nodeRuntime(
    target,
    {
      archive: typedPath(flags["node-archive"]),
      version: flags["node-version"],
      mirror: flags["node-mirror"],
    },
    console.error,
  );
  await parts.fetchPackages(root, payload, target);
  parts.copyProgram(root, payload, target);
  parts.putNode(payload, target, node);

  const { extension, bytes } = await wrap(payload, { target, version, level: Number(flags.compression) });
  const out = typedPath(flags.out);
  const path = join(out, `${name}-${version}-${target}.${extension}`);
  // A hub may be offering this folder, and must never see half a file.
  mkdirSync(out, { recursive: true });
  writeFileSync(`${path}.new`, bytes, { mode: extension === "run" ? 0o755 : 0o644 });
  renameSync(`${path}.new`, path);
  console.error(`Made with Node ${node.version}: ${(bytes.length / 1e6).toFixed(1)} MB.`);
  console.log(`${createHash("sha256").update(bytes).digest("hex")}  ${path}`);
}

const flags = readFlags();
if (flags) {
  const payload = mkdtempSync(join(tmpdir(), "tool-host-package-"));
  try {
    await makeDownload(flags, payload);
  } catch (error) {
    console.error(error.message);
    process.exitCode = 1;
  } finally {
    rmSync(payload, { recursive: true, force: true });
  }
}
