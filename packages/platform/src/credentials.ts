import { execFile, type ExecFileException } from "node:child_process";
import { createRequire } from "node:module";
import { join } from "node:path";
import { promisify } from "node:util";
import { Identity, messageOf, randomId, ToolHostError } from "@tool-host/protocol";
import * as z from "zod";
import { StateFile } from "./state-file.ts";

type KeyringRequest =
  | { action: "get" | "delete"; account: string }
  | { action: "set"; account: string; secret: string };

/**
 * Linux is held to the Secret Service, because the library's own fallback, the kernel's keyring, is lost at reboot.
 * What was stored is read back, since some stores accept a secret and keep nothing.
 */
const PROGRAM = `
const { action, account, secret } = JSON.parse(require("fs").readFileSync(0, "utf8"));
const answer = (value) => process.stdout.write(JSON.stringify(value));
try {
  const entry = new (require(process.argv[1]).Entry)("tool-host", account, { linux: { store: "secret-service" } });
  if (action === "set") entry.setPassword(secret);
  if (action === "delete") entry.deleteCredential();
  answer({ secret: action === "delete" ? null : entry.getPassword() });
} catch (error) {
  answer({ problem: String(error.message).split("\\n")[0] });
}`;

const Answer = z.object({ secret: z.string().nullish(), problem: z.string().optional() });

/**
 * Asks the operating system's credential store, and rejects with the cause if it fails or misses the deadline.
 * It runs in a child process, because a native call that never returns would keep this one from exiting.
 */
async function askKeyring(request: KeyringRequest, deadlineMs: number): Promise<string | undefined> {
  const library = createRequire(import.meta.url).resolve("@napi-rs/keyring");
  const options = { timeout: deadlineMs, killSignal: "SIGKILL", windowsHide: true } as const;
  const asking = promisify(execFile)(
    process.execPath,
    ["--input-type=commonjs", "-e", PROGRAM, library],
    options,
  );
  asking.child.stdin?.on("error", () => undefined).end(JSON.stringify(request));
  const { stdout } = await asking.catch((error: unknown) => {
    throw new Error(
      (error as ExecFileException).killed ? `no answer in ${deadlineMs / 1000} s` : "its library failed",
    );
  });
  const { secret, problem } = Answer.parse(JSON.parse(stdout));
  if (problem !== undefined) throw new Error(problem);
  if (request.action === "set" && secret !== request.secret)
    throw new Error("it did not keep what it was given");
  return secret ?? undefined;
}

const Store = z.enum(["keyring", "file"]);
type CredentialStore = z.infer<typeof Store>;

/** The secret itself, or the account under which the operating system's store has it. */
const Entry = z.union([z.object({ secret: z.string() }), z.object({ account: z.string() })]);
type Entry = z.infer<typeof Entry>;

const Stored = z.object({ store: Store.optional(), entries: z.record(z.string(), Entry) });

/** Short while there is a file to fall back on; later, long enough for a person to unlock the store. */
const FIRST_DEADLINE_MS = 5_000;
const DEADLINE_MS = 30_000;

function forcedStore(): CredentialStore | undefined {
  const { TOOL_HOST_CREDENTIALS: named = "" } = process.env;
  const parsed = Store.safeParse(named);
  if (parsed.success || named === "") return parsed.data;
  throw new ToolHostError("InvalidInput", "TOOL_HOST_CREDENTIALS must be keyring or file.").explained({
    en: "The place for keys is set wrongly on this computer, in TOOL_HOST_CREDENTIALS. Ask whoever set tool-host up to correct it.",
    zh: "这台电脑上保存密钥的位置（TOOL_HOST_CREDENTIALS）设置有误。请让安装 tool-host 的人更正。",
  });
}

/** One role's secrets: in the operating system's credential store where one works, else in a private file. */
export class Credentials {
  private readonly file: StateFile<z.infer<typeof Stored>>;

  /** `notify` is told when the file is chosen for want of a store. */
  constructor(
    folder: string,
    private readonly notify: (notice: string) => void = () => undefined,
  ) {
    this.file = new StateFile(join(folder, "credentials.json"), { version: 1, schema: Stored }, () => ({
      entries: {},
    }));
  }

  get store(): CredentialStore | undefined {
    return this.file.read().store;
  }

  names(): string[] {
    return Object.keys(this.file.read().entries);
  }

  /** Stays the same for as long as the secret does, and asks no store. Undefined if there is none. */
  stampOf(name: string): string | undefined {
    const entry = this.file.read().entries[name];
    return entry && ("secret" in entry ? entry.secret : entry.account);
  }

  /** What the secrets are called in the operating system's store. */
  accounts(): string[] {
    return Object.values(this.file.read().entries).flatMap((entry) =>
      "account" in entry ? entry.account : [],
    );
  }

  async get(name: string): Promise<string | undefined> {
    const entry = this.file.read().entries[name];
    if (!entry || "secret" in entry) return entry?.secret;
    const secret = await this.keyring({ action: "get", account: entry.account });
    if (secret !== undefined) return secret;
    throw new ToolHostError(
      "AuthenticationFailed",
      `The credential store does not show the key that ${this.file.path} names. Unlock the store, or if the key is gone, move that file's folder away and pair again.`,
    ).explained({
      en: "This computer's password store does not have the key that tool-host keeps there. Unlock the store. If the key is gone, ask for a new invite.",
      zh: "这台电脑的密码库里找不到 tool-host 保存的密钥。请先解锁密码库；如果密钥已丢失，请索要新的邀请。",
    });
  }

  /** Stores `secret` unless `name` has one, and returns the one that counts. Of two racing processes, one wins. */
  async add(name: string, secret: string): Promise<string> {
    const entry = await this.place(secret);
    const won = await this.file.update((stored) => {
      stored.store = "secret" in entry ? "file" : "keyring";
      return (stored.entries[name] ??= entry) === entry;
    });
    if (won) return secret;
    await this.discard(entry);
    return (await this.get(name)) ?? this.add(name, secret);
  }

  async delete(...names: string[]): Promise<void> {
    const { entries } = this.file.read();
    const found = names.flatMap((name) => entries[name] ?? []);
    if (found.length === 0) return;
    await this.file.update((stored) => names.forEach((name) => Reflect.deleteProperty(stored.entries, name)));
    for (const entry of found) await this.discard(entry);
  }

  /** This role's keys, made on first use. */
  async identity(): Promise<Identity> {
    return new Identity((await this.get("identity")) ?? (await this.add("identity", Identity.newSecret())));
  }

  private async place(secret: string): Promise<Entry> {
    const store = forcedStore() ?? this.store;
    if (store === "file") return { secret };
    const request = { action: "set", account: randomId(), secret } as const;
    try {
      await (store === "keyring" ? this.keyring(request) : askKeyring(request, FIRST_DEADLINE_MS));
      return { account: request.account };
    } catch (error) {
      if (store === "keyring") throw error;
      this.notify(
        `No unlocked credential store was found, so keys are kept in ${this.file.path}, which only you can read.`,
      );
      return { secret };
    }
  }

  /** A store that is locked must not stop a revocation. What stays in it is named nowhere, and opens nothing. */
  private async discard(entry: Entry): Promise<void> {
    if (!("account" in entry)) return;
    await askKeyring({ action: "delete", account: entry.account }, FIRST_DEADLINE_MS).catch(() => undefined);
  }

  private async keyring(request: KeyringRequest): Promise<string | undefined> {
    try {
      return await askKeyring(request, DEADLINE_MS);
    } catch (error) {
      throw new ToolHostError(
        "AuthenticationFailed",
        `This machine's credential store cannot be used (${messageOf(error)}). Sign in to the desktop or unlock the store, and try again.`,
      ).explained({
        en: "This computer's password store, where tool-host keeps its keys, is locked or does not answer. Unlock it, or sign out and in again.",
        zh: "保存 tool-host 密钥的密码库已锁定或没有响应。请解锁密码库，或注销后重新登录。",
      });
    }
  }
}
