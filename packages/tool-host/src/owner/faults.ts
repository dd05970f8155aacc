// What can be wrong on a host, as data. `doctor` and the owner's window each put it in their own words.
import { accessSync, constants, renameSync, statSync } from "node:fs";
import { type Mode, realPath } from "@tool-host/core";
import { withFileErrors } from "@tool-host/platform";
import { asideName } from "@tool-host/system";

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

/** What `doctor` advises for a damaged state file. */
export const setFileAside = (path: string) => withFileErrors(path, () => renameSync(path, asideName(path)));
