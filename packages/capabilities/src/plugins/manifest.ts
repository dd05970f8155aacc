import { posix } from "node:path";
import { modelName, propertiesOf } from "@tool-host/core";
import {
  checkSettings,
  misspeltKey,
  readSettings,
  type SettingsText,
  strayEscape,
} from "@tool-host/platform";
import { messageOf, ToolHostError, visible } from "@tool-host/protocol";
import * as z from "zod";
import { schemaTypo } from "./schema-typos.ts";

export const MANIFEST_FILE = "plugin.json";
export const MAX_MANIFEST_BYTES = 256 * 1024;
const MAX_TOOLS = 100;
const MAX_SCHEMA_DEPTH = 32;

/** The group of every plugin's tools. */
export const PLUGIN_GROUP = "plugin";
/** What a question about a fingerprint has in place of a tool's name. */
export const PLUGIN_QUESTION = "LoadPlugin";
/** The unlisted tool that carries a bundle to a host. */
export const PLUGIN_UPLOAD = "UploadPlugin";

const OTHER_OWN_NAMES = ["ToolSearch", "CallTool", "SkillView", PLUGIN_QUESTION, PLUGIN_UPLOAD];

/** The tools of the list of capabilities, which no capability can import. A plugin may not take their names. */
export type BuiltinTools = readonly { name: string }[];

/** Case is ignored: to an owner who reads a question, `readFile` is ReadFile. */
export function isReservedName(name: string, builtin: BuiltinTools): boolean {
  const own = [...builtin.map((tool) => tool.name), ...OTHER_OWN_NAMES];
  const plain = (each: string) => modelName(each).toLowerCase();
  return plain(name).startsWith("remotetoolhost") || own.map(plain).includes(plain(name));
}

const isShallow = (value: unknown, levels: number): boolean =>
  typeof value !== "object" ||
  value === null ||
  (levels > 0 && Object.values(value).every((inner) => isShallow(inner, levels - 1)));

const matching = (pattern: RegExp, error: string) => z.string().regex(pattern, { error });

export const PluginToolName = matching(
  /^[A-Za-z][\w-]{0,63}$/,
  "must be a letter, then up to 63 letters, digits, _ or -",
);

/** Strict, because a misspelt `remote` would run the tool on the wrong machine. */
const DeclaredTool = z.strictObject({
  name: PluginToolName,
  description: z.string().min(1),
  inputSchema: z
    .looseObject({ type: z.literal("object") })
    .refine((schema) => isShallow(schema, MAX_SCHEMA_DEPTH), "it is nested too deeply")
    .refine((schema) => !("target" in propertiesOf(schema)), "the argument target says where a tool runs")
    .default({ type: "object" }),
  remote: z.boolean().default(false),
  deferred: z.boolean().default(false),
  readOnly: z.boolean().default(false),
});
export type DeclaredTool = z.infer<typeof DeclaredTool>;

export const Manifest = z.object({
  name: matching(/^[A-Za-z0-9][\w.-]{0,63}$/, "must be 1 to 64 letters, digits, _, . or -"),
  version: matching(/^[\w.+-]{1,64}$/, "must be 1 to 64 letters, digits, ., + or -, such as 1.0.0"),
  main: z.string().min(1).default("index.mjs"),
  tools: z
    .array(DeclaredTool)
    .min(1, { error: "must name a tool" })
    .max(MAX_TOOLS, { error: `must name ${MAX_TOOLS} at most` })
    .refine(
      (tools) => new Set(tools.map(({ name }) => name.toLowerCase())).size === tools.length,
      "two of them have one name",
    ),
});
export type Manifest = z.infer<typeof Manifest>;

export const manifestBeside = (builtin: BuiltinTools) =>
  Manifest.superRefine(({ tools }, context) => {
    const index = tools.findIndex(({ name }) => isReservedName(name, builtin));
    const message = "this name belongs to a built-in tool";
    if (index >= 0) context.addIssue({ code: "custom", path: ["tools", index, "name"], message });
  });

/** The tools that may run on a host. */
export const remoteToolsOf = ({ tools }: Manifest) =>
  tools.filter(({ remote }) => remote).map(({ name }) => name);

/** A plugin may have a name and a description too. */
const TOOLS_OWN = Object.keys(DeclaredTool.shape).filter((key) => key !== "name" && key !== "description");

/** Refuses what would be passed over, and so not do what its author thinks. */
function requireNoTypo(text: SettingsText, { main, tools }: Manifest): void {
  const refuse = (path: PropertyKey[], problem: string) => new Error(`line ${text.lineOf(path)}: ${problem}`);
  const misplaced = Object.keys(text.value ?? {}).find((key) => TOOLS_OWN.includes(key));
  if (misplaced !== undefined)
    throw refuse([misplaced], `${misplaced} has no effect at the top: it belongs in each of the tools`);
  const stray = strayEscape(main);
  if (stray !== undefined) throw refuse(["main"], `main ${stray}`);
  for (const [index, { inputSchema }] of tools.entries()) {
    const typo = schemaTypo(inputSchema);
    const path = ["tools", index, "inputSchema", ...(typo?.path ?? [])];
    if (typo) throw refuse(path, `${z.core.toDotPath(path)}: ${typo.problem}`);
  }
}

/**
 * With the `path` of an author's own file, typos are looked for too. A bundle's manifest is spared that, since a peer
 * could send a schema that takes long to convert.
 */
export function parseManifest(bytes: Buffer, builtin: BuiltinTools, path?: string): Manifest {
  try {
    if (bytes.length > MAX_MANIFEST_BYTES) throw new Error(`it is over ${MAX_MANIFEST_BYTES} bytes`);
    const text = readSettings(bytes);
    // Other keys, such as `author`, may stand at the top.
    const typo = misspeltKey(Object.keys(text.value ?? {}), Object.keys(Manifest.shape));
    if (typo) throw new Error(`line ${text.lineOf([typo.key])}: ${typo.problem}`);
    const manifest = checkSettings(text, manifestBeside(builtin));
    if (path !== undefined) requireNoTypo(text, manifest);
    return { ...manifest, main: posix.normalize(manifest.main.replaceAll("\\", "/")) };
  } catch (error) {
    const cause = visible(messageOf(error).slice(0, 1000));
    throw new ToolHostError(
      "PluginFailed",
      `${path ?? MANIFEST_FILE} cannot be used (${cause}). Correct it.`,
    );
  }
}
