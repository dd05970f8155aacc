// The program's entry. It loads the bundle's chunks as `require` would, but with the bytecode that the same command
// compiled last time, which halves the time to start. Node 20 has no such cache of its own.
import type * as Fs from "node:fs";
import { createRequire } from "node:module";
import type * as Url from "node:url";
import type * as Vm from "node:vm";
import type * as Zlib from "node:zlib";

// An `import` of a built-in module would also load all that it only offers lazily.
const require = createRequire(import.meta.url);
const fs = require("node:fs") as typeof Fs;
const { Script } = require("node:vm") as typeof Vm;
const { crc32 } = require("node:zlib") as typeof Zlib;
const folder = (require("node:url") as typeof Url).fileURLToPath(new URL(".", import.meta.url));

/** Beside the program, so that whoever can change the cache could change the program anyway. */
const cacheFolder = `${folder}bytecode/${/^[a-z]+$/.exec(process.argv[2] ?? "")?.[0] ?? "other"}-${process.version}`;

interface Chunk {
  exports: unknown;
}
type Wrapper = (module: Chunk, require: (name: string) => unknown, filename: string) => void;

const chunks = new Map<string, Chunk>();
const uncached = new Map<string, { script: Vm.Script; codeSum: number }>();

/**
 * A cache ends in a checksum of its chunk's code and itself. V8 checks only their lengths, and crashes on bytecode that
 * is damaged, as by a power cut.
 */
const SUM_BYTES = 4;

function readCache(name: string, codeSum: number): Buffer | undefined {
  try {
    const stored = fs.readFileSync(`${cacheFolder}/${name}`);
    const bytecode = stored.subarray(0, -SUM_BYTES);
    return stored.readUInt32LE(bytecode.length) === crc32(bytecode, codeSum) ? bytecode : undefined;
  } catch {
    return undefined;
  }
}

function load(specifier: string): unknown {
  if (!specifier.startsWith("./")) return require(specifier);
  const name = specifier.slice(2);
  const loaded = chunks.get(name);
  if (loaded) return loaded.exports;
  const [filename, chunk] = [folder + name, { exports: {} }];
  const code = fs.readFileSync(filename);
  const codeSum = crc32(code);
  const cachedData = readCache(name, codeSum);
  const source = `(function (module, require, __filename) {${code.toString()}\n})`;
  const script = new Script(source, { filename, cachedData });
  if (!cachedData || script.cachedDataRejected) uncached.set(name, { script, codeSum });
  chunks.set(name, chunk);
  (script.runInThisContext() as Wrapper)(chunk, load, filename);
  return chunk.exports;
}

/** At the exit, when the functions that the command uses have been compiled. A mistyped command leaves nothing. */
function writeCaches(status: number): void {
  if (uncached.size === 0 || status !== 0 || process.argv.includes("--help")) return;
  try {
    if (process.getuid && fs.statSync(folder).uid !== process.getuid()) return;
    fs.mkdirSync(cacheFolder, { recursive: true, mode: 0o755 });
    for (const [name, { script, codeSum }] of uncached) {
      const temporary = `${cacheFolder}/${process.pid}.tmp`;
      const [bytecode, sum] = [script.createCachedData(), Buffer.alloc(SUM_BYTES)];
      sum.writeUInt32LE(crc32(bytecode, codeSum));
      fs.writeFileSync(temporary, Buffer.concat([bytecode, sum]), { mode: 0o644 });
      fs.renameSync(temporary, `${cacheFolder}/${name}`);
    }
  } catch {
    // A program that cannot keep a cache only starts more slowly.
  }
}

/** The build fills this in. */
declare const MAIN_CHUNK: string;

// zod would compile a parser for each schema, which takes longer than all the parsing that any but a host does.
Reflect.set(globalThis, "__zod_globalConfig", {
  jitless: !["serve", "tray"].includes(process.argv[2] ?? ""),
});
process.on("exit", writeCaches);
load(MAIN_CHUNK);
