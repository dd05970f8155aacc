import { isUtf8 } from "node:buffer";
import { isAbsolute, parse } from "node:path";

// A name on a disk is bytes, and need not be UTF-8. Snapshots hold names and paths as strings with one character for
// each byte, which compare in byte order and lose nothing. Paths are relative to the workspace, with `/` between names.

/** Where a path starts: "" for the workspace, or a disk's root for what a file tool changed outside it. */
export const baseOf = (path: string) => (isAbsolute(path) ? parse(path).root : "");

export const childPath = (folder: string, name: string) =>
  folder === "" || folder.endsWith("/") ? folder + name : `${folder}/${name}`;

export const nameOf = (path: string) => path.slice(path.lastIndexOf("/") + 1);

/** That of a base is itself. */
export const parentOf = (path: string) => path.slice(0, Math.max(baseOf(path).length, path.lastIndexOf("/")));

/** With each folder just before what is in it. */
export function inTreeOrder(paths: Iterable<string>): string[] {
  const keys = Array.from(paths, (path) => path.replaceAll("/", "\0"));
  return keys.sort().map((key) => key.replaceAll("\0", "/"));
}

/** For people. A byte that is not UTF-8 becomes U+DC00 plus its value, so two names never look the same. */
export function textOf(bytes: string): string {
  return bytes.replace(
    /[\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}|[\xf0-\xf4][\x80-\xbf]{3}|[\x80-\xff]/g,
    (run) => {
      const encoded = Buffer.from(run, "latin1");
      return isUtf8(encoded)
        ? encoded.toString()
        : String.fromCharCode(...[...encoded].map((byte) => 0xdc00 + byte));
    },
  );
}

export const shownPath = (bytes: string) => textOf(bytes) || ".";

/** Of a name that an import may have brought from another system: whether it is one plain name on this one. */
export function isPlainName(name: string, platform = process.platform): boolean {
  return platform !== "win32" || !/[\\:]|[. ]$/.test(name);
}
