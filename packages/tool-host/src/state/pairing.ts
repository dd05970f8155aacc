import { MODES } from "@tool-host/core";
import { PairingId, PublicKeys, Revocation, suggest, ToolHostError, WorkspaceId } from "@tool-host/protocol";
import * as z from "zod";

export const APPROVERS = ["owner", "agent"] as const;
export type Approver = (typeof APPROVERS)[number];

/** `path` is real: a folder that was shared through a link is kept as where the link led. */
const Workspace = z.strictObject({ id: WorkspaceId, path: z.string() });
export type Workspace = z.infer<typeof Workspace>;

const Hub = z.strictObject({ url: z.url(), id: z.string() });

/** One agent's access to this machine. The host has keys of its own for each, and they go when it does. */
const Pairing = z.strictObject({
  pairingId: PairingId,
  /** What the agent knows this machine as. */
  machineId: z.string(),
  agent: z.strictObject({ id: z.string(), name: z.string(), keys: PublicKeys }),
  /** Without one, the agent reaches this machine only through a command such as ssh. */
  hub: Hub.optional(),
  mode: z.enum(MODES),
  approver: z.enum(APPROVERS),
  workspaces: z.array(Workspace),
  pairedAt: z.iso.datetime(),
});
export type Pairing = z.infer<typeof Pairing>;

export const StoredPairings = z.strictObject({
  pairings: z.array(Pairing),
  /** Signed here, and not yet taken by their hub. One with no hub stays, for whenever its agent comes. */
  unsent: z.array(z.strictObject({ hub: Hub.optional(), revocation: Revocation })),
});
export type StoredPairings = z.infer<typeof StoredPairings>;

export const foldersOf = ({ workspaces }: Pairing) => workspaces.map(({ path }) => path);

export const shares = (pairing: Pairing | undefined, folder: string) =>
  pairing?.workspaces.some(({ path }) => path === folder) ?? false;

/** The workspace called `id`. That may be left out when there is only one. */
export function chooseWorkspace({ workspaces }: Pairing, id: string | undefined): Workspace {
  const found =
    id === undefined && workspaces.length === 1 ? workspaces[0] : workspaces.find((each) => each.id === id);
  if (found) return found;
  const ids = workspaces.map((each) => each.id);
  if (ids.length === 0)
    throw new ToolHostError(
      "WorkspaceNotFound",
      "No folder is shared. The owner can share one with tool-host workspace add.",
    );
  const problem =
    id === undefined
      ? `Name one of the workspaces, as in MACHINE/WORKSPACE: ${ids.join(", ")}.`
      : `No workspace is called ${id}. ${suggest(id, ids)}`;
  throw new ToolHostError("WorkspaceNotFound", problem);
}
