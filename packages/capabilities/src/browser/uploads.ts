import { mkdirSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { type CallContext, formatBytes, type LeaseContext, type Located } from "@tool-host/core";
import { randomId, ToolHostError } from "@tool-host/protocol";
import { explain, OpenFile } from "@tool-host/system";

const MAX_UPLOAD_BYTES = 2 * 2 ** 30;

/** The browser opens a file only when the form is sent, and by then its path could lead elsewhere. So it gets a copy. */
export async function copyForUpload(
  path: Located,
  folder: string,
  lease: LeaseContext,
  context: CallContext,
): Promise<string> {
  let file: OpenFile | undefined;
  try {
    context.recheck([{ kind: "read", path }]);
    file = OpenFile.at(path);
    if (file.stats.size > MAX_UPLOAD_BYTES)
      throw new ToolHostError(
        "LimitExceeded",
        `${path.shown} is larger than ${formatBytes(MAX_UPLOAD_BYTES)}. Send it with a command.`,
      );
    const own = join(folder, "uploads", randomId(8));
    mkdirSync(own, { recursive: true });
    const copy = join(own, basename(path.spelled));
    await writeFile(copy, file.chunks(0, context.signal));
    return copy;
  } catch (error) {
    throw await explain(error, path, lease.root, context);
  } finally {
    file?.close();
  }
}
