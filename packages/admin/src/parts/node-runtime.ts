// The Node that goes with the program to another machine.
import { hash } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { messageOf, proxyFor, ToolHostError } from "@tool-host/protocol";
import { unzipSync } from "fflate";
import { Parser } from "tar";
import { fetch, ProxyAgent } from "undici";
import { isOlder, OWN_TARGET } from "./program.ts";

const OFFICIAL = "https://nodejs.org/dist";
const FETCH_MS = 10 * 60_000;

export interface NodeRuntime {
  version: string;
  program: Uint8Array;
  license: Uint8Array;
}

/** As `engines` in package.json. */
export const isSupportedNode = (version: string) =>
  !isOlder(version, version.startsWith("v20.") ? "v20.19.0" : "v22.12.0");

/** By its `process.config.variables`. A distribution's or Homebrew's build needs libraries that may go, or be missing elsewhere. */
export const isSelfContained = (variables: object) =>
  !Object.entries(variables).some(
    ([name, value]) => /^node_shared|^icu_system$/.test(name) && String(value) === "true",
  );

/** Node's own names for a target and its archive. */
const flavourOf = (target: string) => target.replace("win32", "win");
const archiveName = (version: string, target: string) =>
  `node-${version}-${flavourOf(target)}.${target.startsWith("win32") ? "zip" : "tar.gz"}`;

async function download(url: string): Promise<Buffer> {
  const proxy = proxyFor(url);
  const dispatcher = proxy && new ProxyAgent(proxy.href);
  try {
    const response = await fetch(url, { dispatcher, signal: AbortSignal.timeout(FETCH_MS) });
    if (!response.ok) throw new Error(`status ${response.status}`);
    return Buffer.from(await response.arrayBuffer());
  } catch (error) {
    const { origin, pathname } = new URL(url);
    const problem = messageOf((error as Error).cause ?? error) || messageOf(error);
    throw new ToolHostError(
      "FileIoError",
      `Could not fetch ${origin}${pathname} (${problem}). Check the network, or name another source with --node-mirror URL.`,
    );
  } finally {
    await dispatcher?.destroy();
  }
}

async function fetchArchive(target: string, version: string, mirror: string): Promise<Buffer> {
  if (!URL.canParse(mirror) || new URL(mirror).password !== "")
    throw new ToolHostError("InvalidInput", `--node-mirror takes an address such as ${OFFICIAL}.`);
  const [folder, name] = [`${mirror.replace(/\/+$/, "")}/${version}`, archiveName(version, target)];
  const sums = (await download(`${folder}/SHASUMS256.txt`)).toString().split("\n");
  const [published] = sums.map((line) => line.trim().split(/\s+/)).find(([, file]) => file === name) ?? [];
  if (!published)
    throw new ToolHostError(
      "FileNotFound",
      `No SHA-256 is published for ${name}. Use another mirror or version.`,
    );
  const archive = await download(`${folder}/${name}`);
  if (hash("sha256", archive) === published) return archive;
  throw new ToolHostError(
    "ChecksumMismatch",
    `${name} does not match its published SHA-256, so it was not used. Try again, or use another mirror.`,
  );
}

/** The files of a zip or a gzipped tar whose paths match. They stay in memory, so no path in it reaches the disk. */
async function filesIn(archive: Buffer, pattern: RegExp): Promise<Record<string, Uint8Array>> {
  if (archive.toString("latin1", 0, 2) === "PK")
    return unzipSync(archive, { filter: ({ name }) => pattern.test(name) });
  const files: Record<string, Uint8Array> = {};
  await new Promise((resolve, reject) => {
    const parser = new Parser({
      strict: true,
      filter: (path) => pattern.test(path),
      onReadEntry: (entry) => void entry.concat().then((bytes) => (files[entry.path] = bytes), reject),
    });
    parser
      .on("error", reject)
      .on("end", () => setImmediate(resolve))
      .end(archive);
  });
  return files;
}

async function unpack(archive: Buffer, target: string): Promise<NodeRuntime> {
  const unfit = (problem: string) =>
    new ToolHostError("InvalidInput", `${problem}. Give Node's official ${archiveName("VERSION", target)}.`);
  const pattern = new RegExp(`^node-(v[\\d.]+)-${flavourOf(target)}/(bin/node|node\\.exe|LICENSE)$`);
  const files = await filesIn(archive, pattern).catch((error: unknown) => {
    throw unfit(`The Node archive cannot be read (${messageOf(error)})`);
  });
  const node: Partial<NodeRuntime> = {};
  for (const [path, bytes] of Object.entries(files)) {
    const [, version, name] = pattern.exec(path) ?? [];
    Object.assign(node, { version, [name === "LICENSE" ? "license" : "program"]: bytes });
  }
  const { version, program, license } = node;
  if (!version || !program || !license) throw unfit(`The archive holds no Node for ${target}`);
  if (isSupportedNode(version)) return { version, program, license };
  throw new ToolHostError("InvalidInput", `Node ${version} is too old. Use 20.19, or 22.12 or later.`);
}

function runningNode(): NodeRuntime | undefined {
  const license = [
    "node-LICENSE",
    "LICENSE",
    "../LICENSE",
    "../share/doc/nodejs/LICENSE",
    "../share/doc/node/LICENSE",
  ]
    .map((path) => join(dirname(process.execPath), path))
    .find((path) => existsSync(path));
  if (!isSelfContained(process.config.variables) || !license) return undefined;
  return {
    version: process.version,
    program: readFileSync(process.execPath),
    license: readFileSync(license),
  };
}

export interface NodeSource {
  archive?: string;
  version?: string;
  mirror?: string;
}

/** Node for `target`: the one that runs if that will do, and else from its makers. */
export async function nodeRuntime(
  target: string,
  { archive, version, mirror }: NodeSource,
  say: (news: string) => void,
): Promise<NodeRuntime> {
  if (archive) {
    if (!existsSync(archive))
      throw new ToolHostError("FileNotFound", `${archive} does not exist. Check the path.`);
    return unpack(readFileSync(archive), target);
  }
  const own = target === OWN_TARGET && !version && !mirror && runningNode();
  if (own) return own;
  const tag = (version ?? process.version).replace(/^v?/, "v");
  if (!/^v\d+\.\d+\.\d+$/.test(tag))
    throw new ToolHostError(
      "InvalidInput",
      `--node-version is a whole version, such as ${process.versions.node}.`,
    );
  say(`Fetching ${archiveName(tag, target)}.`);
  return unpack(await fetchArchive(target, tag, mirror ?? OFFICIAL), target);
}
