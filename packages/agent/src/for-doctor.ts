export { HIDDEN, SECRET_NAME } from "./secret-shapes.ts";

/** The checks that `doctor` makes of an agent. */
export const loadAgentChecks = () => import("./checks/index.ts");
