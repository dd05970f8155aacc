import {
  closeSync,
  existsSync,
  fstatSync,
  mkdirSync,
  openSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { basename, join } from "node:path";
import { fileError, withFileErrors, withLock } from "@tool-host/platform";
import { orUndefined, type ToolHostError, unlessMissing } from "@tool-host/protocol";
import { asideName } from "@tool-host/system";
import type { AuditLog } from "./audit-log.ts";
import { logBegunAnew } from "./events.ts";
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

/** Each entry is followed by the head, so a log that is newer than its head, or gone, was touched by something else. */
export function tamperMark(log: AuditLog): string | undefined {
  const [file, head] = [log.path, log.headPath].map((path) => orUndefined(() => statSync(path).ctimeMs));
  return head !== undefined && (file === undefined || file > head) ? `${file ?? "gone"} ${head}` : undefined;
}

/** Moves the whole log to a folder beside it, and begins a new one that says so. */
export async function beginNewLog(log: AuditLog): Promise<void> {
  const aside = await withLock(log.path, () =>
    withFileErrors(log.path, () => {
      const folder = asideName(join(log.folder, "history"));
      mkdirSync(folder, { mode: 0o700 });
      for (const path of filesOf(log)) unlessMissing(() => renameSync(path, join(folder, basename(path))));
      return folder;
    }),
  );
  await log.append(logBegunAnew.of({ folder: aside }));
}
