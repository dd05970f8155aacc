import { basename, dirname, join } from "node:path";
import type { Fact } from "../fact.ts";
import { type Located, shownPath } from "../paths/locate.ts";
import { look } from "../paths/look.ts";
import { GitControls } from "./git-controls.ts";
import { comparable } from "./name-list.ts";
import { SECRET, SELF_RUNNING } from "./reasons.ts";
import { inSecretFolder, namesSecretFile } from "./secret-names.ts";
import { leadsToSelfRunning, type SelfRunning, selfRunningKind } from "./self-running-names.ts";

/** Made anew for each decision, so what is learnt of the disk is kept for as long as it is. */
interface Surroundings {
  root: string;
  isPluginFile?: (real: string) => boolean;
}

const gitControls = new WeakMap<Surroundings, GitControls>();

/** By its name alone. */
export function isSecret(path: string): boolean {
  const name = comparable(path);
  return inSecretFolder(name) || namesSecretFile(name);
}

/** Whether, by its name alone, some program would run what is written here without the owner starting it. */
export function runsByItself(path: string): boolean {
  return selfRunningKind(comparable(path)) !== undefined;
}

/** A Python environment may have any name. */
export const isEnvironment = (folder: string) =>
  ["pyvenv.cfg", "conda-meta"].some((mark) => look(join(folder, mark)) !== undefined);

/** A package may be called `credentials`, and a Python environment `.env`. */
function isOrdinaryFolder(real: string): boolean {
  return look(real)?.isDirectory() === true && (!basename(real).startsWith(".") || isEnvironment(real));
}

function startsProgram(
  { real, mayBeLink, isDoomed }: Located,
  name: string,
  surroundings: Surroundings,
): boolean {
  if (/\/(bin|scripts)\/[^/]+$/.test(name) && isEnvironment(dirname(dirname(real)))) return !isDoomed;
  const asLink = mayBeLink === true && !look(real)?.isDirectory();
  if (asLink && leadsToSelfRunning(name)) return true;
  const controls = gitControls.get(surroundings) ?? new GitControls(surroundings.root);
  gitControls.set(surroundings, controls);
  return controls.cover(real, name, asLink);
}

/** Why this use of a file needs a question of its own, if it does. */
export function sensitivity(
  access: "read" | "write",
  path: Located,
  surroundings: Surroundings,
): Fact | undefined {
  const { real, spelled } = path;
  const name = comparable(real);
  const names = spelled === real ? [name] : [name, comparable(shownPath(surroundings.root, spelled))];
  const secret = names.some(
    (each) => inSecretFolder(each) || (namesSecretFile(each) && !isOrdinaryFolder(real)),
  );
  if (access === "read") return secret ? SECRET : undefined;
  // Deleting a hook or a setting can lift a guard. Deleting installed packages cannot.
  const counts = (kind: SelfRunning | undefined) =>
    kind !== undefined && !(path.isDoomed && kind === "generated");
  if (
    surroundings.isPluginFile?.(real) ||
    names.some((each) => counts(selfRunningKind(each))) ||
    startsProgram(path, name, surroundings)
  )
    return SELF_RUNNING;
  return secret && look(real) ? SECRET : undefined;
}
