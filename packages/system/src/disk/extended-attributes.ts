import type { PathLike } from "node:fs";
import { createRequire } from "node:module";
import { orUndefined } from "@tool-host/protocol";

/** Extended attributes by name, each in base64. Linux keeps a file's ACL among them. */
export type Attributes = Record<string, string>;

export const ACL_NAMES = ["system.posix_acl_access", "system.posix_acl_default", "system.nfs4_acl"];

/** These vouch for the old content, and a write in place would void them too. */
const OF_THE_CONTENT = /^security\.(capability|ima|evm)$/;

type Library = typeof import("@napi-rs/xattr");

let library: Library | false | undefined;

/** The add-on has no build for Windows and some other systems. `doctor` reports one that is missing elsewhere. */
export function attributesLibrary(): Library | false {
  return (library ??=
    orUndefined(() => createRequire(import.meta.url)("@napi-rs/xattr") as Library) ?? false);
}

// The library takes only paths that are text, and follows no final link.

export function readAttributes(path: PathLike): Attributes {
  const attributes: Attributes = {};
  const xattr = attributesLibrary();
  if (!xattr || typeof path !== "string") return attributes;
  try {
    for (const name of xattr.listAttributesSync(path)) {
      const value = OF_THE_CONTENT.test(name) ? null : xattr.getAttributeSync(path, name);
      if (value) attributes[name] = value.toString("base64");
    }
  } catch {
    // The disk has none, or the entry has gone.
  }
  return attributes;
}

/**
 * Gives a new entry these attributes, and no ACL but theirs. It changes the mode, so set that afterwards.
 * False if the ACL is not as wanted, since the mode alone could then let in more people than before.
 */
export function writeAttributes(path: PathLike, wanted: Attributes): boolean {
  const xattr = attributesLibrary();
  if (!xattr || typeof path !== "string") return true;
  const given = readAttributes(path);
  const inherited = ACL_NAMES.filter((name) => name in given && !(name in wanted));
  let isAclRight = true;
  // An ACL may take away the right to set the others.
  const names = Object.keys(wanted).sort(
    (a, b) => Number(ACL_NAMES.includes(a)) - Number(ACL_NAMES.includes(b)),
  );
  for (const name of [...inherited, ...names]) {
    const value = wanted[name];
    try {
      if (value === undefined) xattr.removeAttributeSync(path, name);
      else if (value !== given[name]) xattr.setAttributeSync(path, name, Buffer.from(value, "base64"));
    } catch {
      isAclRight &&= !ACL_NAMES.includes(name);
    }
  }
  return isAclRight;
}
