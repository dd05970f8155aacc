import { fork } from "node:child_process";
import { fileURLToPath } from "node:url";
import { type Image, throwIfAborted, ToolHostError, visible } from "@tool-host/protocol";
import pLimit from "p-limit";
import type { Converted, ConvertReply, ConvertRequest } from "./converter.ts";
import { plainSize } from "./inspect.ts";
import { isModelFormat, MAX_EDGE_PIXELS, MAX_SENT_MIB } from "./limits.ts";

const CONVERT_MS = 60_000;
/** One decoder can take hundreds of megabytes. */
const oneAtATime = pLimit(1);

export interface FitOptions {
  /** What errors call the image. */
  name: string;
  part?: number | undefined;
  signal: AbortSignal;
}

function convert(request: ConvertRequest, { name, signal }: FitOptions): Promise<Converted> {
  throwIfAborted(signal);
  const child = fork(fileURLToPath(new URL("image-converter.cjs", import.meta.url)), {
    execArgv: [],
    serialization: "advanced",
    stdio: ["ignore", "ignore", "ignore", "ipc"],
    timeout: CONVERT_MS,
    killSignal: "SIGKILL",
    signal,
  });
  return new Promise<Converted>((resolve, reject) => {
    const problem = `${name} could not be decoded in the time and memory that there is. Read a smaller copy.`;
    child.on("error", reject).once("close", () => reject(new ToolHostError("LimitExceeded", problem)));
    child.once("message", (reply: ConvertReply) => {
      if ("error" in reply)
        reject(new ToolHostError(reply.error.code, `${name} ${visible(reply.error.message)}`));
      else resolve(reply);
    });
    // A converter that has died is reported when it closes.
    child.send(request, () => undefined);
  }).finally(() => child.kill("SIGKILL"));
}

/**
 * An image as every model API takes it: upright, and scaled down if need be. One that is so already is returned
 * untouched. A damaged one gives `EncodingError`.
 */
export async function fitImage(bytes: Buffer, mimeType: string, options: FitOptions) {
  const { part } = options;
  const mayKeep = isModelFormat(mimeType) && bytes.length <= MAX_SENT_MIB * 2 ** 20;
  const size = mayKeep && (part ?? 1) === 1 ? plainSize(bytes, mimeType) : undefined;
  const converted: Converted =
    size && Math.max(size.width, size.height) <= MAX_EDGE_PIXELS
      ? { size }
      : await oneAtATime(() => convert({ bytes, part, mayKeep }, options));
  const sent = converted.shown ?? { mimeType, bytes };
  const image: Image = { mimeType: sent.mimeType, data: sent.bytes.toString("base64") };
  return { ...converted, image };
}
