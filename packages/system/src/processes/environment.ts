import { dirname } from "node:path";
import { type Config, windowsProgram } from "@tool-host/platform";
import { type Environment, loginEnvironment } from "./login-shell.ts";
import { outputOf } from "./system-programs.ts";

const names = (list: string) => list.trim().split(/\s+/);

/** Whole names and no prefixes: beside `CONDA_PREFIX` or `CARGO_HOME` there may be a token. */
const ALLOWED = names(`
  PATH HOME USER LOGNAME SHELL TMPDIR TZ MANPATH
  LANG LANGUAGE LC_ALL LC_COLLATE LC_CTYPE LC_MESSAGES LC_MONETARY LC_NUMERIC LC_TIME LOCALE_ARCHIVE
  XDG_CACHE_HOME XDG_CONFIG_DIRS XDG_CONFIG_HOME XDG_DATA_DIRS XDG_DATA_HOME XDG_RUNTIME_DIR XDG_STATE_HOME
  SSL_CERT_DIR SSL_CERT_FILE CURL_CA_BUNDLE REQUESTS_CA_BUNDLE NODE_EXTRA_CA_CERTS NIX_SSL_CERT_FILE
  CC CXX CFLAGS CXXFLAGS CPPFLAGS LDFLAGS CPATH C_INCLUDE_PATH CPLUS_INCLUDE_PATH LIBRARY_PATH LD_LIBRARY_PATH
  PKG_CONFIG_PATH CMAKE_PREFIX_PATH VCPKG_ROOT SDKROOT DEVELOPER_DIR
  CUDA_HOME CUDA_PATH CUDA_ROOT CUDA_VISIBLE_DEVICES CUDA_DEVICE_ORDER ROCM_PATH HIP_VISIBLE_DEVICES HF_HOME
  CONDA_PREFIX CONDA_DEFAULT_ENV CONDA_EXE CONDA_PYTHON_EXE CONDA_SHLVL MAMBA_EXE MAMBA_ROOT_PREFIX
  VIRTUAL_ENV PYTHONPATH PYENV_ROOT PYENV_VERSION
  NVM_DIR NVM_BIN NODE_PATH PNPM_HOME VOLTA_HOME FNM_DIR BUN_INSTALL DENO_INSTALL
  GOPATH GOROOT GOBIN GOMODCACHE CARGO_HOME RUSTUP_HOME RUSTUP_TOOLCHAIN
  JAVA_HOME MAVEN_HOME GRADLE_HOME SDKMAN_DIR ANDROID_HOME ANDROID_SDK_ROOT DOTNET_ROOT
  GEM_HOME GEM_PATH RBENV_ROOT PERL5LIB ASDF_DIR ASDF_DATA_DIR MISE_DATA_DIR
  HOMEBREW_PREFIX HOMEBREW_CELLAR HOMEBREW_REPOSITORY NIX_PATH NIX_PROFILES`);

const ALLOWED_ON_WINDOWS = names(`
  PATHEXT COMSPEC SYSTEMROOT SYSTEMDRIVE WINDIR OS TEMP TMP USERNAME USERDOMAIN USERPROFILE HOMEDRIVE HOMEPATH
  APPDATA LOCALAPPDATA PROGRAMDATA ALLUSERSPROFILE PUBLIC PROGRAMFILES PROGRAMFILES(X86) PROGRAMW6432
  COMMONPROGRAMFILES COMMONPROGRAMFILES(X86) PSMODULEPATH COMPUTERNAME NUMBER_OF_PROCESSORS
  PROCESSOR_ARCHITECTURE INCLUDE LIB LIBPATH`);

/** Without a terminal nobody can answer, so whatever would wait for a person fails or goes on at once. */
const UNATTENDED: Environment = {
  TERM: "dumb",
  GIT_PAGER: "cat",
  EDITOR: "false",
  VISUAL: "false",
  GIT_EDITOR: "false",
  GIT_MERGE_AUTOEDIT: "no",
  GIT_TERMINAL_PROMPT: "0",
  GCM_INTERACTIVE: "never",
  DEBIAN_FRONTEND: "noninteractive",
  // Python would otherwise keep what it prints to a pipe until it exits.
  PYTHONUNBUFFERED: "1",
};

interface EnvironmentSources {
  platform: string;
  login: Environment;
  /** This process's own variables. Only a name in `pass` is looked up here. */
  own: NodeJS.ProcessEnv;
  pass: readonly string[];
  set: Environment;
  /** The folder of the Node.js that runs this, put last on the PATH. */
  nodeFolder: string;
  terminal: boolean;
}

export function composeEnvironment(sources: EnvironmentSources): Environment {
  const { platform, pass, nodeFolder } = sources;
  const onWindows = platform === "win32";
  // Windows takes `Path` and `PATH` for one name, and is free to pick either if it gets both.
  const spell = (name: string) => (onWindows ? name.toUpperCase() : name);
  const pick = (from: NodeJS.ProcessEnv, list: readonly string[]): Environment => {
    // Listing this process's own variables takes longer than all the rest.
    if (list.length === 0) return {};
    const wanted = new Set(onWindows ? list.map(spell) : list);
    const kept = Object.entries(from).filter(
      ([name, value]) => value !== undefined && wanted.has(spell(name)),
    );
    return Object.fromEntries(kept.map(([name, value = ""]) => [spell(name), value]));
  };

  const allowed = pick(sources.login, onWindows ? [...ALLOWED, ...ALLOWED_ON_WINDOWS] : ALLOWED);
  const separator = onWindows ? ";" : ":";
  const folders = new Set([...(allowed.PATH?.split(separator) ?? []), nodeFolder]);
  return {
    ...(!onWindows && { LANG: platform === "darwin" ? "en_US.UTF-8" : "C.UTF-8" }),
    ...allowed,
    PATH: [...folders].join(separator),
    ...(sources.terminal ? { TERM: "xterm-256color" } : UNATTENDED),
    ...(!sources.terminal && !onWindows && { PAGER: "cat" }),
    ...pick(sources.own, pass),
    ...pick(sources.login, pass),
    ...pick(sources.set, Object.keys(sources.set)),
  };
}

/** Windows has no login shell: a process gets the user's variables from the system when it starts. */
function ownersVariables(): Promise<Environment> {
  return process.platform === "win32" ? Promise.resolve(process.env as Environment) : loginEnvironment();
}

/** The environment of a command, under the settings as they are now. */
export async function commandEnvironment(config: Config, { terminal = false } = {}): Promise<Environment> {
  return composeEnvironment({
    platform: process.platform,
    login: await ownersVariables(),
    own: process.env,
    pass: config.get("env.pass"),
    set: config.family("env.set."),
    nodeFolder: dirname(process.execPath),
    terminal,
  });
}

/** Asks the login shell now, so that the first command need not wait for it. Never rejects. */
export async function warmCommandEnvironment(): Promise<void> {
  await ownersVariables();
}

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
  return (onWindows ??= outputOf(windowsProgram("reg.exe"), ["query", REGISTRY_KEY, "/v", "OEMCP"]).then(
    charsetOfRegistry,
    () => undefined,
  ));
}
