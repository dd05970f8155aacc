/** The checks that `doctor` makes of what tools need. */
export const loadToolChecks = () => import("./checks/index.ts");
