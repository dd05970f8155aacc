import type { PolicyContext } from "@tool-host/core";
import type { Launch } from "../processes/child.ts";
import type { JobRecord } from "./record.ts";

/** What a supervisor reads from its input. It comes from the same version of the program, and is never stored. */
export interface SupervisorInput {
  home: string;
  folder: string;
  leasesFolder: string;
  about: Pick<JobRecord, "holder" | "keyId" | "agent" | "workspace" | "root" | "command">;
  launch: Omit<Launch, "confinement">;
  /** Present when the job is confined. */
  policy?: PolicyContext;
  timeoutMs?: number;
}

/** What a supervisor is asked over its socket, perhaps by a later version. Without `end` it only shows that it lives. */
export interface SupervisorRequest {
  /** Why, as in "the owner ended it". */
  end?: string;
}
