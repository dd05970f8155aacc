import { programName, type ReadLine, UNKNOWN, type Word } from "./simple-command.ts";

type Argv = readonly Word[];

export const names = (list: string) => new Set(list.split(" "));

export const SHELLS = names("sh bash dash ash zsh ksh mksh fish csh tcsh nu pwsh powershell cmd source .");
/** They run the command that follows their options. */
export const WRAPPERS = names(
  "env sudo doas pkexec command builtin exec nohup nice ionice time timeout stdbuf setsid unbuffer " +
    "busybox strace ltrace chrt taskset unshare nsenter caffeinate xargs flock chroot watch wsl start call",
);
/** A file comes before their command. */
export const TAKE_A_FILE = names("flock chroot");
/** They take shell text in an argument. */
export const TAKE_A_LINE = names(
  "eval trap alias watch su runuser script flock parallel iex invoke-expression",
);

/** Far more than any honest line needs. */
const MAX_WRAPPED = 200;

const isOption = (value: string) => value.startsWith("-");
/** An option, a variable for env, or a number such as a time-out. */
export const isSetting = (value: string) => /^(-|\w+=|\d[\d.,]*[smhd]?$|0x)/.test(value);

/** A word after an option may be its value or the command, so both readings are given. */
function afterOptions(args: Argv, filesFirst: number): Argv[] {
  const found: Argv[] = [];
  for (const [index, { value, exact }] of args.entries()) {
    if (exact && isSetting(value)) continue;
    found.push(args.slice(index));
    if (!isOption(args[index - 1]?.value ?? "") && filesFirst-- === 0) break;
    if (found.length > MAX_WRAPPED) break;
  }
  return found;
}

/** A command as written, and as it is once xargs or find has put its input in place of `mark`. */
function filledIn(words: Argv, mark: string): Argv[] {
  return [words, [...words.map((word) => (word.value.includes(mark) ? UNKNOWN : word)), UNKNOWN]];
}

function runByXargs(args: Argv): Argv[] {
  const replace = /^(-[0rtpx]*[IiJ]|--replace=?)/;
  const at = args.findIndex(({ value }) => replace.test(value));
  const option = args[at]?.value ?? "";
  const apart = /^-[0rtpx]*[IJ]$/.test(option) ? args[at + 1] : undefined;
  const mark = (apart?.value ?? option.replace(replace, "")) || "{}";
  return afterOptions(args, 0)
    .filter(([first]) => !first?.exact || first !== apart)
    .flatMap((words) => filledIn(words, mark));
}

function runByFind(args: Argv): Argv[] {
  const starts = args.flatMap(({ value }, index) => (/^-(exec|ok)(dir)?$/.test(value) ? [index + 1] : []));
  return starts.slice(0, MAX_WRAPPED).flatMap((start) => filledIn(args.slice(start), "{}"));
}

/** The text may be one argument, all of them joined, or what follows `name=` in an alias or an option. */
function inLines(args: Argv, shell: string, readLine: ReadLine): Argv[] {
  const values = args.filter(({ exact }) => exact).map(({ value }) => value);
  const lines = [...values, values.join(" "), ...values.map((value) => value.replace(/^[\w-]+=/, ""))];
  const found = [...new Set(lines)].flatMap((line) => readLine(line, shell).map(({ words }) => words));
  return values.length < args.length ? [...found, [UNKNOWN]] : found;
}

function runByShell(shell: string, args: Argv, readLine: ReadLine): Argv[] {
  const takesLine = /^p(wsh|owershell)$|^cmd$/.test(shell)
    ? /^(-c|-command|\/[ck])$/i
    : /^(-[a-z]*c[a-z]*|--command)$/;
  const flag = args.findIndex(({ value }) => takesLine.test(value));
  if (flag >= 0) return inLines(args.slice(flag + 1), shell, readLine);
  // A script is a program like any other. Without one, the commands come from stdin or an encoded argument.
  const script = args[0];
  const known = script?.exact && /^(--(version|help)$|(?![-+]|\/dev\/|\/proc\/))/.test(script.value);
  return known ? [] : [[UNKNOWN]];
}

function runDirectly([program, ...args]: Argv, readLine: ReadLine): Argv[] {
  if (!program?.exact) return [];
  const name = programName(program.value);
  if (SHELLS.has(name)) return runByShell(name, args, readLine);
  if (name === "xargs") return runByXargs(args);
  if (name === "find") return runByFind(args);
  if (name === "command" && /^-[vV]$/.test(args[0]?.value ?? "")) return [];
  const given = (option: RegExp) => args.some(({ value }) => option.test(value));
  const hidden =
    (name === "env" && given(/^(-[iv0]*S|--s)/)) ||
    (name === "sudo" && given(/^-[si]$/)) ||
    (name === "su" && !given(/^(-c$|--command)/));
  return [
    ...(hidden ? [[UNKNOWN]] : []),
    ...(WRAPPERS.has(name) ? afterOptions(args, TAKE_A_FILE.has(name) ? 1 : 0) : []),
    ...(TAKE_A_LINE.has(name) ? inLines(args, "sh", readLine) : []),
  ];
}

/** A command, and all that it may run through wrappers and shells. It errs towards too many, so it serves only to restrict. */
export function withWrapped(command: Argv, readLine: ReadLine): Argv[] {
  let found = [command];
  for (let next = 0; next < found.length; next++) {
    if (found.length > MAX_WRAPPED) return [...found, [UNKNOWN]];
    found = found.concat(runDirectly(found[next] ?? [], readLine));
  }
  return found;
}
