import { type CheckResult, type DoctorRun, fault, fine, note } from "@tool-host/platform";
import { bypassProxy, hasCode, messageOf, systemCode } from "@tool-host/protocol";
import type { AgentState } from "../machines/agent-state.ts";
import { type ListedProvider, Providers } from "../providers/providers.ts";

const ANSWER_MS = 10_000;

const causeOf = (error: unknown): string =>
  error instanceof Error && error.cause !== undefined
    ? causeOf(error.cause)
    : (systemCode(error) ?? messageOf(error));

/** Asks for the list of models, which costs nothing. A refusal's text is not shown, since it may repeat the key. */
async function askProvider(
  provider: ListedProvider,
  key: string | undefined,
  model: string,
): Promise<CheckResult> {
  const { name, baseUrl, keyEnv, source } = provider;
  const endpoint = new (await import("../providers/endpoint.ts")).Endpoint(provider, key, ANSWER_MS);
  const { origin } = new URL(baseUrl);
  const otherwise =
    source === "stored" ? `, or drop it: tool-host provider remove ${name}` : ": tool-host provider list";
  const check = `tool-host provider check ${name}/${model || "MODEL"}`;
  try {
    const { status, offered } = await endpoint.models(AbortSignal.timeout(ANSWER_MS));
    if (status === 401)
      return keyEnv === undefined
        ? fault(`${origin} wants a key (401).`, `Add it again with --key-env VARIABLE${otherwise}`)
        : fault(`${origin} refuses the key in ${keyEnv} (401).`, `export ${keyEnv}=KEY`);
    if (status >= 500)
      return fault(`${origin} answers with the status ${status}.`, `Look at its log, and try: ${check}`);
    // Some servers list nothing, some keys may not ask, and a model may have names that no list shows.
    if (!offered) return note(`${origin} answers (${status}), but lists no models.`, check);
    if (model !== "" && !offered.some((id) => id === model || id.startsWith(`${model}:`)))
      return note(`${origin} answers, but does not list the model ${model}.`, check);
    return fine(`${origin} answers${key === undefined ? "" : ", and was sent its key"}.`);
  } catch (error) {
    return fault(
      `${origin} cannot be reached (${causeOf(error)}).`,
      `Start it, check its address${otherwise}`,
    );
  } finally {
    await endpoint.close();
  }
}

async function tryProvider(doctor: DoctorRun, providers: Providers, name: string, model?: string) {
  const provider = providers.get(name);
  if (provider.source === "default" && model === undefined) return undefined;
  let result: CheckResult;
  try {
    const key = providers.keyOf(provider);
    if (key !== undefined) doctor.hide(key);
    result = await askProvider(provider, key, model ?? "");
  } catch (error) {
    const isKey = hasCode(error, "AuthenticationFailed");
    const fix = isKey ? `export ${provider.keyEnv ?? ""}=KEY` : bypassProxy(provider.baseUrl);
    result = fault(messageOf(error), fix);
  }
  // The usual variables may be there for another program.
  const isUnused = provider.source === "environment" && model === undefined;
  return isUnused && result.level === "problem" ? { ...result, level: "note" as const } : result;
}

export async function checkProviders(doctor: DoctorRun, { folder }: AgentState): Promise<void> {
  const providers = new Providers(folder);
  const names = doctor.read(providers.file.path, () => providers.names());
  if (!names) return;
  const [chosen = "", ...rest] = doctor.config.get("model").split("/");
  let tried = 0;
  const checkOne = (subject: string) => {
    const model = subject === chosen ? rest.join("/") : undefined;
    const fix = names.includes(subject)
      ? "Correct that, and see: tool-host provider list"
      : "tool-host config unset model";
    return doctor.check(
      { id: "provider", subject, fix, level: model === undefined ? "note" : "problem" },
      async () => {
        const result = await tryProvider(doctor, providers, subject, model);
        if (result) tried++;
        return result;
      },
    );
  };
  const passed = await Promise.all(
    [...new Set([...names, ...(rest.length > 0 ? [chosen] : [])])].map(checkOne),
  );
  if (tried === 0 && passed.every(Boolean))
    await doctor.check({ id: "provider" }, () =>
      note("No provider of models is set up. Only chat and run need one.", "tool-host provider add --help"),
    );
}
