import type { Dirent } from "node:fs";
import { join } from "node:path";
import { type AgentContext, entriesIn } from "@tool-host/core";
import { suggest, throwIfAborted, ToolHostError, visible } from "@tool-host/protocol";
import { pacer, walkFolders } from "@tool-host/system";
import * as z from "zod";
import { RemotePlace } from "../remote/remote-place.ts";
import { defineRouterTool } from "../tools/routing.ts";
import { type Skill, type Skills, type Variant, VARIANTS_FOLDER } from "./skills.ts";
import { MAX_NAME_CHARACTERS } from "./sources.ts";

const MAX_FILES = 100;
const NOT_LISTED = new Set([VARIANTS_FOLDER, "node_modules", "__pycache__"]);
/** What the skill's own folder is called among its variants. */
const DEFAULT = "default";

const named = <T extends { name: string }>(all: T[], wanted: string) =>
  all.find(({ name }) => name.toLowerCase() === wanted.normalize().toLowerCase());

const systemName = (platform: string) => ({ darwin: "macos", win32: "windows" })[platform] ?? platform;

/** The names under which a variant suits the machine that the route leads to, best first. */
async function namesOfRoute({ agent, route, signal }: AgentContext): Promise<string[]> {
  try {
    const place = route.target === null ? agent.local : await route.resolve(undefined, signal);
    if (!(place instanceof RemotePlace)) return ["local", systemName(process.platform)];
    return [place.label.split("/")[0] ?? "", systemName(place.info.os)];
  } catch {
    // A skill can be read while its machine is offline.
    throwIfAborted(signal);
    return [];
  }
}

async function variantOf(skill: Skill, wanted: string | undefined, context: AgentContext): Promise<Variant> {
  const plain = { ...skill, name: DEFAULT };
  if (wanted === undefined) {
    const names = skill.variants.length > 0 ? await namesOfRoute(context) : [];
    return names.map((name) => named(skill.variants, name)).find(Boolean) ?? plain;
  }
  const all = [plain, ...skill.variants];
  const variant = named(all, wanted);
  if (variant) return variant;
  const names = all.map(({ name }) => name);
  throw new ToolHostError(
    "InvalidInput",
    `${skill.name} has no variant ${wanted}. ${suggest(wanted, names)}`,
  );
}

/** The nearest first, and one more than is shown if there are more. Links are not followed. */
async function filesIn(top: string, signal: AbortSignal): Promise<string[]> {
  const files: string[] = [];
  const list = (folder: string) => (files.length > MAX_FILES ? [] : entriesIn(join(top, folder)));
  await walkFolders<string, Dirent>("", pacer(signal), list, (entry, folder) => {
    if (entry.name.startsWith(".") || NOT_LISTED.has(entry.name)) return undefined;
    if (!entry.isDirectory()) files.push(folder + entry.name);
    return entry.isDirectory() ? `${folder}${entry.name}/` : undefined;
  });
  return files.slice(0, MAX_FILES + 1);
}

const Name = z.string().min(1).max(MAX_NAME_CHARACTERS).optional();

export const skillView = (skills: Skills) =>
  defineRouterTool({
    name: "SkillView",
    description:
      "Read a skill's instructions, and learn the local folder that holds its files. Without a name, list the skills. " +
      "A skill may have variants: you get the one for the connected machine, so connect first.",
    group: "skills",
    input: z.object({
      name: Name.describe("From the list of skills"),
      variant: Name.describe("Another variant than the one in effect"),
    }),
    readOnly: true,
    placeless: true,

    async run({ name, variant: wanted }, context) {
      const all = (await skills.find()).skills;
      const listed = all.filter(({ unlisted }) => !unlisted).map((skill) => skill.name);
      if (name === undefined)
        return { text: (await skills.prompt()) || "There are no skills.", data: { skills: listed } };
      const skill = named(all, name);
      if (!skill)
        throw new ToolHostError("InvalidInput", `There is no skill ${name}. ${suggest(name, listed)}`);

      const { name: variant, path, instructions } = await variantOf(skill, wanted, context);
      const variants = skill.variants.map((each) => each.name);
      const found = await filesIn(path, context.signal);
      const files = found.slice(0, MAX_FILES).sort();
      const heading = [
        `Skill: ${skill.name}`,
        variants.length > 0 && `Variant: ${variant} (of ${[DEFAULT, ...variants].join(", ")})`,
        `Folder: ${path}`,
        `Files: ${files.join(", ")}${found.length > MAX_FILES ? ", and more" : ""}`,
        path !== skill.path && `Files that its variants share are in ${skill.path}`,
        context.directory.reach.only === undefined
          ? 'The paths below are relative to that folder, on the local machine: read them with target "local". To run a script on another machine, upload it with RemoteToolHost_Transfer first.'
          : "The paths below are relative to that folder, on the local machine. To read or run one, upload it with RemoteToolHost_Transfer first.",
      ].filter((line) => line !== false);
      return {
        text: `${heading.map(visible).join("\n")}\n\n${instructions}`,
        data: { name: skill.name, variant, path, variants, files },
      };
    },
  });
