import type { Launch } from "../../processes/child.ts";
import { ALLOWED_NAMES } from "./allowed-settings.ts";

const GIT_FUNCTION = `() {
  export -nf git
  local where=() words=("$@") allowed='${ALLOWED_NAMES}'
  while [[ \${words[0]-} == -C ]]; do where+=("\${words[@]:0:2}"); words=("\${words[@]:2}"); done
  if [[ \${words[0]-} == config ]]; then
    words=("\${words[@]:1}")
    while [[ \${words[0]-} =~ ^(set|--local|--add|--replace-all|--bool)$ ]]; do words=("\${words[@]:1}"); done
    if [[ \${#words[@]} == 2 && \${words[0]} == [!-]*.* && \${words[1]} != -* && ! \${words[0],,} =~ $allowed &&
      -L $(command git "\${where[@]}" rev-parse --path-format=absolute --git-common-dir 2>/dev/null)/config ]]; then
      echo "error: could not write config file for \${words[0]}: read-only in the sandbox" >&2
      return 1
    fi
  fi
  command git "$@"
}`;

/**
 * Has a `git config` that was typed fail if its setting would be held back, so that what follows `&&` does not run
 * without it. That is a courtesy: whatever gets past it changes only the copy. Other commands do not get the function,
 * since scripts expect `command -v git` to give a path.
 */
export function withGitFunction(launch: Launch): Launch {
  const texts = [...launch.args, ...Object.values(launch.env)];
  if (!texts.some((text) => /\bgit( -C \S{1,4096})? config /.test(text))) return launch;
  return { ...launch, env: { "BASH_FUNC_git%%": GIT_FUNCTION, ...launch.env } };
}
