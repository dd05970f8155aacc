import { ALLOWED_NAMES } from "./allowed-settings.ts";

/**
 * Has `git config` in a command's own bash fail for a setting that would be held back, so that what follows `&&` does
 * not run without it. That is a courtesy. Whatever gets past it changes only the copy.
 */
export const GIT_SCRIPT = `local where=() words=("$@")
while [[ \${words[0]-} == -C ]]; do where+=("\${words[@]:0:2}"); words=("\${words[@]:2}"); done
[[ \${words[0]-} == config ]] || return 0
words=("\${words[@]:1}")
while [[ \${words[0]-} =~ ^(set|--local|--add|--replace-all|--bool)$ ]]; do words=("\${words[@]:1}"); done
local name=\${words[0]-} allowed='${ALLOWED_NAMES}'
[[ \${#words[@]} == 2 && $name == [!-]*.* && \${words[1]} != -* && ! \${name,,} =~ $allowed ]] || return 0
[[ -L $(command git "\${where[@]}" rev-parse --path-format=absolute --git-common-dir 2>&-)/config ]] || return 0
echo "error: could not write config file for $name: read-only in the sandbox" >&2
return 1
`;

/** The variable by which bash inherits the function. `script` is where the sandbox has `GIT_SCRIPT`. */
export const gitFunction = (script: string) => ({
  "BASH_FUNC_git%%": `() { if [[ " $* " == *" config "* && -r ${script} ]]; then . ${script} || return; fi; command git "$@"; }`,
});
