// Where a shared server's program lies and starts. It runs outside any sandbox, so an agent must not get to change it.
import { homedir } from "node:os";
import { delimiter, isAbsolute, resolve } from "node:path";
import {
  type HostEnvironment,
  isWithin,
  look,
  type McpServerDefinition,
  realPath,
  sharedPaths,
  type Words,
} from "@tool-host/core";
import { expandHome } from "@tool-host/platform";
import { orUndefined } from "@tool-host/protocol";
import { findProgram } from "@tool-host/system";
import type { StoredServer } from "./store.ts";

const withoutFlag = (word: string) => word.replace(/^--?[\w-]+=/, "");

/**
 * The folder in which a server is added is often shared, and `npx`, `uvx` and Python run code that they find where they
 * start. So it starts in the home folder instead, unless its command names a path from the `current` one.
 */
export function withStartFolder(definition: McpServerDefinition, current: string): McpServerDefinition {
  const { endpoint } = definition;
  if (endpoint.type !== "stdio" || endpoint.cwd !== current) return definition;
  const isFromHere = (word: string) =>
    word !== "" && !isAbsolute(word) && orUndefined(() => look(resolve(current, word))) !== undefined;
  const needsIt = [endpoint.command, ...endpoint.args].map(withoutFlag).some(isFromHere);
  return needsIt ? definition : { ...definition, endpoint: { ...endpoint, cwd: homedir() } };
}

/** Options of `uv`, `npm`, `java` and the like that name a folder of code. */
const CODE_OPTION =
  /^(--(directory|project|prefix|cwd|dir|from|with-editable|class-path)|-C|-cp|-classpath)$/;
const SUBCOMMAND = /^(-.*|run|exec|x|tool)$/;

/** The real paths that a server may take code from. A folder that it is given to work on is not among them. */
export function sourcesOf({ endpoint, values }: McpServerDefinition): string[] {
  if (endpoint.type !== "stdio") return [];
  const { command, args } = endpoint;
  const folder = resolve(expandHome(endpoint.cwd));
  const script = args.findIndex((word) => !SUBCOMMAND.test(word));
  const isCode = (word: string, at: number) =>
    at === script || [word.split("=")[0], args[at - 1]].some((option = "") => CODE_OPTION.test(option));
  const searched = Object.entries(values).flatMap(([name, value]) =>
    /(PYTHON|NODE_|CLASS|^)PATH$|^VIRTUAL_ENV$/i.test(name) ? value.split(delimiter) : [],
  );
  const existing = (words: string[], kind: "isFile" | "isDirectory") =>
    words
      .filter(Boolean)
      .flatMap((word) => orUndefined(() => realPath(resolve(folder, withoutFlag(word)))) ?? [])
      .filter((path) => orUndefined(() => look(path)?.[kind]()));
  return [
    ...existing(
      [findProgram(command, folder, { PATH: values.PATH ?? process.env.PATH ?? "" }) ?? command, ...args],
      "isFile",
    ),
    ...existing([...args.filter(isCode), ...searched, folder], "isDirectory"),
  ];
}

/** A warning if one of a server's sources is shared. */
export function exposureOf({ name, sources }: StoredServer, host: HostEnvironment): Words | undefined {
  const shared = sharedPaths(host);
  const path = sources.find((each) => shared.some((root) => isWithin(root, each)));
  if (path === undefined) return undefined;
  return {
    en: `${name} uses ${path}, which is shared. An assistant that changes files there may change what ${name} does, outside any sandbox.`,
    zh: `${name} 会用到已共享的 ${path}。助手改动那里的文件，就可能改变 ${name} 在沙盒之外所做的事。`,
  };
}
