import { setTimeout as sleep } from "node:timers/promises";
import { systemCode, throwIfAborted, ToolHostError } from "@tool-host/protocol";

/** Virus scanners and indexers let go within about a second. An open document does not. */
const PAUSES_MS = [10, 30, 60, 100, 200, 300, 300];

/** Windows reports a file that another program holds open as a lack of permission. */
function meansInUse(code: string | undefined, platform: NodeJS.Platform): boolean {
  return code === "EBUSY" || (platform === "win32" && (code === "EPERM" || code === "EACCES"));
}

/** Runs `change`, a rename or a removal, again for a short while if another program is in the way. */
export async function retryWhileInUse(
  shown: string,
  signal: AbortSignal,
  change: () => void,
  platform = process.platform,
): Promise<void> {
  for (const pause of [0, ...PAUSES_MS]) {
    if (pause > 0) await sleep(pause);
    throwIfAborted(signal);
    try {
      return change();
    } catch (error) {
      if (!meansInUse(systemCode(error), platform)) throw error;
    }
  }
  throw new ToolHostError(
    "FileInUse",
    `${shown} is in use by another program and was left as it is. Close it there and try again.`,
  );
}
