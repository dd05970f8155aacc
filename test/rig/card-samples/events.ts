const taken = { snapshot: "0a1b2c3d", uncovered: 0 };
const rule = { kind: "path", match: "a/**", decision: "deny", access: "read" };
const rules = [
  { rules: [rule], count: 1 },
  { rules: [rule, { kind: "command", match: "a", decision: "allow" }], count: 3 },
];
const plugin = [{ name: "a", version: "1.0.0", fingerprint: "0a1b" }];
const error = "something that only an engineer would read";
const [path, file, site] = ["/a/b", "/a/b", "a.b:443"];
const endings = [
  { exitCode: 0 },
  { exitCode: 7 },
  { status: "timedOut" },
  { status: "killed" },
  { status: "lost" },
].map((ending) => ({ status: "exited", endedAt: "2031-05-04T00:00:00.000Z", ...ending }));
const targets = ["visit", "snapshot", "restore"].map((kind) => ({
  kind,
  id: "0a1b2c3d",
  restore: "1a1b2c3d",
}));
const each = (name: string, values: string) => values.split(" ").map((value) => ({ [name]: value }));
const setting = { file, names: ["a.b"], more: 0 };
const address = [{ file, name: "a.b", address: "/a" }];

/** Fields for each kind of event by its code, with one sample for each branch of its wording. */
export const eventSamples: Record<string, (object | undefined)[]> = {
  connected: [undefined],
  disconnected: each("reason", "released died link-down taken stopped owner unshared moved restoring"),
  "connection-refused": each("error", "HostPaused WorkspaceNotFound WorkspaceBusy LimitExceeded"),
  "request-refused": each("error", "HostPaused ProtocolMismatch"),
  "command-ended": endings,
  "job-ended": endings,
  paused: [undefined],
  resumed: [undefined],
  "invite-accepted": [{ hub: "a.b" }],
  paired: [{ path, mode: "sandbox", approver: "owner" }],
  revoked: each("by", "owner agent"),
  "hub-moved": [{ from: "a.b", to: "a.c" }],
  "export-began": [{ file }],
  imported: [{ machine: "a", exportedAt: "2031-05-04", maps: [{ from: "/a", to: "/b" }] }],
  "state-file-reset": [{ file, aside: "/a/c" }],
  "log-begun-anew": [{ folder: "/a/b" }],
  "policy-began": [undefined],
  shared: [{ path, id: "a" }],
  unshared: [{ id: "a" }],
  "mode-set": each("mode", "read-only workspace sandbox full"),
  "approver-set": each("approver", "owner agent"),
  "rule-set": [{ rule }],
  "rules-unset": rules,
  "rules-adopted": rules,
  "rules-inherited": rules,
  "rate-limited": [{ refused: 2, omitted: 1 }],
  damage: [{ end: 1 }],
  "phone-added": [{ server: "a.b" }],
  "phone-removed": [{ server: "a.b" }],
  "visit-began": [taken, { ...taken, uncovered: 2 }],
  "visit-ended": [0, 2].map((added) => ({ ...taken, added, changed: 0, deleted: 0 })),
  "snapshot-taken": [taken],
  "first-snapshot-taken": [taken],
  "snapshots-repaired": [taken],
  "snapshots-collected": [{ count: 2 }],
  "snapshots-deleted": [{ ids: "0a1b2c3d" }],
  "all-snapshots-deleted": [undefined],
  "snapshots-exported": [{ file, count: 2 }],
  "snapshots-imported": [{ file, count: 2 }],
  "restore-began": targets,
  "restore-stopped": targets.map((target) => ({ ...target, cause: "DiskFull" })),
  restored: targets.flatMap((target) => [0, 1].map((failed) => ({ ...target, restored: 2, failed }))),
  "snapshot-failed": [
    { task: "first", error },
    { task: "collect", error, cause: "DiskFull" },
  ],
  "snapshots-damaged": [undefined],
  "sandbox-ended": [{}, { replaced: path, cause: "read" }],
  "set-aside": [{ path, as: "/a/c" }],
  "set-aside-kept": [{ path }],
  "set-aside-not-kept": [{ path, error }],
  "not-set-aside": [{ path, error }],
  "self-running-written": [{ paths: [path], more: 2 }],
  "sandbox-scan-failed": [{ error }],
  "git-settings-held-back": [setting],
  "git-settings-not-saved": each("why", "conflict locked unwritable").map((why) => ({ ...setting, ...why })),
  "git-remote-set": address,
  "git-remote-removed": address,
  "site-allowed": [
    { site },
    { site, use: "browser" },
    ...["owner", "owner (by phone)", "agent's person"].map((by) => ({ site, by })),
  ],
  "site-refused": [
    ...each("code", "ApprovalExpired Cancelled HostPaused HostOffline").map((code) => ({ site, ...code })),
    { site, code: "ApprovalDeclined", by: "owner" },
    { site, code: "PolicyDenied", reason: { code: "rule", fields: { rule } } },
    { site, code: "PolicyDenied", reason: { code: "own-port" } },
  ],
  "sites-omitted": [{ wereReached: true }, { wereReached: false }, { wereReached: true, use: "web" }],
  "desktop-set": each("desktop", "off screen private"),
  "browser-signed-out": [{ site }],
  "mcp-shared": [{ server: "s", tools: ["t"] }],
  "mcp-withheld": [{ server: "s", tools: ["t"] }],
  "mcp-accepted": [{ server: "s", tools: ["t"] }],
  "mcp-removed": [{ server: "s" }],
  "plugin-sent": plugin,
  "plugin-approved": plugin,
  "plugin-declined": plugin,
  "plugin-withdrawn": plugin,
  "plugin-rejected": [{ error }],
};
