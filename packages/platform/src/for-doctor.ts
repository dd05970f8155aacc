export * from "./disk-reserve.ts";
export * from "./exam.ts";

/** The checks that `doctor` makes for more than one role. */
export const loadPlatformChecks = () => import("./checks/index.ts");
