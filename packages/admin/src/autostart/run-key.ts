import { join } from "node:path";
import { replaceFile, windowsProgram } from "@tool-host/platform";
import { ToolHostError } from "@tool-host/protocol";
import { localAppData } from "../user-folders.ts";
import { type AutostartRole, complaintOf, removeEntry, type StartCommand, type Starter } from "./starter.ts";

const RUN_KEY = "HKCU\\Software\\Microsoft\\Windows\\CurrentVersion\\Run";

/** Windows Script Host reads a file in the system's code page, so the script is all ASCII. */
const literal = (text: string) =>
  JSON.stringify(text).replace(/[^ -~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);

/**
 * A Run value can neither set a variable nor hide Node's console, so it names this JScript.
 * `Run` expands `%NAME%` once: words that arrive by that expansion keep their own percent signs.
 */
export function windowsLauncher({ argv, env }: StartCommand): string {
  const words = argv.map((word, at) => [`TOOL_HOST_WORD_${at}`, word] as const);
  return [
    'var shell = new ActiveXObject("WScript.Shell");',
    'var env = shell.Environment("Process");',
    ...[...Object.entries(env), ...words].map(
      ([name, value]) => `env(${literal(name)}) = ${literal(value)};`,
    ),
    `shell.Run(${literal(words.map(([name]) => `"%${name}%"`).join(" "))}, 0, false);`,
    "",
  ].join("\r\n");
}

export function runKeyStarter(role: AutostartRole): Starter {
  const name = `tool-host-${role}`;
  const path = join(localAppData(), `${name}-autostart.js`);
  const reg = (verb: string, ...rest: string[]) =>
    complaintOf(windowsProgram("reg.exe"), verb, RUN_KEY, "/v", name, ...rest);
  const isInstalled = async () => (await reg("query")) === undefined;
  async function change(verb: string, ...rest: string[]): Promise<void> {
    const complaint = await reg(verb, ...rest, "/f");
    if (complaint !== undefined)
      throw new ToolHostError("FileIoError", `${RUN_KEY} could not be changed: ${complaint}`);
  }
  return {
    method: "run-key",
    path,
    isInstalled,
    async install(launch) {
      replaceFile(path, windowsLauncher(launch));
      await change(
        "add",
        "/t",
        "REG_SZ",
        "/d",
        `"${windowsProgram("wscript.exe")}" //B //E:JScript "${path}"`,
      );
    },
    async remove() {
      if (await isInstalled()) await change("delete");
      removeEntry(path);
    },
  };
}
