// Every command imports this file, so it holds only types and loaders.
export type { AddTerms, Outcome as AddOutcome } from "./add/add.ts";
export type { LocalApprovals } from "./approvals.ts";
export type { AutostartEntry } from "./autostart/autostart.ts";
export type { AutostartRole } from "./autostart/starters.ts";
export type { Diagnosis } from "./doctor/doctor.ts";
export type { MachineRole } from "./roles.ts";

export const loadAdd = () => import("./add/add.ts");
export const loadBridge = () => import("./add/bridge.ts");
export const loadHostProcess = () => import("./add/host-process.ts");
export const loadInstaller = () => import("./add/installer.ts");
export const loadApprovals = () => import("./approvals.ts");
export const loadAutostart = () => import("./autostart/autostart.ts");
export const loadBackup = () => import("./backup/index.ts");
export const loadDoctor = () => import("./doctor/doctor.ts");
export const loadHubAgents = () => import("./hub-agents.ts");
export const loadInstall = () => import("./install/installation.ts");
