// Tells the owner when a command line plainly deletes or wipes. It only warns: a line that it passes may do the same.
import type { CardCaution } from "../cards/card.ts";
import { programName, type ReadLine, type Word } from "../policy/simple-command.ts";
import { names, withWrapped } from "../policy/wrappers.ts";

export const DESTROYS: CardCaution = {
  code: "destroys",
  grave: true,
  en: "This command deletes or overwrites data, which may be gone for good.",
  zh: "这条命令会删除或覆盖数据，之后可能无法找回。",
};

const ALWAYS = names(
  "rm rmdir unlink shred srm truncate wipefs blkdiscard mkfs mke2fs dropdb rimraf " +
    "del erase rd ri remove-item clear-content clear-recyclebin format format-volume clear-disk",
);

/** By program, what its arguments hold when it destroys. Each argument has a space before and after it. */
const WITH_ARGUMENTS = new Map([
  ["dd", [/ of=(?!\/dev\/null )/]],
  ["find", [/ -delete /]],
  ["rsync", [/ --(del|remove-source-files)/]],
  ["robocopy", [/ \/(mir|purge) /i]],
  ["diskutil", [/ (erase|zero|secureErase|partition)/i]],
  ["crontab", [/ -r /]],
  ["docker", [/ (prune|volume rm) /]],
  [
    "git",
    [
      / clean (\S+ )*?(-[dxXq]*f|--force)/,
      / reset (\S+ )*?--hard /,
      / (checkout|switch) (\S+ )*?(--|\.|-f|--force|--discard-changes) /,
      / restore (?!--staged (?!--worktree))/,
      / stash (drop|clear) /,
      / branch (\S+ )*?-D /,
      / push (\S+ )*?(-[fd] |--force|--delete |--mirror |[+:])/,
    ],
  ],
]);

/** Each wrapper has the rest of the line read again, so a longer line is not searched for wrapped commands. */
const MAX_UNWRAPPED = 4096;
const MAX_ARGUMENTS = 100;

function destroys([program, ...args]: readonly Word[]): boolean {
  if (!program?.exact) return false;
  const name = programName(program.value).replace(/^mkfs\..*/, "mkfs");
  if (ALWAYS.has(name)) return true;
  // The words of a commit's message are no arguments.
  const values = args.slice(0, MAX_ARGUMENTS).map(({ value }) => value.replace(/\s/g, "_") || "_");
  return WITH_ARGUMENTS.get(name)?.some((pattern) => pattern.test(` ${values.join(" ")} `)) ?? false;
}

export function isDestructive(line: string, shell: string, readLine: ReadLine): boolean {
  return readLine(line, shell).some(({ words }) =>
    (line.length > MAX_UNWRAPPED ? [words] : withWrapped(words, readLine)).some(destroys),
  );
}
