// What can be told of a text that may be a command line, for any shell and without parsing it. In doubt, it may run.

/** How far back a word's surroundings are read, which keeps the work linear. */
const NEAR = 160;

/** The pieces of a line, for as long as its quoting is sure: a comment, a here-document or a substitution ends that. */
const PIECE =
  /[^'"`\\#<$]+|(?<=\S)#|<(?!<)|\$(?![('"])|\\[^]|'[^']*'|"(?:[^"`$\\]|\\[^]|\$(?!\()){0,4096}"/gy;
const WORD = /(?:[^\s'"\\]|\\.|'[^']*'|"[^"]*"|['"\\])+/g;

/** These read all their arguments as code. */
const EVALUATOR =
  /(?<![\w.-])(?:eval|ssh|su|watch|trap|alias|xargs|parallel|tmux|screen|[gm]?awk|sed|cmd|pwsh|powershell|iex) /;
/** After one of these, the next word is code. */
const CODE_OPTION =
  /(?: -[a-z]{0,3}[cx]| --(?:exec|command|run|eval)|(?:node|perl|ruby|php) -[a-z]{0,3}[epr])[ =]+\S*$/;
const INTO_SHELL =
  /\| {0,4}(?:sudo )?(?:[\w/]{0,20}\/)?(?:(?:ba|z|da|k|a|fi)?sh|pwsh|iex|python3?|node|perl|xargs)\b|\beval |source <\(/;
/** These run the word that follows their own options. */
const LAUNCHER =
  /^(?:!|if|then|else|elif|do|while|until|time|exec|eval|command|builtin|env|sudo|doas|nohup|nice|setsid|timeout|xargs|watch|stdbuf)$/;
const MENTION = /(?:\$\{?!?|\$env:|printenv )(\w+)/g;
const AS_CREDENTIAL = /(?:[^\s'"({;&|`]|(?::|bearer|basic|token|password) ["']?)$/i;

/** How a text uses a variable, besides handing it on as a credential. */
type ShellUse = "argument" | "code";

export class ShellText {
  private quotes: Int32Array | undefined;
  private intoShell: boolean | undefined;
  private uses: Map<string, ShellUse> | undefined;

  constructor(readonly text: string) {}

  before(at: number): string {
    return this.text.slice(Math.max(0, at - NEAR), at);
  }

  /** Whether a shell may take the word at `at` for the name of a program. */
  isProgramAt(at: number): boolean {
    const commands = this.before(at)
      .replaceAll("\\\n", "  ")
      .split(/[;&|(`\n]|\{ | -c ["']?/);
    const words = commands.at(-1)?.match(WORD) ?? [];
    if (commands.length === 1 && at > NEAR) words.shift();
    let launched = false;
    return words.every((word, index) => {
      const previous = words[index - 1] ?? "";
      if (LAUNCHER.test(word)) return (launched = true);
      if (/^(?:\w+\+?=|\d?[<>]|["']$)/.test(word) || /^\d?[<>]+$/.test(previous)) return true;
      return launched && (/^[-\d]/.test(word) || /^-[ugpa]$/.test(previous));
    });
  }

  /** Whether what stands at `at` is printed for a shell to run, perhaps through a filter. */
  isEchoedToShell(at: number): boolean {
    return /\b(?:echo|printf) [^\n;&|]*$/.test(this.before(at)) && this.feedsShell();
  }

  /** Where the quotes around `at` close, if they surely make what they hold mere data. */
  endOfData(at: number): number | undefined {
    return (this.quotes ??= this.findQuotes())[at] || undefined;
  }

  useOf(variable: string): ShellUse | undefined {
    return (this.uses ??= this.findUses()).get(variable);
  }

  private feedsShell(): boolean {
    return (this.intoShell ??= INTO_SHELL.test(this.text));
  }

  private findQuotes(): Int32Array {
    const { text } = this;
    const ends = new Int32Array(text.length);
    // To cmd, a single quote is no quote.
    if (this.feedsShell() || (process.platform === "win32" && /[&|]/.test(text))) return ends;
    const evaluator = EVALUATOR.exec(text)?.index;
    let isCode = false;
    for (const { 0: piece, index } of text.slice(0, evaluator).matchAll(PIECE)) {
      const end = index + piece.length;
      if (/^['"]/.test(piece)) ends.fill(isCode ? 0 : end - 1, index + 1, end);
      else if (/^(?!\\)\S*\s/.test(piece)) isCode = CODE_OPTION.test(this.before(end));
    }
    return ends;
  }

  /** One variable can be copied to another, so if any is run, all count as code. */
  private findUses(): Map<string, ShellUse> {
    const mentions = [...this.text.matchAll(MENTION)];
    const startsWord = (at: number) => /(?:^|[\s;&|(`])["']?$/.test(this.text.slice(Math.max(0, at - 2), at));
    const runsOne = mentions.some(({ index }) => startsWord(index) && this.isProgramAt(index));
    const use = runsOne || this.feedsShell() ? "code" : "argument";
    const used = mentions.filter(({ index }) => runsOne || !AS_CREDENTIAL.test(this.before(index)));
    return new Map(used.map(([, name = ""]) => [name, use]));
  }
}
