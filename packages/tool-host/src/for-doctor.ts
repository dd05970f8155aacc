/** The checks that `doctor` makes of a host. */
export const loadHostChecks = () => import("./checks/index.ts");
