import { readFileSync } from "node:fs";

/** What a link to this heading has after its `#`. */
export const anchorOf = (heading: string) =>
  heading
    .toLowerCase()
    .replace(/[^\w -]/g, "")
    .replaceAll(" ", "-");

/** A page of the docs, or with `page.md#anchor` one of its main sections. */
export function textOf(link: string): string {
  const [page, anchor] = link.split("#");
  const text = readFileSync(new URL(`../../docs/${page}`, import.meta.url), "utf8");
  if (anchor === undefined) return text;
  const section = text.split(/^## /m).find((each) => anchorOf(each.split("\n")[0]) === anchor);
  if (section === undefined) throw new Error(`The docs have no section ${link}.`);
  return section;
}

/** The blocks of that language there. */
export const blocksOf = (link: string, language: string): string[] =>
  [...textOf(link).matchAll(new RegExp(`\`\`\`${language}\n(.*?)\`\`\``, "gs"))].map(([, code]) => code);

export const blockOf = (link: string, language: string): string => blocksOf(link, language)[0];

/** The arguments of each `tool-host` command in the first shell block there. */
export function recipeOf(link: string): string[][] {
  return [...blockOf(link, "sh").matchAll(/^tool-host (.*?)(?: +# .*)?$/gm)].map(([, line]) =>
    [...line.matchAll(/"(.*?)"|'(.*?)'|(\S+)/g)].map(([, double, single, bare]) => double ?? single ?? bare),
  );
}
