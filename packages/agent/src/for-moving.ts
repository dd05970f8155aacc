export const loadAgentFiles = () => import("./agent-files.ts");
