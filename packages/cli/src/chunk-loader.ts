// Loads the bundle's chunks as `require` would, but with the bytecode that the same command compiled last time, which
// halves the time to start. Node 20 has no such cache of its own.
import { mkdirSync, readFileSync, renameSync, statSync, writeFileSync } from "node:fs";
import type * as Vm from "node:vm";
import type * as Main from "./main.ts";

/** The build fills these in. */
declare const PROGRAM: string;
declare const MAIN_CHUNK: string;

const folder = PROGRAM.slice(0, -"cli.js".length);
const command = /^(?:--as-)?([a-z]+)$/.exec(process.argv[2] ?? "")?.[1] ?? "other";

/** Beside the program, so that whoever can change the cache could change the program anyway. */
const cacheFolder = `${folder}bytecode/${command}-${process.version}`;

// A client that loads no chunk is spared these modules.
const crc32 = (bytes: Buffer, sum?: number) => process.getBuiltinModule("node:zlib").crc32(bytes, sum);
let loadExternal: NodeJS.Require | undefined;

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
    const stored = readFileSync(`${cacheFolder}/${name}`);
    const bytecode = stored.subarray(0, -SUM_BYTES);
    return stored.readUInt32LE(bytecode.length) === crc32(bytecode, codeSum) ? bytecode : undefined;
  } catch {
    return undefined;
  }
}

function load(specifier: string): unknown {
  if (!specifier.startsWith("./"))
    return (loadExternal ??= process.getBuiltinModule("node:module").createRequire(PROGRAM))(specifier);
  const name = specifier.slice(2);
  const loaded = chunks.get(name);
  if (loaded) return loaded.exports;
  const [filename, chunk] = [folder + name, { exports: {} }];
  const code = readFileSync(filename);
  const codeSum = crc32(code);
  const cachedData = readCache(name, codeSum);
  const source = `(function (module, require, __filename) {${code.toString()}\n})`;
  const script = new (process.getBuiltinModule("node:vm").Script)(source, { filename, cachedData });
  if (!cachedData || script.cachedDataRejected) uncached.set(name, { script, codeSum });
  chunks.set(name, chunk);
  (script.runInThisContext() as Wrapper)(chunk, load, filename);
  return chunk.exports;
}

/** At the exit, when the functions that the command uses have been compiled. A mistyped command leaves nothing. */
function writeCaches(status: number): void {
  if (uncached.size === 0 || status !== 0 || process.argv.includes("--help")) return;
  try {
    if (process.getuid && statSync(folder).uid !== process.getuid()) return;
    mkdirSync(cacheFolder, { recursive: true, mode: 0o755 });
    for (const [name, { script, codeSum }] of uncached) {
      const temporary = `${cacheFolder}/${process.pid}.tmp`;
      const [bytecode, sum] = [script.createCachedData(), Buffer.alloc(SUM_BYTES)];
      sum.writeUInt32LE(crc32(bytecode, codeSum));
      writeFileSync(temporary, Buffer.concat([bytecode, sum]), { mode: 0o644 });
      renameSync(temporary, `${cacheFolder}/${name}`);
    }
  } catch {
    // A program that cannot keep a cache only starts more slowly.
  }
}

export function loadMain(): typeof Main {
  process.on("exit", writeCaches);
  return load(MAIN_CHUNK) as typeof Main;
}
