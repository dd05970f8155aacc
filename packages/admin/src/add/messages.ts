// What `add` and the installer on the other machine say to each other. Both are of one build.
import { MODES } from "@tool-host/core";
import { APPROVERS } from "@tool-host/host";
import { Claim, Inviter, PairingId, WorkspaceId } from "@tool-host/protocol";
import * as z from "zod";

export const INSTALLER_ROLE = "--as-installer";

/** The installer's first line. */
export const Hello = z.object({
  home: z.string(),
  pairings: z.array(z.object({ pairingId: PairingId, online: z.boolean() })),
  /** The host name, where machines share a home folder. */
  node: z.string().optional(),
});
export type Hello = z.infer<typeof Hello>;

export const Plan = z.object({
  /** The pairing to keep, or what is needed for a new one. Its `link` is for a machine that can dial the hub. */
  pairing: z.union([
    z.object({ id: PairingId }),
    z.object({ inviter: Inviter, inviteId: z.string(), secret: z.string(), link: z.string().optional() }),
  ]),
  /** The spellings of the folder to share, the likeliest first. There are none in an upgrade. */
  workspace: z.array(z.string()),
  mode: z.enum(MODES).optional(),
  approver: z.enum(APPROVERS).optional(),
  /** Start it even if its owner has stopped it. */
  overridesStop: z.boolean(),
});
export type Plan = z.infer<typeof Plan>;

/** The plan is carried out, and is taken back unless `COMMIT` follows. */
export const Trial = z.object({
  claim: Claim.optional(),
  dialsHub: z.boolean(),
  workspaces: z.array(z.object({ id: WorkspaceId, path: z.string() })),
  mode: z.enum(MODES),
  approver: z.enum(APPROVERS),
  state: z.enum(["running", "paused", "stopped"]),
  startsAtBoot: z.boolean(),
  isNewBuild: z.boolean(),
  notes: z.array(z.string()),
});
export type Trial = z.infer<typeof Trial>;

export const COMMIT = "commit";

/** `command` is what its owner types there. */
export const Committed = z.object({ command: z.string() });
