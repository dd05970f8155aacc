export { exactOf, isLive, DECISIONS, MODES, Rule, ruleWarning, type Waiting } from "@tool-host/core";
export type { AuditEntry } from "./audit/entry.ts";
export { callHistory, historyRow, pathsOf, SHOWN_PATHS, wordEvent } from "./audit/wording.ts";
export * as hostEvents from "./audit/events.ts";
export { auditEntries, readAudit, verifyAudit } from "./audit/reading.ts";
export { disconnect, type HostOverview, hostStatus, pause, resume, tellHost } from "./owner/control.ts";
export { type Explanation, explain } from "./owner/explain.ts";
export { readdressHub } from "./owner/hub-address.ts";
export { endJob, endJobs } from "./owner/jobs.ts";
export { acceptInvite, examineInvite, type Offer, setUp } from "./owner/join.ts";
export { lastingApprovals, withdrawApproval } from "./owner/lasting-approvals.ts";
export { choosePairing, findPairing, revokePairing } from "./owner/pairings.ts";
export { checkCall } from "./owner/policy-check.ts";
export { removeRule, type RuleKey, setApprover, setMode, setRule, unsetRule } from "./owner/rules.ts";
export { addWorkspace, isVast, removeWorkspace, toWorkspace } from "./owner/workspaces.ts";
export { Host } from "./serving/host.ts";
export { HostState } from "./state/host-state.ts";
export { type Approver, APPROVERS, type Pairing } from "./state/pairing.ts";
export { readPolicyFile } from "./owner/policy-file.ts";
export { remarksOn } from "./owner/rule-remarks.ts";

/** The checks that `doctor` makes of a host. */
export const loadHostChecks = () => import("./checks/index.ts");
