import { sep } from "node:path";

/**
 * A path as name lists are matched against it. Any disk may ignore case, and Apple's also take some characters for
 * others or for nothing. Windows drops a name's trailing dots and spaces, and reads `name:stream` as the file `name`.
 */
export function comparable(path: string): string {
  const slashed =
    sep === "/" ? path : path.replaceAll("\\", "/").replace(/(?<!^.):[^/]*|[. ]+(?=[/:]|$)/g, "");
  const plain = /[^ -~]/.test(slashed) ? slashed.normalize("NFKC").replace(/\p{DI}/gu, "") : slashed;
  return plain.toLowerCase();
}

export const words = (list: string) => list.trim().split(/\s+/);

/** An expression for any of `names`, where `*` is any part of a name, `?` one character and `{a,b}` either. */
export function anyOf(names: readonly string[]): string {
  const source = (name: string) =>
    name
      .toLowerCase()
      .replaceAll(".", "\\.")
      .replaceAll("*", "[^/]*")
      .replaceAll("?", "[^/]")
      .replace(/\{(.*?)\}/g, (_, choices: string) => `(?:${choices.replaceAll(",", "|")})`);
  // Names that begin alike share their beginning, so that it is matched once.
  const groups = new Map<string, string[]>();
  for (const name of names) {
    const start = /^[.*]/.exec(name)?.[0] ?? "";
    groups.set(start, [...(groups.get(start) ?? []), source(name.slice(start.length))]);
  }
  return `(?:${[...groups].map(([start, rests]) => `${source(start)}(?:${rests.join("|")})`).join("|")})`;
}

/** Matches comparable paths that end in one of `names` or, unless `tail` says otherwise, lie under one. */
export function named(names: readonly string[], tail = "(?:/|$)"): RegExp {
  return new RegExp(`(?:^|/)${anyOf(names)}${tail}`);
}
