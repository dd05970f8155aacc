import { describeEffect, type Effect, type Question, type Tool } from "@tool-host/core";
import { type PluginUse, ToolHostError } from "@tool-host/protocol";
import * as z from "zod";
import { describeFiles } from "../transfer/tally.ts";
import { type DeclaredTool, PLUGIN_GROUP, PLUGIN_QUESTION } from "./manifest.ts";
import { requireOwnBuild } from "./native.ts";
import { RunningPlugins } from "./running-plugins.ts";
import type { BundleStore } from "./store.ts";
import type { Bundle } from "./unpack.ts";

/** Any object: the plugin's own process checks it. Naming what is required keeps a `null` there from being dropped. */
function inputOf({ inputSchema: { required } }: DeclaredTool): z.ZodType {
  const names = z.array(z.string()).catch([]).parse(required);
  return z.looseObject(Object.fromEntries(names.map((name) => [name, z.unknown()])));
}

/**
 * One call of a plugin's tool, on either machine. The settings stay in this closure and out of the input, so no
 * question or audit entry can show them.
 */
export function pluginTool(store: BundleStore, bundle: Bundle, name: string, use: PluginUse): Tool {
  const { manifest } = bundle;
  const declared = manifest.tools.find((tool) => tool.name === name);
  if (!declared) throw new ToolHostError("ToolNotFound", `The plugin ${manifest.name} has no tool ${name}.`);
  const { description, readOnly, inputSchema } = declared;
  const { settings, conversationId } = use;
  return {
    name,
    description,
    group: PLUGIN_GROUP,
    input: inputOf(declared),
    readOnly,
    plan(input, lease) {
      requireOwnBuild(manifest.name, bundle.builds);
      const effects: Effect[] = [{ kind: "plugin", bundle }];
      const summary = `Call ${name} of the plugin ${manifest.name} ${manifest.version}`;
      const request = { type: "call", tool: name, inputSchema, input, settings, conversationId } as const;
      return {
        summary,
        effects,
        awaitsProcess: true,
        run: (context) =>
          lease
            .use(RunningPlugins)
            .call(bundle, store, request, context, () => context.permit(effects, summary)),
      };
    },
  };
}

/** The question whether this very bundle may be loaded, for the sake of `tools`. */
export function pluginQuestion(bundle: Bundle, tools: string[], because: string, archive?: string): Question {
  const { manifest, fingerprint, files, bytes } = bundle;
  const { name, version } = manifest;
  return {
    tool: PLUGIN_QUESTION,
    summary: `Let the plugin ${name} ${version} run its own code here, until that code changes`,
    reasons: [`${describeEffect({ kind: "plugin", bundle })}: ${because}`],
    arguments: {
      name,
      version,
      tools,
      fingerprint,
      size: describeFiles(files, bytes),
      ...(archive && { archive }),
    },
  };
}
