import * as z from "zod";
import { Nothing, type Phrase, text } from "./common.ts";

// The window calls a shared MCP server a program.

export interface ProgramView {
  name: string;
  /** Its command or address, without secrets. */
  server: string;
  /** How many tools are offered, and how many are withheld because they have changed. */
  offered: number;
  withheld: number;
}

export interface FoundProgram {
  id: string;
  name: string;
  clients: string[];
  server?: string;
  problem?: Phrase;
}

const Named = z.object({ name: text });

export const PROGRAM_REQUESTS = {
  findPrograms: Nothing,
  shareProgram: z.union([z.object({ found: text }), z.object({ pasted: text, name: z.string() })]),
  programTools: Named,
  checkProgram: Named,
  reviewProgram: Named,
  acceptProgram: Named.extend({ fingerprint: text }),
  unshareProgram: Named,
};

export interface ProgramReplies {
  findPrograms: { servers: FoundProgram[]; unreadable: { client: string; path: string }[] };
  shareProgram: { warnings: Phrase[] };
  programTools: { name: string; text: string; readOnly: boolean }[];
  reviewProgram: {
    fingerprint: string;
    changes: { name: string; change: "new" | "changed" | "removed"; diff: string }[];
  };
}
