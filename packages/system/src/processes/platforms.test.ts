import { expect, test } from "vitest";
import { charsetOfLocale, charsetOfRegistry, composeEnvironment } from "./environment.ts";
import { chooseShell, shellInvocation } from "./shell.ts";

const PWSH = "C:\\Program Files\\PowerShell\\7\\pwsh.exe";

test.for([
  ["linux", { SHELL: "/usr/bin/fish" }, ["/usr/bin/fish", "/bin/bash"], "/bin/bash"],
  ["linux", { SHELL: "/opt/bash" }, ["/opt/bash", "/bin/bash"], "/opt/bash"],
  ["linux", {}, [], "/bin/sh"],
  ["darwin", { SHELL: "/bin/zsh" }, ["/bin/bash", "/opt/homebrew/bin/bash"], "/opt/homebrew/bin/bash"],
  ["win32", {}, [PWSH], PWSH],
  ["win32", { SystemRoot: "D:\\Win" }, [], "D:\\Win\\System32\\WindowsPowerShell\\v1.0\\powershell.exe"],
])("the shell on %s with %j and %j is %s", ([platform, env, present, shell]) => {
  expect(chooseShell(platform, env, (path) => present.includes(path))).toBe(shell);
});

test("PowerShell is told to write UTF-8, to keep the exit status, and to ask only on a terminal", () => {
  const { args } = shellInvocation("C:\\PWSH.EXE", "git status # note");
  expect(args.slice(0, -1)).toEqual(["-NoLogo", "-NoProfile", "-NonInteractive", "-Command"]);
  expect(args.at(-1)).toMatch(/UTF8Encoding.*git status # note\n.*exit \$LASTEXITCODE/);
  expect(shellInvocation(PWSH, "x", true).args).not.toContain("-NonInteractive");
});

test("cmd gets its line as it was written", () => {
  expect(shellInvocation("cmd.exe", 'echo "a b"')).toMatchObject({
    args: ["/d", "/s", "/c", '"echo "a b""'],
    verbatim: true,
  });
});

const sources = { login: {}, own: {}, pass: [], set: {}, nodeFolder: "N", terminal: true };

test("on Windows a variable has one spelling", () => {
  const login = { Path: "C:\\a", SystemRoot: "C:\\Windows", Secret: "x", Extra: "1", Temp: "old" };
  expect(
    composeEnvironment({ ...sources, platform: "win32", login, pass: ["extra"], set: { temp: "new" } }),
  ).toEqual({ PATH: "C:\\a;N", SYSTEMROOT: "C:\\Windows", EXTRA: "1", TEMP: "new", TERM: "xterm-256color" });
});

test("elsewhere case counts, and a missing locale becomes UTF-8", () => {
  const login = { PATH: "/a", path: "/b", extra: "1" };
  expect(composeEnvironment({ ...sources, platform: "darwin", login, pass: ["EXTRA"] })).toEqual({
    PATH: "/a:N",
    LANG: "en_US.UTF-8",
    TERM: "xterm-256color",
  });
});

test("the legacy code page comes from the locale or the registry", () => {
  expect(charsetOfLocale({ LANG: "zh_CN.GBK" })).toBe("GBK");
  expect(charsetOfLocale({ LC_ALL: "de_DE.ISO-8859-15@euro", LANG: "C.UTF-8" })).toBe("ISO-8859-15");
  expect(charsetOfLocale({ LANG: "en_US.utf8" })).toBeUndefined();
  expect(charsetOfRegistry("\r\nHKEY_LOCAL_MACHINE\\SYSTEM\r\n    OEMCP    REG_SZ    936\r\n")).toBe("cp936");
  expect(charsetOfRegistry("    OEMCP    REG_SZ    65001\r\n")).toBeUndefined();
});
