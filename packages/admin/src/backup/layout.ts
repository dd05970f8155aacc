import { readdirSync } from "node:fs";
import { withFileErrors } from "@tool-host/platform";
import { unlessMissing } from "@tool-host/protocol";
import { ROLES } from "../roles.ts";

// Which names in a state folder are exported. They are told by rule, so that a new kind of state file is too.
// A name is relative to the state folder, and has forward slashes on every system.

/** Where an import keeps the state that it replaces. Inside the state folder, no tool can reach its keys. */
export const REPLACED = "replaced";

/** Folders that hold people's own files, where a name such as `yarn.lock` means nothing to us. */
const CONTENT = /^(agent\/(skills|plugins)|hub\/(downloads|tls)|host\/desktop)\//;
/** Folders of running processes, caches, and what undo and sync keep for this machine alone. */
const TRANSIENT_FOLDER = /^\w+\/(leases|jobs|desks|residents|bundles|undo|sync|launch)(\/|$)/;
/** Of a private desktop, only its home folder moves, without its caches. */
const DESKTOP_EXTRA = /^host\/desktop\/[^/]+\/(?!home(\/|$))|^host\/desktop\/[^/]+\/home\/\.cache(\/|$)/;
const TRANSIENT_FILE = /\.(sock|sock\.json|lock|new|part|log)(\/|$)/;

export const isContent = (name: string) => CONTENT.test(name);
export const isSecrets = (name: string) => /^\w+\/credentials\.json$/i.test(name);
export const isAudit = (name: string) => /^host\/audit[^/]*$/.test(name);
export const isHistory = (name: string) => name.startsWith("agent/history/");
export const isSnapshots = (name: string) => /^host\/snapshots(\/|$)/.test(name);

/** Whether a name at the top of a state folder is state. */
export const isStateTop = (top: string) => ROLES.some((role) => role === top) || /^[\w-]+\.json$/.test(top);

export const holdsState = (home: string) => namesIn(home).some(isStateTop);

export function isExported(name: string): boolean {
  const [top = ""] = name.split("/");
  if (!isStateTop(top) || (top.endsWith(".json") && top !== name)) return false;
  if (DESKTOP_EXTRA.test(name)) return false;
  return isContent(name) || !(TRANSIENT_FOLDER.test(name) || TRANSIENT_FILE.test(name));
}

/** The small versioned files that refer to each other. */
export const isCore = (name: string) =>
  name.endsWith(".json") && ![isContent, isAudit, isHistory, isSnapshots].some((is) => is(name));

/** Sorted. A folder that is not there holds nothing. */
export const namesIn = (folder: string) =>
  withFileErrors(folder, () => unlessMissing(() => readdirSync(folder).sort()) ?? []);
