/** Why a lease ended, and then what its agent should do. The audit log holds the keys, so they never change. */
export const LEASE_ENDINGS = {
  released: ["The agent let go."],
  died: ["The agent's process has died."],
  "link-down": ["The link was down for too long."],
  taken: ["Another agent took the workspace while the link was down."],
  stopped: ["The host was stopped."],
  owner: ["The owner ended this lease.", "Connect again to go on."],
  unshared: ["The workspace is no longer shared."],
  moved: ["The folder was moved."],
  restoring: ["The owner is restoring files from a snapshot.", "Read them again before you go on."],
} as const;

export type LeaseEndReason = keyof typeof LEASE_ENDINGS;
