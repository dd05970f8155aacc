import { existsSync } from "node:fs";
import { isAbsolute } from "node:path";
import {
  HIDDEN,
  hideAll,
  maskSecrets,
  SECRET_NAME,
  secretsIn,
  spellingsOf,
  URL_PASSWORD,
} from "@tool-host/protocol";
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

/** A setting such as `production` or `order_db`, which any result may hold. */
const USUAL_VALUE = /^([A-Za-z][a-z_-]{0,14}|[A-Z_]{1,15}|127\.0\.0\.1|application\/json)$/;
/** A shorter part of a URL's path is a word, and no key. */
const SHORTEST_KEY_IN_PATH = 12;

const isNoPath = (value: string) => !(isAbsolute(value) && existsSync(value));

/**
 * A server may repeat what it was given. Its own person's results lose only what is named like a secret. Those of a
 * shared server keep only what is plainly none, such as a folder.
 */
export function hidersFor({ endpoint, values, filled = {}, isShared }: Definition) {
  const url = endpoint.type === "stdio" ? null : URL.parse(endpoint.url);
  const args = endpoint.type === "stdio" ? endpoint.args : [];
  const named = [...Object.entries(values), ...Object.entries(filled), ...(url?.searchParams ?? [])];
  const labelled = args.flatMap((word, at) => {
    const label = secretsLabel(word, args[at - 1]);
    return label === undefined ? [] : word.slice(label.length).trim();
  });
  const certain = [
    ...named.filter(([name]) => SECRET_NAME.test(name) || /pass$/i.test(name)).map(([, value]) => value),
    ...labelled,
    ...[...Object.values(values), ...args].flatMap((text) => [
      ...(text.match(URL_PASSWORD) ?? []),
      ...secretsIn(text),
    ]),
  ].filter(isNoPath);
  const possible = [...Object.values(values), ...(url ? [url.pathname, url.search] : [])];
  if (!isShared) return { inResult: hider(certain), inError: hider([...certain, ...possible]) };
  const urls = [url, ...args.map((word) => URL.parse(word))].flatMap((each) => (each?.host ? each : []));
  const inUrls = urls.flatMap(({ href, pathname, searchParams }) => [
    href,
    ...searchParams.values(),
    ...pathname.split("/").filter(({ length }) => length >= SHORTEST_KEY_IN_PATH),
  ]);
  const unsure = [...named.map(([, value]) => value), ...inUrls].filter(
    (value) => isNoPath(value) && !USUAL_VALUE.test(value),
  );
  return { inResult: hider([...certain, ...unsure]), inError: hider([...certain, ...unsure, ...possible]) };
}
