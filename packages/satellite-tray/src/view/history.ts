import type * as z from "zod";
import type { Decision, Phrase } from "./common.ts";

export interface ActivityEntry {
  key: string;
  time: string;
  agent?: string;
  /** Of an event that is not a call. */
  code?: string;
  title: Phrase;
  subject?: string | Phrase;
  /** For a call: `running`, `started`, `ok`, `failed`, or an error code. */
  outcome?: string;
  approved?: boolean;
  /** For a rule that was added. */
  decision?: z.infer<typeof Decision>;
}
