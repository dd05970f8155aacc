import { createRequire } from "node:module";
import { join } from "node:path";
import { capabilities } from "@tool-host/capabilities";
import { Config } from "@tool-host/platform";
import { describe, expect, test } from "vitest";
import * as library from "../../dist/index.js";
import { openApiDocument } from "../../packages/agent/src/api/openapi.ts";
import { createProgram } from "../../packages/cli/src/program.ts";
import { addPlugin } from "../rig/plugins.ts";
import { afterTest, scratch } from "../rig/scratch.ts";
import {
  commandsOf,
  fieldsShownIn,
  pages,
  pin,
  pinPorts,
  read,
  schemaFacts,
  sectionOf,
  unannounced,
} from "./pin.ts";

describe("a pinned fact", () => {
  const PINNED = ["undo --yes", "undo .safety string", "undo .safetyNet.id string"];
  const lost = (changelog) => unannounced(PINNED, ["undo --yes", "undo --all"], () => changelog);
  const entry = "- `undo` drops `safety`.\n  Upgrade: read `id`.\n  <!-- breaks: undo .safety -->\n";

  test("may go only with an upgrade step that names it", () => {
    expect(lost("## Unreleased\n")).toEqual(PINNED.slice(1));
    expect(lost(`## Unreleased\n${entry}`)).toEqual(PINNED.slice(2));
    expect(lost(`## Unreleased\n${entry}  <!-- breaks: undo .safetyNet -->`)).toEqual([]);
  });

  test("is not let go by an empty step, another entry's, or an earlier release's", () => {
    for (const changelog of [
      `## Unreleased\n${entry.replace("read `id`.", "")}`,
      `## Unreleased\n${entry.replace("  <!--", "- Another entry. <!--")}`,
      `## Unreleased\n\n## 1.0.0\n${entry}`,
    ])
      expect(lost(changelog)).toEqual(PINNED.slice(1));
  });

  test("holds while less is required and more is given", () => {
    const facts = (flow, required) => schemaFacts("T", { type: "object", required }, flow);
    const change = (flow, before, now) => unannounced(facts(flow, before), facts(flow, now), () => "");
    expect([change("sent", ["a"], []), change("given", ["a"], ["a", "b"])]).toEqual([[], []]);
    expect(change("sent", ["a"], ["a", "b"])).toEqual(["T requires [a]"]);
    expect(change("given", ["a"], [])).toEqual(["T.a is always there"]);
  });
});

/** The docs name no type, so each is told by the way to it from an export, such as `createAgent(#1).home`. */
function libraryFacts(): string[] {
  const ts = createRequire(import.meta.url)("typescript");
  const entry = join(import.meta.dirname, "../../dist/index.d.ts");
  const program = ts.createProgram([entry], { strict: true, types: [], module: ts.ModuleKind.NodeNext });
  const checker = program.getTypeChecker();
  const isOurs = (symbol) =>
    symbol.declarations?.some((each) => !program.isSourceFileDefaultLibrary(each.getSourceFile()));
  const isOptional = ({ flags }) => (flags & ts.SymbolFlags.Optional) !== 0;

  /** The types that the walk is inside of. A method may give back its own object. */
  const open = new Set();

  function walk(at, given, isSent) {
    const type = checker.getAwaitedType(given) ?? given;
    if (open.has(type)) return [];
    open.add(type);
    const facts = factsOf(at, type, isSent);
    open.delete(type);
    return facts;
  }

  function factsOf(at, type, isSent) {
    if (type.isUnion()) return type.types.flatMap((each) => walk(at, each, isSent));
    if (checker.isArrayLikeType(type) && type.getNumberIndexType())
      return walk(`${at}[]`, type.getNumberIndexType(), isSent);
    if (type.flags & ts.TypeFlags.Instantiable) return [];
    const signatures = [...type.getCallSignatures(), ...type.getConstructSignatures()];
    if (signatures.length > 0)
      return signatures.flatMap((signature) => [
        ...signature.parameters.flatMap((each, n) =>
          walk(`${at}(#${n + 1})`, checker.getTypeOfSymbol(each), !isSent),
        ),
        ...walk(`${at}()`, signature.getReturnType(), isSent),
      ]);
    const fields = type.getProperties().filter(isOurs);
    if (fields.length === 0) return [`${at} ${checker.typeToString(checker.getBaseTypeOfLiteralType(type))}`];
    const required = fields.filter((each) => !isOptional(each)).map(({ name }) => name);
    return [
      ...(isSent ? [`${at} requires [${required.toSorted()}]`] : []),
      ...fields.flatMap((each) => walk(`${at}.${each.name}`, checker.getTypeOfSymbol(each), isSent)),
    ];
  }

  return checker
    .getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(entry)))
    .filter(({ name }) => name in library)
    .flatMap((each) => walk(each.name, checker.getTypeOfSymbol(each), false))
    .filter((fact) => !fact.endsWith(" undefined"));
}

test("the package's command, and the library's exports with what they take and give", () => {
  const { bin, exports } = JSON.parse(read("package.json"));
  const facts = [
    ...Object.keys(bin).map((name) => `installs ${name}`),
    ...Object.keys(exports["."]).map((kind) => `is imported with ${kind}`),
    ...libraryFacts(),
  ];
  pin("library", facts, fieldsShownIn(pages("library", "tools", "errors")));
});

test("the error codes", () => pin("errors", library.ERROR_CODES, (code) => pages("errors").includes(code)));

function commandFacts() {
  const choicesOf = (at, { argChoices = [] }) => argChoices.map((choice) => `${at} may be ${choice}`);
  const shown = new Set();
  const facts = commandsOf(createProgram()).flatMap(({ name, command }) => {
    const needed = [
      ...command.registeredArguments.flatMap(({ required }, at) => (required ? `#${at + 1}` : [])),
      ...command.options.flatMap(({ mandatory, long }) => (mandatory ? long : [])),
    ];
    // Only a flag's long form is promised.
    const own = [
      `${name} requires [${needed}]`,
      ...command.registeredArguments.flatMap((argument, at) => [
        `${name} #${at + 1}`,
        ...(argument.variadic ? [`${name} #${at + 1} repeats`] : []),
        ...choicesOf(`${name} #${at + 1}`, argument),
      ]),
      ...command.options
        .filter(({ hidden }) => !hidden)
        .flatMap((option) => [
          `${name} ${option.long}${option.required ? " VALUE" : option.optional ? " [VALUE]" : ""}`,
          ...choicesOf(`${name} ${option.long}`, option),
        ]),
    ];
    if (!command.parent || sectionOf("commands", name) !== "") for (const fact of own) shown.add(fact);
    return own;
  });
  return { facts, shown };
}

test("the commands, their arguments and their flags", () => {
  const { facts, shown } = commandFacts();
  pin("commands", facts, (fact) => shown.has(fact));
});

async function toolFacts() {
  const agent = await library.createAgent({ home: scratch(), workspace: scratch() });
  afterTest(() => agent.close());
  // ToolSearch is offered only beside a deferred tool.
  await addPlugin(agent);
  const tools = agent.conversation().tools();
  return tools
    .filter(({ plugin }) => plugin === undefined)
    .flatMap(({ name, group, readOnly, remote, inputSchema }) => [
      `${name} is in group ${group}`,
      `${name} ${readOnly ? "runs" : "is refused"} in plan mode`,
      ...(remote ? [`${name} follows the route`] : []),
      ...schemaFacts(name, inputSchema, "sent"),
    ]);
}

test("the tools and their arguments", async () => {
  pin("tools", await toolFacts(), fieldsShownIn(pages("tools")));
});

test("ports: the command and the tool", async () => {
  pinPorts("commands", commandFacts().facts);
  pinPorts("tools", await toolFacts());
});

test("the HTTP API's routes, with what they take and give", () => {
  const { paths, components } = JSON.parse(JSON.stringify(openApiDocument()));
  const schemaOf = ({ content }) => {
    const { schema } = content["application/json"];
    return schema.$ref ? components.schemas[schema.$ref.split("/").at(-1)] : schema;
  };
  const facts = Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).flatMap(([method, { parameters, requestBody, responses }]) => {
      const at = `${method.toUpperCase()} ${path}`;
      return [
        ...parameters.flatMap((each) => schemaFacts(`${at} ${each.in} ${each.name}`, each.schema, "sent")),
        ...(requestBody ? schemaFacts(`${at} body `, schemaOf(requestBody), "sent") : []),
        ...Object.entries(responses).flatMap(([status, reply]) => [
          `${at} ${status}`,
          ...schemaFacts(`${at} ${status} `, schemaOf(reply), "given"),
        ]),
      ];
    }),
  );
  // errors.txt has the codes.
  const isShown = fieldsShownIn(pages("http-api", "tools", "errors", "library"));
  pin("api", facts, (fact) => isShown(fact) && !fact.includes(".code may be"));
});

test("the settings' keys and kinds", () => {
  const config = new Config(scratch(), capabilities);
  const families = [...pages("settings").matchAll(/^### ([a-z.]+\.)NAME$/gm)].map(
    ([, prefix]) => `${prefix}name`,
  );
  const kindOf = (value) => (Array.isArray(value) ? "list" : typeof value);
  pin("settings", [
    ...config.list().map(({ key, value }) => `${key} is a ${kindOf(value)}`),
    ...families.map((key) => config.describe(key).key.replace(/name$/, "NAME")),
  ]);
});
