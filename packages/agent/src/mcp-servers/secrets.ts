import { existsSync } from "node:fs";
import { isAbsolute } from "node:path";
import { HIDDEN, hideAll, maskSecrets, SECRET_NAME, spellingsOf, URL_PASSWORD } from "@tool-host/protocol";
import type { Definition, McpEndpoint } from "./definition.ts";

/** Hiding anything shorter would garble ordinary words. */
const SHORTEST_SECRET = 6;

/** If an argument is or ends in a secret, the part of it that comes before that. */
function secretsLabel(word: string, before = ""): string | undefined {
  if (/^-[\w-]+$/.test(before) && SECRET_NAME.test(before)) return "";
  const [label] = /^[\w-]+(=|:(?!\/\/))/.exec(word) ?? [];
  return label !== undefined && SECRET_NAME.test(label) ? label : undefined;
}

/** A command or URL for a listing. A URL may hold its key anywhere after the host. */
export function describeEndpoint(endpoint: McpEndpoint): string {
  const origin = (url: string) => url.replace(/^(https?:\/\/[^/?#]*)(?!\/?(mcp|sse)?\/?$)[/?#].*/s, "$1/...");
  if (endpoint.type !== "stdio") return origin(endpoint.url).replace(URL_PASSWORD, HIDDEN);
  const args = endpoint.args.map((word, at) => {
    const label = secretsLabel(word, endpoint.args[at - 1]);
    return label === undefined ? origin(word).replace(URL_PASSWORD, HIDDEN) : label + HIDDEN;
  });
  return maskSecrets([endpoint.command, ...args].join(" "));
}

function hider(secrets: string[]): (text: string) => string {
  const spellings = secrets.flatMap((secret) => spellingsOf(secret, SHORTEST_SECRET));
  return (text) => hideAll(text, spellings);
}

/** A server may repeat what it was given. A result keeps values that are plainly no secret, such as a folder. */
export function hidersFor({ endpoint, values, filled = {} }: Definition) {
  const url = endpoint.type === "stdio" ? null : URL.parse(endpoint.url);
  const args = endpoint.type === "stdio" ? endpoint.args : [];
  const named = [...Object.entries(values), ...Object.entries(filled), ...(url?.searchParams ?? [])];
  const labelled = args.flatMap((word, at) => {
    const label = secretsLabel(word, args[at - 1]);
    return label === undefined ? [] : word.slice(label.length).trim();
  });
  const certain = [
    ...named.filter(([name]) => SECRET_NAME.test(name)).map(([, value]) => value),
    ...labelled,
    ...[...Object.values(values), ...args].flatMap((text) => text.match(URL_PASSWORD) ?? []),
  ].filter((value) => !(isAbsolute(value) && existsSync(value)));
  const possible = [...Object.values(values), ...(url ? [url.pathname, url.search] : [])];
  return { inResult: hider(certain), inError: hider([...certain, ...possible]) };
}
