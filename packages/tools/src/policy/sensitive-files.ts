import { sep } from "node:path";
import { type Located, shownPath } from "../paths/locate.ts";

/**
 * Matches paths that end in one of `names` or lie under one, where `*` stands for any part of a name.
 * Case is ignored everywhere, because any disk may ignore it.
 */
function named(names: string[], tail = "(/|$)"): RegExp {
  const patterns = names.map((name) => name.replaceAll(".", "\\.").replaceAll("*", "[^/]*"));
  return new RegExp(`(^|/)(${patterns.join("|")})${tail}`, "i");
}

const words = (list: string) => list.trim().split(/\s+/);

const SECRET_NAMES = words(`
  .env .env.* *.env .envrc .dev.vars *.tfvars *.tfstate *.tfstate.backup
  id_rsa* id_dsa* id_ecdsa* id_ed25519* *.pem *.key *.p12 *.pfx *.ppk *.jks *.keystore *.kdbx
  .netrc _netrc .npmrc .pypirc .pgpass .git-credentials .htpasswd .vault-token
  credentials.json .credentials.json secrets.json secrets.yaml secrets.yml secrets.toml
  .docker/config.json .kube/config .cargo/credentials* .config/gh/hosts.yml`);
const SECRET_FILES = named(SECRET_NAMES, "$");
const SECRET_FOLDERS = named([
  ...words(".ssh .gnupg .aws .azure .config/gcloud .password-store"),
  "*.set-aside-secret", // As the sandbox renames one.
]);
const NOT_SECRET = named(["*.example", "*.sample", "*.template", "*.dist", "*.pub"], "$");

const SELF_RUNNING_NAMES = [
  ...words(`
    .husky .githooks .pre-commit-config.yaml lefthook.yml .lefthook.yml .gitconfig .config/git .hg/hgrc
    .vscode/tasks.json .vscode/settings.json .vscode/launch.json .vscode/mcp.json *.code-workspace
    .idea/workspace.xml .idea/runConfigurations .idea/*Tasks.xml .zed/tasks.json .zed/settings.json
    .devcontainer .devcontainer.json .exrc .vimrc .nvim.lua .dir-locals.el .envrc
    .mcp.json .cursor/mcp.json .cursor/hooks.json .claude/settings*.json .claude/hooks .claude.json
    .codex/config.toml .gemini/settings.json opencode.json opencode.jsonc .opencode
    .bashrc .bash_profile .bash_login .bash_logout .bash_aliases .profile .zshrc .zshenv .zprofile .zlogin
    .zlogout .cshrc .tcshrc .kshrc .config/fish *profile.ps1 .xprofile .xinitrc .ssh
    .config/autostart .config/systemd Library/LaunchAgents`),
  "Start Menu/Programs/Startup",
];
const RUN_BY_THEMSELVES = named(SELF_RUNNING_NAMES);
const THEIR_FOLDERS = named(
  SELF_RUNNING_NAMES.flatMap((name) => /^\.[^/]+(?=\/)/.exec(name) ?? []),
  "$",
);
/** Hooks and settings, a submodule's and a worktree's too, and the files that tell git where to find those. */
const GIT_CONTROL =
  /(^|\/)\.git(\/((modules|worktrees)\/.+\/)?(hooks(\/.*)?|config(\.worktree)?|commondir))?$/is;

/** Windows drops a name's trailing dots and spaces, and reads `name:stream` as the file `name`. */
function comparable(path: string): string {
  return sep === "/" ? path : path.replaceAll("\\", "/").replace(/(?<!^.):[^/]*|[. ]+(?=[/:]|$)/g, "");
}

export function isSecret(path: string): boolean {
  const name = comparable(path);
  return SECRET_FOLDERS.test(name) || (SECRET_FILES.test(name) && !NOT_SECRET.test(name));
}

/** Whether some program would run what is written here without the owner starting it. */
export function runsByItself(path: string): boolean {
  const name = comparable(path);
  return RUN_BY_THEMSELVES.test(name) || GIT_CONTROL.test(name);
}

/** Whether a link here would give a file of any name the place of one that runs by itself, as `.vscode` would. */
export function leadsToSelfRunning(link: string): boolean {
  return THEIR_FOLDERS.test(link) || /\/\.git\/(modules|worktrees)(\/|$)/i.test(link);
}

/** Why this use of a file needs a question of its own, if it does. */
export function sensitivity(
  access: "read" | "write",
  path: Located,
  { root, isPluginFile }: { root: string; isPluginFile?: (real: string) => boolean },
): string | undefined {
  const named = (test: (path: string) => boolean) =>
    test(path.real) || (path.spelled !== path.real && test(shownPath(root, path.spelled)));
  if (access === "read") return named(isSecret) ? "it may hold a secret" : undefined;
  return isPluginFile?.(path.real) || named(runsByItself)
    ? "it is a file that later runs by itself"
    : undefined;
}
