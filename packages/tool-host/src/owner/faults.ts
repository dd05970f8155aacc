// What can be wrong on a host, as data. `doctor` and the owner's window each put it in their own words.
import { accessSync, constants, renameSync, statSync } from "node:fs";
import { join } from "node:path";
import { builtinTools } from "@tool-host/capabilities";
import {
  decide,
  holdsFor,
  isLive,
  type Mode,
  realPath,
  type Rule,
  ruleWarning,
  subjectOf,
} from "@tool-host/core";
import { withFileErrors } from "@tool-host/platform";
import { asideName } from "@tool-host/system";
import { stateFileReset } from "../audit/events.ts";
import { segmentsIn } from "../audit/segments.ts";
import type { HostState } from "../state/host-state.ts";
import type { Pairing } from "../state/pairing.ts";

export type FolderFault =
  | { kind: "leads-elsewhere"; real: string }
  | { kind: "not-a-folder" }
  | { kind: "out-of-reach"; error: unknown };

/** Why a shared folder cannot be used in `mode`, if it cannot. */
export function folderFault(path: string, mode: Mode): FolderFault | undefined {
  try {
    const real = realPath(path);
    if (real !== path) return { kind: "leads-elsewhere", real };
    if (!statSync(path).isDirectory()) return { kind: "not-a-folder" };
    accessSync(path, constants.R_OK | constants.X_OK | (mode === "read-only" ? 0 : constants.W_OK));
    return undefined;
  } catch (error) {
    return { kind: "out-of-reach", error };
  }
}

/** What `doctor` advises for a damaged state file. It is recorded afterwards, since the log may need that file. */
export async function setFileAside(state: HostState, file: string): Promise<void> {
  const aside = asideName(file);
  withFileErrors(file, () => renameSync(file, aside));
  if (file === join(state.home, "config.json")) await keepRoomForHistory(state);
  await state.audit.tryAppend(stateFileReset.of({ file, aside }));
}

/** The rules that let a pairing run any command unasked and unconfined, though its mode promises a question. */
export function rulesAllowingAnyCommand(state: HostState, { mode, pairingId }: Pairing): Rule[] {
  if (mode !== "workspace") return [];
  const now = Date.now();
  const own = state.rules().filter((rule) => holdsFor(rule, pairingId) && isLive(rule, now));
  const rules = own.filter(({ kind }) => kind === "tool" || kind === "group");
  const policy = { mode, rules, now, root: "", stateFolder: "", spillFolder: "" };
  const rulings = builtinTools
    .filter(({ runsCommands }) => runsCommands)
    .flatMap((tool) => decide(subjectOf(tool), [{ kind: "command", line: "", shell: "" }], policy).findings);
  if (rulings.every(({ decision }) => decision === "deny")) return [];
  const allows = (rule: Rule) =>
    rulings.some(({ decision, reason }) => decision === "allow" && reason.fields?.rule === rule);
  return own.filter((rule) => allows(rule) || ruleWarning(rule) !== undefined);
}

/** A larger limit may have gone with the settings, and the very next entry would then drop the oldest. */
async function keepRoomForHistory({ audit, folder, config }: HostState): Promise<void> {
  const files = [audit.path, ...segmentsIn(folder).map(({ path }) => path)];
  const held = files.reduce((sum, path) => sum + (statSync(path, { throwIfNoEntry: false })?.size ?? 0), 0);
  // Entries begin to go when the log holds three quarters of its limit.
  if (held > 0.75 * config.get("auditMaxBytes"))
    await config.set("auditMaxBytes", `${Math.ceil((2 * held) / 2 ** 30)}GiB`);
}
