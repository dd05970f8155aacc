import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { Config } from "@tool-host/platform";
import { expect, test } from "vitest";
import * as library from "../../dist/index.js";
import { openApiDocument } from "../../packages/agent/src/api/openapi.ts";
import { createProgram } from "../../packages/cli/src/program.ts";
import { addPlugin } from "../rig/plugins.ts";
import { afterTest, scratch } from "../rig/scratch.ts";
import { commandsOf, complaint, pin, schemaFacts } from "./pin.ts";

const read = (path) => readFileSync(new URL(`../../${path}`, import.meta.url), "utf8");

test("a removal is called a break, and an addition names the command that records it", () => {
  expect(complaint("x", ["a", "b"], ["b", "a"])).toBe("");
  expect(complaint("x", ["a", "b"], ["a"])).toMatch(/^This breaks users\..*\n {2}b\n$/);
  expect(complaint("x", ["a"], ["a", "b"])).toMatch(/^These are new:\n {2}b\n.* --mode record\n$/);
  const facts = (required) => schemaFacts("T", { type: "object", properties: { a: {} }, required });
  expect(complaint("x", facts(undefined), facts(["a"]))).toMatch(/^This breaks users/);
});

test("the package's entries, the library's exports and their types", () => {
  const ts = createRequire(import.meta.url)("typescript");
  const printer = ts.createPrinter({ removeComments: true });
  const [index, own, ...others] = ["index", "interface", "errors", "result"].map((name) =>
    ts.createSourceFile(`${name}.d.ts`, read(`dist/${name}.d.ts`), ts.ScriptTarget.Latest, true),
  );
  const textOf = (node) =>
    printer.printNode(ts.EmitHint.Unspecified, node, node.getSourceFile()).replace(/\s+/g, " ");
  const passedOn = index.statements.flatMap((each) => each.exportClause?.elements.map(textOf) ?? []);
  const declarations = [
    ...index.statements,
    ...own.statements,
    ...others.flatMap(({ statements }) => statements).filter(({ name }) => passedOn.includes(name?.text)),
  ].filter((each) => each.name !== undefined);
  const { bin, exports } = JSON.parse(read("package.json"));
  pin("library", [
    ...schemaFacts("package.json", { bin, exports }),
    ...Object.entries(library).map(([name, value]) => `exports ${typeof value} ${name}`),
    ...passedOn.map((name) => `declares ${name}`),
    ...declarations.flatMap((each) => {
      const [head] = textOf(each).split(" {");
      return each.members?.map((member) => `${head} { ${textOf(member)} }`) ?? textOf(each);
    }),
  ]);
});

test("the error codes", () => pin("errors", library.ERROR_CODES));

test("the commands, their arguments and their flags", () => {
  const choicesOf = (at, { argChoices = [] }) => argChoices.map((choice) => `${at} may be ${choice}`);
  const facts = commandsOf(createProgram()).flatMap(({ name, command }) => {
    const needed = [
      ...command.registeredArguments.flatMap(({ required }, at) => (required ? `#${at + 1}` : [])),
      ...command.options.flatMap(({ mandatory, long }) => (mandatory ? long : [])),
    ];
    return [
      `${name} requires [${needed}]`,
      ...command.registeredArguments.flatMap((argument, at) => [
        `${name} #${at + 1} ${argument.name()}${argument.variadic ? "..." : ""}`,
        ...choicesOf(`${name} #${at + 1}`, argument),
      ]),
      ...command.options.flatMap((option) => [
        `${name} ${option.long}${option.required ? " VALUE" : option.optional ? " [VALUE]" : ""}`,
        ...(option.short ? [`${name} ${option.short} is ${option.long}`] : []),
        ...choicesOf(`${name} ${option.long}`, option),
      ]),
    ];
  });
  pin("commands", facts);
});

test("the tools and their schemas", async () => {
  const agent = await library.createAgent({ home: scratch(), workspace: scratch() });
  afterTest(() => agent.close());
  // ToolSearch is offered only beside a deferred tool.
  await addPlugin(agent);
  const tools = agent.conversation().tools();
  const facts = tools
    .filter(({ plugin }) => plugin === undefined)
    .flatMap(({ name, group, readOnly, remote, inputSchema }) => [
      `${name} is in group ${group}, ${readOnly ? "runs" : "is refused"} in plan mode`,
      ...(remote ? [`${name} follows the route`] : []),
      ...schemaFacts(name, inputSchema),
    ]);
  pin("tools", facts);
});

test("the HTTP API's routes, with what they take and give", () => {
  const { paths, components } = JSON.parse(JSON.stringify(openApiDocument()));
  const facts = [
    ...Object.entries(paths).flatMap(([path, methods]) =>
      Object.entries(methods).flatMap(([method, each]) =>
        schemaFacts(`${method.toUpperCase()} ${path}`, each),
      ),
    ),
    ...Object.entries(components.schemas).flatMap(([name, schema]) => schemaFacts(name, schema)),
  ];
  pin(
    "api",
    facts.map((fact) => fact.replace(" content application/json schema", "")),
  );
});

test("the settings' keys and kinds", () => {
  const config = new Config(scratch());
  const families = [...read("docs/cli.md").matchAll(/`([a-z.]+\.)NAME`/g)].map(
    ([, prefix]) => `${prefix}name`,
  );
  const kindOf = (value) => (Array.isArray(value) ? "list" : typeof value);
  pin("settings", [
    ...config.list().map(({ key, value }) => `${key} is a ${kindOf(value)}`),
    ...families.map((key) => config.describe(key).key.replace(/name$/, "NAME")),
  ]);
});
