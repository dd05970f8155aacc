// Lays out each page. A renderer gives the text for each `<!-- slot -->` of the page's template.
import { bytes, code, count, fenced, linkTo, paragraphs, plain, sentence, table } from "./format.mjs";
import { readSources } from "./sources.mjs";

const distinct = (items) => [...new Set(items)];

/** A note's first paragraph, if it begins with `label`, and the rest. */
function fieldOf(label, body) {
  const [first, ...rest] = body.split("\n\n");
  return first.startsWith(`${label}: `)
    ? [first.slice(label.length + 2).replaceAll("\n", " "), paragraphs(rest)]
    : [undefined, body];
}

function exampleOf(command) {
  let printed = "";
  command.configureOutput({ writeOut: (text) => (printed += text) }).outputHelp();
  return /^Example:\n {2}(.*)/m.exec(printed)[1];
}

const commandsBelow = (command) =>
  command.commands.filter((each) => command.createHelp().visibleCommands(command).includes(each));

function commandSections(command, name, noteOn) {
  const [help, below] = [command.createHelp(), commandsBelow(command)];
  const flags = command.options.filter(({ hidden, long }) => !hidden && long !== "--json");
  const rows = [
    ...command.registeredArguments.map((each) => [each.name(), help.argumentDescription(each)]),
    ...flags.map((each) => [each.flags, help.optionDescription(each)]),
  ].flatMap(([term, about]) => (about === "" ? [] : [[code(term), plain(about)]]));
  const [json, notes] = fieldOf("JSON", noteOn("command", name));
  const usage = `tool-host ${name} ${command.usage().replace(" [command]", "")}`;
  const onlyGroups = below.length > 0 && command.options.length === 0;
  return paragraphs(
    `${name.includes(" ") ? "####" : "###"} ${name}`,
    sentence(command.description()),
    !onlyGroups && fenced("text", `Usage:   ${usage}\nExample: ${exampleOf(command)}`),
    table(["Argument or flag", "Meaning"], rows),
    notes,
    command.options.some(({ long }) => long === "--json") && (json ? `JSON: ${json}` : "It takes `--json`."),
    below.map((each) => commandSections(each, `${name} ${each.name()}`, noteOn)),
  );
}

function commands({ program }, noteOn) {
  const all = commandsBelow(program.createProgram());
  const groups = distinct(all.map((each) => each.helpGroup())).map((heading) => ({
    title: heading.replace(/:$/, ""),
    members: all.filter((each) => each.helpGroup() === heading),
  }));
  return {
    contents: table(
      ["Where", "Commands"],
      groups.map(({ title, members }) => [title, members.map((each) => linkTo(each.name())).join(", ")]),
    ),
    entries: paragraphs(
      groups.flatMap(({ title, members }) => [
        `## ${title}`,
        ...members.map((each) => commandSections(each, each.name(), noteOn)),
      ]),
    ),
  };
}

function defaultOf({ name, initial }) {
  if (initial === undefined) return "not set";
  if (initial.length === 0) return "empty";
  return code([initial].flat().join(", ")) + (name.endsWith("Bytes") ? ` (${bytes(initial)})` : "");
}

function settings(sources, noteOn) {
  const all = sources.settings
    .map((setting) => ({ ...setting, key: setting.member ? `${setting.name}NAME` : setting.name }))
    .sort((a, b) => a.key.localeCompare(b.key, "en"));
  const sections = all.flatMap((setting) => {
    const [reader, notes] = fieldOf("Read by", noteOn("setting", setting.key));
    const facts = { Default: defaultOf(setting), Accepts: plain(setting.expected), "Read by": reader };
    const list = Object.entries(facts).flatMap(([label, fact]) => (fact ? `- ${label}: ${fact}` : []));
    return [`### ${setting.key}`, sentence(setting.about), list.join("\n"), notes];
  });
  return { contents: all.map(({ key }) => linkTo(key)).join(", "), entries: paragraphs(sections) };
}

function typeOf(schema) {
  const { type = "any", items = {}, minimum, maximum, maxLength, maxItems } = schema;
  const [values, choices] = [schema.enum ?? schema.const, schema.anyOf ?? schema.oneOf];
  if (values !== undefined) return [values].flat().map(code).join(", ");
  if (choices) return choices.map(typeOf).join(" or ");
  const most = (limit, unit) => (limit === undefined ? "" : `, up to ${count(limit)}${unit}`);
  if (type === "array") return `list of ${typeOf(items)}${most(maxItems, " items")}`;
  const least = minimum === undefined ? "" : ` from ${count(minimum)}`;
  return [type].flat().join(" or ") + least + most(maximum, "") + most(maxLength, " characters");
}

const argumentRows = ({ properties = {}, required = [] }, prefix = "") =>
  Object.entries(properties).flatMap(([name, field]) => [
    [
      code(`${prefix}${name}${required.includes(name) ? "" : "?"}`),
      typeOf(field),
      [field, field.items]
        .map((each) => sentence(each?.description ?? ""))
        .join(" ")
        .trim(),
    ],
    ...argumentRows(field.items ?? field, `${prefix}${name}${field.items ? "[]" : ""}.`),
  ]);

function toolSection({ name, description, group, readOnly, remote, inputSchema }, noteOn) {
  const [result, notes] = fieldOf("Result", noteOn("tool", name));
  // The page explains once the `target` that each of these tools has.
  const rows = argumentRows(inputSchema).filter(([argument]) => !remote || argument !== code("target?"));
  const facts = [
    `Group ${code(group)}.`,
    readOnly ? "Read-only." : "Can change things.",
    ...(remote ? ["Follows the route, and takes [`target`](#targets-and-routes)."] : []),
  ];
  return paragraphs(
    `### ${code(name)}`,
    `> ${plain(description)}`,
    facts.join(" "),
    table(["Argument", "Type", "Meaning"], rows),
    result && `Result: ${result}`,
    notes,
  );
}

function tools({ tools: all }, noteOn) {
  const namesIn = (group) => all.flatMap((tool) => (tool.group === group ? linkTo(tool.name) : []));
  const groups = distinct(all.map(({ group }) => group));
  return {
    contents: table(
      ["Group", "Tools"],
      groups.map((group) => [code(group), namesIn(group).join(", ")]),
    ),
    entries: paragraphs(all.map((tool) => toolSection(tool, noteOn))),
  };
}

function errors({ program: { ERROR_CODES, ToolHostError, toFailure } }, noteOn) {
  const rows = ERROR_CODES.map((name) => {
    const [meaning, remedy] = noteOn("error", name).split("\n");
    if (remedy === undefined)
      throw new Error(`Give ${name} its meaning and what to do, in packages/protocol/src/reference.md.`);
    return [
      code(name) + (toFailure(new ToolHostError(name, "")).retryable ? " (retryable)" : ""),
      meaning,
      remedy,
    ];
  });
  return { entries: table(["Code", "Meaning", "What to do"], rows) };
}

function limits({ notes }, noteOn) {
  const titles = distinct(notes.flatMap(({ kind, name }) => (kind === "limits" ? name : [])));
  return {
    contents: titles.map(linkTo).join(", "),
    entries: paragraphs(titles.flatMap((title) => [`## ${title}`, noteOn("limits", title)])),
  };
}

const RENDERERS = { commands, settings, tools, errors, limits };

const BANNER =
  "<!-- Generated by `npm run docs` from the code and the reference.md files beside it. Do not edit: see scripts/docs/README.md. -->";

/** Resolves to the text of each page, by its name. */
export async function renderPages(root) {
  const sources = await readSources(root, Object.keys(RENDERERS));
  const unused = new Set(sources.notes);
  function noteOn(kind, name) {
    const found = sources.notes.filter((note) => note.kind === kind && note.name === name);
    for (const note of found) unused.delete(note);
    return paragraphs(found.map(({ body }) => body));
  }
  const pages = Object.entries(RENDERERS).map(([name, render], at) => {
    const slots = render(sources, noteOn);
    return [
      name,
      `${BANNER}\n\n${sources.templates[at].replace(/<!-- (\w+) -->/g, (_, slot) => slots[slot])}`,
    ];
  });
  for (const { file, kind, name } of unused) throw new Error(`${file}: there is no ${kind} ${name}.`);
  return Object.fromEntries(pages);
}
