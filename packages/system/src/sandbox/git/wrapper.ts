// A `git` at the front of a sandbox's PATH, which has `git config` fail for a setting that would be held back. So what
// follows `&&` does not run without it, and husky gives up before it meets its read-only folder. That is a courtesy:
// whatever gets past it changes only the copy.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { orUndefined } from "@tool-host/protocol";
import { PinnedFolder } from "../../disk/pinned-folder.ts";
import type { Launch } from "../../processes/child.ts";
import { findProgram } from "../../processes/shell.ts";
import type { SandboxView } from "../layers.ts";
import { STAND_IN } from "../temporary-folder.ts";
import { ALLOWED_NAMES } from "./allowed-settings.ts";

const FOLDER = `${STAND_IN}/.git-wrapper`;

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
case " $* " in *" config "*)
  if name=$(held_back "$@" 2>/dev/null); then
    printf 'error: could not write config file for %s: read-only in the sandbox\\n' "$name" >&2
    exit 1
  fi
esac
exec git "$@"
`;

/** A file tool may have put a link in its way by now. Then there is no wrapper. */
export function installGitWrapper(temporary: string, { folder, env }: Launch): void {
  if (findProgram("git", folder, env) === undefined) return;
  const write = (own: PinnedFolder) => writeFileSync(own.at("git"), SCRIPT, { mode: 0o755, flag: "wx" });
  orUndefined(() => PinnedFolder.open(join(temporary, FOLDER), { create: () => undefined }).use(write));
}

export function withGitWrapper(launch: Launch, { layers }: SandboxView): Launch {
  const { PATH } = launch.env;
  if (PATH === undefined || !layers.some(({ link }) => link !== undefined)) return launch;
  return { ...launch, env: { ...launch.env, PATH: `/tmp/${FOLDER}:${PATH}` } };
}
