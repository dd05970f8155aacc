/** Each has a folder of that name in the state folder. */
export const ROLES = ["hub", "agent", "host"] as const;
export type MachineRole = (typeof ROLES)[number];
