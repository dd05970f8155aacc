import type { HostState } from "../state/host-state.ts";
import { tellHost } from "./control.ts";

/** What the owner has approved from now on, by capability. */
export const lastingApprovals = (state: HostState) =>
  [...state.approvals].map(([capability, kept]) => ({
    capability,
    title: kept.title,
    approvals: kept.list(),
  }));

/** The running host ends whatever ran under that approval. */
export async function withdrawApproval(state: HostState, capability: string, id: string): Promise<void> {
  await state.approvals.get(capability)?.withdraw(id);
  await tellHost(state, "reload");
}
