export { type Hub, type HubOptions, startHub } from "./hub.ts";
export { readRecord, recordPaths } from "./records.ts";
export { type HubSettings, settingsFile as hubSettingsFile } from "./settings.ts";

/** The checks that `doctor` makes of a hub. */
export const loadHubChecks = () => import("./checks.ts");
