// Holds what the last release's user docs show against today's program. CONTRIBUTING.md has the rules.
import { readFileSync, writeFileSync } from "node:fs";
import { expect } from "vitest";
import { anchorOf } from "../rig/recipe.ts";

export const read = (path: string) => readFileSync(new URL(`../../${path}`, import.meta.url), "utf8");

/** To require less than before breaks nobody. */
function holds(pinned: string, facts: string[]): boolean {
  const [, head, names] = /^(.* requires \[)(.*)\]$/.exec(pinned) ?? [];
  if (head === undefined) return facts.includes(pinned);
  const now = facts.find((fact) => fact.startsWith(head))?.slice(head.length, -1);
  return now?.split(",").every((name) => name === "" || names.split(",").includes(name)) ?? false;
}

/** What the unreleased entries that give an upgrade step say that they break. */
function announcedIn(changelog: string): string[] {
  const unreleased = changelog.split(/^## /m).find((section) => section.startsWith("Unreleased")) ?? "";
  return unreleased
    .split(/^(?=- |#)/m)
    .filter((entry) => /Upgrade:[\s*]*[^\s*<]/.test(entry))
    .flatMap((entry) => [...entry.matchAll(/<!-- breaks: (.+?) -->/g)].map(([, start]) => start));
}

/** The facts that were pinned, no longer hold, and have no upgrade step. The changelog may name one by its start. */
export function unannounced(pinned: string[], facts: string[], changelog: () => string): string[] {
  const gone = pinned.filter((fact) => !holds(fact, facts));
  const starts = gone.length > 0 ? announcedIn(changelog()) : [];
  const begins = (fact, start) => fact.startsWith(start) && !/^[\w-]/.test(fact.slice(start.length));
  return gone.filter((fact) => !starts.some((start) => begins(fact, start)));
}

/** What is pinned of ports has tests of its own, so that a product without them fails no other. */
const OF_PORTS = /^(forward|RemoteToolHost\.Forward)\b/;

const pathOf = (name: string) => `test/compat/pinned/${name}.txt`;

function hold(name: string, facts: string[], { ofPorts }: { ofPorts: boolean }): string[] {
  const pinned = read(pathOf(name))
    .split("\n")
    .filter((fact) => fact !== "" && OF_PORTS.test(fact) === ofPorts);
  expect(
    unannounced(pinned, facts, () => read("CHANGELOG.md")),
    `This breaks users: ${pathOf(name)} has these. Keep them, or give the upgrade step as CONTRIBUTING.md says`,
  ).toEqual([]);
  return pinned;
}

/** Holds the lines about ports, which `pin` records but passes over. */
export const pinPorts = (name: string, facts: string[]) =>
  expect(hold(name, facts, { ofPorts: true })).not.toEqual([]);

/** Holds `facts`, a line each, against those of the release. A new release records those that its docs show. */
export function pin(name: string, facts: string[], isShown: (fact: string) => boolean = () => true): void {
  const [path, pinned] = [pathOf(name), hold(name, facts, { ofPorts: false })];
  if (import.meta.env.MODE === "record") {
    const shown = [...new Set(facts)].filter(isShown).sort();
    writeFileSync(new URL(`../../${path}`, import.meta.url), `${shown.join("\n")}\n`);
  } else expect(pinned).not.toEqual([]);
}

const WORD = /-{0,2}[A-Za-z][\w-]*/g;

/** The words that `markdown` sets as code. */
const codeIn = (markdown: string) =>
  markdown
    .match(/```.*?```|`[^`]+`/gs)
    ?.join(" ")
    .match(WORD) ?? [];

/** A test for facts: whether each `.field` in one stands as code in `markdown`. */
export function fieldsShownIn(markdown: string): (fact: string) => boolean {
  const words = new Set(codeIn(markdown));
  return (fact) => [...fact.matchAll(/\.(\w+)/g)].every(([, field]) => words.has(field));
}

/** Pages of docs/reference. */
export const pages = (...names: string[]) =>
  names.map((name) => read(`docs/reference/${name}.md`)).join("\n");

/** What a page has under a heading, up to the next one. It is empty for what users are not shown. */
export const sectionOf = (page: string, title: string) =>
  pages(page)
    .split(/^#+ /m)
    .find((section) => anchorOf(section.slice(0, section.indexOf("\n"))) === anchorOf(title)) ?? "";

/** A section, with the sections of the reference that it links to. */
export function withLinked(page: string, title: string): string {
  const section = sectionOf(page, title);
  const links = [...section.matchAll(/\]\((?:([\w-]+)\.md)?#([\w-]+)\)/g)];
  return [section, ...links.map(([, other = page, anchor]) => sectionOf(other, anchor))].join("\n");
}

/**
 * The fields of a JSON Schema, with their types and values. What a program sends may not come to require more, and what
 * it is given may not come to lack anything. Wording, and bounds such as `maxLength`, are left to the tools' own tests.
 */
export function schemaFacts(at: string, schema: object, flow: "sent" | "given"): string[] {
  const { type = [], properties = {}, required = [], items, anyOf = [], oneOf = [] } = schema;
  const values = schema.enum ?? ("const" in schema ? [schema.const] : []);
  const needs =
    flow === "sent"
      ? [`${at} requires [${required.toSorted()}]`]
      : required.map((name) => `${at}.${name} is always there`);
  return [
    ...(type === "object" ? needs : [type].flat().map((each) => `${at} ${each}`)),
    ...values.map((value) => `${at} may be ${JSON.stringify(value)}`),
    ...Object.entries(properties).flatMap(([name, field]) => [
      ...(field.type === undefined ? [`${at}.${name}`] : []),
      ...schemaFacts(`${at}.${name}`, field, flow),
    ]),
    ...(items ? schemaFacts(`${at}[]`, items, flow) : []),
    ...[...anyOf, ...oneOf].flatMap((each) => schemaFacts(at, each, flow)),
  ];
}

/** A command and all that are below it, each with the words that name it. */
export const commandsOf = (command, name = "tool-host") => [
  { name, command },
  ...command.commands.flatMap((below) =>
    commandsOf(below, command.parent ? `${name} ${below.name()}` : below.name()),
  ),
];
