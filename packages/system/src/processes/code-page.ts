import type { Environment } from "./login-shell.ts";
import { windowsProgram } from "./shell.ts";
import { outputOf } from "./system-programs.ts";

/** `GBK` for `LANG=zh_CN.GBK`. */
export function charsetOfLocale(env: Environment): string | undefined {
  const locale = [env.LC_ALL, env.LC_CTYPE, env.LANG].find(Boolean) ?? "";
  return /\.(?!utf-?8)([\w-]+)/i.exec(locale)?.[1];
}

/** Reads what `reg query` says of the code page that console programs write. */
export function charsetOfRegistry(listing: string): string | undefined {
  const page = /OEMCP\s+REG_SZ\s+(\d+)/.exec(listing)?.[1];
  return page === undefined || page === "65001" ? undefined : `cp${page}`;
}

const REGISTRY_KEY = "HKLM\\SYSTEM\\CurrentControlSet\\Control\\Nls\\CodePage";
let onWindows: Promise<string | undefined> | undefined;

/** The encoding other than UTF-8 that programs with this environment are set to write, if there is one. */
export async function legacyCodePage(env: Environment): Promise<string | undefined> {
  if (process.platform !== "win32") return charsetOfLocale(env);
  return (onWindows ??= outputOf(windowsProgram("reg"), ["query", REGISTRY_KEY, "/v", "OEMCP"]).then(
    charsetOfRegistry,
    () => undefined,
  ));
}
