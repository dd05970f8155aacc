export type { Child, Exit, Launch, Size } from "./child.ts";
export { legacyCodePage } from "./code-page.ts";
export { commandEnvironment, warmCommandEnvironment } from "./environment.ts";
export { Processes } from "./processes.ts";
export { signalMeantBy } from "./signals.ts";
export { findProgram, type Invocation, machineShell, shellInvocation } from "./shell.ts";
