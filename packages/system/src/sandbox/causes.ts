import { basename, resolve } from "node:path";
import { isWithin, shownPath } from "@tool-host/core";
import { visible } from "@tool-host/protocol";
import { gitCause, keptByCheckout } from "./git/causes.ts";
import { accessTo, type SandboxView } from "./layers.ts";

/** Errors come last, and an expression must not be run over all that a command can print. */
export const EXAMINED_CHARS = 16_000;

const WRITING = /read-only file ?system|\bEROFS\b|resource busy|\bEBUSY\b/i;
const DENIAL =
  /permission denied|not permitted|\bEACCES\b|\bEPERM\b|unsupported file type|only add regular files/i;
const ABSENCE = /no such file|not found|cannot find|does not exist|\bENOENT\b/i;
const NETWORK =
  /could(n't| not) (resolve|connect)|failed to connect|name resolution|getaddrinfo|network is unreachable|connection refused|proxy authentication required|\b(EAI_AGAIN|ENOTFOUND|ENETUNREACH|ECONNREFUSED)\b/i;
const PRIVILEGE = /no such process|no new privileges|^sudo: |new namespace|unshare failed/im;
const GPU = /no (cuda|nvidia|hip|gpu)|nvidia driver|cuda (driver|is not available|unavailable)/i;

interface Circumstances {
  view: SandboxView;
  root: string;
  /** The command's working folder. */
  folder: string;
  /** The sites that it was refused, each with why. */
  refused: readonly string[];
}

/** Judged by the view alone: whether a hidden path exists is not to be told. */
function hiddenPathIn(lines: string[], { view, root, folder }: Circumstances): string | undefined {
  const { layers, links, home } = view;
  const masked = layers.filter(({ access }) => access === "hidden").map(({ path }) => path);
  const everywhere = ["/proc", "/dev", ...links.map(({ path }) => path)];
  const isHidden = (path: string) =>
    accessTo(layers, path) === "hidden" &&
    !everywhere.some((each) => isWithin(each, path)) &&
    (!isWithin("/tmp", path) || [home, ...masked].some((each) => isWithin(each, path)));
  for (const line of lines.filter((each) => DENIAL.test(each) || ABSENCE.test(each))) {
    const words = line.split(/[\s'"`‘’:,()]+/).filter(Boolean);
    const named = masked.find((path) =>
      DENIAL.test(line)
        ? words.includes(basename(path))
        : words.some((word) => resolve(folder, word) === path),
    );
    const paths = words.filter((word) => word.includes("/") && !word.startsWith("//"));
    const found = named ?? paths.map((word) => resolve(folder, word)).find(isHidden);
    if (found !== undefined) return visible(shownPath(root, found).slice(0, 200));
  }
  return undefined;
}

/** git switches branches with status 0 although it could not write a file, and a commit would then undo that file's change. */
export const leftHalfDone = (output: string) => keptByCheckout(output.slice(-EXAMINED_CHARS)) !== undefined;

export const describeRefusals = (refused: readonly string[]) =>
  `refused to connect to ${refused.slice(-5).join(", ")}`;

/** How the sandbox may have made a command fail, going by what it printed. */
export function likelyCause(output: string, circumstances: Circumstances): string | undefined {
  const text = output.slice(-EXAMINED_CHARS);
  const { refused, view } = circumstances;
  if (refused.length > 0)
    return `it ${describeRefusals(refused)}, and it has no network beyond the sites that the owner allows`;
  const byGit = gitCause(text, circumstances);
  if (byGit !== undefined) return byGit;
  if (WRITING.test(text))
    return "only the workspace and the temporary folder can be changed, and no file that runs by itself or that a rule protects";
  const hidden = hiddenPathIn(text.split("\n"), circumstances);
  if (hidden !== undefined) return `it hides ${hidden}`;
  if (NETWORK.test(text))
    return "it has no network, except for programs that obey HTTP_PROXY, with the login in it, and to the sites that the owner then allows";
  if (PRIVILEGE.test(text)) return "a command sees only its own processes, and can gain no privileges";
  return !view.gpu && GPU.test(text) ? "it has no GPU unless the owner sets sandbox.gpu" : undefined;
}
