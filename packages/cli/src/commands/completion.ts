import { Argument, type Command, Option } from "commander";
import type { Shell } from "../completion/shells.ts";
import { command } from "../declare.ts";

const SHELLS: Shell[] = ["bash", "zsh", "fish", "powershell"];

const SET_UP = `
To set it up, add one line to the shell's start-up file:
  ~/.bashrc                   eval "$(tool-host completion bash)"
  ~/.zshrc, after compinit    source <(tool-host completion zsh)
  ~/.config/fish/config.fish  tool-host completion fish | source
  PowerShell's $PROFILE       tool-host completion powershell | Out-String | Invoke-Expression`;

export function declareCompletion(program: Command): void {
  command(
    program,
    "completion",
    "Print the script with which a shell completes commands, flags and names",
    "fish > ~/.config/fish/completions/tool-host.fish",
  )
    .addHelpText("after", SET_UP)
    .addArgument(new Argument("<shell>").choices(SHELLS))
    // The script runs this at each Tab. The line is in the environment, where other users cannot read an invite in it.
    .addOption(new Option("--answer").hideHelp())
    .action(async (shell: Shell, { answer }: { answer?: boolean }) => {
      const { answerFor, scriptFor } = await import("../completion/shells.ts");
      const { COMP_LINE: line = "", COMP_WORD: word = "" } = process.env;
      process.stdout.write(answer ? await answerFor(shell, program, line, word) : scriptFor(shell));
    });
}
