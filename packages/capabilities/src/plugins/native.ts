import { ToolHostError, visible } from "@tool-host/protocol";
import * as z from "zod";

// A build is `SYSTEM-PROCESSOR`, in Node's words.

/** Enough of a file for any executable's header, and for a package.json. */
export const HEAD_BYTES = 64 * 1024;

const ELF: Record<number, string> = {
  3: "ia32",
  21: "ppc64",
  22: "s390x",
  40: "arm",
  62: "x64",
  183: "arm64",
  243: "riscv64",
  258: "loong64",
};
const MACH_O: Record<number, string> = { 0x1000007: "x64", 0x100000c: "arm64" };
const PE: Record<number, string> = { 0x14c: "ia32", 0x8664: "x64", 0xaa64: "arm64" };
const UNKNOWN = "unknown";

function addOnBuilds(head: Buffer): string[] {
  const magic = head.readUInt32BE(0);
  if (magic === 0x7f454c46)
    return [`linux-${ELF[head[5] === 2 ? head.readUInt16BE(18) : head.readUInt16LE(18)] ?? UNKNOWN}`];
  if (magic === 0xcffaedfe) return [`darwin-${MACH_O[head.readUInt32LE(4)] ?? UNKNOWN}`];
  if (magic === 0xcafebabe) return ["darwin-x64", "darwin-arm64"];
  if (magic >>> 16 === 0x4d5a)
    return [`win32-${PE[head.readUInt16LE(head.readUInt32LE(60) + 4)] ?? UNKNOWN}`];
  return [UNKNOWN];
}

const Words = z.array(z.string().regex(/^\w{1,16}$/)).max(4);
/** A package that carries one platform's program, as esbuild's do. */
const PlatformPackage = z.object({ os: Words, cpu: Words });

export const mayBeNative = (path: string) => /\.node$|(^|\/)package\.json$/.test(path);

/** What a file that `mayBeNative` was built for, going by its first bytes. */
export function buildsOf(path: string, head: Buffer): string[] {
  const isAddOn = path.endsWith(".node");
  try {
    if (isAddOn) return addOnBuilds(head);
    const { os, cpu } = PlatformPackage.parse(JSON.parse(head.toString()));
    return os.flatMap((system) => cpu.map((processor) => `${system}-${processor}`));
  } catch {
    return isAddOn ? [UNKNOWN] : [];
  }
}

/** Packages often carry builds for several platforms, so only a plugin with none for this one is refused. */
export function requireOwnBuild(
  name: string,
  builds: readonly string[],
  { platform, arch }: { platform: string; arch: string } = process,
): void {
  if (builds.length === 0 || builds.includes(`${platform}-${arch}`)) return;
  throw new ToolHostError(
    "PluginFailed",
    `The plugin ${name} has native code for ${visible(builds.join(", "))}, and this machine is ${platform}-${arch}. ` +
      `Install its dependencies for that (npm install --os=${platform} --cpu=${arch}), or run it on another machine.`,
  );
}
