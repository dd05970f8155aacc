import { execFile } from "node:child_process";
import { createRequire } from "node:module";
import * as z from "zod";

export type KeyringRequest =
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
export async function askKeyring(request: KeyringRequest, deadlineMs: number): Promise<string | undefined> {
  const library = createRequire(import.meta.url).resolve("@napi-rs/keyring");
  const output = await new Promise<string>((resolve, reject) => {
    const options = { timeout: deadlineMs, killSignal: "SIGKILL", windowsHide: true } as const;
    const child = execFile(
      process.execPath,
      ["--input-type=commonjs", "-e", PROGRAM, library],
      options,
      (error, stdout) => {
        if (error)
          reject(new Error(error.killed ? `no answer in ${deadlineMs / 1000} s` : "its library failed"));
        else resolve(stdout);
      },
    );
    child.stdin?.on("error", () => undefined).end(JSON.stringify(request));
  });
  const { secret, problem } = Answer.parse(JSON.parse(output));
  if (problem !== undefined) throw new Error(problem);
  if (request.action === "set" && secret !== request.secret)
    throw new Error("it did not keep what it was given");
  return secret ?? undefined;
}
