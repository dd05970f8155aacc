import { closeSync, existsSync, fstatSync, openSync, rmSync, writeFileSync } from "node:fs";
import { fileError, withFileErrors } from "@tool-host/platform";
import { type ToolHostError, unlessMissing } from "@tool-host/protocol";
import type { AuditLog } from "./audit-log.ts";
import { segmentsIn } from "./segments.ts";

export const filesOf = (log: AuditLog) => [
  ...segmentsIn(log.folder).map(({ path }) => path),
  log.path,
  log.headPath,
];

const TRIAL_BYTES = 8192;

/** The file's size. It throws if the file is there and cannot be written. */
function sizeOfWritable(path: string): number {
  const file = withFileErrors(path, () => unlessMissing(() => openSync(path, "r+")));
  if (file === undefined) return 0;
  const { size } = fstatSync(file);
  closeSync(file);
  return size;
}

/** Why no entry could be added now, found without adding one. The disk is written to only after an entry has failed. */
export function whyUnwritable(log: AuditLog): ToolHostError | undefined {
  const trial = `${log.path}.trial`;
  try {
    sizeOfWritable(log.headPath);
    log.readHead(sizeOfWritable(log.path));
    if (log.hasFailed) writeFileSync(trial, Buffer.alloc(TRIAL_BYTES), { mode: 0o600, flush: true });
    log.hasFailed = false;
    return undefined;
  } catch (error) {
    return fileError(error, log.path);
  } finally {
    if (existsSync(trial)) rmSync(trial, { force: true });
  }
}
