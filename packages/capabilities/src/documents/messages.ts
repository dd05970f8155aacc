// What is said to the reader's process, and by it.
import type { Failure } from "@tool-host/protocol";
import type { DocumentOutline } from "@tool-host/system";

/** Write the text to a file, or pictures of these pages each to its own. */
export type Job = { text: string } | { pictures: [page: number, path: string][] };

/** The document's bytes come first, in pieces. */
export type ToReader = { piece: Buffer } | { job: Job };

/** A picture job gives no outline, and neither does a file that is no document after all. */
export type FromReader = { outline?: DocumentOutline } | { error: Failure };
