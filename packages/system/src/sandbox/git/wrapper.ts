// A `git` at the front of a sandbox's PATH, which fails at once where the real one would leave work half done:
// - `git config` of a setting that would be held back. So what follows `&&` does not run without it, and husky gives up
//   before it meets its read-only folder.
// - `git worktree remove` of a protected worktree, which would lose its files and index before git met a mount.
// That is a courtesy: nothing that gets past it can change a protected file.
import { basename } from "node:path";
import type { Launch } from "../../processes/child.ts";
import { findProgram } from "../../processes/shell.ts";
import type { SandboxView } from "../layers.ts";
import { addToStandIn, STAND_IN } from "../temporary-folder.ts";
import { ALLOWED_NAMES } from "./allowed-settings.ts";

const FOLDER = ".git-wrapper";

const SCRIPT = `#!/bin/sh
set -f; IFS=:; rest=
for folder in $PATH; do [ "$folder/git" -ef "$0" ] || rest=$rest:$folder; done
PATH=\${rest#:}; unset IFS
held_back() (
  while [ "$1" = -C ]; do cd "$2" || exit; shift 2; done
  [ "$1" = config ] && shift || exit
  while case $1 in set | --local | --add | --replace-all | --bool) ;; *) false ;; esac; do shift; done
  case $#:$1:$2 in 2:*:-*) exit 1 ;; 2:[!-]*.*:*) ;; *) exit 1 ;; esac
  printf '%s\\n' "$1" | grep -Eiqv '${ALLOWED_NAMES}' &&
    [ -L "$(git rev-parse --git-common-dir)/config" ] && printf %s "$1"
)
protected_worktree() (
  while case $1 in -C) shift; cd "$1" || exit ;; -c) shift ;; -*) ;; *) false ;; esac; do shift; done
  [ "$1 $2" = "worktree remove" ] || exit
  shift 2
  for word; do case $word in -*) ;; *) name=$word ;; esac; done
  git worktree list --porcelain | sed -n 's/^worktree //p' | while IFS= read -r tree; do
    case $tree in */"$name") ;; *) [ "$tree" -ef "$name" ] || continue ;; esac
    [ -f "$tree/.git" ] && [ ! -w "$tree/.git" ] && printf '%s\\n' "$tree"
  done | grep -m 1 .
)
case " $* " in *" worktree remove "*)
  if tree=$(name=; protected_worktree "$@" 2>/dev/null); then
    printf "fatal: cannot remove the worktree '%s': read-only in the sandbox. Nothing was deleted.\\n" "$tree" >&2
    exit 128
  fi
esac
case " $* " in *" config "*)
  if name=$(held_back "$@" 2>/dev/null); then
    printf 'error: could not write config file for %s: read-only in the sandbox\\n' "$name" >&2
    exit 1
  fi
esac
exec git "$@"
`;

export function installGitWrapper(temporary: string, { folder, env }: Launch): void {
  if (findProgram("git", folder, env) !== undefined) addToStandIn(temporary, `${FOLDER}/git`, SCRIPT, 0o755);
}

export function withGitWrapper(launch: Launch, { layers }: SandboxView): Launch {
  const { PATH } = launch.env;
  const isNeeded = layers.some(({ link, path }) => link !== undefined || basename(path) === "commondir");
  if (PATH === undefined || !isNeeded || process.platform !== "linux") return launch;
  return { ...launch, env: { ...launch.env, PATH: `/tmp/${STAND_IN}/${FOLDER}:${PATH}` } };
}
