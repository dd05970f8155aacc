import { join } from "node:path";
import { StateFile } from "@tool-host/platform";
import { suggest, ToolHostError } from "@tool-host/protocol";
import * as z from "zod";

const Name = z.string().regex(/^\w[\w.-]{0,63}$/);
/** Capitals only, so that a key that was pasted in its place is never taken for a name, stored or shown. */
const KeyVariable = z.string().regex(/^[A-Z_][A-Z0-9_]*$/);

function isBaseUrl(text: string): boolean {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  return /^https?:$/.test(url?.protocol ?? "") && !url?.username && !url?.password && !url?.search;
}

const BASE_URL_RULE = "must be an http:// or https:// address, with no user, password or query";

const Provider = z.strictObject({
  name: Name,
  kind: z.enum(["openai-chat", "openai-responses", "anthropic"]),
  baseUrl: z.string().refine(isBaseUrl, BASE_URL_RULE),
  /** The variable that holds the key. The key itself is never stored. */
  keyEnv: KeyVariable.optional(),
  contextTokens: z.int().min(1000).optional(),
});
export type Provider = z.infer<typeof Provider>;

/** `stored` was added by a person, `environment` has its variables set, and `default` has neither. */
export type ListedProvider = Provider & { source: "stored" | "environment" | "default" };

const Stored = z.object({ providers: z.array(Provider) });

/** The address before an API's own paths. People paste it with and without those. */
function baseOf(text: string, kind: Provider["kind"], what: string): string {
  if (!isBaseUrl(text)) throw new ToolHostError("InvalidInput", `${what} ${BASE_URL_RULE}.`);
  const { origin, pathname } = new URL(text);
  const base = origin + pathname.replace(/(\/(chat\/completions|responses|messages))?\/*$/, "");
  // Anthropic's own clients add /v1 to the variable, and the AI SDK does not.
  return kind === "anthropic" && !base.endsWith("/v1") ? `${base}/v1` : base;
}

/** As Ollama reads OLLAMA_HOST: the scheme and the port may be left out. */
function ollamaUrl(host: string): string {
  const address = host
    .replace(/\/(v1\/?)?$/, "")
    .replace(/(?<=^|\/\/)(0\.0\.0\.0)?(?=:\d+$)|^0\.0\.0\.0$/, "127.0.0.1");
  if (address.includes("://")) return `${address}/v1`;
  return `http://${address}${/:\d+$/.test(address) ? "" : ":11434"}/v1`;
}

type Environment = Record<string, string | undefined>;

const usual = (isSet: unknown, provider: Provider): ListedProvider => ({
  ...provider,
  source: isSet ? "environment" : "default",
});

/** The providers that need no set-up. Each is worked out when asked for, so that one bad variable spoils no other. */
const USUAL: Record<string, (env: Environment) => ListedProvider> = {
  anthropic({ ANTHROPIC_BASE_URL: url, ANTHROPIC_API_KEY: key, ANTHROPIC_AUTH_TOKEN: token }) {
    return usual(url ?? key ?? token, {
      name: "anthropic",
      kind: "anthropic",
      baseUrl: baseOf(url ?? "https://api.anthropic.com", "anthropic", "ANTHROPIC_BASE_URL"),
      keyEnv: token ? "ANTHROPIC_AUTH_TOKEN" : key || !url ? "ANTHROPIC_API_KEY" : undefined,
    });
  },
  openai({ OPENAI_BASE_URL, OPENAI_API_BASE, OPENAI_API_KEY: key }) {
    const url = OPENAI_BASE_URL ?? OPENAI_API_BASE;
    const baseUrl = baseOf(url ?? "https://api.openai.com/v1", "openai-chat", "OPENAI_BASE_URL");
    const isOwn = new URL(baseUrl).hostname === "api.openai.com";
    // Every server that imitates OpenAI speaks its chat format, and few the newer one.
    const kind = isOwn ? "openai-responses" : "openai-chat";
    const keyEnv = key || isOwn ? "OPENAI_API_KEY" : undefined;
    return usual(url ?? key, { name: "openai", kind, baseUrl, keyEnv });
  },
  ollama({ OLLAMA_HOST: host }) {
    const baseUrl = baseOf(ollamaUrl(host ?? "127.0.0.1"), "openai-chat", "OLLAMA_HOST");
    return usual(host, { name: "ollama", kind: "openai-chat", baseUrl, contextTokens: 32_768 });
  },
};

/** Where models can be reached: what a person has added, and what the usual variables name. */
export class Providers {
  readonly file: StateFile<z.infer<typeof Stored>>;
  private readonly env: Environment;

  constructor(folder: string, env: Environment = process.env) {
    this.file = new StateFile(join(folder, "providers.json"), { version: 1, schema: Stored }, () => ({
      providers: [],
    }));
    const trimmed = Object.entries(env).map(([name, value]) => [name, value?.trim() || undefined] as const);
    this.env = Object.fromEntries(trimmed);
  }

  names(): string[] {
    return [...new Set([...this.file.read().providers.map(({ name }) => name), ...Object.keys(USUAL)])];
  }

  list(): ListedProvider[] {
    return this.names().map((name) => this.get(name));
  }

  get(name: string): ListedProvider {
    const stored = this.file.read().providers.find((each) => each.name === name);
    if (stored) return { ...stored, baseUrl: baseOf(stored.baseUrl, stored.kind, name), source: "stored" };
    const made = Object.hasOwn(USUAL, name) ? USUAL[name]?.(this.env) : undefined;
    if (made) return made;
    throw new ToolHostError(
      "InvalidInput",
      `There is no provider ${name}. ${suggest(name, this.names())} Add one with tool-host provider add.`,
    );
  }

  hasKey({ keyEnv }: Provider): boolean {
    return keyEnv !== undefined && this.env[keyEnv] !== undefined;
  }

  /** A provider gets the key that it names, and no other. */
  keyOf({ name, keyEnv }: Provider): string | undefined {
    if (keyEnv === undefined) return undefined;
    const key = this.env[keyEnv];
    if (key !== undefined && /^[\x21-\x7e]+$/.test(key)) return key;
    const problem = key === undefined ? "is not set" : "holds a space or a character that no key has";
    throw new ToolHostError("AuthenticationFailed", `${keyEnv} ${problem}. Put the key for ${name} in it.`);
  }

  async add(given: Provider): Promise<Provider> {
    const invalid = (problem: string) => new ToolHostError("InvalidInput", problem);
    if (!Name.safeParse(given.name).success)
      throw invalid("A provider's name needs 1 to 64 letters, digits, dots, _ or -.");
    if (!KeyVariable.optional().safeParse(given.keyEnv).success)
      throw invalid(
        "--key-env takes the name of a variable, in capitals, such as MY_API_KEY: never the key.",
      );
    const provider = { ...given, baseUrl: baseOf(given.baseUrl, given.kind, "--base-url") };
    await this.file.update(({ providers }) => {
      if (providers.some(({ name }) => name === provider.name))
        throw invalid(
          `There is already a provider ${provider.name}. Remove it first, or choose another name.`,
        );
      providers.push(provider);
    });
    return provider;
  }

  async remove(name: string): Promise<void> {
    if (this.get(name).source !== "stored") {
      throw new ToolHostError(
        "InvalidInput",
        `${name} is built in and follows the environment, so there is nothing to remove.`,
      );
    }
    await this.file.update((draft) => {
      draft.providers = draft.providers.filter((each) => each.name !== name);
    });
  }
}

export function isOnThisMachine(url: string): boolean {
  return /^(localhost|127(\.\d+){3}|\[::1\])$/.test(new URL(url).hostname);
}
