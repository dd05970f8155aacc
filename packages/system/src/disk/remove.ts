import { rmdirSync, unlinkSync } from "node:fs";
import { systemCode, ToolHostError } from "@tool-host/protocol";
import { withCursor } from "./cursor.ts";
import { retryWhileInUse } from "./in-use.ts";
import { pacer } from "./pace.ts";
import type { Tree } from "./tree.ts";
import type { Changing } from "./whole-file.ts";

/** Removes exactly the entries of `tree`, innermost first. A folder that has gained another stays. */
export function removeTree({ top, entries }: Tree, { signal, recorder }: Changing): Promise<void> {
  const pace = pacer(signal);
  return withCursor(async (cursor) => {
    for (const [real, isFolder] of [...entries].reverse()) {
      await pace();
      try {
        const remove = () => (isFolder ? rmdirSync : unlinkSync)(cursor.at(real));
        await recorder.change({ real, at: cursor.at(real) }, () =>
          retryWhileInUse(top.shown, signal, remove),
        );
      } catch (error) {
        if (systemCode(error) === "ENOENT") continue;
        if (systemCode(error) !== "ENOTEMPTY") throw error;
        throw new ToolHostError(
          "FileChanged",
          `Something was added to ${top.shown} while it was being removed, and was kept.`,
        );
      }
    }
  });
}
