import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { expect } from "vitest";

const RECORD = "npm test -- test/pins --mode record";

const listed = (facts: string[]) => facts.map((fact) => `  ${fact}\n`).join("");

/** What is wrong with `facts`, given those that were pinned. Empty if nothing is. */
export function complaint(name: string, pinned: string[], facts: string[]): string {
  const gone = pinned.filter((fact) => !facts.includes(fact));
  const added = facts.filter((fact) => !pinned.includes(fact));
  const parts = [
    gone.length > 0 &&
      `This breaks users. test/pins/pinned/${name}.txt promises these, and they no longer hold:\n${listed(gone)}`,
    added.length > 0 && `These are new:\n${listed(added)}To keep them from now on, run: ${RECORD}\n`,
  ];
  return parts.filter(Boolean).join("");
}

/** Holds `facts`, a line each, against a stored file. Recording only adds to that, so it cannot hide a break. */
export function pin(name: string, given: string[]): void {
  const file = new URL(`pinned/${name}.txt`, import.meta.url);
  const facts = [...new Set(given)];
  let pinned = existsSync(file) ? readFileSync(file, "utf8").split("\n").filter(Boolean) : [];
  if (import.meta.env.MODE === "record") {
    pinned = [...new Set([...pinned, ...facts])].sort();
    writeFileSync(file, `${pinned.join("\n")}\n`);
  }
  expect(facts).not.toEqual([]);
  const found = complaint(name, pinned, facts);
  if (found) expect.fail(found);
}

const WORDING = ["description", "summary", "title", "$schema"];

/**
 * The facts of a JSON Schema or an OpenAPI document, without its wording. `required` is one fact, so that one more
 * required field counts as a break; one more value of an `enum` does not.
 */
export function schemaFacts(at: string, schema: object, isNames = false): string[] {
  const required =
    schema.type === "object" && !isNames ? [`${at} requires [${schema.required?.toSorted() ?? ""}]`] : [];
  const facts = Object.entries(schema).flatMap(([key, value]) => {
    if (isNames) return [`${at}.${key}`, ...schemaFacts(`${at}.${key}`, value)];
    if (WORDING.includes(key) || (key === "required" && Array.isArray(value))) return [];
    if (key === "properties") return schemaFacts(at, value, true);
    if (key === "enum") return value.map((each) => `${at} may be ${JSON.stringify(each)}`);
    if (key === "parameters") return value.flatMap(({ name, ...rest }) => schemaFacts(`${at} ${name}`, rest));
    if (typeof value !== "object" || value === null) return `${at} ${key} ${JSON.stringify(value)}`;
    return schemaFacts(key === "items" ? `${at}[]` : `${at} ${key}`, value);
  });
  // A field that has facts of its own needs none that says it is there.
  const isImplied = (fact: string) => isNames && facts.some((other) => other.startsWith(`${fact} `));
  return [...required, ...facts.filter((fact) => !isImplied(fact))];
}

/** A command and all that are below it, each with the words that name it. */
export const commandsOf = (command, name = "tool-host") => [
  { name, command },
  ...command.commands.flatMap((below) =>
    commandsOf(below, command.parent ? `${name} ${below.name()}` : below.name()),
  ),
];
