import { pathToFileURL } from "node:url";
import { clipped, rowsThatFit, withNotes } from "@tool-host/core";
import type { Output } from "@tool-host/protocol";
import type * as lsp from "vscode-languageserver-protocol";
import { describePlace, type Found, MAX_RESULTS, type Named, type Places } from "./places.ts";
import type { Ready } from "./servers.ts";
import type { Point } from "./source.ts";

const MAX_HOVER_CHARS = 8000;
const MAX_MESSAGE_CHARS = 1000;
const MAX_NAME_CHARS = 200;
const SEVERITIES = ["error", "warning", "information", "hint"];
const KINDS =
  `file module namespace package class method property field constructor enum interface function variable
  constant string number boolean array object key null member struct event operator type-parameter`.split(
    /\s+/,
  );

/** It is said whether or not anything was left out. */
const ONLY_READABLE = "Only places that policy lets you read are listed.";

interface OperationContext extends Ready {
  places: Places;
  point: Point | undefined;
  query: string;
  offset: number;
  forModel: boolean;
}

function ask<T>({ server, signal }: OperationContext, method: string, params: object): Promise<T | null> {
  return server.connection.request<T>(method, params, signal);
}

function about({ source, point }: OperationContext) {
  const textDocument = { uri: pathToFileURL(source.path.real).href };
  return { textDocument, ...(point && { position: source.toPosition(point) }) };
}

function symbolOf({ name, kind }: { name: string; kind: number }, container?: string): Named {
  return {
    name: clipped(name, MAX_NAME_CHARS),
    kind: KINDS[kind - 1] ?? "symbol",
    ...(container && { container: clipped(container, MAX_NAME_CHARS) }),
  };
}

/** As many of `items` as the caller takes, with their `rows` for text. Undefined if there are none in all. */
function page(call: OperationContext, key: string, items: unknown[], rows: string[], total: number) {
  if (total === 0) return undefined;
  const { offset, forModel, doubts } = call;
  const count = forModel ? rowsThatFit(rows, doubts) : rows.length;
  const nextOffset = offset + count;
  const truncated = nextOffset < total;
  const next = forModel ? ` Continue with offset ${nextOffset}.` : "";
  const which = offset === 0 ? `the first ${count}` : `${offset + 1}-${nextOffset}`;
  return {
    text: withNotes(rows.slice(0, count).join("\n") || `No more ${key}: there are ${total}.`, [
      truncated && `Showing ${which} of ${total}.${next}`,
    ]),
    data: { [key]: items.slice(0, count), truncated, ...(truncated && { nextOffset }) },
  };
}

const pointNote = ({ source, point }: OperationContext) => point !== undefined && source.describe(point);

async function listed(call: OperationContext, key: string, found: Found[]): Promise<Output> {
  const { places, total } = await call.places.list(found, call.offset);
  return (
    page(call, key, places, places.map(describePlace), total) ?? {
      text: withNotes(`No ${key} found.`, [pointNote(call), ONLY_READABLE]),
      data: { [key]: [], truncated: false },
    }
  );
}

const inFileOrder = (found: Found[]) =>
  found.sort(
    (a, b) =>
      a.uri.localeCompare(b.uri) ||
      a.position.line - b.position.line ||
      a.position.character - b.position.character,
  );

async function locations(call: OperationContext, method: string, more = {}): Promise<Found[]> {
  type Answer = lsp.Location | (lsp.Location | lsp.LocationLink)[];
  const answer = await ask<Answer>(call, `textDocument/${method}`, { ...about(call), ...more });
  const found = [answer ?? []]
    .flat()
    .map((each) =>
      "uri" in each
        ? { uri: each.uri, position: each.range.start }
        : { uri: each.targetUri, position: each.targetSelectionRange.start },
    );
  return inFileOrder(found);
}

async function hoverText(call: OperationContext, declared?: Found[]): Promise<string> {
  const answer = await ask<lsp.Hover>(call, "textDocument/hover", about(call));
  const parts = [answer?.contents ?? []].flat().map((part) => (typeof part === "string" ? part : part.value));
  const shown = await call.places.censor(parts, call.source, call.server.files(), declared);
  return clipped(shown.join("\n\n").trim(), MAX_HOVER_CHARS);
}

/** A hover quotes the declaration, a constant's value included, so it is judged by where that is. */
async function hover(call: OperationContext): Promise<Output> {
  const { places } = call;
  const declared = await locations(call, "definition");
  const open = declared.every(({ uri }) => places.mayShow(uri) || places.isLibrary(uri));
  const contents = open ? await hoverText(call, declared) : "";
  return {
    text: contents || withNotes("There is nothing to show at this position.", [pointNote(call)]),
    data: { contents },
  };
}

async function goToDefinition(call: OperationContext): Promise<Output> {
  const { places } = call;
  const found = await locations(call, "definition");
  const inLibrary =
    found.length > 0 && found.every(({ uri }) => !places.mayShow(uri) && places.isLibrary(uri));
  if (!inLibrary) return listed(call, "locations", found);
  const contents = await hoverText(call);
  return {
    text: withNotes(contents, [
      "It is defined in a library outside the workspace, which you may not read unasked.",
    ]),
    data: { locations: [], truncated: false, contents },
  };
}

async function diagnostics(call: OperationContext): Promise<Output> {
  const { server, source, signal, places, offset } = call;
  const all = (await server.diagnostics(source, signal)).sort(
    (a, b) => (a.severity ?? 1) - (b.severity ?? 1) || a.range.start.line - b.range.start.line,
  );
  const first = all.slice(offset, offset + MAX_RESULTS);
  const said = first.map(({ message }) => (typeof message === "string" ? message : message.value));
  const messages = await places.censor(said, source, server.files());
  const shown = first.map(({ range, severity = 1, code }, index) => ({
    path: source.path.shown,
    ...source.toPoint(range.start),
    severity: SEVERITIES[severity - 1] ?? "error",
    ...(code !== undefined && { code }),
    message: clipped(messages[index] ?? "", MAX_MESSAGE_CHARS),
  }));
  const lines = shown.map(({ severity, code, message, ...place }) =>
    describePlace({ ...place, text: `${severity}: ${message}${code === undefined ? "" : ` (${code})`}` }),
  );
  return (
    page(call, "diagnostics", shown, lines, all.length) ?? {
      text: "No problems found.",
      data: { diagnostics: [], truncated: false },
    }
  );
}

type AnySymbol = lsp.DocumentSymbol | lsp.WorkspaceSymbol;

function flatten(symbols: AnySymbol[] | null | undefined, uri: string, container?: string): Found[] {
  return (symbols ?? []).flatMap((each) => {
    if ("location" in each) {
      const position = "range" in each.location ? each.location.range.start : { line: 0, character: 0 };
      return { uri: each.location.uri, position, symbol: symbolOf(each, each.containerName) };
    }
    const own = { uri, position: each.selectionRange.start, symbol: symbolOf(each, container) };
    return [own, ...flatten(each.children, uri, each.name)];
  });
}

async function documentSymbol(call: OperationContext): Promise<Output> {
  const params = about(call);
  const symbols = await ask<AnySymbol[]>(call, "textDocument/documentSymbol", params);
  return listed(call, "symbols", inFileOrder(flatten(symbols, params.textDocument.uri)));
}

/** The server's order is kept: it puts the best match first. */
async function workspaceSymbol(call: OperationContext): Promise<Output> {
  const symbols = await ask<AnySymbol[]>(call, "workspace/symbol", { query: call.query });
  return listed(call, "symbols", flatten(symbols, ""));
}

async function callables(call: OperationContext): Promise<lsp.CallHierarchyItem[]> {
  return (await ask<lsp.CallHierarchyItem[]>(call, "textDocument/prepareCallHierarchy", about(call))) ?? [];
}

const declarationOf = (item: lsp.CallHierarchyItem): Found => ({
  uri: item.uri,
  position: item.selectionRange.start,
  symbol: symbolOf(item),
});

/** Each place where it is called, under the caller's name. */
async function incomingCalls(call: OperationContext): Promise<Output> {
  const found: Found[] = [];
  for (const item of await callables(call)) {
    const calls = await ask<lsp.CallHierarchyIncomingCall[]>(call, "callHierarchy/incomingCalls", { item });
    for (const { from, fromRanges } of calls ?? [])
      for (const { start } of fromRanges) found.push({ ...declarationOf(from), position: start });
  }
  return listed(call, "calls", inFileOrder(found));
}

/** What a function calls is part of its text, so a hidden one has nothing to list. */
async function outgoingCalls(call: OperationContext): Promise<Output> {
  const found: Found[] = [];
  for (const item of (await callables(call)).filter(({ uri }) => call.places.mayShow(uri))) {
    const calls = await ask<lsp.CallHierarchyOutgoingCall[]>(call, "callHierarchy/outgoingCalls", { item });
    for (const { to } of calls ?? []) found.push(declarationOf(to));
  }
  return listed(call, "calls", inFileOrder(found));
}

export interface Operation {
  needs?: "position" | "query";
  run(call: OperationContext): Promise<Output>;
}

const locating = (method: string, more?: object): Operation => ({
  needs: "position",
  run: async (call) => listed(call, "locations", await locations(call, method, more)),
});

export const OPERATIONS = {
  diagnostics: { run: diagnostics },
  goToDefinition: { needs: "position", run: goToDefinition },
  findReferences: locating("references", { context: { includeDeclaration: true } }),
  hover: { needs: "position", run: hover },
  documentSymbol: { run: documentSymbol },
  workspaceSymbol: { needs: "query", run: workspaceSymbol },
  goToImplementation: locating("implementation"),
  prepareCallHierarchy: {
    needs: "position",
    run: async (call) => listed(call, "symbols", (await callables(call)).map(declarationOf)),
  },
  incomingCalls: { needs: "position", run: incomingCalls },
  outgoingCalls: { needs: "position", run: outgoingCalls },
} satisfies Record<string, Operation>;
