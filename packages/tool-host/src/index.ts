export * from "./owner/browser-and-desktop.ts";
export { DECISIONS, isLive, MODES, ruleWarning } from "@tool-host/core";
export type { AuditEntry } from "./audit/entry.ts";
export { beginNewLog, tamperMark, whyUnwritable } from "./audit/repair.ts";
export type { Fold, HistoryPage, HistoryQuery, PageRow } from "./audit/history/query.ts";
export { type ActivityRow, historyRow, type Topic } from "./audit/history/row.ts";
export { callHistory, eventKinds, outcomeOf, wordEvent } from "./audit/wording.ts";
export * as hostEvents from "./audit/events.ts";
export { auditEntries, readAudit, verifyAudit } from "./audit/reading.ts";
export {
  disconnect,
  type HostOverview,
  hostStatus,
  lastingApprovals,
  pause,
  resume,
  tellHost,
  withdrawApproval,
} from "./owner/control.ts";
export {
  choosePairing,
  dropPairing,
  findPairing,
  readdressHub,
  revokePairing,
  setApprover,
  setMode,
} from "./owner/pairings.ts";
export * from "./owner/browser-and-desktop.ts";
export { type FolderFault, folderFault, rulesAllowingAnyCommand, setFileAside } from "./owner/faults.ts";
export { endJob, endJobs } from "./owner/jobs.ts";
export { acceptInvite, agentOf, examineInvite, type Offer, setUp } from "./owner/join.ts";
export { checkCall, checkEffect } from "./owner/policy-check.ts";
export { blockOf, checkRule, removeRule, type RuleKey, setRule, unsetRule } from "./owner/rules.ts";
export { serverSharing, sharedServers } from "./owner/shared-servers.ts";
export { addWorkspace, isVast, removeWorkspace, toWorkspace } from "./owner/workspaces.ts";
export { Host } from "./serving/host.ts";
export { HostState } from "./state/host-state.ts";
export { type Approver, APPROVERS, type Pairing } from "./state/pairing.ts";
export { ownerLanguage, preferencesOf, systemLanguage } from "./state/preferences.ts";
export { readPolicyFile } from "./owner/policy-file.ts";
export { blockFinder, blockOver, isGone, matchesOf, type RuleMatches } from "./owner/rule-matches.ts";
export { hasFollowed } from "./owner/rule-moves.ts";
export { ignoredByCommands, runsUnconfined, warningsAbout } from "./owner/rule-warnings.ts";
export { endedByMode, endedByRule, endedByUnsharing, imposeRule, type Running } from "./owner/running.ts";

export const loadHistory = () => import("./audit/history/query.ts");

/** The checks that `doctor` makes of a host. */
export const loadHostChecks = () => import("./checks/index.ts");

/** Setting up the owner's phone. */
export const loadPhone = () => import("./phone/index.ts");
