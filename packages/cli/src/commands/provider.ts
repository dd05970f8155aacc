import type { Provider } from "@tool-host/agent";
import { type Command, Option } from "commander";
import { command, dataCommand, parseInteger } from "../declare.ts";
import { loadAgentState, loadLoop, loadProviders } from "../roles.ts";
import { interruption } from "../terminal/input.ts";
import { type JsonFlag, notice, report, table, warn } from "../terminal/output.ts";

const KINDS: Provider["kind"][] = ["openai-chat", "openai-responses", "anthropic"];

async function add(name: string, { json, ...given }: Omit<Provider, "name"> & JsonFlag): Promise<void> {
  const providers = await loadProviders();
  const added = await providers.add({ name, ...given });
  report({ json }, added, [`Added ${name}. Try it with: tool-host provider check ${name}/MODEL`]);
  if (added.keyEnv !== undefined && !providers.hasKey(added)) warn(`${added.keyEnv} is not set here.`);
  if (added.baseUrl.startsWith("http:") && !(await loadLoop()).isOnThisMachine(added.baseUrl))
    warn("over http://, the conversation and any key cross the network unencrypted.");
}

async function list(flags: JsonFlag): Promise<void> {
  const known = await loadProviders();
  const providers = known.list().map((provider) => ({ ...provider, hasKey: known.hasKey(provider) }));
  const rows = providers.map(({ name, kind, baseUrl, keyEnv, hasKey, source }) => [
    name,
    kind,
    baseUrl,
    keyEnv === undefined ? "none" : `${keyEnv}${hasKey ? "" : " (not set)"}`,
    source,
  ]);
  report(flags, { providers }, table([["NAME", "KIND", "ADDRESS", "KEY", "FROM"], ...rows]));
}

async function check(typed: string | undefined, flags: JsonFlag & { model?: string }): Promise<void> {
  const { checkModel, openModel } = await loadLoop();
  const [signal, state] = [interruption(), await loadAgentState()];
  const chosen = flags.model ?? state.config.get("model");
  const isWithin = typed === undefined || chosen.startsWith(`${typed}/`);
  const named = isWithin ? chosen : flags.model === undefined ? typed : `${typed}/${flags.model}`;
  const model = await openModel(state, named, signal);
  const checks = await checkModel(model, { signal, onNotice: notice }).finally(() => model.close());
  const missing = checks.filter(({ ok }) => ok === false).map(({ name }) => name);
  const rows = checks.map(({ name, ok, problem = "" }) => [
    name,
    ok ? "ok" : ok === null ? "not tried" : "missing",
    problem,
  ]);
  report(flags, { ok: missing.length === 0, model: model.name, missing, checks }, [
    model.name,
    ...table(rows),
  ]);
  process.exitCode = missing.length === 0 ? 0 : 1;
}

export function declareProvider(program: Command): void {
  const provider = command(program, "provider", "Say where chat and run find models", "list");
  dataCommand(
    provider,
    "add <name>",
    "Add a provider",
    "llama --kind openai-chat --base-url http://localhost:8080/v1",
  )
    .addOption(new Option("--kind <kind>", "its wire format").choices(KINDS).makeOptionMandatory())
    .requiredOption("--base-url <url>", "its address, which mostly ends in /v1")
    .option("--key-env <variable>", "the environment variable that holds its key (default: no key)")
    .option("--context-tokens <count>", "the size of its models' context", parseInteger(1000, 100_000_000))
    .action(add);
  dataCommand(provider, "list", "Show the providers").action(list);
  dataCommand(provider, "remove <name>", "Remove one", "llama").action(
    async (name: string, flags: JsonFlag) => {
      await (await loadProviders()).remove(name);
      report(flags, { name }, [`Removed ${name}.`]);
    },
  );
  dataCommand(
    provider,
    "check [provider[/model]]",
    "Test a model's streaming and tool calling",
    "ollama/qwen3",
  )
    .option("--model <model>", "the model, if the argument does not name it")
    .action(check);
}
