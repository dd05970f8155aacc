// A script knows no command: at each Tab it asks the program. The answer's first line is `files`, `folders`, `words` or
// `partial` (words that no space follows), and each further line is one word. People keep these scripts in files, so
// that form must stay. Names are others' text: no script evaluates an answer, and each word reaches the line quoted.
import type { Command } from "commander";
import { suggest, type Suggestion } from "./suggest.ts";

/** A command line up to the cursor. */
interface TypedLine {
  /** The finished words, without their quotes. */
  words: string[];
  /** The word at the cursor, likewise. */
  current: string;
  /** The quote that is still open there, or the empty string. */
  quote: string;
}

/** Splits a line that may be unfinished, and expands nothing. `escape` is the shell's escape character. */
function readTypedLine(line: string, escape: string): TypedLine {
  const words: string[] = [];
  let word: string | undefined;
  let [quote, isEscaped] = ["", false];
  const add = (text: string) => (word = (word ?? "") + text);
  for (const character of line) {
    if (isEscaped) {
      if (character !== "\n") add(character);
      isEscaped = false;
    } else if (character === escape && quote !== "'") isEscaped = true;
    else if (character === quote) quote = "";
    else if (quote !== "") add(character);
    else if (character === "'" || character === '"') {
      quote = character;
      add("");
    } else if (!" \t\n".includes(character)) add(character);
    else if (word !== undefined) {
      words.push(word);
      word = undefined;
    }
  }
  return { words, current: word ?? "", quote };
}

export type Shell = "bash" | "zsh" | "fish" | "powershell";

interface Dialect {
  script: string;
  escape: string;
  /** A line of the answer, or undefined if the word cannot be given safely. `kept` characters of it stay on the line. */
  lineFor(suggestion: Suggestion, typed: TypedLine & { kept: number }): string | undefined;
}

/** The line may stand between backticks, where an escaped one starts a command. A script is not told of those. */
const runsInBackticks = (value: string) => value.includes("`");

const bash: Dialect = {
  // Without compopt, which the bash of macOS lacks, files are offered wherever nothing else fits.
  script: `_tool_host() {
  local kind word
  COMPREPLY=()
  {
    IFS= read -r kind
    while IFS= read -r word; do COMPREPLY+=("$word"); done
  } < <(COMP_LINE=\${COMP_LINE:0:COMP_POINT} COMP_WORD=$2 command tool-host completion bash --answer 2>/dev/null </dev/null)
  case $kind in
    folders) compopt +o default -o dirnames ;;
    words) compopt +o default ;;
    partial) compopt +o default -o nospace ;;
  esac 2>/dev/null
  return 0
}
complete -o default -F _tool_host tool-host
`,
  escape: "\\",
  // bash inserts a word as it is. Within quotes, readline drops or adds a quote next to another, so nothing is escaped there.
  lineFor({ value }, { quote, kept }) {
    if (runsInBackticks(value)) return undefined;
    const rest = value.slice(kept);
    if (quote === "") return rest.replace(/[^\w@%+=:,./\u0080-\uffff-]/g, "\\$&");
    return (quote === "'" ? /'/ : /["$\\!]/).test(rest) ? undefined : rest;
  },
};

const zsh: Dialect = {
  script: `#compdef tool-host
_tool_host() {
  local -a answer
  answer=("\${(@f)$(COMP_LINE="\${(j: :)words[1,CURRENT-1]} $QIPREFIX$PREFIX" command tool-host completion zsh --answer 2>/dev/null </dev/null)}")
  local kind=$answer[1]
  shift answer
  case $kind in
    files) compset -P '--[^=]#='; _files ;;
    folders) compset -P '--[^=]#='; _files -/ ;;
    words) _describe tool-host answer ;;
    partial) _describe tool-host answer -S '' ;;
  esac
}
if [[ $zsh_eval_context[-1] == loadautofunc ]]; then _tool_host "$@"; else compdef _tool_host tool-host; fi
`,
  escape: "\\",
  lineFor: ({ value, about }) =>
    runsInBackticks(value) ? undefined : value.replace(/[\\:]/g, "\\$&") + (about ? `:${about}` : ""),
};

const fish: Dialect = {
  script: `function __tool_host
    set -lx COMP_LINE (commandline --current-process --cut-at-cursor | string collect)
    set -l answer (command tool-host completion fish --answer 2>/dev/null </dev/null)
    switch "$answer[1]"
        case files
            __fish_complete_path (commandline --current-token --cut-at-cursor)
        case folders
            __fish_complete_directories (commandline --current-token --cut-at-cursor) ''
        case '*'
            string join \\n -- $answer[2..]
    end
end
complete --command tool-host --erase
complete --command tool-host --no-files --arguments '(__tool_host)'
`,
  escape: "\\",
  lineFor: ({ value, about }) => value + (about ? `\t${about}` : ""),
};

const powershell: Dialect = {
  // With no result at all, PowerShell offers files.
  script: `Register-ArgumentCompleter -Native -CommandName tool-host -ScriptBlock {
    param($word, $command, $cursor)
    $length = $cursor - $command.Extent.StartOffset
    $env:COMP_LINE = $command.Extent.Text.PadRight($length).Substring(0, $length)
    try { $answer = @(tool-host completion powershell --answer 2>$null) } finally { $env:COMP_LINE = $null }
    $answer | Select-Object -Skip 1 | ForEach-Object {
        $each = ConvertFrom-Json $_
        [System.Management.Automation.CompletionResult]::new($each.quoted, $each.value, 'ParameterValue', $each.about)
    }
}
`,
  escape: "`",
  lineFor({ value, about }) {
    // On Windows the program may be started through a .cmd file, and cmd reads these whatever PowerShell has quoted.
    if (/["%&<>^|]/.test(value)) return undefined;
    // PowerShell takes curly quotes for straight ones, and a bare word such as 1kb for a number.
    const isBare = /^(--[a-z-]+|[a-z][\w./:-]*)$/i.test(value);
    const quoted = isBare ? value : `'${value.replace(/['\u2018-\u201b]/g, "$&$&")}'`;
    // In ASCII, since it decodes a program's output by the console's code page.
    return JSON.stringify({ quoted, value, about: about ?? value }).replace(
      /[\u0080-\uffff]/g,
      (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`,
    );
  },
};

const DIALECTS: Record<Shell, Dialect> = { bash, zsh, fish, powershell };

export const scriptFor = (shell: Shell) => DIALECTS[shell].script;

/** `line` ends at the cursor. `replaced` is the end of it that bash will replace, which begins after any `:` or `=`. */
export async function answerFor(shell: Shell, program: Command, line: string, replaced: string) {
  const dialect = DIALECTS[shell];
  const typed = readTypedLine(line, dialect.escape);
  const kept = readTypedLine(line.slice(0, line.length - replaced.length), dialect.escape).current.length;
  const name = typed.words.findIndex((word) => !/^\w+=/.test(word));
  const suggested = await suggest(program, typed.words.slice(name + 1), typed.current);
  if (!Array.isArray(suggested)) return `${suggested}\n`;
  const lines = suggested.flatMap((each) => dialect.lineFor(each, { ...typed, kept }) ?? []);
  return [suggested.some(({ isPartial }) => isPartial) ? "partial" : "words", ...lines, ""].join("\n");
}
