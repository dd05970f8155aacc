import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join, sep } from "node:path";
import { expandHome } from "@tool-host/platform";
import type { Command } from "commander";
import { command, dataCommand } from "../declare.ts";
import { loadConfig, loadProviders } from "../roles.ts";
import { type JsonFlag, report, table, warn } from "../terminal/output.ts";

/** A value as `config set` takes it. */
function asText(value: unknown): string {
  if (!Array.isArray(value)) return typeof value === "string" ? value : JSON.stringify(value);
  return value.map((word: string) => (/\s/.test(word) ? `"${word}"` : word)).join(" ");
}

/** A variable's value may be a secret, so only `config get` shows it. */
const discreet = <T extends { key: string; value: unknown }>(setting: T) =>
  setting.key.startsWith("env.set.") && setting.value !== null ? { ...setting, value: "(hidden)" } : setting;

async function reportChange(flags: JsonFlag, key: string, changed: unknown, verb: string): Promise<void> {
  const { value } = discreet({ key, value: changed });
  report(flags, { key, value }, [
    value === null ? `${key} is not set.` : `${key} ${verb}: ${asText(value) || "(empty)"}`,
  ]);
  const problem = (await loadConfig()).problem();
  if (problem !== undefined) warn(`more is left to repair. ${problem}`);
}

/** The sandbox passes over a path that is missing, so a typo would only show as a command that fails. */
function warnOfSandboxPaths(paths: string[]): void {
  for (const typed of paths) {
    const path = expandHome(typed);
    if (!existsSync(path)) warn(`${typed} does not exist, and adds nothing until it does.`);
    else if (join(homedir(), sep).startsWith(join(path, sep)))
      warn(`${typed} opens your home folder to commands that run unasked. List only what they need.`);
  }
}

/** A model without a slash names no provider: it is the only one's. */
async function requireProvider(model: string): Promise<void> {
  const [provider = "", ...rest] = model.trim().split("/");
  if (rest.length === 0) return;
  const providers = await loadProviders();
  // For a name that it lacks, `get` throws with a suggestion.
  if (!providers.names().includes(provider)) providers.get(provider);
}

export function declareConfig(program: Command): void {
  const config = command(
    program,
    "config",
    "Show and change this machine's settings",
    "set approvalTimeoutSeconds 600",
  );
  dataCommand(config, "list", "Show every setting").action(async (flags: JsonFlag) => {
    const stored = await loadConfig();
    const settings = stored.list().map(discreet);
    report(flags, { settings }, table(settings.map(({ key, value, about }) => [key, asText(value), about])));
    for (const warning of stored.warnings()) warn(warning);
  });
  dataCommand(config, "get <key>", "Show one setting", "heartbeatSeconds").action(
    async (key: string, flags: JsonFlag) => {
      const { value } = (await loadConfig()).describe(key);
      report(flags, { key, value }, value === null ? [] : [asText(value)]);
    },
  );
  dataCommand(config, "set <key> <value>", "Change a setting", "env.pass DATABASE_URL,HF_HOME").action(
    async (key: string, value: string, flags: JsonFlag) => {
      if (key === "model") await requireProvider(value);
      const stored = await loadConfig();
      await reportChange(flags, key, await stored.set(key, value), "is now");
      if (key === "sandbox.read" || key === "sandbox.write") warnOfSandboxPaths(stored.get(key));
      if (key.startsWith("env.set.") && /(^|[:;])(\$\{?[A-Z_]+\}?|%[A-Z_]+%|~)($|[:;/\\])/.test(value))
        warn(
          "the value is used as it is, with no variable or ~ expanded. To have your shell expand it, use double quotes.",
        );
    },
  );
  dataCommand(config, "unset <key>", "Put a setting back to its default", "env.pass").action(
    async (key: string, flags: JsonFlag) => {
      await reportChange(flags, key, await (await loadConfig()).unset(key), "is back to its default");
    },
  );
}
