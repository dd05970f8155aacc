// The processes that parse documents. There a parser can neither crash the host, hold it up, nor leave it large.
import { type ChildProcess, fork } from "node:child_process";
import { fileURLToPath } from "node:url";
import { deferred, ToolHostError, within } from "@tool-host/protocol";
import pLimit from "p-limit";
import { MAX_READERS, READER_BYTES, READER_MS } from "./limits.ts";
import type { FromReader, Job, ToReader } from "./messages.ts";

/** A search takes one document after another, and a new process takes longer than most of them. */
const IDLE_MS = 10_000;

const limit = pLimit(MAX_READERS);
const idle = new Map<ChildProcess, NodeJS.Timeout>();

function takeReader(): ChildProcess {
  for (const [reader, timer] of idle) {
    clearTimeout(timer);
    idle.delete(reader);
    if (reader.connected) return reader;
  }
  const reader = fork(fileURLToPath(new URL("document-reader.cjs", import.meta.url)), {
    execArgv: [
      `--max-old-space-size=${READER_BYTES / 2 ** 20}`,
      "--max-semi-space-size=32",
      "--disable-proto=delete",
    ],
    env: { SystemRoot: process.env.SystemRoot },
    serialization: "advanced",
    stdio: ["ignore", "ignore", "ignore", "ipc"],
  });
  // It ends by itself when this process does.
  reader.on("error", () => undefined).unref();
  reader.channel?.unref();
  return reader;
}

function putBack(reader: ChildProcess): void {
  idle.set(reader, setTimeout(() => (idle.delete(reader), reader.kill("SIGKILL")), IDLE_MS).unref());
}

/** Has a reader do `job` on the document that `pieces` make up. Each piece is needed only until the next is asked for. */
export function runReader(pieces: AsyncIterable<Buffer>, job: Job): Promise<FromReader> {
  return limit(async () => {
    const [reader, answer] = [takeReader(), deferred<FromReader | undefined>()];
    const onEnd = () => answer.resolve(undefined);
    const send = (message: ToReader) => new Promise((sent) => reader.send(message, sent));
    const work = async () => {
      for await (const piece of pieces) await send({ piece });
      await send({ job });
      return answer.promise;
    };
    reader.once("message", answer.resolve).once("disconnect", onEnd).once("error", onEnd);
    let reply: FromReader | undefined;
    try {
      reply = await within(READER_MS, work());
    } finally {
      reader.off("disconnect", onEnd).off("error", onEnd);
      // A parser that has failed may have left anything behind.
      if (reply && !("error" in reply && reply.error.detail?.taints)) putBack(reader);
      else reader.kill("SIGKILL");
    }
    if (reply) return reply;
    throw new ToolHostError(
      "LimitExceeded",
      `could not be read within ${READER_MS / 1000} s and ${READER_BYTES / 2 ** 20} MiB of memory. Read a smaller copy, or use a command.`,
    );
  });
}
