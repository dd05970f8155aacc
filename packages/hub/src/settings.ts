import { readFileSync } from "node:fs";
import { join } from "node:path";
import { hubFolder, StateFile, withFileErrors } from "@tool-host/platform";
import { DEFAULT_PORT, randomId } from "@tool-host/protocol";
import * as z from "zod";

const HubSettings = z.object({
  listen: z.string().optional(),
  port: z.int().min(0).max(65_535),
  publicUrl: z.string().optional(),
  /** Paths of PEM files. */
  tls: z.object({ cert: z.string(), key: z.string() }).optional(),
  metrics: z.object({ listen: z.string(), port: z.int().min(0).max(65_535) }).optional(),
});
export type HubSettings = z.infer<typeof HubSettings>;

const Stored = z.object({ id: z.string(), settings: HubSettings });

/** The hub's id, and how it last listened. Hosts know it by both, so it comes back the same way. */
export function settingsFile(home: string): StateFile<z.infer<typeof Stored>> {
  return new StateFile(join(hubFolder(home), "hub.json"), { version: 1, schema: Stored }, () => ({
    id: randomId(),
    settings: { port: DEFAULT_PORT },
  }));
}

export function readPem(path: string): string {
  return withFileErrors(path, () => readFileSync(path, "utf8"));
}
